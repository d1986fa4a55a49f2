"""The designs of the study, and the bounds that each must keep."""

import zlib
from itertools import cycle, product

import numpy as np
from scipy.stats import binomtest

from tests.studies.coverage import Binary, Multiclass
from tests.studies.decisions import Assured, Gate
from tests.studies.populations import SHAPES, Sampling, Scores

SAMPLES = 2_000
LEAST_COVERAGE = 0.92
MOST = {"false alarm": 0.06, "gate": 0.05, "assured": 0.06}

_POSITIVES = (10, 30, 100, 300, 1000)
_SHIFTS = (0.8, 1.8, 3.0)
_PREVALENCES = (0.002, 0.02, 0.1, 0.5)
_FEWEST_ROWS = 10


def _samplings(random, positives, most_rows, **how):
    """At a random prevalence, among those that give enough negatives and not too many rows."""
    options = [Sampling(positives, prevalence, **how) for prevalence in _PREVALENCES]
    options = [each for each in options if _FEWEST_ROWS <= each.negatives <= most_rows]
    return options[random.integers(len(options))]


def _grid(random, hows, positives=_POSITIVES, most_rows=50_000, shapes=SHAPES):
    """Every shape at every number of positives. The other factors take turns, or are drawn."""
    for (shape, count), how in zip(product(shapes, positives), cycle(hows)):
        yield Scores(shape, _SHIFTS[random.integers(len(_SHIFTS))]), _samplings(random, count, most_rows, **how)


def all_designs():
    random = np.random.default_rng(0)
    plain, clustered = [{}], [{"clusters": 20}, {"clusters": 100}]
    sampled, both = [{"one_negative_in": 20}, {"one_negative_in": 100}], [{"clusters": 50, "one_negative_in": 20}]
    recalls = cycle((0.4, 0.8))

    for hows in (plain, clustered, sampled):
        yield from (Binary(*design, next(recalls)) for design in _grid(random, hows))
    yield from (Binary(*design, next(recalls)) for design in _grid(random, both, (30, 300)))
    stated = cycle((0.002, 0.02, 0.3))
    yield from (
        Binary(*each, next(recalls), next(stated)) for each in _grid(random, plain, (10, 100, 300, 1000), 10_000)
    )
    for average, (classes, positives, imbalance) in product(
        ("macro", "weighted", "micro", "one_vs_one"), ((3, 10, 1), (3, 30, 20), (10, 10, 5), (30, 10, 1), (4, 300, 3))
    ):
        yield Multiclass(classes, _SHIFTS[random.integers(len(_SHIFTS))], positives, imbalance, average)

    for hows in (plain, clustered, sampled):
        yield from (Gate(*design) for design in _grid(random, hows, (10, 100, 1000), 10_000))
    # Each arm has half of the rows.
    yield from (Gate(*design, paired=False) for design in _grid(random, [{}, {}, clustered[0]], (20, 300), 10_000))
    for choice in ("best F1", "equal recall"):
        hows = [{}, clustered[0], {}, sampled[0], {}]
        yield from (Gate(*design, choice=choice) for design in _grid(random, hows, (15, 200), 2_000))
    for hows in (plain, sampled):
        yield from (Assured(*design) for design in _grid(random, hows, (10, 100, 1000), 10_000))


def run(design, samples=SAMPLES):
    """A row for each of the design's metrics. Under the bootstrap it takes a quarter of the samples."""
    random = np.random.default_rng(zlib.crc32(repr(design).encode()))
    trials = [design.trial(random) for _ in range(samples // 4 if getattr(design, "choice", None) else samples)]
    positives = design.positives if isinstance(design, Binary | Multiclass) else design.sampling.positives
    about = {"design": repr(design), "kind": design.kind, "positives": positives}
    return [about | row | {"missed": _missed(row)} for row in design.summarize(trials)]


def _missed(row):
    """Whether the rate's 99.9% interval lies wholly past its bound."""
    low, high = binomtest(round(row["rate"] * row["samples"]), row["samples"]).proportion_ci(0.999, "wilson")
    return bool(high < LEAST_COVERAGE if row["study"] == "coverage" else low > MOST[row["study"]])
