"""Traffic for the study of alarms: simulated days with weekly cycles and holidays, and real days drawn at random.

Each source's `draw` gives a request's columns, with a fault in the days that `faulty` marks.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.signal import lfilter
from scipy.special import gammaincinv, ndtr

from tests.studies.populations import SHAPES
from tests.studies.real_data import Model, Problem

DAY, A_MONDAY = 86_400, 1_767_571_200
_BINS = 40


def _area(positives, negatives):
    negatives = np.sort(negatives)
    return np.mean([negatives.searchsorted(positives, side).mean() for side in ("left", "right")]) / negatives.size


@cache
def classes(shape, area):
    """The scores of the positives and of the negatives, as far apart as gives this ROC AUC."""
    if area <= 0.5:
        return (SHAPES[shape](0)[1],) * 2
    return SHAPES[shape](brentq(lambda shift: _area(*SHAPES[shape](shift)) - area, 0, 8, xtol=1e-3))


@cache
def _edges(shape, area):
    return np.unique(np.quantile(np.concatenate(classes(shape, area)), np.arange(_BINS) / _BINS))


@cache
def _shares(shape, usual, area):
    """The share of the positives, and of the negatives, in each bin."""
    edges = _edges(shape, usual)
    bins = (np.maximum(edges.searchsorted(each, "right") - 1, 0) for each in classes(shape, area))
    return np.array([np.bincount(each, minlength=edges.size) / each.size for each in bins])


@dataclass(frozen=True)
class Rhythm:
    """How days differ. Weekends and holidays have less traffic, and are harder for the model."""

    weekend: float = 0.5
    """The share of a weekday's traffic. A holiday has three quarters of that."""
    harder: float = 0.02
    """The loss in the true metric on such days."""
    wobble: float = 0.01
    """The standard deviation of the true metric from day to day."""
    autocorrelation: float = 0.3
    holidays: int = 10
    """In a year."""

    def draw(self, random, days):
        """Each day's traffic as a share of the mean, the change in its true metric, and whether it is a day off."""
        is_weekend = (np.arange(days) + random.integers(7)) % 7 >= 5
        is_holiday = random.random(days) < self.holidays / 365
        volume = np.where(is_holiday, 0.75 * self.weekend, np.where(is_weekend, self.weekend, 1))
        is_off = is_weekend | is_holiday
        return (
            volume * 7 / (5 + 2 * self.weekend),
            self.wobble * self.noise(random, days) - self.harder * is_off,
            is_off,
        )

    def noise(self, random, *shape):
        """Standard normal noise, autocorrelated along the last axis."""
        r = self.autocorrelation
        return lfilter([np.sqrt(1 - r * r)], [1, -r], random.normal(size=(*shape[:-1], shape[-1] + 20)))[..., 20:]


PLAIN = Rhythm(weekend=1, harder=0, wobble=0, autocorrelation=0, holidays=0)


