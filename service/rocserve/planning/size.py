"""Early checks of the documented size limits. Time and memory are not predicted: the server measures them."""

import math

from rocserve.dataset.models import check_count
from rocserve.dataset.naming import Partition
from rocserve.limits import Limits
from rocserve.planning.options import Options

_NUMBERS_PER_RESULT = 25
_NUMBERS_PER_DECISION = 70


def check_size(options: Options, limits: Limits) -> None:
    """Rejects a request with too many models, results, steps of work or numbers in its response."""
    data, bootstrap = options.data, options.bootstrap
    replicates = bootstrap.replicates if bootstrap else 0
    truth, models, segments = data.truth, len(data.names), [column.partition for column in data.segments]
    check_count(models, "arms", limits)
    rows, values = data.sample.rows, sum(column.size for column in data.columns)
    pairs = math.comb(models, 2) if options.baseline is None else models - 1
    classes = 1 if truth.kind == "binary" else len(truth.classes)
    scopes = 1 + data.segment_count
    if (results := classes * max(scopes - 1, 1) * max(models, pairs)) > limits.max_results:
        found = f"Classes x segments x models or pairs make {results:,} results"
        raise limits.exceeded("max_results", (), found, "Ask for fewer segments, or name a `baseline`.")
    work = values * max(replicates, 1) * max(len(segments), 1) + rows * pairs
    if work > limits.max_work:
        found = f"Scores x replicates x segment columns, plus rows x model pairs, make {work:,} steps"
        raise limits.exceeded("max_work", (), found, "Lower `bootstrap`, or merge equal rows into `counts`.")

    views = classes + (truth.kind != "binary")
    curves, decides = views * models * (2 if pairs else 1), options.has_decisions
    points = curves * _points_in_all_scopes(options.max_points, rows, classes, segments)
    numbers = (
        options.other_numbers
        + 3 * models * _points_in_all_scopes(options.coverage_points, rows, 1, segments)
        + 6 * options.predicting.examples * (pairs + 1)
        + points * (5 if replicates else 3)
        + scopes
        * (
            views * models * (_NUMBERS_PER_RESULT + _NUMBERS_PER_DECISION * decides)
            + views * (pairs * _NUMBERS_PER_RESULT + options.numbers_per_result * (models + pairs))
            + models * classes**2 * (decides and truth.kind == "multiclass")
        )
    )
    if numbers > limits.max_numbers:
        found = f"The response could hold {numbers:,} numbers"
        raise limits.exceeded("max_numbers", (), found, "Lower `max_points`, or ask for fewer segments.")


def _points_in_all_scopes(most: int, rows: int, classes: int, segments: list[Partition]) -> int:
    """An upper bound on a curve's points over all segments. An average may exceed it, but its classes compensate."""
    per_row = 1 if classes == 1 else 2
    points = min(most, per_row * rows + 1)
    for segment in segments:
        points += min(most * len(segment.values), per_row * rows + len(segment.values))
    return points
