"""The alarms of `/monitor`: how seldom a steady model raises one, and how soon a fault does.

Beside them stands the usual control chart, which alarms in any period more than 3 SD from the reference's mean.
"""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np

from rocserve.cli.gate import PASSED, exit_status
from rocserve.core.counting.quantiles import quantile_edges
from rocserve.core.counting.sample import Sample
from rocserve.endpoints.monitor import ENDPOINT
from rocserve.endpoints.monitor.alarms import Monitor
from rocserve.library.running import job_for
from tests.answers import result
from tests.studies.findings import Claim, Finding, coverage
from tests.studies.traffic import A_MONDAY, DAY, PLAIN, Bursty, Predicted, Real, Rhythm, Scored, classes

FALSE_ALARM = Claim("A steady year has any alarm", most=0.05)
FALSE_OF_CHART = Claim("The same with mean ± 3 SD")
AT_ONCE = Claim("A fall to chance, with 100 positives a period, is caught at once", least=0.7)
STANDS = Claim("With 12 or 14 positives a period, the alarm stands after 21 periods", least=0.9)
NAMED = Claim("A lost class or feature is named within 10 periods", least=0.9)
SEGMENT_NAMED = Claim("A failing segment is named within 10 periods", least=0.8)
REPORTED = Claim("Other faults, and faults on real days, are caught in time")
CAUGHT_BY_CHART = Claim("The same faults with mean ± 3 SD")
DELAY = Claim("Periods until the alarm, in the median run", is_share=False)
RECOVERY = Claim("Periods until the alarm is cleared, in the median run", most=5, is_share=False)
DAILY_JOB = Claim("A daily job sees other alarms than one call does", most=0)
PASSES = Claim("The command exits with 0 after 60 periods at chance", most=0.01)
INCONCLUSIVE = Claim("The command does not exit with 0 for a steady model")
LATE_LABELS = Claim("Labels that come late for the top scores raise `degraded`", most=0.05)
OUTAGE = Claim("After 21 periods without rows, `missing` stands", least=0.95)
FALSE_IN_SLUMPS = Claim("A year whose volume has long slumps has any alarm")

_REFERENCE = 28
_CULPRITS = {
    "outage": {"kind": "missing"},
    "class": {"kind": "degraded", "label": "0"},
    "feature": {"kind": "drifted", "feature": "x0"},
    "segment": {"kind": "degraded", "conditions": [{"by": "region", "value": "0"}]},
}


def _request(random, traffic, reference, faulty, fault=None):
    ends = {"reference_until": reference, "as_of": faulty.size}
    options = {name: A_MONDAY + DAY * days for name, days in ends.items()}
    return traffic.draw(random, faulty, fault) | options | {"label_delay": "0d"}


@np.errstate(all="ignore")
def _standing(request, wanted):
    """For each day, whether a wanted alarm stands: by the service's rule, and by the chart on the same series."""
    monitor = Monitor(job_for(ENDPOINT, None, fields=request).plan)
    periods, series = monitor.periods, monitor.watched
    own = np.zeros(periods.count, bool)
    for each in monitor.episodes:
        own[each.raised : each.until] |= wanted.items() <= each.subject.items()
    series = series.take(np.array([wanted.items() <= subject.items() for subject in series.subject]))
    values = np.where(series.size > 0, series.value, np.nan)
    with warnings.catch_warnings(action="ignore"):
        usual = values[:, : periods.reference]
        z = (values - np.nanmean(usual, axis=1)[:, None]) / np.nanstd(usual, axis=1, ddof=1)[:, None]
    is_beyond = np.where(series.side[:, None] == 0, np.abs(z), series.side[:, None] * z) > 3
    # The last period is the unfinished one, and a first day without rows is no period.
    days = (request["as_of"] - A_MONDAY) // DAY
    return [np.pad(each[:-1], (days + 1 - each.size, 0)) for each in (own, is_beyond.any(axis=0) & periods.is_later)]


@dataclass(frozen=True)
class Steady:
    name: str
    traffic: object
    samples: int = 200
    claim: Claim = field(default=FALSE_ALARM, repr=False)

    def findings(self, random, samples):
        requests = (
            _request(random, self.traffic, _REFERENCE, np.zeros(_REFERENCE + 365, bool)) for _ in range(samples)
        )
        own, chart = np.array([_standing(request, {}) for request in requests]).any(axis=2).T
        yield Finding.share(self.claim, self.name, own)
        yield Finding.share(FALSE_OF_CHART, self.name, chart)


