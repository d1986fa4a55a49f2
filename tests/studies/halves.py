"""The two halves of the study. Methods are settled on one, and claims rest on the other.

They share no population, size or seed. A method that was changed because of what the held-out half showed is judged on
the spare designs too. Whoever changes one because of those must give them new values and a new seed.
"""

import zlib
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from tests.studies.populations import Scores
from tests.studies.sampling import Sampling

_FEWEST_NEGATIVES = 20


@dataclass(frozen=True)
class Half:
    name: str
    shapes: tuple[str, ...]
    models: tuple[str, ...]
    shifts: tuple[float, ...]
    positives: tuple[int, ...]
    """Four sizes, from very few to many."""
    prevalences: tuple[float, ...]
    ways: dict[str, tuple[dict, ...]]
    """Options of `Sampling`, by the kind of rows that they give."""

    def pick(self, tuning, held_out, spare=None):
        return {"tuning": tuning, "held-out": held_out, "spare": spare or held_out}[self.name]

    def random(self, purpose):
        return np.random.default_rng(zlib.crc32(f"{self.name} {purpose}".encode()))

    def grid(self, purpose, count, ways=None, positives=None, most_rows=3_000):
        """`count` pairs of a population and a sampling. Each factor's levels come up about equally often."""
        random = self.random(purpose)

        def shuffled(levels):
            while True:
                yield from (levels[at] for at in random.permutation(len(levels)))

        factors = map(shuffled, (self.shapes + self.models, self.shifts, positives or self.positives))
        kinds = cycle([shuffled(self.ways[kind]) for kind in ways or self.ways])
        for _, name, shift, size in zip(range(count), *factors, strict=False):
            way = next(next(kinds))
            options = [Sampling(size, prevalence, **way) for prevalence in self.prevalences]
            fitting = [each for each in options if _FEWEST_NEGATIVES <= each.negatives <= most_rows]
            yield Scores(name, shift), fitting[random.integers(len(fitting))] if fitting else options[0]


TUNING = Half(
    "tuning",
    shapes=("normal", "unequal", "hard positives", "heavy tails", "five ratings"),
    models=("forest", "boosting", "tree", "noisy logistic"),
    shifts=(0.8, 1.8, 3.0),
    positives=(10, 30, 100, 300),
    prevalences=(0.01, 0.03, 0.1, 0.5),
    ways={
        "plain": ({},),
        "clusters": ({"clusters": 20}, {"clusters": 100}, {"clusters": 50, "one_negative_in": 20}),
        "sampled": ({"one_negative_in": 20}, {"one_negative_in": 100}),
        "heavy weights": ({"weight_spread": 1.0}, {"weight_spread": 1.5}),
        "large clusters": ({"clusters": 200, "large_clusters": True}, {"clusters": 400, "large_clusters": True}),
    },
)
HELD_OUT = Half(
    "held-out",
    shapes=("skewed", "narrow positives", "hard negatives", "laplace", "ten ratings"),
    models=("extra trees", "small forest", "noisy boosting", "leafy tree", "naive Bayes"),
    shifts=(1.0, 2.0, 2.8),
    positives=(15, 40, 120, 400),
    prevalences=(0.005, 0.05, 0.2, 0.4),
    ways={
        "plain": ({},),
        "clusters": ({"clusters": 25}, {"clusters": 150}, {"clusters": 60, "one_negative_in": 10}),
        "sampled": ({"one_negative_in": 10}, {"one_negative_in": 50}),
        "heavy weights": ({"weight_spread": 0.8}, {"weight_spread": 1.4}),
        "large clusters": ({"clusters": 250, "large_clusters": True}, {"clusters": 500, "large_clusters": True}),
    },
)
SPARE = replace(
    HELD_OUT,
    name="spare",
    shifts=(1.3, 2.3, 3.1),
    positives=(12, 25, 70, 250),
    prevalences=(0.008, 0.07, 0.15, 0.35),
    ways=HELD_OUT.ways
    | {
        "sampled": ({"one_negative_in": 15}, {"one_negative_in": 70}),
        "heavy weights": ({"weight_spread": 1.2}, {"weight_spread": 1.6}),
    },
)
HALVES = {half.name: half for half in (TUNING, HELD_OUT, SPARE)}
