"""The search for slices on real features: how often it lists one that is false, and whether it names a planted bug.

The tuning half has the flights. The held-out half has the film ratings, and flights with another learner and other
groups and bugs. Three rules were changed after it was run, so the spare half has further groups, sizes and learners.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr

import rocserve
from tests.studies.findings import Claim, Finding
from tests.studies.real_data import Model, Problem, with_odds

FALSE_SLICE = Claim("A model that cannot be improved gets a slice", most=0.05)
FOUND = Claim("The first slice, or a leak warning, names the group with the bug or a part of it", least=0.9)
FOUND_IN_A_PAIR = Claim("With two models, the first slice or a leak warning names the challenger's bug", least=0.7)
EXACT = Claim("The first slice is exactly the group with the bug")
# A slice is a part of a group if this share of its rows is in the group.
_PART = 0.95


def _slices(table, **fields):
    return rocserve.slices(table, **fields).to_dict()


def _features(problem):
    return problem._source.features[problem.task]


@dataclass(frozen=True)
class Sound:
    """Labels that are drawn from a real model's scores, which then cannot be improved."""

    problem: Problem
    model: Model
    rows: int
    trap: str
    samples = 60

    def findings(self, random, samples):
        found = [bool(self._search(random)["slices"]) for _ in range(samples)]
        yield Finding.share(FALSE_SLICE, f"{self.problem.task}: {self.trap}", found)

    def _search(self, random):
        problem, trap = self.problem, self.trap
        rows = problem.draw(random, self.rows)
        if "users" in trap or trap == "clusters":
            return self._with_users(random, rows)
        scores = problem.scores(self.model)[rows]
        table = problem.population.iloc[rows][_features(problem)].reset_index(drop=True)
        table["label"] = labels = problem.labels_from(random, scores)
        if problem.task == "multiclass":
            return _slices(table, labels="label", score_matrix=scores)
        table["score"], options = scores, {}
        if trap == "threshold":
            options = {"threshold": float(np.quantile(scores, 0.8))}
        elif trap == "weights":
            table["weight"], options = random.lognormal(0, 1, len(rows)), {"weights": "weight"}
        elif trap == "sampled negatives":
            table["weight"], options = np.where(labels, 1, 10), {"weights": "weight"}
            table = table[(labels == 1) | (random.random(len(rows)) < 0.1)]
        elif trap == "other outputs":
            table["predicted"], table["other class"] = scores > np.quantile(scores, 0.9), 1 - scores
            table["older model"] = problem.scores(Model("logistic"))[rows]
            table["is right"], table["loss"] = table["predicted"] == labels, (scores - labels) ** 2
        elif trap == "a baseline":
            table["old"], options = problem.scores(Model("logistic"))[rows], {"models": ["old", "score"]}
        return _slices(table, **options)

    def _with_users(self, random, rows):
        """Each user has a risk of their own, which no feature shows. They are the real aircraft, or the real raters."""
        problem = self.problem
        table, scores = problem.population.iloc[rows], problem.scores(self.model)[rows]
        user = pd.factorize(table["unit"], use_na_sentinel=False)[0]
        # A Gaussian copula keeps each row's probability, and correlates the labels within a user.
        shared = 0.05 if self.trap == "users who differ little" else 0.3
        normal = shared**0.5 * random.standard_normal(user.max() + 1)[user]
        normal += (1 - shared) ** 0.5 * random.standard_normal(user.size)
        table = table[_features(problem)].assign(label=ndtr(normal) < scores, score=scores, user_id=user)
        options = {"clusters": "user_id"} if self.trap == "clusters" else {}
        return _slices(table.reset_index(drop=True), **options)


