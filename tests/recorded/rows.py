"""Random datasets, with the flaws that a model or its data can have."""

from datetime import datetime, timedelta

import numpy as np

_START = datetime(2026, 2, 27)
_NAMES = ["cat", "dog", "émeu", "fox", "gnu", "hen", "ibis"]
_PERIOD_HOURS = {"hour": 1, "day": 24, "week": 168, "month": 730}


class Dice:
    """A seeded source of choices."""

    def __init__(self, seed):
        self.numpy = np.random.default_rng(seed)

    def chance(self, probability):
        return self.numpy.random() < probability

    def pick(self, *values):
        return values[self.numpy.integers(len(values))]

    def some(self, values, most):
        return [values[i] for i in self.numpy.permutation(len(values))[: self.numpy.integers(1, most + 1)]]


class Rows:
    """The truth of one dataset, from which any number of models and other columns can be drawn."""

    def __init__(self, dice, task, size):
        self.dice, self.task, self.size = dice, task, size
        random = dice.numpy
        self.shop = random.choice(["north", "south", "a/b", "tiny"], size, p=[0.45, 0.33, 0.2, 0.02])
        self.age = random.integers(18, 90, size)
        self.progress = random.random(size)
        if task == "binary":
            self.classes = dice.pick([0, 1], [0, 1], [0, 1], [False, True], [-1, 1], ["no", "yes"])
            self.index = (random.random(size) < dice.pick(0.03, 0.1, 0.3, 0.3, 0.5, 0.5, 0.95)).astype(int)
            self.truth = self.index[:, None]
        else:
            width = dice.pick(2, 3, 3, 3, 4, 7)
            self.classes = dice.pick(list(range(width)), _NAMES[:width])
            shares = random.uniform(0.3, 1, width)
            shares[random.integers(width)] *= dice.pick(1, 1, 1, 0.05, 0)
            self.index = random.choice(width, size, p=shares / shares.sum())
            is_set = random.random((size, width)) < shares / 2
            self.truth = is_set if task == "multilabel" else self.index[:, None] == np.arange(width)
        self.shared_noise = random.standard_normal(self.truth.shape)

    def labels(self):
        if self.task == "multilabel" or (self.task == "multiclass" and self.dice.chance(0.05)):
            return {"label_matrix": self.truth.astype(int).tolist(), "classes": self.classes}
        fields = {"labels": self.named(self.index)}
        if self.task == "multiclass":
            fields |= {"classes": self.classes} | ({"task": "multiclass"} if len(self.classes) == 2 else {})
        elif self.classes[1] == "yes":
            fields["positive_label"] = "yes"
        return fields

    def named(self, index):
        return [self.classes[i] for i in index]

    def log_odds(self):
        """One model's log-odds. It may be weak or miscalibrated in one shop, on one class or in later rows."""
        dice = self.dice
        skill = np.full(self.truth.shape, dice.pick(0.0, 0.8, 1.5, 1.5, 1.6, 2.5, 2.5, 8.0))
        if dice.chance(0.35):
            skill[dice.pick(self.shop == "south", self.age > 65, self.progress > 0.7)] *= dice.pick(0, -0.5)
        if self.task != "binary" and dice.chance(0.2):
            skill[:, 0] = 0
        signal = 0.8 * self.shared_noise + 0.6 * dice.numpy.standard_normal(skill.shape) + skill * (self.truth - 0.5)
        prevalence = (self.truth.sum(axis=0) + 1) / (self.size + 2)
        log_odds = max(skill.max(), 0.3) * signal + np.log(prevalence / (1 - prevalence))
        shift = dice.pick(0, 0, 0, 0, -1.2, 1.5 * (self.progress[:, None] > 0.7), 1.5 * (self.age[:, None] < 35))
        return np.clip(dice.pick(1, 1, 1, 0.4, 2.5) * log_odds + shift, -30, 30)

    def output(self, form):
        """One model's fields, where `form` is `probabilities`, `scores`, `predictions` or `confidences`."""
        log_odds, decimals = self.log_odds(), self.dice.pick(1, 2, 3, 4 if 100 < self.size < 10_000 else 12)
        probabilities = 1 / (1 + np.exp(-log_odds))
        if self.task == "multiclass":
            probabilities = np.exp(log_odds) / np.exp(log_odds).sum(axis=1, keepdims=True)
            # Each row still sums to 1 after rounding.
            probabilities = np.diff(probabilities.cumsum(axis=1).round(decimals), axis=1, prepend=0)
        if form in ("predictions", "confidences"):
            best = (log_odds[:, 0] > 0).astype(int) if self.task == "binary" else log_odds.argmax(axis=1)
            confidences = np.maximum(probabilities[:, 0], 1 - probabilities[:, 0]).round(decimals).tolist()
            return {"predictions": self.named(best)} | ({"confidences": confidences} if form == "confidences" else {})
        scores = (probabilities if form == "probabilities" else log_odds).round(decimals)
        if self.task != "binary":
            return {"score_matrix": scores.tolist()}
        if self.dice.chance(0.06):
            scores[self.dice.pick(self.shop == "a/b", self.shop == "a/b", slice(None))] = 0.5
        return {"scores": scores[:, 0].tolist()}

    def column(self, field):
        """A column that does not depend on the model."""
        dice, random, size = self.dice, self.dice.numpy, self.size
        values = {
            "weights": lambda: dice.pick(random.choice([0, 0.3, 1, 7], size), random.lognormal(0, 1.5, size).round(1)),
            "counts": lambda: random.integers(dice.pick(0, 1, 1), dice.pick(4, 4, 200), size),
            "clusters": lambda: random.integers(max(2, size // dice.pick(2, 5, 30)), size=size),
            "groups": lambda: random.integers(dice.pick(3, 10, 1 + size // 5), size=size),
            "costs_fp": lambda: random.choice([0, 0.7, 2, 90], size),
            "costs_fn": lambda: random.lognormal(2, 1, size).round(),
        }
        return values[field]().tolist()

    def segments(self):
        shop = {"shop": [None if name == "tiny" and self.size % 20 else name for name in self.shop.tolist()]}
        device = {"device": self.dice.numpy.integers(2, size=self.size).tolist()}
        age = {"numeric_segments": {"age": self.age.tolist()}}
        return self.dice.pick(
            {"segments": shop}, {"segments": shop}, {"segments": shop | device}, age, {"segments": shop} | age
        )

    def times(self):
        """The time of each row, and the options that refer to times."""
        dice = self.dice
        period = dice.pick("day", "day", "day", "hour", "week", "month")
        hours = dice.pick(2, 6, 10, 20) * _PERIOD_HOURS[period]

        def moment(progress):
            return _START + timedelta(hours=int(progress * hours))

        moments = [moment(progress) for progress in self.progress]
        as_seconds = dice.chance(0.3)
        times = [
            int((at - datetime(1970, 1, 1)).total_seconds()) if as_seconds else f"{at.isoformat()}Z" for at in moments
        ]
        options = {
            "timezone": dice.pick("Europe/Paris", "America/New_York"),
            "reference_until": moment(0.5).isoformat(),
            "labelled_until": moment(0.85).isoformat(),
            "max_psi": dice.pick(0, 0.5),
        }
        return {"times": times, "period": period} | {name: value for name, value in options.items() if dice.chance(0.2)}
