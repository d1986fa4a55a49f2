"""Sampling weights in a table of counts."""

import polars as pl
from pyspark.sql import Column, functions


def weight_summary() -> list[Column]:
    """What a cell keeps of its rows' weights."""
    return [
        functions.mean("weight").alias("weight"),
        functions.var_pop("weight").alias("variance"),
        functions.min("weight").alias("lightest"),
        functions.max("weight").alias("heaviest"),
    ]


def with_two_weights(counts: pl.DataFrame) -> pl.DataFrame:
    """Each cell whose weights differ as two rows, which keep its count, total weight and sum of squared weights.

    Figures and standard errors depend on no more than those three. The heavier weight is about the cell's largest, and
    a cell that had two weights gets them back.
    """
    count, mean, variance = pl.col("count"), pl.col("weight"), pl.col("variance")
    differ = (pl.col("lightest") < mean) & (mean < pl.col("heaviest"))
    share = variance / (variance + (pl.col("heaviest") - mean) ** 2)
    heavy = (count * share * (1 + 1e-9)).floor().cast(pl.Int64).clip(1, count - 1)
    light, mixed = count - heavy, counts.filter(differ)
    lighter = pl.max_horizontal(mean - (variance * heavy / light).sqrt(), "lightest")
    return pl.concat(
        [
            counts.filter(~differ),
            mixed.with_columns(count=light, weight=lighter),
            mixed.with_columns(count=heavy, weight=mean + (variance * light / heavy).sqrt()),
        ]
    ).drop("variance", "lightest", "heaviest")
