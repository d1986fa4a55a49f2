"""The models' bins in a table of counts, and bounds on the error that merging their scores causes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from rocserve.core.counting.runs import Runs
from rocserve.core.counting.tally import Tally
from rocserve.core.metrics.binning import auc_bound, average_precision_bound
from rocserve.spark.labels import Label


class ModelColumns(NamedTuple):
    """The names of one model's columns, in the Spark rows and in the table of counts."""

    score: str
    bin: str
    lowest: str
    highest: str

    @classmethod
    def of(cls, position: int) -> "ModelColumns":
        return cls(*(f"{name}_{position}" if position else name for name in cls._fields))


@dataclass(frozen=True)
class ErrorBound:
    """Upper bounds on the absolute error of each metric, for any order of the raw rows within their bins."""

    auc: float
    average_precision: float


def bins_of(counts: pl.DataFrame, model: ModelColumns, positives: list[Label], by: Sequence[str]) -> pl.DataFrame:
    """A row for each of a model's bins within each value of the columns `by`, with each class's weight."""
    mass = pl.col("count").cast(pl.Float64) * (pl.col("weight") if "weight" in counts else 1)
    positive = pl.col("label").is_in(positives)
    bins = counts.drop_nulls(model.bin).group_by(*by, bin=model.bin)
    return bins.agg(
        lowest=pl.min(model.lowest),
        highest=pl.max(model.highest),
        positives=(mass * positive).sum(),
        negatives=(mass * ~positive).sum(),
    ).with_columns(model=pl.lit(model.score), merged=pl.col("lowest") < pl.col("highest"))


@np.errstate(all="ignore")
def largest_bounds(bins: pl.DataFrame, by: Sequence[str], prevalence: float | None, min_weight: float) -> ErrorBound:
    """The largest bounds over the groups of `by`. `bins` is sorted by group, and then from the strictest threshold."""
    if bins.is_empty():
        return ErrorBound(0.0, 0.0)
    runs = Runs.of_lengths(bins.group_by(by, maintain_order=True).len()["len"].to_numpy())
    mass = np.array([bins["positives"], bins["negatives"]])
    if prevalence is not None:
        positives, negatives = runs.total(mass)
        mass[1] *= runs.repeat(positives / negatives * (1 - prevalence) / prevalence)
    tally, merged = Tally(mass, runs), bins["merged"].to_numpy()
    bounds = auc_bound(tally, merged), average_precision_bound(tally, min_weight, merged)
    # Without both classes, the metrics are undefined whether or not scores were merged.
    return ErrorBound(*(float(np.max(bound, where=(tally.totals > 0).all(axis=0), initial=0)) for bound in bounds))
