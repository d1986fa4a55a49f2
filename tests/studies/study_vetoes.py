"""The gate's vetoes and its guard against nulls, on real data: flights for tuning, and film ratings held out.

A faulty challenger is trained on twice the baseline's rows, so that it is otherwise the better model.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from sklearn.metrics import f1_score

import rocserve
from tests.studies.findings import Claim, Finding
from tests.studies.real_data import LEARNERS, Model, Problem, with_odds

STOPPED = Claim("A faulty challenger is vetoed or rejected", least=0.95)
HARDER = Claim("The same, where the fault is milder or rests on few rows")
PASSED = Claim("A faulty challenger passes the gate, at a margin of 0.02", most=0.05)
FALSE_VETO = Claim("A sound challenger is vetoed", most=0.05)
TRUE_VETO = Claim("A retrained model is vetoed that is, in the population, worse in some class by over the margin")
FALSE_REJECTION = Claim("Nulls at random are rejected", most=0.02)

_MARGIN, _CLASS_MARGIN = 0.02, 0.05
_problem = cache(Problem)


def _compare(problem, rows, old, new, **options):
    """Multiclass models are sent as their predictions, which is quicker and gives the same vetoes."""
    kind = {"multiclass": "predictions", "multilabel": "score_matrix"}.get(problem.task, "scores")
    truth = {"label_matrix" if problem.task == "multilabel" else "labels": problem.labels[rows]}
    models = [{"name": "old", kind: old[rows]}, {"name": "new", kind: new[rows]}]
    curves = {} if kind == "predictions" else {"max_points": 0}
    return rocserve.compare(**truth, models=models, baseline="old", margin=_MARGIN, **curves, **options)


def _outputs(problem, model):
    scores = problem.scores(model)
    return scores.argmax(axis=1) if problem.task == "multiclass" else scores


@dataclass(frozen=True)
class _Design:
    source: str
    task: str
    learner: str
    rows: int

    samples = 200

    @property
    def problem(self):
        return _problem(self.source, self.task)

    @property
    def old(self):
        return _outputs(self.problem, Model(self.learner))

    def new(self, **changes):
        return _outputs(self.problem, replace(Model(self.learner, share=1), **changes))

    def outcomes(self, random, samples, new):
        """For each sample, whether calibration or a class vetoes, and whether the challenger passes."""
        problem, old = self.problem, self.old
        results = (_compare(problem, problem.draw(random, self.rows), old, new) for _ in range(samples))
        return np.transpose(
            [
                (
                    any(at.startswith("/classes/") or at.endswith("/calibration") for at in result.blocking),
                    result.verdict in ("better", "non_inferior"),
                )
                for result in results
            ]
        )

    def faulty(self, random, samples, fault, new, claim):
        vetoed, passed = self.outcomes(random, samples, new)
        name = f"{self.task}, {self.rows:,} rows: {fault}"
        yield Finding.share(claim, name, vetoed)
        if claim is STOPPED:
            yield Finding.share(PASSED, name, passed)


class WrongOdds(_Design):
    def findings(self, random, samples):
        claim = STOPPED if self.rows * self.problem.labels.mean() >= 90 else HARDER
        for fault, factor in (("a third of the odds", 1 / 3), ("three times the odds", 3)):
            yield from self.faulty(random, samples, fault, with_odds(self.new(), factor), claim)
        yield from self.faulty(random, samples, "balanced class weights", self.new(balanced=True), claim)


class LostClass(_Design):
    samples = 100

    def findings(self, random, samples):
        """The largest, the median and the smallest of the classes that have 1% of the rows and an F1 of 0.15."""
        problem = self.problem
        shares = np.bincount(problem.labels) / len(problem.labels)
        known = np.flatnonzero((shares >= 0.01) & (f1_score(problem.labels, self.old, average=None) >= 0.15))
        known = known[shares[known].argsort()]
        for column in known[[-1, len(known) // 2, 0]]:
            is_large = self.rows * shares[column] >= 100
            fault = f"a lost class with {'100 rows or more' if is_large else 'under 100 rows'}"
            new = self.new(lost_class=problem.classes[column])
            yield from self.faulty(random, samples, fault, new, STOPPED if is_large else HARDER)


class Sound(_Design):
    def findings(self, random, samples):
        challengers = {"more training rows": self.new()}
        if self.learner != "logistic":
            challengers["another seed"] = self.new(share=0.5, seed=1)
        for name, new in challengers.items():
            claim = TRUE_VETO if self.task == "multiclass" and self._loses_a_class(new) else FALSE_VETO
            yield Finding.share(claim, f"{self.task}: {name}", self.outcomes(random, samples, new)[0])

    def _loses_a_class(self, new):
        before, after = (f1_score(self.problem.labels, each, average=None) for each in (self.old, new))
        return (before - after).max() > _CLASS_MARGIN


class Silent(_Design):
    def findings(self, random, samples):
        """The challenger is the baseline with a tenth of its outputs null: at random, or where it is least sure."""
        scores, old = self.problem.scores(Model(self.learner)), self.old
        sureness = scores.max(axis=1) if self.task == "multiclass" else np.abs(scores - np.mean(self.problem.labels))
        is_hard = sureness <= np.quantile(sureness, 0.1)
        for claim, name, is_null in (
            (HARDER, "nulls on the least certain tenth", lambda: is_hard),
            (FALSE_REJECTION, "nulls on a random tenth", lambda: random.random(len(scores)) < 0.1),
        ):
            rejected = [self._is_rejected(random, old, np.where(is_null(), np.nan, old)) for _ in range(samples)]
            yield Finding.share(claim, f"{self.task}, {self.rows:,} rows: {name}", rejected)

    def _is_rejected(self, random, old, new):
        try:
            _compare(self.problem, self.problem.draw(random, self.rows), old, new, drop_missing=True)
        except rocserve.InputError as error:
            if "not missing at random" not in str(error):
                raise
            return True
        return False


def designs(half):
    source = half.pick("flights", "ratings")
    binary = [("binary", 2_000), ("binary", 10_000), ("rare", 10_000), ("rare", 20_000), ("rare", 50_000)]
    multiclass = [("multiclass", 2_000), ("multiclass", 10_000)]
    for kind, sizes, learners in (
        (WrongOdds, binary, LEARNERS),
        (LostClass, multiclass, LEARNERS),
        (Sound, binary + multiclass, LEARNERS),
        (Sound, [("multilabel", 2_000)], LEARNERS[:1]),
        (Silent, [binary[0], multiclass[0]], LEARNERS[:1]),
    ):
        yield from (kind(source, task, learner, rows) for (task, rows), learner in product(sizes, learners))