@dataclass(frozen=True)
class Fault:
    """A fault that lasts 21 periods, and then 21 without it."""

    name: str
    claim: Claim
    traffic: object
    fault: float | str
    within: int
    """The periods by which it must have been caught. After 21, the alarm must still stand."""
    reference: int = _REFERENCE
    samples: int = 200

    def findings(self, random, samples):
        faulty = np.repeat([False, True, False], [self.reference, 21, 21])
        wanted = _CULPRITS.get(self.fault, {"kind": "degraded"})
        requests = (_request(random, self.traffic, self.reference, faulty, self.fault) for _ in range(samples))
        own, chart = np.array([_standing(each, wanted) for each in requests]).transpose(1, 0, 2)[..., self.reference :]
        for claim, stands in ((self.claim, own), (CAUGHT_BY_CHART, chart)):
            caught = stands[:, 20] if self.within == 21 else stands[:, : self.within].any(axis=1)
            yield Finding.share(claim, self.name, caught)
        yield Finding(DELAY, self.name, _median_wait(own[:, :21]), samples)
        if (raised := own[own[:, 20]]).size:
            yield Finding(RECOVERY, self.name, _median_wait(~raised[:, 21:]), len(raised))


def _median_wait(happens):
    """The median number of periods until something happens, counting the first as 1, and 99 for never."""
    return float(np.median(np.where(happens.any(axis=1), happens.argmax(axis=1) + 1, 99)))


@dataclass(frozen=True)
class Job:
    """The whole response and the exit status, as a daily job gets them."""

    name: str
    traffic: object
    samples: int = 100

    def findings(self, random, samples):
        faulty = np.arange(_REFERENCE + 60) >= _REFERENCE
        broken = [_request(random, self.traffic, _REFERENCE, faulty, 0.5) for _ in range(samples)]
        responses = [result("monitor", **request) for request in broken]
        yield Finding.share(PASSES, self.name, [exit_status(each) == PASSED for each in responses])
        differs = [self._differs(random, *pair) for pair in zip(broken, responses, strict=True)]
        yield Finding.share(DAILY_JOB, self.name, differs)
        steady = [_request(random, self.traffic, _REFERENCE, faulty) for _ in range(samples)]
        yield Finding.share(
            INCONCLUSIVE, self.name, [exit_status(result("monitor", **each)) != PASSED for each in steady]
        )
        late = (result("monitor", **self._late(random, each)) for each in steady)
        yield Finding.share(LATE_LABELS, self.name, ["degraded" in each["ongoing"] for each in late])

    def _differs(self, random, request, response):
        day = A_MONDAY + DAY * int(random.integers(_REFERENCE + 1, _REFERENCE + 20))
        kept = request["times"] < day
        then = {name: each[kept] if np.ndim(each) else each for name, each in request.items()} | {"as_of": day}
        periods = result("monitor", **then)["periods"][:-1]
        return [each.get("alarms") for each in periods] != [
            each.get("alarms") for each in response["periods"][: len(periods)]
        ]

    def _late(self, random, request):
        """The positives with the highest scores go to review, and their labels take up to 14 days."""
        scores, labels, age = request["scores"], request["labels"], (request["as_of"] - request["times"]) / DAY
        is_late = (scores > np.median(scores[labels == 1])) & (labels == 1) & (random.uniform(0, 14, age.size) > age)
        return request | {"labels": np.where(is_late, np.nan, labels), "label_delay": None}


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
        before = np.sort(np.concatenate(classes(self.shape, 0.8)))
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


