"""Validation and planning for `/curves/calibration`."""

from rocserve.core.calibration.smooth_curve import FEWEST_OF_A_CLASS, POINTS
from rocserve.dataset.dataset import Context, Dataset, dataset_of
from rocserve.endpoints.calibration.schema import CalibrationRequest
from rocserve.planning.conflicts import conflicting
from rocserve.planning.options import Options
from rocserve.planning.plan import PlanFor, make_plan


def plan(request: CalibrationRequest, context: Context) -> PlanFor[CalibrationRequest]:
    data = dataset_of(request, context)
    options = Options(
        request,
        data,
        needs_probabilities="Calibration needs probabilities",
        numbers_per_result=5 * request.bins,
        other_numbers=4 * POINTS * _most_smooth_curves(data),
    )
    return make_plan(request, options, context, _check_conflicts)


def _most_smooth_curves(data: Dataset) -> int:
    if data.truth.kind != "binary":
        return 0
    results = 1 + data.segment_count
    if data.sample.counts is not None:
        return results
    return min(results, (1 + len(data.segments)) * data.sample.rows // (2 * FEWEST_OF_A_CLASS))


def _check_conflicts(request: CalibrationRequest, options: Options) -> None:
    if request.average != "macro" and options.task == "multiclass":
        why = "does not apply: multiclass calibration is that of whole rows, and of the top class"
        raise conflicting("average", why, "send a `label_matrix` to average over the classes")
