"""Every speed goal, each a race between rocserve and one rival."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sklearn.metrics import roc_auc_score

from rocserve.core.problem import Problem
from rocserve.core.roc import area
from rocserve.core.sample import Sample
from tests.benchmarks.cells import cell, rows_of
from tests.benchmarks.checks import agree, expected_area
from tests.benchmarks.report import figure, ms, print_machine, print_table, verdict
from tests.benchmarks.services import Services
from tests.benchmarks.timing import in_process, race

PLAIN = "roc 1M json"


def area_in_process(compute, cell):
    rows = rows_of(cell.shape)
    truth = rows.truth if cell.shape.classes else rows.truth.astype(bool)
    return in_process(partial(compute, truth, rows.outputs[0]), lambda found: agree(found, expected_area(cell.shape)))


def against_peer(name, services, cell):
    return services.rocserve(cell), services.peer(name, cell)


def against_scikit_learn(services, cell):
    return services.rocserve(cell), area_in_process(partial(roc_auc_score, multi_class="ovr"), cell)


def against_rapidstats(services, cell):
    from rapidstats import Bootstrap

    bootstrap = Bootstrap(iterations=cell.options["bootstrap"], seed=0)
    return services.rocserve(cell), area_in_process(lambda *rows: bootstrap.roc_auc(*rows)[1], cell)


def core_against_scors(_, cell):
    from scors import roc_auc

    def core(positive, scores):
        return area(Problem(Sample(len(scores)), positive, scores).tally)

    return area_in_process(core, cell), area_in_process(roc_auc, cell)


def against_no_tables(services, small):
    services.rocserve(cell("roc 100 csv")).turn()
    return services.rocserve(small), services.rocserve(small, "rocserve without tables")


@dataclass(frozen=True)
class Goal:
    """With `times_faster` or `times_as_long`; with neither, the ratio is only reported."""

    cell: str
    rival: str
    pair: Callable | None = None
    """Makes both contestants. Without it, the rival is rocserve itself on another cell."""
    times_faster: float | None = None
    times_as_long: float | None = None


usual, fastest = (partial(Goal, rival=name, pair=partial(against_peer, name)) for name in ("usual", "fastest"))

GOALS = (
    usual("roc 300 json", times_faster=3),
    fastest("roc 300 json"),
    usual("roc 20k json", times_faster=5),
    fastest("roc 20k json"),
    usual(PLAIN, times_faster=10),
    fastest(PLAIN, times_faster=3),
    usual("roc 1M arrow", times_faster=25),
    usual("roc 1M parquet", times_faster=15),
    usual("roc 1M csv", times_faster=8),
    Goal(PLAIN, "scors; the core alone, both in process", core_against_scors, times_faster=3),
    Goal("roc 100k json bootstrap=1000", "rapidstats in process", against_rapidstats, times_faster=10),
    Goal("roc 50k json classes=20", "scikit-learn in process", against_scikit_learn, times_faster=2),
    Goal("pr 1M json", PLAIN, times_as_long=1.25),
    Goal("threshold 1M json optimize=f1", PLAIN, times_as_long=1.25),
    Goal("compare 1M json models=2", PLAIN, times_as_long=4),
    Goal("roc 1M json positives=0.5", PLAIN, times_as_long=2),
    Goal("roc 1M json labels=text", PLAIN, times_as_long=2),
    Goal("roc 1M json weights=1", PLAIN, times_as_long=2.5),
    Goal("roc 1M json segments=200", PLAIN, times_as_long=3),
    Goal("roc 1M json groups=100000", PLAIN, times_as_long=4),
    Goal("roc 10M json", PLAIN, times_as_long=14),
    # The goal is no slowdown. Two equal servers can differ by a tenth.
    Goal("roc 300 json", "a server that has read no table", against_no_tables, times_as_long=1.1),
)


def measure(goal, services, arguments):
    ours = cell(goal.cell).capped(arguments.max_rows)
    if goal.pair:
        contestants = goal.pair(services, ours)
    else:
        contestants = services.rocserve(ours), services.rocserve(cell(goal.rival).capped(arguments.max_rows))
    own, rivals = race(contestants, arguments.seconds or 3)
    line = [ours.name, goal.rival, ms(own), ms(rivals)]
    if most := goal.times_as_long:
        return [*line, f"{figure(own / rivals)}x the time", f"at most {most}x", verdict(own / rivals <= most)]
    aim = [f"at least {least}x", verdict(rivals / own >= least)] if (least := goal.times_faster) else ["", ""]
    return [*line, f"{figure(rivals / own)}x the speed", *aim]


def main(arguments):
    print_machine("fastapi", "uvicorn", "scikit-learn", "scors", "rapidstats")
    with Services() as services:
        goals = (goal for goal in GOALS if arguments.wanted(f"{goal.cell} {goal.rival if goal.pair else ''}"))
        header = ["request", "against", "ms", "its ms", "ratio", "goal", ""]
        print_table(header, (measure(goal, services, arguments) for goal in goals))
