"""Quantile bins of the scores: the cut points, and each row's bin."""

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, Window, functions

from rocserve.core.arrays import Floats
from rocserve.spark.labels import Label
from rocserve.spark.merging import ModelColumns

# ROC AUC and average precision depend only on the ranks of the positives. The other cuts keep the curves smooth.
POSITIVE_FRACTION_OF_CUTS = 0.8
MIN_CUTS = 10
SAMPLED_PER_CUT = 8


def max_extra_cuts(cells: int, models: int, required: int, max_rows: int) -> int:
    """The number of cuts that each model may have, in addition to the required ones."""
    # n cuts make 2n + 1 bins, missing scores make one more, and every cell can have rows in every combination.
    spare = int((max_rows // cells) ** (1 / models)) // 2 - 1 - required
    if spare < MIN_CUTS:
        needed = cells * (2 * (MIN_CUTS + 1 + required)) ** models
        raise ValueError(
            f"The scores cannot be merged into {max_rows:,} rows for {cells:,} combinations of label, segments, arm "
            f"and period. Use fewer of those, or fewer models or thresholds, or raise max_rows to well over {needed:,}."
        )
    return spare


def cuts_of(rows: DataFrame, score: str, cells: pl.DataFrame, positives: list[Label], most: int) -> Floats:
    """Up to `most` quantiles of the complete `rows`, most of them among the positives."""
    positive_rows = int(cells.filter(pl.col("label").is_in(positives))["complete"].sum())
    other_rows = int(cells["complete"].sum()) - positive_rows
    positive = functions.col("label").isin(positives).eqNullSafe(True)
    among_positives = _quantiles(rows.filter(positive), score, positive_rows, int(POSITIVE_FRACTION_OF_CUTS * most))
    among_others = _quantiles(rows.filter(~positive), score, other_rows, most - len(among_positives))
    return np.concatenate([among_positives, among_others])


def _quantiles(rows: DataFrame, score: str, size: int, wanted: int) -> Floats:
    """Up to `wanted` approximate quantiles of `size` rows' scores. With no more rows than that, every score."""
    sample = rows.select(functions.col(score).alias("score")).sample(
        fraction=min(1.0, SAMPLED_PER_CUT * wanted / max(size, 1)), seed=0
    )
    # One task sorts the sample, which is small. A constant partition key stops Spark from warning about that.
    in_order = Window.partitionBy(functions.isnull("score")).orderBy("score")
    tiles = sample.select("score", functions.ntile(wanted).over(in_order).alias("tile"))
    return np.asarray(tiles.groupBy("tile").agg(functions.max("score").alias("cut")).toArrow()["cut"])


def with_bins(rows: DataFrame, model: ModelColumns, cuts: Floats) -> DataFrame:
    """Adds a column with the index of each score's bin. Each of the sorted `cuts` is a bin, and so is each gap.

    So a score that many rows share is never merged with its neighbours, and a cut is an exact threshold in either
    direction.
    """
    with np.errstate(over="ignore"):
        starts = np.column_stack([cuts, np.nextafter(cuts, np.inf)]).ravel()
    depth = len(starts).bit_length()
    starts = np.pad(starts, (0, 2**depth - len(starts)), constant_values=np.inf)
    # A binary search, unrolled one level at a time so that Spark compiles it and the executors need no Python.
    rows = rows.withColumn(model.bin, functions.lit(0))
    for step in (2**power for power in reversed(range(depth))):
        # As a subquery, the array stays out of the query plan, which a literal of this size would bloat.
        level = rows.sparkSession.createDataFrame(pa.table({"starts": [starts[step - 1 :: 2 * step]]})).scalar()
        reached = functions.get(level, functions.col(model.bin)) <= functions.col(model.score)
        rows = rows.withColumn(model.bin, 2 * functions.col(model.bin) + reached.cast("int"))
    return rows
