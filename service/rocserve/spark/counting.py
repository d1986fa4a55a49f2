"""Counts the rows in Spark. Only aggregates are returned to the driver."""

from collections.abc import Sequence
from functools import reduce
from operator import and_

import numpy as np
import polars as pl
from pyspark.sql import DataFrame, functions

from rocserve.errors import echo, echo_all
from rocserve.schemas.requests import DEFAULT_THRESHOLD, Direction
from rocserve.schemas.times import PeriodLength
from rocserve.spark.bins import cuts_of, max_extra_cuts, with_bins
from rocserve.spark.columns import key_column, number_column, period_column
from rocserve.spark.labels import Label, positive_labels
from rocserve.spark.merging import ModelColumns
from rocserve.spark.survey import check_cells, fetch, survey
from rocserve.spark.table import CountTable
from rocserve.spark.weights import weight_summary

# With cuts at 0 and 1, merged scores lie in that range only if the raw ones did. The default threshold depends on that.
ALWAYS_CUT = (0.0, DEFAULT_THRESHOLD, 1.0)
# A margin of ten standard errors on Spark's estimate of the number of distinct scores.
ESTIMATE_SLACK = 1.5


def count_scores(
    frame: DataFrame,
    *,
    labels: str | None = "label",
    scores: str = "score",
    models: Sequence[str] = (),
    weights: str | None = None,
    segments: Sequence[str] = (),
    arms: str | None = None,
    times: str | None = None,
    period: PeriodLength = "day",
    timezone: str = "UTC",
    positive_label: Label | None = None,
    classes: list[Label] | None = None,
    direction: Direction = "higher",
    drop_missing: bool = False,
    thresholds: Sequence[float] = (),
    max_rows: int = 500_000,
) -> CountTable:
    """Count the rows of a Spark DataFrame by label, score, segment, arm and period.

    Read more in the manual: docs/large-data.md.

    Parameters
    ----------
    labels, scores, weights, segments, arms, times
        Column names. `models` names two or more columns of scores, in place of `scores`.
    period, timezone, positive_label, classes, direction, drop_missing
        As in a request to the service.
    thresholds
        Thresholds that will be evaluated later. Scores are never merged across them.
    max_rows
        The largest size of the table. If the exact counts do not fit, neighbouring scores are merged into bins.

    Returns
    -------
    CountTable
        The counts, to `post` to the service, and bounds on the error from any merging.
    """
    for argument, names in (("segments", segments), ("models", models)):
        if isinstance(names, str):
            raise ValueError(f"{argument} is a list of column names: pass [{echo(names)}].")
    if models and (len(set(models)) < max(len(models), 2) or scores != "score" or arms or times):
        raise ValueError("models names two or more different columns, and cannot be used with scores, arms or times.")
    if times is None and (labels is None or period != "day" or timezone != "UTC"):
        raise ValueError("period, timezone and labels=None require times. Name the column of times.")
    if not np.isfinite(thresholds).all():
        raise ValueError("thresholds must be finite numbers.")
    read_options = {
        "positive_label": positive_label,
        "classes": classes,
        "direction": direction,
        "drop_missing": drop_missing,
        **({} if times is None else {"period": period, "timezone": timezone}),
    }
    positive_labels([], read_options)  # Validates the options before any Spark job runs.
    segment_keys = {name: f"segment_{index}" for index, name in enumerate(segments)}
    sources = {"label": labels, **{key: name for name, key in segment_keys.items()}, "arm": arms}
    named = {key: name for key, name in sources.items() if name is not None}
    columns = {"label": functions.lit(None).cast("int")} | {key: key_column(frame, name) for key, name in named.items()}
    if times is not None:
        named["time"], columns["time"] = times, period_column(frame, times, period, timezone)
    keys, scored = list(columns), {ModelColumns.of(index): name for index, name in enumerate(models or [scores])}
    columns |= {model.score: number_column(frame, name, "scores") for model, name in scored.items()}
    if weights is not None:
        columns["weight"] = number_column(frame, weights, "weights")
    rows = frame.select(*(column.alias(key) for key, column in columns.items()))
    if weights is not None:
        rows = rows.filter(~functions.col("weight").eqNullSafe(0))

    # With times, a row without a label is kept, because its label may arrive later.
    needed = "label" if times is None else "time"
    has_scores = reduce(and_, (functions.isnotnull(model.score) for model in scored))
    is_complete = has_scores & functions.isnotnull(needed)
    cells = survey(rows, keys, list(scored), is_complete, max_rows)
    if len(cells) > max_rows:
        raise ValueError(
            f"The columns {echo_all(named.values())} have over {max_rows:,} combinations of values. "
            "Use fewer or coarser segments or periods, or raise max_rows."
        )
    check_cells(cells, scored, needed, named[needed], weights, drop_missing)
    used_labels = cells.filter(pl.col("complete") > 0)["label"].drop_nulls().unique().sort()
    positives = positive_labels(used_labels.to_list(), read_options)

    # A row that lacks only its label keeps its scores, so that the service can check whether it is unlike the rest.
    keeps_scores = has_scores if times is None else is_complete
    rows = rows.withColumns({model.score: functions.when(keeps_scores, functions.col(model.score)) for model in scored})
    counts = None
    if cells["distinct"].sum() <= ESTIMATE_SLACK * max_rows:
        unmerged = rows.withColumns({model.bin: functions.col(model.score) for model in scored})
        counts = _count(unmerged, keys, list(scored), max_rows)
    if counts is None or len(counts) > max_rows:
        required = np.unique([*ALWAYS_CUT, *thresholds])
        complete, spare = rows.filter(is_complete), max_extra_cuts(len(cells), len(scored), len(required), max_rows)
        for model in scored:
            rows = with_bins(rows, model, np.union1d(required, cuts_of(complete, model.score, cells, positives, spare)))
        counts = _count(rows, keys, list(scored), max_rows)
    counts = counts.sort(*(model.bin for model in scored), *keys)
    return CountTable(counts, segment_keys, arms, list(models), positives, read_options)


def _count(rows: DataFrame, keys: list[str], models: list[ModelColumns], max_rows: int) -> pl.DataFrame:
    counts = rows.groupBy(*(model.bin for model in models), *keys).agg(
        functions.count("*").alias("count"),
        *(functions.min(model.score).alias(model.lowest) for model in models),
        *(functions.max(model.score).alias(model.highest) for model in models),
        *(weight_summary() if "weight" in rows.columns else ()),
    )
    return fetch(counts, max_rows)
