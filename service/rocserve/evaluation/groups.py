"""The means of figures within groups."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from rocserve.core import pr, roc
from rocserve.core.arrays import Floats, Ints, renumber
from rocserve.core.combining import average
from rocserve.core.groups import NO_GROUP
from rocserve.core.problem import BinaryProblem
from rocserve.core.statistic import Estimate, Statistic
from rocserve.core.tally import Tally
from rocserve.evaluation.figures import Inline
from rocserve.evaluation.views import BinaryView, Members, View
from rocserve.evaluation.warnings import Warnings

_AREAS: dict[str, Callable[[Tally], tuple[Floats, Floats]]] = {
    "auc": roc.area_and_gradient,
    "average_precision": pr.area_and_gradient,
}


@dataclass(frozen=True, eq=False)
class WithinGroups:
    means: Inline[Estimate]
    used: Ints
    """For an average over classes, a group counts as used if any class uses it."""
    skipped: Ints


def within_groups(warnings: Warnings, view: View, means: Mapping[str, Statistic]) -> WithinGroups:
    assert view.plan.groups is not None
    sample, own = view.rows.sample, warnings.at("within_groups")
    used_by = [member.truth.groups.used_ids for member, _ in _members(view)]
    every_id = renumber(sample.codes_by_slice(sample.of(view.plan.groups)))[0]
    used_ids = renumber(np.concatenate([every_id[:0], *used_by]))[0]
    used, count = (np.bincount(ids % view.slices, minlength=view.slices) for ids in (used_ids, every_id))
    estimates = Inline({name: own.estimate(name, mean, view.plan.alpha) for name, mean in means.items()})
    return WithinGroups(estimates, used, count - used)


def mean_within_groups(view: View, area: str) -> Statistic:
    """The mean of an area over the groups that have both classes; then over the classes, if there are several."""
    if not (members := _members(view)):
        return Statistic.undefined(view.slices, NO_GROUP)
    means = [member.once(_mean, area) for member, _ in members]
    weights = [weight * ~mean.is_undefined for (_, weight), mean in zip(members, means, strict=True)]
    return average(means, weights, NO_GROUP)


def _members(view: View) -> Members:
    return [(member, weight) for member, weight in view.ranked if member.truth.groups.used_ids.size]


def _by_group(view: BinaryView) -> BinaryProblem:
    return view.truth.groups.problem(view.scores, view.model.prevalence)


def _mean(view: BinaryView, area: str) -> Statistic:
    return view.truth.groups.mean(view.once(_by_group), _AREAS[area])