@dataclass(frozen=True)
class Bug:
    """A real model, whose scores are spoilt in one group. The labels are real, so it has other faults too."""

    problem: Problem
    model: Model
    kind: str
    group: str
    """A query on the population."""
    baseline: Model | None = None
    samples = 20
    rows = 40_000

    def findings(self, random, samples):
        named, exact = zip(*(self._search(random) for _ in range(samples)), strict=True)
        kind = f"{self.problem.task}: {self.kind.partition(' of ')[0].partition(' by ')[0]}"
        yield Finding.share(FOUND_IN_A_PAIR if self.baseline else FOUND, kind, named)
        yield Finding.share(EXACT, f"{self.problem.task}, {'two models' if self.baseline else 'one model'}", exact)

    def _spoilt(self, random, rows):
        scores, kind = self.problem.scores(self.model), self.kind
        if kind.startswith("loss of "):
            return self.problem.scores(replace(self.model, broken_feature=kind.removeprefix("loss of ")))[rows]
        own, is_matrix = scores[rows], scores.ndim > 1
        if kind.startswith("odds by "):
            factor = float(kind.removeprefix("odds by "))
            if not is_matrix:
                return with_odds(own, factor)
            # The odds of each row's likeliest class change.
            own = np.where(own == own.max(axis=1, keepdims=True), own * factor, own)
            return own / own.sum(axis=1, keepdims=True)
        if kind == "inverted":
            return own[:, ::-1] if is_matrix else 1 - own
        if kind == "mirrored":
            log_odds = logit(own.clip(1e-6, 1 - 1e-6))
            return expit(2 * np.median(log_odds) - log_odds)
        return random.permutation(own) if kind == "shuffled" else np.broadcast_to(scores.mean(axis=0), own.shape)

    def _search(self, random):
        problem = self.problem
        rows = random.choice(len(problem.labels), self.rows, replace=False)
        table = problem.population.iloc[rows][_features(problem)].reset_index(drop=True)
        in_group = table.eval(self.group).to_numpy()
        scores = problem.scores(self.model)[rows]
        scores[in_group] = self._spoilt(random, rows[in_group])
        field = "scores" if scores.ndim == 1 else "score_matrix"
        output = {field: scores}
        if self.baseline:
            old = problem.scores(self.baseline)[rows]
            output = {"models": [{"name": "old", field: old}, {"name": "new", field: scores}]}
        found = _slices(table, labels=problem.labels[rows], **output)
        leaks = [[each["leak"]] for each in found["skipped_columns"] if "leak" in each]
        first = [_rows_where(table, each["conditions"]) for each in found["slices"][:1]]
        named = [*first, *(_rows_where(table, each) for each in leaks)]
        is_exact = bool(first) and (first[0] != in_group).sum() <= (1 - _PART) * in_group.sum()
        return any(in_group[each].mean() >= _PART for each in named), is_exact


def _rows_where(table, conditions):
    inside = np.ones(len(table), bool)
    for each in conditions:
        column = table[each["by"]]
        if "value" not in each:
            lowest, highest = each["above"], each["at_most"]
            inside &= column.between(
                -np.inf if lowest is None else lowest, np.inf if highest is None else highest, "right"
            )
        elif each["value"] is None:
            inside &= column.isna()
        else:
            inside &= column == (each["value"] if column.dtype == "category" else float(each["value"]))
    return np.asarray(inside)


_TRAPS = ("none", "threshold", "weights", "sampled negatives", "other outputs", "a baseline", "clusters")
_USERS = ("unnamed users", "users who differ little")


def _bugs(source, learner, groups, binary, multiclass):
    """Each kind of bug in each group. The baseline is in turns the same learner with another seed, and another one."""
    model = Model(learner)
    baselines = [replace(model, seed=1), Model("forest" if learner == "boosting" else "boosting")]
    for at, group in enumerate(groups):
        for task, kinds in (("binary", binary), ("multiclass", multiclass)):
            # The carrier is the class of a flight.
            for turn, kind in enumerate(() if task == "multiclass" and "carrier" in group else kinds, at):
                yield Bug(Problem(source, task), model, kind, group)
                yield Bug(Problem(source, task), model, kind, group, baselines[turn % 2])


def designs(half):
    source, learner = half.pick(("flights", "boosting"), ("ratings", "boosting"), ("ratings", "forest"))
    model, binary = Model(learner), Problem(source, "binary")
    for rows in half.pick((3_000, 40_000), (1_500, 30_000), (2_500, 20_000)):
        yield from (Sound(binary, model, rows, trap) for trap in (*_TRAPS, *_USERS))
        yield Sound(Problem(source, "rare"), Model("boosting", seed=half.pick(0, 0, 1)), rows, "none")
        yield Sound(Problem(source, "multiclass"), model, rows, "none")

    if half.name == "tuning":
        groups = ("carrier == 'UA'", "origin == 'LGA'", "month == 7")
        kinds = ("odds by 0.25", "loss of sched_dep_time", "inverted", "fallback")
        yield from _bugs(
            "flights", "boosting", groups, kinds, ("odds by 0.25", "loss of distance", "inverted", "fallback")
        )
        return
    groups = half.pick((), ("genre == 'Comedy'", "genre == 'Drama'"), ("genre == 'Action'", "genre == 'Adventure'"))
    kinds = ("odds by 3", "loss of user_mean", "mirrored", "fallback")
    yield from _bugs("ratings", "boosting", groups, kinds, ("odds by 4", "loss of user_mean", "inverted", "fallback"))
    groups = half.pick((), ("carrier == 'B6'", "weekday == 4"), ("carrier == 'EV'", "origin == 'JFK'"))
    kinds = ("odds by 0.3", "loss of sched_dep_time", "inverted", "shuffled")
    yield from _bugs("flights", "forest", groups, kinds, ("odds by 0.2", "loss of distance", "shuffled", "fallback"))