def _simulated(half):
    first, second, third, fourth, rated = half.shapes
    weekly = half.pick(Rhythm(), Rhythm(0.4, 0.025, 0.008, 0.4, 12), Rhythm(0.6, 0.015, 0.012, 0.2, 8))
    rough = half.pick(Rhythm(0.3, 0.04, 0.02, 0.6), Rhythm(0.35, 0.03, 0.025, 0.5, 15), Rhythm(0.4, 0.05, 0.015, 0.55))
    low, middle, high = half.pick((0.8, 0.85, 0.9), (0.82, 0.86, 0.92), (0.81, 0.84, 0.88))
    share = half.pick(0.1, 0.08, 0.12)
    everything = Scored(first, middle, 50, weekly, 0.2, at_threshold=True, segments=20, features=30)
    twelve = Predicted(half.pick(0.85, 0.8, 0.9), half.pick(600, 500, 800), weekly)
    for rhythm in (PLAIN, weekly, rough):
        for shape, area, positives in (
            (first, low, 12),
            (second, high, 100),
            (fourth, middle, 3_000),
            (rated, low, 300),
        ):
            yield Steady(
                "simulated, binary", Scored(shape, area, positives, rhythm, share, at_threshold=positives >= 300)
            )
        yield Steady("simulated, 12 classes", replace(twelve, rhythm=rhythm), 100)
    yield Steady("simulated, closed on days off", Scored(third, middle, 50, replace(weekly, weekend=0), share))
    yield Steady("simulated, 20 segments", Scored(second, middle, 200, weekly, share, segments=20), 100)
    yield Steady("simulated, 20 segments and 30 features", everything, 100)

    for shape, area in ((first, low), (second, middle), (fourth, high)):
        for reference in (4, _REFERENCE):
            name = f"to chance with 100, after {reference}"
            yield Fault(name, AT_ONCE, Scored(shape, area, 100, PLAIN, share), 0.5, 1, reference)
            yield Fault(f"{name}, weekly", REPORTED, Scored(shape, area, 100, weekly, share), 0.5, 1, reference)
        yield Fault("to chance with 12", STANDS, Scored(shape, area, 12, weekly, share), 0.5, 21)
    for shape in (first, second, third):
        yield Fault("0.91 to 0.75 with 14", STANDS, Scored(shape, 0.91, 14, weekly, share), 0.75, 21)
    for positives in (12, 100, 3_000):
        yield Fault(f"0.80 to 0.72 with {positives}", REPORTED, Scored(first, 0.8, positives, weekly, share), 0.72, 21)
    yield Fault("one class of 12", NAMED, twelve, "class", 10)
    yield Fault("one feature of 30", NAMED, everything, "feature", 10, samples=100)
    for area in (low, high):
        yield Fault(
            "one segment of 20", SEGMENT_NAMED, Scored(first, area, 200, weekly, share, segments=20), "segment", 10
        )
    yield Fault("one segment of 20, with 2.5 positives", REPORTED, everything, "segment", 10, samples=100)
    for positives in (2, 12, 100):
        yield Job(f"{positives} positives", Scored(first, low, positives, weekly, share))


def _volumes(half):
    for variation in half.pick((0.1, 0.6, 1.0, 1.4), (0.15, 0.5, 0.9, 1.3)):
        name = f"volume with a CV of {variation}"
        yield Fault(f"{name}: outage", OUTAGE, Bursty(variation), "outage", 21)
        yield Steady(name, Bursty(variation))
        yield Steady(f"{name}, autocorrelated", Bursty(variation, 0.5))
        yield Steady(name, Bursty(variation, 0.8), claim=FALSE_IN_SLUMPS)


def _real(half):
    source = half.pick("flights", "ratings")
    # Most days have only a few ratings, by one or two users, so months serve as well.
    for unit in half.pick("D", "DM"):
        name = f"real {'days' if unit == 'D' else 'months'}"
        alone, everything = Real(source, "boosting", unit=unit), Real(source, "boosting", unit=unit, everything=True)
        multiclass = Real(source, "boosting", "multiclass", unit)
        for learner in ("boosting", "logistic"):
            yield Steady(name, replace(alone, learner=learner), 100)
        yield Steady(f"{name}, with a threshold, segments and features", everything, 100)
        yield Steady(f"{name}, multiclass", multiclass, 100)
        yield Fault(f"{name}: to chance", REPORTED, alone, 0.5, 21, samples=100)
        yield Fault(f"{name}: one class", REPORTED, multiclass, "class", 10, samples=100)
        for fault in ("feature", "segment"):
            yield Fault(f"{name}: one {fault}", REPORTED, everything, fault, 10, samples=100)
        yield Job(name, alone)


def designs(half):
    yield from _simulated(half)
    yield from _volumes(half)
    yield from _real(half)
    moves = half.pick(
        ((100, 0), (100, 0.5), (1_000, 0.3), (300, 1.0), (60, 0.3, 5)),
        ((150, 0), (80, 0.6), (800, 0.35), (400, 0.8), (50, 0.2, 8)),
    )
    for shape, move in zip((half.shapes[-1], *half.shapes), moves, strict=False):
        yield Drift(shape, *move)
