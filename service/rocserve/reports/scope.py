"""Where in the response a report is writing, and what all reports of one request share."""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from rocserve.core.bootstrap import Bootstrap
from rocserve.core.statistic import Estimate, Statistic
from rocserve.planning.plan import Plan
from rocserve.refusal import Path
from rocserve.schemas import responses

_MOST_WARNINGS = 100


@dataclass(eq=False)
class Shared:
    plan: Plan
    bootstrap: Bootstrap | None
    waiting: deque[Callable[[], None]] = field(default_factory=deque)
    warnings_by_depth: dict[int, list[responses.Caveat]] = field(default_factory=lambda: defaultdict(list))
    warned: int = 0

    def finish(self) -> list[responses.Caveat]:
        """Runs the bootstrap and all that waits for it. Warnings on all rows come before those on parts."""
        if self.bootstrap is not None:
            self.bootstrap.run()
        while self.waiting:
            self.waiting.popleft()()
        warnings = [warning for _, listed in sorted(self.warnings_by_depth.items()) for warning in listed]
        if self.warned > _MOST_WARNINGS:
            message = f"{self.warned - _MOST_WARNINGS + 1:,} more warnings are left out."
            warnings[_MOST_WARNINGS - 1 :] = [{"code": "more_warnings", "message": message, "pointer": ""}]
        return warnings


class Scope(NamedTuple):
    shared: Shared
    path: Path = ()

    @property
    def plan(self) -> Plan:
        return self.shared.plan

    @property
    def confidence(self) -> float:
        return self.shared.plan.request.confidence

    def at(self, *path: str | int) -> "Scope":
        return Scope(self.shared, self.path + path)

    def warn(self, code: str, message: str) -> None:
        self.shared.warned += 1
        listed = self.shared.warnings_by_depth[("classes" in self.path) + 2 * ("segments" in self.path)]
        if len(listed) < _MOST_WARNINGS:
            listed.append({"code": code, "message": message, "pointer": "".join(f"/{step}" for step in self.path)})

    def after_bootstrap(self, step: Callable[[], None]) -> None:
        if self.shared.bootstrap is None:
            step()
        else:
            self.shared.waiting.append(step)

    def estimate(self, name: str, statistic: Statistic, explained: bool = False) -> responses.Estimate:
        """`explained` says that another warning gives the reason if the statistic is undefined."""
        estimate = statistic.estimate(self.confidence)
        if statistic.reason:
            if not explained:
                self.at(name).warn("undefined", f"`{name}` is undefined: {statistic.reason}.")
        elif math.isnan(estimate.low):
            self.at(name).warn("undefined", f"`{name}` has no interval: it rests on a single row, cluster or group.")
        return written(estimate)


def or_null(number: float) -> float | None:
    return number if math.isfinite(number) else None


def written(estimate: Estimate) -> responses.Estimate:
    value, low, high, error = map(or_null, estimate)
    return {"value": value, "low": low, "high": high, "standard_error": error}
