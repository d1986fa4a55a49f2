"""`/curves/roc`."""

from rocserve.core import roc
from rocserve.core.curves import ROC
from rocserve.reports.cautions import check_scores
from rocserve.reports.curves import curve
from rocserve.reports.groups import within_groups
from rocserve.reports.scope import Scope
from rocserve.reports.views import Binary, View, for_roc
from rocserve.schemas import responses


def report(scope: Scope, view: View) -> responses.RocResult:
    view = for_roc(view)
    area = view.statistic(roc.auc)
    check_scores(scope, view, auc=area)
    auc = scope.estimate("auc", area, explained=True)
    result: responses.RocResult = {
        "auc": auc,
        "gini": None if auc["value"] is None else 2 * auc["value"] - 1,
        "equal_error_rate": view.number(roc.equal_error_rate),
        "tied_pairs": view.number(roc.tied_pairs),
    }
    if within := scope.plan.partial_range:
        partial = view.statistic(roc.partial_auc, within)
        result["partial_auc"] = scope.estimate("partial_auc", partial, explained=True)
        standardized = roc.standardized(partial, within)
        result["partial_auc_standardized"] = scope.estimate("partial_auc_standardized", standardized, explained=True)
    if isinstance(view, Binary):
        result["ks"] = ks(view)
    if scope.plan.groups is not None:
        result["within_groups"] = within_groups(scope, view, "auc", roc.area, roc.area_and_gradient)
    if scope.plan.asked["max_points"]:
        result["curve"] = curve(scope, view, ROC)
    return result


def ks(view: Binary) -> responses.Ks:
    if not view.has_curves:
        return {"value": None, "threshold": None}
    gap, step = roc.largest_gap(view.problem.tally)
    return {"value": gap, "threshold": float(view.problem.turned(view.problem.ranking.key_of(step)))}
