"""The alarms of `/monitor`: how seldom a steady model raises one, and how soon a fall does."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import brentq

from rocserve.core.counting.quantiles import quantile_edges
from rocserve.core.counting.sample import Sample
from tests.answers import result
from tests.studies.findings import Claim, Finding, coverage
from tests.studies.populations import SHAPES
from tests.studies.truth import Truth

FALSE_ALARM = Claim("A steady model raises any alarm", most=0.06)
CAUGHT = Claim("A fall from 0.89 to 0.76, at 100 positives a week, is caught within two weeks", least=0.9)
UNFOUNDED = Claim("`degraded` is raised on a day whose true loss is within every margin in force", most=0.06)
# With hard positives at a ROC AUC of 0.93, a day 0.015 lower truly has a recall of 46% for 70%.
NOT_STEADY = Claim("Any alarm, where the ROC AUC is as steady but the other metrics are not")
BAD_DAY = Claim("After those busy days, one whose area is lower by 0.05 is caught")
STANDS = Claim("That alarm is ongoing in the week after those two")

_SECONDS = {"day": 86_400, "week": 604_800}
_A_MONDAY = 1_767_571_200
_BINS = 100


def _area(positives, negatives):
    negatives = np.sort(negatives)
    return np.mean([negatives.searchsorted(positives, side).mean() for side in ("left", "right")]) / negatives.size


@cache
def _classes(shape, area):
    """The scores of the positives and of the negatives, as far apart as gives this ROC AUC."""
    shift = brentq(lambda shift: _area(*SHAPES[shape](shift)) - area, 0, 8, xtol=1e-4)
    return SHAPES[shape](shift)


def _threshold(shape, area):
    """The score that flags seven positives in ten."""
    return float(np.quantile(_classes(shape, area)[0], 0.3, method="lower"))


def _rows(random, shape, areas, positives, negatives, period):
    """From each period's true area and the mean sizes of its classes."""
    sizes = random.poisson(np.column_stack(np.broadcast_arrays(positives, negatives, areas)[:2]))
    scores = [
        random.choice(population, size)
        for area, pair in zip(areas, sizes, strict=True)
        for population, size in zip(_classes(shape, area), pair, strict=True)
    ]
    return {
        "times": _A_MONDAY + _SECONDS[period] * np.arange(len(sizes)).repeat(sizes.sum(axis=1)),
        "labels": np.tile([1, 0], len(sizes)).repeat(sizes.ravel()),
        "scores": np.concatenate(scores),
        "period": period,
    }


def _any_alarm(claim, figure, answers):
    yield Finding.share(claim, figure, [answer["first_alarm"] is not None for answer in answers])


