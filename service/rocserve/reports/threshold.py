"""`/metrics/threshold`, whose result `/compare` also gives for each model."""

import math
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from rocserve.core import curves, intervals
from rocserve.core.arrays import ROUNDING, Floats
from rocserve.core.bootstrap import Bootstrap, Moments
from rocserve.core.choice import Votes
from rocserve.core.statistic import Statistic
from rocserve.planning.plan import Plan
from rocserve.refusal import echo_all
from rocserve.reports import roc
from rocserve.reports.cautions import check_scores
from rocserve.reports.decisions import choice_of, deciding, decision_of, is_chosen, metrics_of
from rocserve.reports.nesting import views_of
from rocserve.reports.rows import Rows
from rocserve.reports.scope import Scope, or_null
from rocserve.reports.views import Average, Binary, View
from rocserve.schemas import responses

_PROFILE_POINTS = 300


def report(scope: Scope, view: View) -> responses.ThresholdResult:
    thresholds = scope.plan.asked["threshold_sweep"]
    check_scores(scope, view, direction=is_chosen(view) and view.whole is None)
    result = cast(responses.ThresholdResult, decision(scope, view))
    if thresholds and isinstance(view, Binary):
        result["threshold_sweep"] = _sweep(view, np.array(thresholds, np.float64))
    return result


def decision(scope: Scope, view: View) -> responses.Decision:
    result = _of_binary(scope, view) if isinstance(view, Binary) else {}
    if isinstance(view, Average) and scope.plan.truth.kind == "multiclass":
        result["matrix"] = {
            "classes": scope.plan.truth.classes,
            "rows": view.scored.matrix.cells.mass * view.rows.sample.unit,
        }
    metrics = view.once(metrics_of)
    if metrics is None:
        result["metrics"] = None
        _explain_absence(scope.at("metrics"), view)
        return result

    within = scope.at("metrics")
    estimates = {name: within.estimate(name, statistic) for name, statistic in metrics.items()}
    result["metrics"] = estimates  # type: ignore[typeddict-item]
    _check_metrics(within, view, metrics["accuracy"].value)
    if (bootstrap := scope.shared.bootstrap) is not None and is_chosen(view):
        include_decisions(bootstrap, view)
        for name, statistic in metrics.items():
            if statistic.replicate and estimates[name]["low"] is not None:
                moments = bootstrap.watch(Moments(statistic.replicate, statistic.value))
                scope.after_bootstrap(partial(_widen, within.at(name), estimates[name], statistic, moments))
    return result


def include_decisions(bootstrap: Bootstrap, view: View) -> None:
    for member in deciding(view):
        bootstrap.include(member.once(decision_of).resampled)


def _of_binary(scope: Scope, view: Binary) -> responses.Decision:
    decided, choice = view.once(decision_of), view.once(choice_of)
    threshold = None if decided.threshold is None else or_null(decided.threshold)
    result: responses.Decision = {"threshold": threshold, "confusion": None}
    if decided.confusion is not None:
        tp, fn, fp, tn = (float(count) * view.rows.sample.unit for count in decided.confusion.counts)
        result["confusion"] = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    if choice is not None and choice.point == 0 and view.whole is None:
        scope.at("threshold").warn("flags_nothing", "Flagging nothing is best, so the threshold is past every score.")
    if choice is not None and (bootstrap := scope.shared.bootstrap) is not None:
        interval: responses.ThresholdInterval = {"low": None, "high": None}
        result["threshold_interval"] = interval
        if decided.confusion is not None:
            votes = (view.whole or view).once(_votes, bootstrap)

            def fill_in() -> None:
                interval["low"], interval["high"] = map(or_null, votes.interval(scope.confidence))

            scope.after_bootstrap(fill_in)
    return result


def _votes(view: Binary, bootstrap: Bootstrap) -> Votes:
    choice = view.once(choice_of)
    assert choice is not None
    return bootstrap.watch(Votes(choice))


