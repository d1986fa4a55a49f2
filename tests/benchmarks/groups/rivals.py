"""The service over HTTP, against other services and against libraries that pay for no HTTP."""

from functools import partial

from sklearn.metrics import roc_auc_score

from tests.benchmarks.checks import area_in_process
from tests.benchmarks.goals import PLAIN, Goal


def against_peer(name, services, cell):
    return services.rocserve(cell), services.peer(name, cell)


def against_scikit_learn(services, cell):
    return services.rocserve(cell), area_in_process(partial(roc_auc_score, multi_class="ovr"), cell)


def against_rapidstats(services, cell):
    from rapidstats import Bootstrap

    bootstrap = Bootstrap(iterations=cell.options["bootstrap"], seed=0)
    return services.rocserve(cell), area_in_process(lambda *rows: bootstrap.roc_auc(*rows)[1], cell)


usual, fastest = (partial(Goal, rival=name, pair=partial(against_peer, name)) for name in ("usual", "fastest"))

GOALS = (
    usual("roc 300 json", times_faster=1.3),
    fastest("roc 300 json"),
    usual("roc 20k json", times_faster=3.5),
    fastest("roc 20k json"),
    usual(PLAIN, times_faster=10),
    fastest(PLAIN, times_faster=3.5),
    usual("roc 1M arrow", times_faster=18),
    usual("roc 1M parquet"),
    usual("roc 1M csv"),
    Goal("roc 50k json classes=20", "scikit-learn in process", against_scikit_learn, times_faster=2),
    Goal("roc 100k json bootstrap=1000", "rapidstats in process", against_rapidstats, times_faster=10),
)
