"""`/compare`."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from rocserve.core import pr, roc
from rocserve.core.arrays import ROUNDING
from rocserve.core.comparison import VERDICTS
from rocserve.core.curves import PR, ROC
from rocserve.core.mean_curves import Path, dominance, roc_path
from rocserve.core.statistic import Statistic
from rocserve.planning.conflicts import AT_THRESHOLD
from rocserve.refusal import echo
from rocserve.reports import cautions, threshold
from rocserve.reports.curves import curve, weighted_tallies
from rocserve.reports.decisions import metrics_of
from rocserve.reports.differences import Family, Pair
from rocserve.reports.scope import Scope
from rocserve.reports.views import View, for_roc
from rocserve.schemas import responses


def report(scope: Scope, *views: View) -> responses.CompareResult:
    plan, pairs = scope.plan, _pairs(scope, views)
    compared = [_areas(scope, view) for view in views]
    models = [_model(scope.at("models", index), view, compared[index]) for index, view in enumerate(views)]
    if plan.asked.decisions:
        _add_decisions(scope, views, compared)
    pending = {
        name: Family(scope, name, views, pairs).differences([statistics[name] for statistics in compared])
        for name in compared[0]
    }
    comparisons: list[Any] = [_comparison(views[model], views[baseline]) for model, baseline in pairs]
    result: responses.CompareResult = {
        "verdict": "inconclusive",
        "rankings": _rankings(scope.at("rankings"), models),
        "comparisons": comparisons,
        "models": models,
    }

    def judge() -> None:
        for name, differences in pending.items():
            for comparison, difference in zip(comparisons, differences(), strict=True):
                comparison[name] = difference
        result["verdict"] = min(
            (each[name]["verdict"] for each in comparisons for name in plan.asked.deciding), key=VERDICTS.index
        )

    scope.after_bootstrap(judge)
    return result


def _pairs(scope: Scope, views: Sequence[View]) -> list[Pair]:
    """Each is a model and its baseline."""
    names, baseline = [view.output.name for view in views], scope.plan.asked["baseline"]
    if baseline is None:
        return [(model, earlier) for model in range(len(names)) for earlier in range(model)]
    return [(model, names.index(baseline)) for model, name in enumerate(names) if name != baseline]


def _areas(scope: Scope, view: View) -> dict[str, Statistic]:
    areas = {"auc": for_roc(view).statistic(roc.auc)}
    if within := scope.plan.partial_range:
        areas["partial_auc_standardized"] = roc.standardized(view.statistic(roc.partial_auc, within), within)
    return areas | {"average_precision": view.statistic(pr.average_precision)}


def _model(scope: Scope, view: View, areas: dict[str, Statistic]) -> responses.ModelResult:
    plan = scope.plan
    model: Any = {"name": view.output.name}
    if plan.arms is not None:
        model["data"] = cautions.data(scope, view)
    if view.output.scores is None and not {"classes", "segments"} & set(scope.path):
        scope.warn("undefined", f"{echo(view.output.name)} has only predictions, so its areas and curves are null.")
    cautions.check_scores(scope, view, auc=areas["auc"])
    model |= {name: scope.estimate(name, area, explained=True) for name, area in areas.items()}
    model["auc_integral"] = view.number(pr.integral)
    if plan.asked.decisions:
        model |= threshold.decision(scope, view)
    if plan.asked["max_points"]:
        model |= {"roc": curve(scope, for_roc(view), ROC), "pr": curve(scope, view, PR)}
    return model  # type: ignore[no-any-return]


def _add_decisions(scope: Scope, views: Sequence[View], compared: list[dict[str, Statistic]]) -> None:
    bootstrap, is_chosen = scope.shared.bootstrap, scope.plan.goal is not None
    for view, statistics in zip(views, compared, strict=True):
        metrics = view.once(metrics_of)
        statistics |= {name: metrics[name] if metrics else Statistic.undefined("no metrics") for name in AT_THRESHOLD}
        if bootstrap is not None and is_chosen:
            threshold.include_decisions(bootstrap, view)
    if bootstrap is None and is_chosen and not scope.path:
        message = "The thresholds were chosen on these rows, so differences at them need `bootstrap` for an interval."
        scope.at("comparisons").warn("needs_bootstrap", message)


def _comparison(model: View, baseline: View) -> dict[str, Any]:
    paths = [view.once(_roc_path) for view in (model, baseline)]
    winner = 0 if paths[0] is None or paths[1] is None else dominance(paths[0], paths[1])
    names = model.output.name, baseline.output.name
    return {"model": names[0], "baseline": names[1], "dominant": names[winner < 0] if winner else None}


def _roc_path(view: View) -> Path | None:
    tallies = weighted_tallies(for_roc(view))
    return roc_path(tallies) if tallies else None


def _rankings(scope: Scope, models: list[responses.ModelResult]) -> responses.Rankings:
    figures = [
        (model["name"], model["auc"]["value"], model["average_precision"]["value"], model["auc_integral"])
        for model in models
    ]
    ranked: list[Any] = [figure for figure in figures if None not in figure]
    for first, second in combinations(ranked, 2):
        gaps = first[1] - second[1], first[2] - second[2]
        if min(gaps) < -ROUNDING and max(gaps) > ROUNDING:
            by_roc, by_pr = (echo(first[0] if gap > 0 else second[0]) for gap in gaps)
            message = f"The ROC area prefers {by_roc}, and average precision {by_pr}. Compare them where you operate."
            scope.warn("rankings_disagree", message)
            break
    # Rounded, so that equal areas keep the models' order whatever the order of the rows.
    auc, average_precision, integral = (
        [figure[0] for figure in sorted(ranked, key=lambda figure: -round(figure[area], 13))] for area in (1, 2, 3)
    )
    return {"auc": auc, "average_precision": average_precision, "auc_integral": integral}
