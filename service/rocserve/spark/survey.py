"""The first pass over the rows: it estimates the size of the table of counts, and finds invalid values."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from pyspark.sql import Column, DataFrame, functions

from rocserve.errors import echo
from rocserve.spark.merging import ModelColumns


def fetch(aggregate: DataFrame, max_rows: int) -> pl.DataFrame:
    """The first `max_rows` rows, and one more if there is one, so that the caller can tell that they do not fit."""
    return pl.DataFrame(aggregate.limit(max_rows + 1).toArrow())


def survey(
    rows: DataFrame, keys: list[str], models: list[ModelColumns], is_complete: Column, max_rows: int
) -> pl.DataFrame:
    """A row for each cell: a combination of label, segments, arm and period."""
    scores = [model.score for model in models]
    weight = functions.col("weight") if "weight" in rows.columns else functions.lit(1.0)
    cells = rows.groupBy(keys).agg(
        functions.count("*").alias("count"),
        functions.count_if(is_complete).alias("complete"),
        functions.count_if((weight > 0) & (weight < np.inf)).alias("weighted"),
        functions.approx_count_distinct(functions.xxhash64(*scores)).alias("distinct"),
        *(functions.count_if(functions.isnull(score)).alias(f"null_{score}") for score in scores),
        *(functions.count_if(functions.abs(score) == np.inf).alias(f"infinite_{score}") for score in scores),
    )
    return fetch(cells, max_rows)


def check_cells(
    cells: pl.DataFrame,
    models: Mapping[ModelColumns, str],
    key: str,
    name: str,
    weights: str | None,
    drop_missing: bool,
) -> None:
    """Raises for bad weights, infinite or null scores, and nulls in the column `key`, which the caller named `name`."""
    if invalid := (cells["count"] - cells["weighted"]).sum():
        raise ValueError(f"The column {echo(weights)} is null, negative or infinite in {invalid:,} rows. Correct them.")
    nulls = {name: cells.filter(pl.col(key).is_null())["count"].sum()}
    for model, scores in models.items():
        if infinite := cells[f"infinite_{model.score}"].sum():
            raise ValueError(f"The column {echo(scores)} is infinite in {infinite:,} rows. Clip or filter them.")
        nulls[scores] = cells[f"null_{model.score}"].sum()
    for column, missing in nulls.items():
        if missing and not drop_missing:
            raise ValueError(
                f"The column {echo(column)} is null or NaN in {missing:,} rows. Fill them, or pass drop_missing=True, "
                "which assumes that they are missing at random."
            )
    if not cells["complete"].sum():
        raise ValueError(f"No row has both a {key} and a score.")