def _widen(scope: Scope, estimate: responses.Estimate, statistic: Statistic, moments: Moments) -> None:
    spread, error = statistic.spread(), float(moments.error)
    assert spread is not None
    if math.isnan(error):
        message = "Too many replicates have no value here, so this interval holds the threshold fixed."
        scope.warn("unstable_choice", message)
        return
    margin = intervals.quantile(scope.confidence, spread.freedom) * error
    fixed = statistic.estimate(scope.confidence)
    estimate["low"] = min(fixed.low, statistic.within_bounds(statistic.value - margin))
    estimate["high"] = max(fixed.high, statistic.within_bounds(statistic.value + margin))
    estimate["standard_error"] = max(spread.error, error)


def _explain_absence(scope: Scope, view: View) -> None:
    goal = scope.plan.goal
    unmet = [member for member in deciding(view) if (choice := member.once(choice_of)) and choice.point is None]
    if unmet and goal is not None and (goal.constraints or goal.most_flagged is not None):
        which = f" for {echo_all(member.label for member in unmet)}" if isinstance(view, Average) else ""
        assured = " with assurance" if goal.assured_reach else ""
        scope.warn("constraints_unmet", f"No threshold meets the constraints{assured}{which}. Loosen them.")
    else:
        scope.warn("undefined", "There are no metrics: what was asked for needs rows of both classes.")


def _check_metrics(scope: Scope, view: View, accuracy: float) -> None:
    shares: list[float] = []
    if isinstance(view, Average):
        decisions = ((member.label, member.once(decision_of).confusion) for member in view.present)
        never = [label for label, confusion in decisions if confusion and not confusion.counts.tp + confusion.counts.fp]
        if never and view.method != "micro":
            message = f"Never predicted, and so counted as precision 0 in the average: {echo_all(never)}."
            scope.at("precision").warn("never_predicted", message)
        if scope.plan.truth.kind == "multiclass":
            shares = [member.masses[0] for member in view.present]
    elif isinstance(view, Binary) and scope.plan.truth.kind != "multiclass":
        prevalence = scope.plan.prevalence
        shares = [prevalence, 1 - prevalence] if prevalence else [mass for mass in view.masses if mass]
    if len(shares) > 1 and accuracy <= (majority := max(shares) / sum(shares)) + ROUNDING:
        message = f"Always answering the commonest class would be right {majority:.1%} of the time, which is no worse."
        scope.at("accuracy").warn("accuracy_misleading", f"{message} Read recall, precision and MCC instead.")


@np.errstate(all="ignore")
def _sweep(view: Binary, thresholds: Floats) -> responses.ThresholdSweep:
    counts = view.problem.ranking.counts_at(view.problem.turned(thresholds))
    plan, unit = view.plan, view.rows.sample.unit
    sweep = {"thresholds": thresholds, **{name: getattr(counts, name) * unit for name in ("tp", "fp", "fn", "tn")}}
    for name in ("precision", "recall", "fpr", "f1"):
        metric = plan.metrics[name]
        is_known = metric.is_within_class or view.has_curves or not plan.prevalence
        sweep[name] = metric.formula(counts) if is_known else np.full(thresholds.size, np.nan)
    return sweep  # type: ignore[return-value]


@dataclass(frozen=True)
class Profile:
    """The metrics over the whole range of the scores, for a picture."""

    sweep: responses.ThresholdSweep
    ks: responses.Ks


def profile(plan: Plan) -> Profile | None:
    """None unless the problem is binary, with scores and both classes."""
    (view,) = views_of(Rows(plan, plan.sample, plan.dropped))
    if not isinstance(view, Binary) or not view.has_curves:
        return None
    thresholds = curves.points(view.problem, curves.PR, _PROFILE_POINTS).thresholds
    return Profile(_sweep(view, thresholds), roc.ks(view))
