"""The passes that Spark makes over the rows. Only aggregates come back."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pyspark.sql import DataFrame, functions

from rocserve.planning.outputs import DEFAULT_THRESHOLD
from rocserve.refusal import echo, echo_all
from rocserve.schemas.requests import Direction
from rocserve.spark.bins import quantiles, with_bins
from rocserve.spark.columns import key_column, score_column
from rocserve.spark.labels import Label, positive_spellings
from rocserve.spark.table import CountTable

# Cuts at 0 and 1 keep merged scores inside that range only if the raw ones were, which the default threshold needs.
ALWAYS_CUT = (0.0, DEFAULT_THRESHOLD, 1.0)
# The areas depend only on where the positives lie. The negatives' cuts keep the rest of a curve smooth.
POSITIVES_SHARE_OF_CUTS = 0.8
FEWEST_CUTS = 10
# Spark's estimate of the distinct scores has a standard error of 5%, so this is ten of those.
ESTIMATE_SLACK = 1.5


def count_scores(
    frame: DataFrame,
    *,
    labels: str = "label",
    scores: str = "score",
    segments: Sequence[str] = (),
    arms: str | None = None,
    positive_label: Label | None = None,
    classes: list[Label] | None = None,
    direction: Direction = "higher",
    drop_missing: bool = False,
    thresholds: Sequence[float] = (),
    max_rows: int = 500_000,
) -> CountTable:
    """Counts the rows of `frame` by label, score, segment and arm, into a table of at most `max_rows` rows.

    `labels`, `scores`, `segments` and `arms` name columns; the next four mean what they do in a request. The table is
    exact if it fits. Otherwise neighbouring scores are merged, but never across one of `thresholds`.
    """
    if isinstance(segments, str):
        raise ValueError(f"segments is a list of column names: pass [{echo(segments)}].")
    if not np.isfinite(thresholds).all():
        raise ValueError("thresholds must be finite numbers.")
    segment_keys = {name: f"segment_{index}" for index, name in enumerate(segments)}
    sources = {"label": labels} | {key: name for name, key in segment_keys.items()}
    if arms is not None:
        sources["arm"] = arms
    keys = list(sources)
    rows = frame.select(
        *(key_column(frame, name).alias(key) for key, name in sources.items()),
        score_column(frame, scores).alias("score"),
    )

    cells = _survey(rows, keys, max_rows)
    if len(cells) > max_rows:
        raise ValueError(
            f"The columns {echo_all(sources.values())} have over {max_rows:,} combinations of values. "
            "Use fewer or coarser segments, or raise max_rows."
        )
    _check_scores(cells, labels, scores, drop_missing)
    reading = {
        "positive_label": positive_label,
        "classes": classes,
        "direction": direction,
        "drop_missing": drop_missing,
    }
    used_labels = cells.filter(pl.col("scored") > 0)["label"].drop_nulls().unique().sort()
    positives = positive_spellings(used_labels.to_list(), reading)

    # The score of a row that will be dropped must not become a threshold.
    rows = rows.withColumn("score", functions.when(functions.isnotnull("label"), functions.col("score")))
    counts = None
    if cells["distinct"].sum() <= ESTIMATE_SLACK * max_rows:
        counts = _count(rows.withColumn("bin", functions.col("score")), keys, max_rows)
    if counts is None or len(counts) > max_rows:
        cuts = _cuts(rows, cells, positives, np.unique([*ALWAYS_CUT, *thresholds]), max_rows)
        counts = _count(with_bins(rows, cuts), keys, max_rows)
    return CountTable(counts.sort("bin", *keys), segment_keys, arms, positives, reading)


def _fetch(aggregate: DataFrame, max_rows: int) -> pl.DataFrame:
    """At most one row more than `max_rows`, which shows that they do not fit."""
    return pl.DataFrame(aggregate.limit(max_rows + 1).toArrow())


def _survey(rows: DataFrame, keys: list[str], max_rows: int) -> pl.DataFrame:
    """A row for each cell: a combination of label, segments and arm."""
    cells = rows.groupBy(keys).agg(
        functions.count("*").alias("count"),
        functions.count("score").alias("scored"),
        functions.count_if(functions.abs("score") == np.inf).alias("infinite"),
        functions.approx_count_distinct("score").alias("distinct"),
    )
    return _fetch(cells, max_rows)


def _check_scores(cells: pl.DataFrame, labels: str, scores: str, drop_missing: bool) -> None:
    if infinite := cells["infinite"].sum():
        raise ValueError(f"The column {echo(scores)} is infinite in {infinite:,} rows. Clip or filter them.")
    unlabelled = cells.filter(pl.col("label").is_null())["count"].sum()
    for name, missing in ((labels, unlabelled), (scores, (cells["count"] - cells["scored"]).sum())):
        if missing and not drop_missing:
            raise ValueError(
                f"The column {echo(name)} is null or NaN in {missing:,} rows. Fill them in, or pass drop_missing=True."
            )
    if not cells.drop_nulls("label")["scored"].sum():
        raise ValueError("No row has both a label and a score.")


def _count(rows: DataFrame, keys: list[str], max_rows: int) -> pl.DataFrame:
    counts = rows.groupBy("bin", *keys).agg(
        functions.count("*").alias("count"),
        functions.min("score").alias("lowest"),
        functions.max("score").alias("highest"),
    )
    return _fetch(counts, max_rows)


def _cuts(
    rows: DataFrame, cells: pl.DataFrame, positives: list[Label], required: NDArray[np.float64], max_rows: int
) -> NDArray[np.float64]:
    # n cuts make 2n + 1 bins, missing scores make one more, and every cell may have rows in each.
    spare = max_rows // (2 * len(cells)) - 1 - len(required)
    if spare < FEWEST_CUTS:
        needed = 2 * len(cells) * (FEWEST_CUTS + 1 + len(required))
        raise ValueError(
            f"The scores cannot be merged into {max_rows:,} rows for {len(cells):,} combinations of label, segments "
            f"and arm. Use fewer segments or thresholds, or raise max_rows to well over {needed:,}."
        )
    labelled = cells.drop_nulls("label")
    positive_rows = int(labelled.filter(pl.col("label").is_in(positives))["scored"].sum())
    negative_rows = int(labelled["scored"].sum()) - positive_rows
    scored, positive = rows.dropna(subset="score"), functions.col("label").isin(positives)
    among_positives = quantiles(scored.filter(positive), positive_rows, int(POSITIVES_SHARE_OF_CUTS * spare))
    among_negatives = quantiles(scored.filter(~positive), negative_rows, spare - len(among_positives))
    return np.unique(np.concatenate([required, among_positives, among_negatives]))
