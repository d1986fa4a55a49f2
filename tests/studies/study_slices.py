"""The search for slices: how often it names one where there is none, and whether it finds one that was planted."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from tests.answers import result
from tests.studies.asking import models
from tests.studies.findings import Claim, Finding
from tests.studies.populations import Scores

FALSE_SLICE = Claim("A model that is equally good everywhere gets a slice", most=0.05)
FOUND = Claim("A planted pair of conditions with 100 positives comes first", least=0.95)
HARDER = Claim("What was planted comes first, in harder cases")
_USERS = 400


@dataclass(frozen=True)
class Log:
    """Rows with columns of so many values, and some numeric ones. The first two are those of a planted pair."""

    values: tuple[int, ...]
    numeric: int
    prevalence: float

    def draw(self, random, rows, user=None):
        """Every second column is the same for all rows of a user."""
        columns = [random.integers(count, size=rows) for count in self.values]
        columns += [random.lognormal(size=rows) for _ in range(self.numeric)]
        if user is not None:
            columns[::2] = [each[user] for each in columns[::2]]
        named = {str(at): each for at, each in enumerate(columns)}
        numeric = {name: named.pop(name) for name in [*named][len(self.values) :]}
        return {"segments": named, "numeric_segments": numeric}


def _scores(population, normal, positive):
    ranks = ndtr(normal)
    return np.where(positive, *(of.take((ranks * of.size).astype(int), mode="clip") for of in population.classes))


def _correlated(random, normal, correlation):
    return correlation * normal + (1 - correlation**2) ** 0.5 * random.standard_normal(normal.size)


@dataclass(frozen=True)
class Even:
    scores: Scores
    log: Log
    rows: int
    trap: str
    samples = 100

    def findings(self, random, samples):
        found = [{each["metric"] for each in result("slices", **self._draw(random))["slices"]} for _ in range(samples)]
        yield Finding.share(FALSE_SLICE, f"by area: {self.trap}", ["auc" in each for each in found])
        if self.trap in ("rates", "challenger"):
            yield Finding.share(FALSE_SLICE, f"by any metric: {self.trap}", list(map(bool, found)))

    def _draw(self, random):
        rows, is_clustered = self.rows, self.trap == "clusters"
        user = random.integers(_USERS, size=rows) if is_clustered else None
        fields, chance = self.log.draw(random, rows, user), self.log.prevalence
        if self.trap == "shares of positives":
            chance = chance * (0.3 + 0.5 * (fields["segments"]["0"] % 3)) * (0.5 + (fields["segments"]["1"] == 0))
        positive, normal = random.random(rows) < chance, random.standard_normal(rows)
        if is_clustered:
            normal = 0.6 * random.standard_normal(2 * _USERS)[2 * user + positive] + 0.8 * normal
            fields["clusters"] = user
        if self.trap == "weights":
            fields["weights"] = random.lognormal(size=rows)
        scores = _scores(self.scores, normal, positive)
        other = _scores(self.scores, _correlated(random, normal, random.uniform(0.3, 0.95)), positive)
        if self.trap == "other outputs":
            fields["segments"]["predicted"] = scores >= 0.5
            fields["numeric_segments"] |= {"other class": 1 - scores, "other model": other}
        if self.trap in ("rates", "challenger"):
            fields["threshold"] = np.quantile(self.scores.classes[0], random.uniform(0.05, 0.95))
        if self.trap == "challenger":
            return fields | {"labels": positive, "models": models(old=other, new=scores)["models"]}
        return fields | {"labels": positive, "scores": scores}


@dataclass(frozen=True)
class Planted:
    area: float
    drop: float
    log: Log
    correlation: float | None = None
    """That of a challenger with its baseline, within each class."""
    conditions: int = 2
    samples = 100

    def findings(self, random, samples):
        wanted = [{"by": str(at), "value": "0"} for at in range(self.conditions)]
        found = (result("slices", **self._draw(random), max_slices=1)["slices"] for _ in range(samples))
        is_first = [bool(slices) and slices[0]["conditions"] == wanted for slices in found]
        which = "one model" if self.correlation is None else f"a challenger, correlated by {self.correlation}"
        is_claimed = self.conditions == 2 and (self.drop >= 0.25 or self.correlation is not None)
        figure = f"{which}: lower by {self.drop}" + " in a single condition" * (self.conditions == 1)
        yield Finding.share(FOUND if is_claimed else HARDER, figure, is_first)

    def _draw(self, random):
        rows = round(100 / self.log.prevalence * np.prod(self.log.values[: self.conditions]))
        fields = self.log.draw(random, rows)
        inside = np.all([fields["segments"][str(at)] == 0 for at in range(self.conditions)], axis=0)
        positive, normal = random.random(rows) < self.log.prevalence, random.standard_normal(rows)
        positive[inside] = np.arange(inside.sum()) < 100
        usual, weak = (Scores.with_area(area).shift for area in (self.area, self.area - self.drop))
        scores = normal + positive * np.where(inside, weak, usual)
        if self.correlation is None:
            return fields | {"labels": positive, "scores": scores}
        baseline = _correlated(random, normal, self.correlation) + positive * usual
        return fields | {"labels": positive, "models": models(old=baseline, new=scores)["models"]}


def _populations(half, purpose, count):
    """The held-out ones lie between the half's own, which have served to mend the rule on other models' scores."""
    return (Scores(scores.name, round(scores.shift - half.pick(0, 0.3), 1)) for scores, _ in half.grid(purpose, count))


def designs(half):
    logs = half.pick(
        (Log((4, 3, 2, 6), 2, 0.1), Log((5, 4, 12, 2, 3), 1, 0.3)),
        (Log((7, 3, 2, 9), 2, 0.25), Log((4, 4, 15, 2, 6), 2, 0.07)),
    )
    traps = ("none", "shares of positives", "clusters", "weights", "other outputs", "rates", "challenger")
    populations = _populations(half, "even models", 2 * len(traps))
    for log, rows in zip(logs, half.pick((30_000, 4_000), (6_000, 45_000)), strict=True):
        yield from (Even(next(populations), log, rows, trap) for trap in traps)
    yield from (Even(scores, logs[1], 35_000, "other outputs") for scores in _populations(half, "other outputs", 4))
    many = half.pick(Log((100, 60, 4, 5), 0, 0.2), Log((130, 50, 3, 6), 0, 0.15))
    yield from (Even(scores, many, 40_000, "many values") for scores in _populations(half, "many values", 2))
    for log, area in zip(logs, half.pick((0.85, 0.92), (0.82, 0.88)), strict=True):
        yield from (Planted(area, drop, log) for drop in (0.25, 0.15))
        yield from (Planted(area, 0.15, log, correlation) for correlation in (0.8, 0.6))
        yield Planted(area, 0.25, log, conditions=1)
