"""The mean of an area within groups, as the response has it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rocserve.core.groups import Grouped
from rocserve.core.statistic import Statistic, average
from rocserve.reports.scope import Scope
from rocserve.reports.views import Binary, View


def within_groups(scope: Scope, view: View, name: str, area: Callable[..., Any], gradient: Callable[..., Any]) -> Any:
    """For an average, a group counts as used if any class uses it."""
    used = np.zeros(view.rows.groups[0].size, bool)
    members = [member for member in view.ranked if member.once(_grouped).usable.any()]
    for member in members:
        used |= member.once(_grouped).usable
    means = [member.once(_mean, area, gradient) for member in members]
    weights = [view.weight(member) for member in members]
    mean = average(means, weights) if members else Statistic.undefined("no group has both classes")
    count = int(np.count_nonzero(used))
    return {name: scope.at("within_groups").estimate(name, mean), "used": count, "skipped": used.size - count}


def _grouped(view: Binary) -> Grouped:
    ids, groups = view.rows.groups
    return Grouped(view.problem, groups, ids.size)


def _mean(view: Binary, area: Callable[..., Any], gradient: Callable[..., Any]) -> Statistic:
    return view.once(_grouped).mean(area, gradient, by_rows=view.plan.asked["average"] == "weighted")