@dataclass(frozen=True)
class SteadyYear:
    """52 weeks, over which the share of positives rises and falls by `season` of its mean."""

    shape: str
    area: float
    positives: int
    prevalence: float
    season: float
    at_threshold: bool = False
    users: int = 0
    """If there are any, each keeps one quantile of each class's scores all year, and has several rows in a week."""
    samples = 200

    def findings(self, random, samples):
        options = {"threshold": _threshold(self.shape, self.area)} if self.at_threshold else {}
        answers = (result("monitor", **self._year(random), **options) for _ in range(samples))
        yield from _any_alarm(FALSE_ALARM, "a seasonal year of weeks", answers)

    def _year(self, random):
        rows = self.positives / self.prevalence
        positives = self.positives * (1 + self.season * np.sin(2 * np.pi * (np.arange(52) / 52 + random.random())))
        year = _rows(random, self.shape, [self.area] * 52, positives, rows - positives, "week")
        if self.users:
            # A week's rows come from a tenth of the users.
            week = (year["times"] - _A_MONDAY) // _SECONDS["week"]
            active = random.integers(self.users, size=(52, self.users // 10))
            year["clusters"] = active[week, random.integers(active.shape[1], size=week.size)]
            own = np.array([random.choice(each, self.users) for each in _classes(self.shape, self.area)])
            year["scores"] = own[1 - year["labels"], year["clusters"]]
        return year


@dataclass(frozen=True)
class BusyDays:
    """60 days whose true area wobbles from one to the next. They are sent as counts in bins."""

    shape: str
    area: float
    positives: int
    prevalence: float
    wobble: float = 0.005
    at_threshold: bool = False
    samples = 200

    def findings(self, random, samples):
        edges = np.unique(np.quantile(np.concatenate(_classes(self.shape, self.area)), np.arange(_BINS) / _BINS))
        sizes = np.array([[self.positives], [self.positives / self.prevalence - self.positives]])

        @cache
        def means(area):
            bins = (np.maximum(edges.searchsorted(each, "right") - 1, 0) for each in _classes(self.shape, area))
            return sizes * [np.bincount(each, minlength=edges.size) / each.size for each in bins]

        day, label, score = (each.ravel() for each in np.meshgrid(range(60), [1, 0], edges, indexing="ij"))
        columns = {"times": _A_MONDAY + _SECONDS["day"] * day, "labels": label, "scores": score}
        options = {"threshold": _threshold(self.shape, self.area)} if self.at_threshold else {}
        runs = random.normal(self.area, self.wobble, (samples, 60))

        def answer(areas):
            counts = random.poisson([means(round(area, 3)) for area in areas])
            return result("monitor", **columns, counts=counts.ravel(), **options)

        fallen = (answer([*areas[:-1], self.area - 0.05]) for areas in runs[: samples // 4])
        yield Finding.share(BAD_DAY, "degraded", ["degraded" in each["ongoing"] for each in fallen])
        answers = list(map(answer, runs))

        def true(areas):
            truth = Truth(
                [edges, edges], sum(means(round(area, 3)) for area in areas) / sizes / len(areas), self.prevalence
            )
            return truth.areas() | truth.at(options.get("threshold", 0))

        def is_unfounded(areas, found):
            alarmed = [
                area for area, each in zip(areas, found["periods"], strict=True) if "degraded" in each.get("alarms", ())
            ]
            before, margins = true(areas[:15]), found["margins"].items()
            return any(all(before[name] - true([area])[name] <= margin for name, margin in margins) for area in alarmed)

        yield Finding.share(UNFOUNDED, "60 busy days that wobble", list(map(is_unfounded, runs, answers)))
        claim = NOT_STEADY if (self.shape, self.area) == ("hard positives", 0.93) else FALSE_ALARM
        yield from _any_alarm(claim, "60 busy days that wobble" + ", at a threshold" * self.at_threshold, answers)


@dataclass(frozen=True)
class Fall:
    """The ROC AUC falls after so many steady weeks, of which the first 13 are the reference."""

    shape: str
    prevalence: float
    steady: int
    weeks: int
    """In all. The more there are, the wider each one's interval."""
    samples = 200

    def findings(self, random, samples):
        areas = [0.89] * self.steady + [0.76] * (self.weeks - self.steady)
        until, caught, stands = _A_MONDAY + 13 * _SECONDS["week"], [], []
        for _ in range(samples):
            rows = _rows(random, self.shape, areas, 100, 100 / self.prevalence - 100, "week")
            answer = result("monitor", **rows, reference_until=until)
            caught.append(any("degraded" in each["alarms"] for each in answer["periods"][self.steady :][:2]))
            stands.append("degraded" in answer["ongoing"])
        yield Finding.share(CAUGHT, "degraded", caught)
        if self.weeks == self.steady + 3:
            yield Finding.share(STANDS, "degraded", np.array(stands)[caught])


@dataclass(frozen=True)
class Drift:
    """One day against a reference four times its size, after the scores have moved by so many standard deviations."""

    shape: str
    rows: int
    moved: float
    repeats: int = 1
    """Each draw is a cluster of so many equal rows."""
    samples = 400

    def findings(self, random, samples):
        before = np.sort(np.concatenate(_classes(self.shape, 0.8)))
        after, indexes, truths = before + self.moved * before.std(), [], []
        for _ in range(samples):
            early, late = random.choice(before, 4 * self.rows), random.choice(after, self.rows)
            day, draws = np.repeat([0, 1], [early.size, late.size]), np.arange(5 * self.rows).repeat(self.repeats)
            clusters = {"clusters": draws} if self.repeats > 1 else {}
            answer = result("monitor", times=day[draws] * 86_400, scores=np.append(early, late)[draws], **clusters)
            indexes.append(answer["periods"][1]["psi"])
            edges = quantile_edges(Sample(early.size * self.repeats), early.repeat(self.repeats), 10)
            p, q = (np.diff([0, *each.searchsorted(edges, "right"), each.size]) / each.size for each in (after, before))
            truths.append(np.sum((p - q) * np.log((p + 1e-12) / (q + 1e-12))))
        yield from coverage("psi", indexes, truths)


def designs(half):
    first, second, third, fourth, rated = half.shapes
    shares = half.pick((0.1, 0.25, 0.05), (0.125, 0.3, 0.06))
    years = half.pick(
        ((0.89, 100, 0.5), (0.8, 30, 0.6), (0.95, 10, 0.5), (0.85, 60, 0.4), (0.9, 40, 0.5)),
        ((0.88, 100, 0.6), (0.75, 40, 0.5), (0.96, 15, 0.4), (0.92, 50, 0.5), (0.84, 30, 0.3)),
    )
    for at, (shape, (area, positives, season)) in enumerate(zip(half.shapes, years, strict=True)):
        yield SteadyYear(shape, area, positives, shares[at % 3], season, at_threshold=bool(at % 2))
    yield SteadyYear(first, 0.85, 100, shares[1], 0.5, users=half.pick(600, 400))
    busy = half.pick(
        ((0.89, 2_000), (0.8, 2_000), (0.93, 2_000), (0.85, 10_000)),
        ((0.88, 2_500), (0.78, 2_000), (0.92, 1_500), (0.86, 8_000)),
    )
    for at, (shape, (area, positives)) in enumerate(zip((first, second, third, fourth), busy, strict=True)):
        days = BusyDays(shape, area, positives, half.prevalences[1 + at % 2])
        yield from (days, replace(days, at_threshold=True))
    falls = half.pick(((26, 52), (39, 42), (20, 23), (30, 33)), ((30, 52), (42, 45), (17, 20), (26, 29)))
    for at, (shape, weeks) in enumerate(zip((first, second, third, fourth), falls, strict=True)):
        yield Fall(shape, shares[at % 2], *weeks)
    moves = half.pick(
        ((100, 0), (100, 0.5), (1_000, 0.3), (300, 1.0), (60, 0.3, 5)),
        ((150, 0), (80, 0.6), (800, 0.35), (400, 0.8), (50, 0.2, 8)),
    )
    for shape, move in zip((rated, first, second, third, fourth), moves, strict=True):
        yield Drift(shape, *move)
