"""Runs the speed goals. Each module in `groups` is a group: it has a docstring and `GOALS`, and is found by itself."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from tests.benchmarks.cells import cell
from tests.benchmarks.report import figure, ms, print_machine, print_table, verdict
from tests.benchmarks.services import Services
from tests.benchmarks.timing import race

GROUPS = [module.name for module in pkgutil.iter_modules([str(Path(__file__).with_name("groups"))])]
PLAIN = "roc 1M json"


@dataclass(frozen=True)
class Goal:
    """A race between rocserve and one rival. Without a bound, the ratio is only reported."""

    cell: str
    """Our work, as in `roc 1M csv labels=text`. Any name will do for a `pair` that reads only the number of rows."""
    rival: str
    pair: Callable | None = None
    """From the services and the cell, makes both contestants. Without it, the rival is rocserve on another cell."""
    times_faster: float | None = None
    times_as_long: float | None = None
    ms_longer: float | None = None


def goals_of(group):
    return import_module(f"tests.benchmarks.groups.{group}").GOALS


def chosen(names):
    """The goals of the groups named, or of all. A name that is no group's keeps only the lines that hold it."""
    parts = [name for name in names if name not in GROUPS]
    for group in [name for name in names if name in GROUPS] or GROUPS:
        for goal in goals_of(group):
            line = f"{goal.cell} {goal.rival if goal.pair else ''}"
            if not parts or any(part in line for part in parts):
                yield group, goal


def measure(goal, services, arguments):
    ours = cell(goal.cell).capped(arguments.max_rows)
    if goal.pair:
        contestants = goal.pair(services, ours)
    else:
        contestants = services.rocserve(ours), services.rocserve(cell(goal.rival).capped(arguments.max_rows))
    own, rivals = race(contestants, arguments.seconds or 2)
    return [ours.name, goal.rival, ms(own), ms(rivals), *_judged(goal, own, rivals)]


def _judged(goal, own, rivals):
    if most := goal.ms_longer:
        return f"{ms(own - rivals)} ms more", f"at most {most:,} ms", verdict(1000 * (own - rivals) <= most)
    if most := goal.times_as_long:
        return f"{figure(own / rivals)}x the time", f"at most {most}x", verdict(own / rivals <= most)
    aim = [f"at least {least}x", verdict(rivals / own >= least)] if (least := goal.times_faster) else ["", ""]
    return f"{figure(rivals / own)}x the speed", *aim


def main(arguments):
    if not (goals := list(chosen(arguments.names))):
        raise SystemExit(f"No group or line has such a name. The groups are: {', '.join(GROUPS)}.")
    print_machine("fastapi", "uvicorn", "scikit-learn", "pandas", "scors", "rapidstats")
    with Services() as services:
        header = ["group", "request", "against", "ms", "its ms", "ratio", "goal", ""]
        print_table(header, ([group, *measure(goal, services, arguments)] for group, goal in goals))
