"""Quick refusals of what the documented limits forbid. Time and memory are not predicted: the server watches them."""

from rocserve.core.smooth_curve import FEWEST_OF_A_CLASS, POINTS
from rocserve.limits import Limits
from rocserve.planning.columns import OutputColumn
from rocserve.planning.naming import Partition
from rocserve.planning.options import Options
from rocserve.planning.truth import Truth
from rocserve.schemas.calibration import CalibrationRequest
from rocserve.schemas.compare import CompareRequest
from rocserve.schemas.decision import DEFAULT_THRESHOLDS, DecisionRequest
from rocserve.schemas.gain import GainRequest
from rocserve.schemas.pr import PrRequest
from rocserve.schemas.requests import Request
from rocserve.schemas.roc import RocRequest
from rocserve.schemas.threshold import ThresholdRequest

_NUMBERS_PER_RESULT = 25
_NUMBERS_PER_DECISION = 70


def count_values(outputs: list[OutputColumn], limits: Limits) -> int:
    """The checks that need no pass over the rows."""
    _check_models(len(outputs), "models", limits)
    values = sum(len(output.column) if output.scores is None else output.scores.size for output in outputs)
    if values > limits.max_values:
        remedy = "Merge equal rows into `counts`, or send fewer."
        raise limits.exceeded("max_values", (), f"The request has {values:,} scores and predictions", remedy)
    return values


def check_size(
    options: Options, truth: Truth, values: int, models: int, segments: list[Partition], limits: Limits
) -> None:
    """Refuses a request with too many models, results, steps of work or numbers in its response."""
    _check_models(models, "arms", limits)
    request, rows, replicates = (
        options.request,
        len(truth.actual),
        options.bootstrap.replicates if options.bootstrap else 0,
    )
    pairs = (
        models - 1
        if isinstance(request, CompareRequest | DecisionRequest) and request.baseline is not None
        else models * (models - 1) // 2
    )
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
    curves, decides = views * models * (2 if pairs else 1), options.has_decisions
    points = curves * _points_in_all_scopes(options.max_points, rows, classes, segments)
    numbers = points * (5 if replicates else 3) + scopes * (
        views * models * (_NUMBERS_PER_RESULT + _NUMBERS_PER_DECISION * decides)
        + views * (pairs * _NUMBERS_PER_RESULT + _numbers_in_tables(request, models + pairs))
        + models * classes**2 * (decides and truth.kind == "multiclass")
    )
    if isinstance(request, CalibrationRequest) and truth.kind == "binary":
        most_curves = scopes if request.counts is not None else (1 + len(segments)) * rows // (2 * FEWEST_OF_A_CLASS)
        numbers += 4 * POINTS * min(scopes, most_curves)
    if numbers > limits.max_numbers:
        found = f"The response could hold {numbers:,} numbers"
        raise limits.exceeded("max_numbers", (), found, "Lower `max_points`, or ask for fewer segments.")


def _numbers_in_tables(request: Request, models_and_pairs: int) -> int:
    """In each result's bins, sweep or lists of points."""
    if isinstance(request, DecisionRequest):
        return 5 * len(request.thresholds or DEFAULT_THRESHOLDS) * models_and_pairs
    if isinstance(request, RocRequest):
        return 12 * len([*(request.at_fpr or ()), *(request.at_tpr or ())])
    if isinstance(request, ThresholdRequest):
        return 9 * len(request.threshold_sweep or ())
    if isinstance(request, PrRequest):
        return 3 * len(request.prevalence_sweep or ())
    return 5 * request.bins if isinstance(request, CalibrationRequest | GainRequest) else 0


def _check_models(models: int, field: str, limits: Limits) -> None:
    if models > limits.max_models:
        raise limits.exceeded("max_models", (field,), f"There are {models:,} models", "Compare fewer at a time.")


def _points_in_all_scopes(most: int, rows: int, classes: int, segments: list[Partition]) -> int:
    """At most, for each curve. That of an average may have more than a class's, but on the whole they even out."""
    per_row = 1 if classes == 1 else 2
    points = min(most, per_row * rows + 1)
    for segment in segments:
        points += min(most * len(segment.values), per_row * rows + len(segment.values))
    return points
