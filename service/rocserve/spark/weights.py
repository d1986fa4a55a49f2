"""Sampling weights in a table of counts."""

import polars as pl
from pyspark.sql import Column, functions


def weight_summary() -> list[Column]:
    """The aggregates that summarize the weights of a cell's rows."""
    return [
        functions.mean("weight").alias("weight"),
        functions.var_pop("weight").alias("variance"),
        functions.min("weight").alias("min_weight"),
        functions.max("weight").alias("max_weight"),
    ]


def with_two_weights(counts: pl.DataFrame) -> pl.DataFrame:
    """Splits each cell with unequal weights into two rows with the same count, total weight and sum of squared weights.

    Estimates and standard errors depend only on those three. The heavier weight is close to the cell's largest, and a
    cell with exactly two distinct weights keeps them.
    """
    count, mean, variance = pl.col("count"), pl.col("weight"), pl.col("variance")
    differ = (pl.col("min_weight") < mean) & (mean < pl.col("max_weight"))
    share = variance / (variance + (pl.col("max_weight") - mean) ** 2)
    heavy = (count * share * (1 + 1e-9)).floor().cast(pl.Int64).clip(1, count - 1)
    light, mixed = count - heavy, counts.filter(differ)
    lighter = pl.max_horizontal(mean - (variance * heavy / light).sqrt(), "min_weight")
    return pl.concat(
        [
            counts.filter(~differ),
            mixed.with_columns(count=light, weight=lighter),
            mixed.with_columns(count=heavy, weight=mean + (variance * light / heavy).sqrt()),
        ]
    ).drop("variance", "min_weight", "max_weight")
