"""Warnings that a metric is undefined or may mislead, collected for each slice."""

from typing import Any, NamedTuple

import numpy as np

from rocserve.core.arrays import Amount, Ints, any_of
from rocserve.core.inference.statistic import Estimate, Statistic
from rocserve.errors import Path

MOST_WARNINGS = 100


class SliceWarning(NamedTuple):
    """A warning about one path within the results of some slices."""

    code: str
    path: Path
    slices: Ints
    template: str
    values: dict[str, Any]
    """The template's arguments. An array or a dictionary has an entry for each slice that can be shown."""
    classes: range | None
    """The classes that the slices run through, if the warning is about classes. `path` is then within a class."""

    def message(self, index: int) -> str:
        own = {
            name: value[index] if np.ndim(value) or isinstance(value, dict) else value
            for name, value in self.values.items()
        }
        return self.template.format(**own)


class Warnings(NamedTuple):
    """A collector of the warnings about one path within the results of some slices."""

    slices: int
    gathered: list[SliceWarning]
    path: Path = ()
    classes: range | None = None

    def at(self, *path: str | int) -> "Warnings":
        return Warnings(self.slices, self.gathered, self.path + path, self.classes)

    def of_classes(self, classes: range) -> "Warnings":
        return Warnings(self.slices * len(classes), self.gathered, classes=classes)

    def add(self, code: str, where: Amount, template: str, **values: Any) -> None:
        """Warns in the slices where a condition holds. A caller's text goes in `values`, never in the template."""
        if any_of(where):
            slices = np.flatnonzero(np.broadcast_to(where, self.slices))
            self.gathered.append(SliceWarning(code, self.path, slices, template, values, self.classes))

    def estimate(self, name: str, statistic: Statistic, alpha: Amount, explained: Amount = False) -> Estimate:
        """A statistic's estimate, checked by `check_nulls`."""
        estimate = statistic.estimate(alpha)
        self.check_nulls(name, estimate, statistic.reason, explained)
        return estimate

    def check_nulls(self, name: str, estimate: Estimate, reason: Amount, explained: Amount) -> None:
        """Warns where any of an estimate is null, unless another warning has `explained` why."""
        if any_of(no_interval := np.isnan(estimate.low)):
            own, undefined = self.at(name), np.isnan(estimate.value)
            unexplained = undefined & np.logical_not(explained)
            own.add("undefined", unexplained, "`{name}` is undefined: {reason}.", name=name, reason=reason)
            message = "`{name}` has no interval: there is only one row, cluster or group."
            own.add("undefined", no_interval & ~undefined, message, name=name)


def shown(where: Amount) -> list[int]:
    """The first slices in which a condition holds: only their warnings can fit in the response."""
    return np.flatnonzero(where)[:MOST_WARNINGS].tolist()  # type: ignore[no-any-return, unused-ignore]
