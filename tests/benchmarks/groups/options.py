"""What the other endpoints, options and sizes cost, in plain ROC calls."""

from tests.benchmarks.cells import cell
from tests.benchmarks.goals import PLAIN, Goal


def against_no_tables(services, small):
    services.rocserve(cell("roc 100 csv")).turn()
    return services.rocserve(small), services.rocserve(small, "rocserve without tables")


GOALS = (
    Goal("pr 1M json", PLAIN, times_as_long=1.25),
    Goal("threshold 1M json optimize=f1", PLAIN, times_as_long=1.25),
    Goal("compare 1M json models=2", PLAIN, times_as_long=4),
    Goal("roc 1M json positives=0.5", PLAIN, times_as_long=2),
    Goal("roc 1M json labels=text", PLAIN, times_as_long=2),
    Goal("roc 1M json weights=1", PLAIN, times_as_long=2.5),
    Goal("roc 1M json groups=100000", PLAIN, times_as_long=4),
    Goal("roc 10M json", PLAIN, times_as_long=14),
    # The goal is no slowdown. Two equal servers can differ by a tenth.
    Goal("roc 300 json", "a server that has read no table", against_no_tables, times_as_long=1.1),
)
