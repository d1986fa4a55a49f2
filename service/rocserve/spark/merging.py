"""One model's bins in a table of counts: which of them merged scores, and how far that can have moved the areas."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from rocserve.core.binning import auc_bound, average_precision_bound
from rocserve.core.runs import Runs
from rocserve.core.tally import Tally
from rocserve.spark.labels import Label


class ModelColumns(NamedTuple):
    """What one model's columns are called: among the rows, and in the table of counts."""

    score: str
    bin: str
    lowest: str
    highest: str

    @classmethod
    def of(cls, position: int) -> "ModelColumns":
        return cls(*(f"{name}_{position}" if position else name for name in cls._fields))


@dataclass(frozen=True)
class ErrorBound:
    """The most by which each area can differ from that of the raw rows, however they lie within the bins."""

    auc: float
    average_precision: float


def bins_of(counts: pl.DataFrame, model: ModelColumns, positives: list[Label], by: Sequence[str] = ()) -> pl.DataFrame:
    """A row for each bin within each value of the columns `by`, with each class's weight."""
    mass = pl.col("count").cast(pl.Float64) * (pl.col("weight") if "weight" in counts else 1)
    positive = pl.col("label").is_in(positives)
    bins = counts.drop_nulls(model.bin).group_by(*by, bin=model.bin)
    return bins.agg(
        lowest=pl.min(model.lowest),
        highest=pl.max(model.highest),
        positives=(mass * positive).sum(),
        negatives=(mass * ~positive).sum(),
    ).with_columns(merged=pl.col("lowest") < pl.col("highest"))


@np.errstate(all="ignore")
def largest_bounds(bins: pl.DataFrame, by: Sequence[str], prevalence: float | None, lightest: float) -> ErrorBound:
    """The largest over the values of the columns `by`. `bins` are in order of those, then the strictest first."""
    if bins.is_empty():
        return ErrorBound(0.0, 0.0)
    lengths = bins.group_by(by, maintain_order=True).len()["len"].to_numpy() if by else np.array([len(bins)])
    runs, mass = Runs.of_lengths(lengths), np.array([bins["positives"], bins["negatives"]])
    if prevalence is not None:
        positives, negatives = runs.total(mass)
        mass[1] *= runs.repeat(positives / negatives * (1 - prevalence) / prevalence)
    tally, merged = Tally(mass, runs), bins["merged"].to_numpy()
    bounds = auc_bound(tally, merged), average_precision_bound(tally, lightest, merged)
    # Without both classes, the areas are null either way.
    return ErrorBound(*(float(np.max(bound, where=(tally.totals > 0).all(axis=0), initial=0)) for bound in bounds))
