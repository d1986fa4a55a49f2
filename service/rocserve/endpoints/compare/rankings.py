"""Rankings of models: by each area, and by the dominance of one ROC curve over another."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from rocserve.core.arrays import ROUNDING, Floats, any_of
from rocserve.core.counting.runs import Runs
from rocserve.core.metrics.mean_curves import Polyline, dominance, roc_corners
from rocserve.errors import echo
from rocserve.evaluation.curves import weighted_tallies
from rocserve.evaluation.views import View, for_roc
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen

_NO_CURVE = Polyline(np.full(2, np.nan), np.full(2, np.nan))


@frozen
class ModelOrder:
    """In each slice, the names of the models that have areas, best first."""

    auc: list[list[str]]
    average_precision: list[list[str]]
    auc_integral: list[list[str]]


def rankings(warnings: Warnings, names: Sequence[str], areas: Floats) -> ModelOrder:
    """The rankings from `areas`, which has the shape (metrics, models, slices)."""
    areas = np.where(np.isnan(areas).any(axis=0), np.nan, areas)
    _check_agreement(warnings, names, areas[0], areas[1])
    # Rounded, so that equal areas keep the models' order whatever the order of the rows. NaN goes last.
    orders = np.array(names, object)[np.argsort(-areas.round(13), axis=1, kind="stable")].transpose(0, 2, 1).tolist()
    counts = np.add.reduce(~np.isnan(areas[0])).tolist()
    return ModelOrder(*([order[:count] for order, count in zip(by_slice, counts, strict=True)] for by_slice in orders))


def _check_agreement(warnings: Warnings, names: Sequence[str], auc: Floats, average_precision: Floats) -> None:
    warned = np.zeros(auc.shape[1], bool)
    for first, second in combinations(range(len(names)), 2):
        gaps = auc[first] - auc[second], average_precision[first] - average_precision[second]
        if any_of(disagree := (np.minimum(*gaps) < -ROUNDING) & (np.maximum(*gaps) > ROUNDING) & ~warned):
            by_roc, by_pr = (np.where(gap > 0, echo(names[first]), echo(names[second])) for gap in gaps)
            message = (
                "The ROC AUC prefers {by_roc}, and average precision {by_pr}. Compare them at your operating point."
            )
            warnings.add("rankings_disagree", disagree, message, by_roc=by_roc, by_pr=by_pr)
            warned |= disagree


def dominant(model: View, baseline: View) -> list[str | None]:
    """In each slice, the model whose ROC curve is nowhere below the other's and somewhere above it."""
    names = None, model.output.name, baseline.output.name
    return [names[winner] for winner in dominance(*model.once(_roc_corners), *baseline.once(_roc_corners)).tolist()]


def _roc_corners(view: View) -> tuple[Polyline, Runs]:
    ranked = for_roc(view).ranked
    if len(ranked) == 1 and ranked[0][0].slices == view.slices:
        tally = ranked[0][0].problem.tally
        return Polyline(tally.fpr, tally.tpr), tally.runs
    by_slice = (weighted_tallies(for_roc(view), index) for index in range(view.slices))
    x, y = zip(*(roc_corners(tallies) if tallies else _NO_CURVE for tallies in by_slice), strict=True)
    return Polyline(np.concatenate(x), np.concatenate(y)), Runs.of_lengths(np.array([each.size for each in x]))
