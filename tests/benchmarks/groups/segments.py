"""Many segments, in plain ROC calls."""

from tests.benchmarks.goals import PLAIN, Goal

GOALS = (
    Goal("roc 1M json segments=200", PLAIN, times_as_long=3),
    Goal("roc 1M json segments=10000 max_points=0", PLAIN, times_as_long=5),
    Goal("threshold 1M json segments=10000", PLAIN, times_as_long=12),
    Goal("compare 1M json models=2 segments=10000 max_points=0", PLAIN, times_as_long=15),
)
