"""Quantile bins of the scores: the cut points, and each row's bin."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame, Window, functions

from rocserve.spark.merging import ModelColumns

SAMPLED_PER_CUT = 8


def quantiles(rows: DataFrame, score: str, size: int, wanted: int) -> NDArray[np.float64]:
    """Up to `wanted` approximate quantiles of `size` rows' scores. With no more rows than that, every score."""
    sample = rows.select(functions.col(score).alias("score")).sample(
        fraction=min(1.0, SAMPLED_PER_CUT * wanted / max(size, 1)), seed=0
    )
    # One task sorts the sample, which is small. A constant partition key stops Spark from warning about that.
    in_order = Window.partitionBy(functions.isnull("score")).orderBy("score")
    tiles = sample.select("score", functions.ntile(wanted).over(in_order).alias("tile"))
    return np.asarray(tiles.groupBy("tile").agg(functions.max("score").alias("cut")).toArrow()["cut"])


def with_bins(rows: DataFrame, model: ModelColumns, cuts: NDArray[np.float64]) -> DataFrame:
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
