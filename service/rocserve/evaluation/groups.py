"""The means of metrics that are computed within groups."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from rocserve.core.arrays import Floats, Ints, renumber
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.tally import Tally
from rocserve.core.inference.combining import average
from rocserve.core.inference.corrections import limits_of_unseen_groups
from rocserve.core.inference.statistic import Estimate, Statistic
from rocserve.core.metrics import pr, roc, top_k
from rocserve.core.metrics.groups import NO_GROUP, Groups
from rocserve.evaluation.results import Inline
from rocserve.evaluation.views import BinaryView, Members, View
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.metrics import AT_K, METRICS, OfTopK
from rocserve.planning.plan import Plan
from rocserve.schemas.requests import TopKFields, fields_of

_AREAS: dict[str, Callable[[Tally], tuple[Floats, Floats]]] = {
    "auc": roc.area_and_gradient,
    "average_precision": pr.area_and_gradient,
}


@frozen
class WithinGroups:
    means: Inline[Estimate]
    used: Ints
    """For an average over classes, a group counts as used if any class uses it."""
    skipped: Ints
    with_positives: Ints | None


def within_groups(warnings: Warnings, view: View, means: Mapping[str, Statistic]) -> WithinGroups:
    assert view.plan.groups is not None
    sample, own = view.rows.sample, warnings.at("within_groups")
    every_id = renumber(sample.codes_by_slice(sample.of(view.plan.groups)))[0]

    def used(at_k: bool) -> Ints:
        ids = np.concatenate([every_id[:0], *(_groups(member, at_k).used_ids for member, _ in _members(view, at_k))])
        return np.bincount(renumber(ids)[0] % view.slices, minlength=view.slices)

    if view.plan.unretrieved and view.is_overall:
        message = (
            "`truth` has positives that no row has: {count:,}. If they are relevant items that were never retrieved, "
            "recall, NDCG and average precision are too high. To count them, give `truth` the `groups` column."
        )
        count = view.plan.unretrieved.without_group
        own.add("not_retrieved", count > 0, message, count=count)
    estimates = Inline({name: own.estimate(name, mean, view.plan.alpha) for name, mean in means.items()})
    with_both, total = used(at_k=False), np.bincount(every_id % view.slices, minlength=view.slices)
    return WithinGroups(estimates, with_both, total - with_both, used(at_k=True) if names_at_k(view.plan) else None)


def names_at_k(plan: Plan) -> list[str]:
    """The names of the metrics at `k`; empty if `k` is not given."""
    return list(AT_K) if _k(plan) else []


def _k(plan: Plan) -> int:
    return fields_of(plan.request, TopKFields).k or 0


def mean_within_groups(view: View, name: str) -> Statistic:
    """The mean of an area, or of a metric at `k`, over the groups; then over the classes, if there are several."""
    needs_only_positives = name in AT_K or (name == "average_precision" and _has_unretrieved(view))
    reason = "no group has a positive" if needs_only_positives else NO_GROUP
    if not (members := _members(view, needs_only_positives)):
        return Statistic.undefined(view.slices, reason)
    means = [member.once(_mean, name) for member, _ in members]
    weights = [weight * ~mean.is_undefined for (_, weight), mean in zip(members, means, strict=True)]
    mean = average(means, weights, view.slices, reason)
    if name not in AT_K:
        return mean
    found = 1 / _k(view.plan) if name == "precision_at_k" else 1.0
    return mean.corrected(least_interval=partial(limits_of_unseen_groups, mean.value, mean.size.observations, found))


def _has_unretrieved(view: View) -> bool:
    """Whether some positives have no row. Average precision is then trec_eval's, over all groups with a positive."""
    return any(member.truth.groups.unretrieved is not None for member, _ in view.members)


def _members(view: View, at_k: bool) -> Members:
    members = view.members if at_k and view.output.scores is not None else view.ranked
    return [(member, weight) for member, weight in members if _groups(member, at_k).used_ids.size]


def _groups(view: BinaryView, at_k: bool) -> Groups:
    """The groups that are used: those with both classes for an area, and those with a positive for a metric at `k`."""
    groups = view.truth.groups
    return (groups.with_positives or groups) if at_k else groups


def _by_group(view: BinaryView) -> BinaryProblem:
    """The problem with a slice for each group. The areas and the metrics at `k` share its ranking."""
    return _groups(view, bool(_k(view.plan))).problem(view.scores, view.model.prevalence)


def _mean(view: BinaryView, name: str) -> Statistic:
    k, problem = _k(view.plan), view.once(_by_group)
    ranked = _groups(view, bool(k))
    if isinstance(formula := METRICS[name].formula, OfTopK):
        at_k = partial(formula.with_gradient, k, ranked.unretrieved_by_group)
        return ranked.mean(ranked, problem, at_k, of_all_rows=False)
    if name == "average_precision" and ranked.unretrieved is not None:
        return ranked.mean(ranked, problem, partial(top_k.average_precision, ranked.unretrieved_by_group))
    return view.truth.groups.mean(ranked, problem, _AREAS[name])
