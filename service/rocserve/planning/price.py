"""What answering a request will take, and whether the limits allow it."""

from dataclasses import dataclass

import numpy as np

from rocserve.core.bootstrap import replicates_per_block
from rocserve.limits import Limits
from rocserve.planning.asked import Asked
from rocserve.planning.columns import OutputColumn
from rocserve.planning.naming import Partition
from rocserve.planning.truth import Truth
from rocserve.schemas.calibration import CalibrationRequest
from rocserve.schemas.compare import CompareRequest

# In steps of about 30 ns, which is what ranking one score takes.
_STEPS_PER_RESULT = 15_000
_STEPS_PER_BIN = 4_000
_STEPS_PER_PREVALENCE = 2_000
_STEPS_PER_REPLICATED_CURVE = 150
_STEPS_PER_REPLICATED_POINT = 4

_NUMBERS_PER_RESULT = 25
_NUMBERS_PER_DECISION = 70

_BYTES_PER_SCORE = 16
_BYTES_PER_TRACED_SCORE = 80
_BYTES_PER_POSITIVE = 360
_BYTES_PER_NUMBER = 50
_BYTES_PER_RESULT = 4_000
_BYTES_TO_BOOTSTRAP = 64 * 2**20

_DEFAULTS = Limits()


@dataclass(frozen=True)
class Price:
    values: int
    work: int
    """In steps of about 30 ns."""
    memory: int
    """In bytes, beyond the columns themselves."""


def count_values(outputs: list[OutputColumn], limits: Limits) -> int:
    """The checks that need no pass over the rows."""
    _check_models(len(outputs), "models", limits)
    values = sum(len(output.column) if output.scores is None else output.scores.size for output in outputs)
    if values > limits.max_values:
        remedy = "Merge equal rows into `counts`, or send fewer."
        raise limits.exceeded("max_values", (), f"The request has {values:,} scores and predictions", remedy)
    return values


def _check_models(models: int, field: str, limits: Limits) -> None:
    if models > limits.max_models:
        raise limits.exceeded("max_models", (field,), f"There are {models:,} models", "Compare fewer at a time.")


def price_of(asked: Asked, truth: Truth, values: int, models: int, segments: list[Partition], limits: Limits) -> Price:
    _check_models(models, "arms", limits)
    rows, replicates = len(truth.actual), asked["bootstrap"] or 0
    pairs = models - 1 if asked.has("baseline") else models * (models - 1) // 2
    classes = 1 if truth.kind == "binary" else len(truth.classes)
    scopes = 1 + sum(len(segment.values) for segment in segments)
    if (results := classes * max(scopes - 1, 1) * max(models, pairs)) > limits.max_results:
        found = f"Classes x segments x models or pairs make {results:,} results"
        raise limits.exceeded("max_results", (), found, "Ask for fewer segments, or name a `baseline`.")
    work = values * max(replicates, 1) * max(len(segments), 1) + rows * pairs
    if work > limits.max_work:
        found = f"Scores x replicates x segment columns, plus rows x model pairs, make {work:,} steps"
        raise limits.exceeded("max_work", (), found, "Lower `bootstrap`, or merge equal rows into `counts`.")

    views = classes + (truth.kind != "binary")
    results, passes = views * scopes * (models + pairs), 1 + len(segments)
    curves = views * models * (1 + isinstance(asked.options.request, CompareRequest)) * bool(asked.options.max_points)
    points = curves * _points_in_all_scopes(asked["max_points"] or 0, rows, classes, segments)
    bins = min(asked["bins"] or 0, rows * classes) if isinstance(asked.options.request, CalibrationRequest) else 0
    prevalences, sweep = (len(asked[name] or ()) for name in ("prevalence_sweep", "threshold_sweep"))
    numbers = points * (5 if replicates else 3) + scopes * (
        views * models * (_NUMBERS_PER_RESULT + _NUMBERS_PER_DECISION * asked.decisions)
        + views * (pairs * _NUMBERS_PER_RESULT + 5 * (asked["bins"] or 0) + 3 * prevalences + 9 * sweep)
        + models * classes**2 * (asked.decisions and truth.kind == "multiclass")
    )
    if numbers > limits.max_numbers:
        found = f"The response could hold {numbers:,} numbers"
        raise limits.exceeded("max_numbers", (), found, "Lower `max_points`, or ask for fewer segments.")

    # What grows with the results rather than with the scores. A few rows can ask for any amount of it.
    blocks = replicates // replicates_per_block(2 * rows)
    positives = models * (rows if truth.kind == "multiclass" else int(np.count_nonzero(truth.actual)))
    extra = (
        results * (_STEPS_PER_RESULT + bins * _STEPS_PER_BIN + prevalences * _STEPS_PER_PREVALENCE)
        + results * blocks * _STEPS_PER_RESULT * (1 + asked.options.chooses_threshold)
        + replicates * (curves * scopes * _STEPS_PER_REPLICATED_CURVE + points * _STEPS_PER_REPLICATED_POINT)
        + passes * prevalences * positives * 2
        + passes * rows * views * (pairs * (views > 1) + asked.has("clusters") * (models + bins))
        + scopes * models * classes**2 * 8 * (asked.decisions and truth.kind == "multiclass")
    )
    if extra > max(limits.max_work, _DEFAULTS.max_work):
        found = f"Results x replicates, points, bins and prevalences make {extra:,} steps"
        raise limits.exceeded("max_work", (), found, "Lower `bootstrap` or `max_points`, or ask for fewer results.")

    is_traced = views * models > 1 or bins or asked.has("weights", "counts", "clusters", "groups", "bootstrap")
    held = values * (_BYTES_PER_TRACED_SCORE if is_traced else _BYTES_PER_SCORE) + positives * _BYTES_PER_POSITIVE
    held *= passes if replicates else min(passes, 2)
    memory = held + numbers * _BYTES_PER_NUMBER + results * _BYTES_PER_RESULT + _BYTES_TO_BOOTSTRAP * bool(replicates)
    return Price(values, work + extra, memory)


def _points_in_all_scopes(most: int, rows: int, classes: int, segments: list[Partition]) -> int:
    """At most, for each curve. That of an average may have more than a class's, but on the whole they even out."""
    per_row = 1 if classes == 1 else 2
    points = min(most, per_row * rows + 1)
    for segment in segments:
        points += min(most * len(segment.values), per_row * rows + len(segment.values))
    return points