@dataclass(frozen=True)
class Scored:
    """A binary model, whose prevalence swings by 40% over a year. Without features, rows are sent as `counts`."""

    shape: str
    area: float
    positives: int
    """On an average day."""
    rhythm: Rhythm
    prevalence: float = 0.1
    at_threshold: bool = False
    segments: int = 1
    features: int = 0

    def draw(self, random, faulty, fault=None):
        """`fault` is the ROC AUC of all rows, `segment` for one segment at chance, or `feature` for one gone null."""
        days, edges = faulty.size, _edges(self.shape, self.area)
        volume, change, is_off = self.rhythm.draw(random, days)
        areas = np.minimum(self.area + change - change.mean(), 0.99)[:, None].repeat(self.segments, axis=1)
        if fault == "segment":
            areas[faulty, 0] = 0.5
        elif isinstance(fault, float):
            areas[faulty] = fault
        levels, level_of = np.unique((areas * 200).round() / 200, return_inverse=True)
        shares = np.array([_shares(self.shape, self.area, area) for area in levels])[level_of.reshape(areas.shape)]
        season = 1 + 0.4 * np.sin(2 * np.pi * (np.arange(days) / 365 + random.random())) * (days >= 365)
        positives = self.positives * volume * season
        sizes = np.column_stack([positives, self.positives * volume / self.prevalence - positives]) / self.segments
        counts = random.poisson(shares * sizes[:, None, :, None])
        cells, counts = np.nonzero(counts), counts[counts > 0]
        day, segment, side, score = (each.repeat(counts) for each in cells) if self.features else cells
        fields = {"times": A_MONDAY + DAY * day, "labels": 1 - side, "scores": edges[score]}
        if self.at_threshold:
            fields["threshold"] = float(np.quantile(classes(self.shape, self.area)[0], 0.3, method="lower"))
        if self.segments > 1:
            fields["segments"] = {"region": segment}
        if not self.features:
            return fields | {"counts": counts}
        return fields | self._features(random, day, is_off, faulty[day] & (fault == "feature"))

    def _features(self, random, day, is_off, is_lost):
        """Two thirds are numeric. Each moves by a tenth of its spread from day to day, and by more on days off."""
        shifts = 0.1 * self.rhythm.noise(random, self.features, is_off.size)
        shifts += random.normal(0, 0.3, (self.features, 1)) * is_off
        values = random.standard_normal((self.features, day.size), np.float32) + shifts.astype(np.float32)[:, day]
        numeric, categorical = np.split(values, [2 * self.features // 3])
        numeric[::4, random.random(day.size) < 0.05 + 0.03 * is_off[day]] = np.nan
        numeric[0, is_lost] = np.nan
        return {
            "numeric_features": {f"x{at}": each for at, each in enumerate(numeric)},
            "features": {
                f"c{at}": (each.clip(-2, 3) * (1 + at / 4)).astype(int) for at, each in enumerate(categorical)
            },
        }


@dataclass(frozen=True)
class Predicted:
    """A model that predicts one of 12 classes, the largest of which is four times the smallest."""

    accuracy: float
    rows: int
    rhythm: Rhythm

    def draw(self, random, faulty, fault=None):
        """With the fault `class`, the class 0, which is the smallest, is never predicted."""
        volume, change, is_off = self.rhythm.draw(random, faulty.size)
        mix = np.geomspace(1, 4, 12) * np.exp(0.2 * is_off[:, None] * np.cos(np.arange(12)))
        right = np.minimum(self.accuracy + change, 1)[:, None, None]
        matrix = right * np.eye(12) + (1 - right) * (1 - np.eye(12)) / 11
        counts = random.poisson(
            (self.rows * volume[:, None] * mix / mix.sum(axis=1, keepdims=True))[..., None] * matrix
        )
        day, label, predicted = np.nonzero(counts)
        predicted = np.where(faulty[day] & (predicted == 0) & (fault == "class"), 11, predicted)
        return {"times": A_MONDAY + DAY * day, "labels": label, "predictions": predicted, "counts": counts[counts > 0]}


@dataclass(frozen=True)
class Bursty:
    """A steady model whose daily volume has a gamma distribution with a mean of 400 rows."""

    variation: float
    """The coefficient of variation (CV)."""
    autocorrelation: float = 0

    def draw(self, random, faulty, fault=None):
        """With the fault `outage`, no rows come."""
        shape, noise = self.variation**-2, Rhythm(autocorrelation=self.autocorrelation).noise(random, faulty.size)
        volume = gammaincinv(shape, ndtr(noise)) / shape * ~(faulty & (fault == "outage"))
        counts = random.poisson(volume[:, None, None] * [[280, 40], [20, 60]])
        day, label, score = np.nonzero(counts)
        return {"times": A_MONDAY + DAY * day, "labels": label, "scores": score, "counts": counts[counts > 0]}


_COLUMNS = {
    "flights": (
        ["carrier", "origin"],
        ["carrier", "origin", "dest"],
        ["distance", "sched_dep_time", "temp", "humid", "wind_speed", "precip", "pressure", "visib"],
    ),
    "ratings": (
        ["genre"],
        ["genre"],
        ["film_mean", "film_ratings", "user_mean", "user_ratings", "user_half_stars", "year"],
    ),
}


@cache
def _real(source, task, unit):
    """The problem, its rows by day or by month, and its columns as arrays."""
    problem = Problem(source, task)
    frame = problem.population
    units = frame.groupby(frame["date"].dt.to_period(unit)).indices
    # The weather records end on 30 December, so the last day of flights is a true outage, and rightly raises an alarm.
    units = [rows for period, rows in units.items() if (source, str(period)) != ("flights", "2013-12-31")]
    named, numeric = {*_COLUMNS[source][0], *_COLUMNS[source][1]}, _COLUMNS[source][2]
    columns = {name: frame[name].cat.codes.to_numpy() for name in named}
    return problem, units, columns | {name: frame[name].to_numpy(float) for name in numeric}


@dataclass(frozen=True)
class Real:
    """Whole days or months of a real population, each sent as a day. They are drawn at random, and so steady."""

    source: str
    learner: str
    task: str = "binary"
    unit: str = "D"
    everything: bool = False
    """Whether a threshold, segments and features are watched too."""

    def draw(self, random, faulty, fault=None):
        """The faults are those above. A model at chance has its scores shuffled; the third largest part fails."""
        problem, units, columns = _real(self.source, self.task, self.unit)
        drawn = [units[at] for at in random.integers(len(units), size=faulty.size)]
        rows, day = np.concatenate(drawn), np.arange(faulty.size).repeat(list(map(len, drawn)))
        scores, is_faulty = problem.scores(Model(self.learner))[rows], faulty[day]
        fields = {"times": A_MONDAY + DAY * day, "labels": problem.labels[rows]}
        segments, features, numeric = ({name: columns[name][rows] for name in each} for each in _COLUMNS[self.source])
        if self.task == "multiclass":
            # The lost class swaps its number with class 0.
            lost = _third_largest(problem.labels)
            scores[is_faulty & (fault == "class"), lost] = 0
            return fields | {
                "labels": _first(fields["labels"], lost),
                "predictions": _first(scores.argmax(axis=1), lost),
            }
        by = _COLUMNS[self.source][0][0]
        segments["region"] = _first(segments.pop(by), _third_largest(columns[by]))
        is_shuffled = is_faulty & (segments["region"] == 0 if fault == "segment" else fault == 0.5)
        scores[is_shuffled] = random.permutation(scores[is_shuffled])
        if not self.everything:
            return fields | {"scores": scores}
        numeric["x0"] = np.where(is_faulty & (fault == "feature"), np.nan, numeric.pop(next(iter(numeric))))
        watched = {"threshold": 0.2, "segments": segments, "features": features, "numeric_features": numeric}
        return fields | {"scores": scores} | watched


def _third_largest(codes):
    return np.argsort(-np.bincount(codes))[2]


def _first(codes, chosen):
    return np.where(codes == chosen, 0, np.where(codes == 0, chosen, codes))
