"""The vectorized alarm rule, against its definition worked one series and one window at a time."""

import math

import numpy as np
import pytest
from scipy.special import rel_entr

from rocserve.core.contrasts import alarms
from rocserve.core.contrasts.alarms import EITHER_WAY, FALL, RISE, WatchedSeries, find_episodes

LENGTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
REFERENCE, MARGIN = 12, 0.02


def likelihood_ratio(a, trials_a, b, trials_b):
    pooled = (a * trials_a + b * trials_b) / (trials_a + trials_b)
    return 2 * sum(n * (rel_entr(p, pooled) + rel_entr(1 - p, 1 - pooled)) for p, n in ((a, trials_a), (b, trials_b)))


def first_episode(y, error, n, side, tests):
    """The start, the period of raising and the period of recovery, as positions among the periods with rows."""
    size = np.median(n[:REFERENCE])
    w = np.minimum(n / size, 1)

    def stretch(start, end):
        mean = np.average(y[start:end], weights=w[start:end])
        residuals = np.sqrt(w[start:end]) * (y[start:end] - mean)
        return mean, residuals @ residuals, residuals[1:] @ residuals[:-1]

    def trials(start, end, dispersion, inflation):
        return w[start:end].sum() / dispersion / min(end - start, inflation)

    level = stretch(0, REFERENCE)[0]
    for end in range(REFERENCE + 1, y.size + 1):
        hits = []
        for start in {max(end - length, REFERENCE) for length in LENGTHS}:
            (m, *before), (a, *within) = stretch(0, start), stretch(start, end)
            scatter, lagged = np.add(before, within)
            sign = side or np.sign(a - level)
            expected = (start - 1) * m * (1 - m) + (end - start - 1) * a * (1 - a)
            sampling = (w[:start] @ error[:start] ** 2 + size**-2) / (start * m * (1 - m) + 1 / size)
            d = max((scatter + size**-2) / (expected + 1 / size), sampling + np.mean(w[:start] / n[:start] ** 2))
            r = np.clip(lagged / scatter + (1 + 3 * lagged / scatter) / end, 0, 0.9)
            f = (1 + r) / (1 - r)
            g = likelihood_ratio(a, trials(start, end, d, f), m + sign * MARGIN, trials(0, start, d, f))
            is_significant = (end - 2.5) * math.log1p(g / (end - 2)) > 2 * math.log(4000 * tests)
            if is_significant and min(sign * (a - m), sign * (a - level)) > MARGIN:
                hits.append((g, start, sign, m, d, f))
        if hits:
            break
    else:
        return None
    _, since, sign, m, d, f = max(hits)
    for later in range(end + 1, y.size + 1):
        for start in {max(later - length, end) for length in LENGTHS}:
            bad, a = stretch(since, start)[0], stretch(start, later)[0]
            g = likelihood_ratio(a, trials(start, later, d, f), bad, trials(since, start, d, f))
            if min(sign * (a - m), sign * (a - level)) <= MARGIN and sign * (bad - a) > 0 and g > 9:
                return since, end - 1, later - 1
    return since, end - 1, y.size


def random_series(seed, count=24, periods=50):
    """Proportions that leave their level twice, with some periods empty."""
    random = np.random.default_rng(seed)
    n = random.poisson(random.choice([15, 200], (count, 1)), (count, periods)) * (random.random((count, periods)) > 0.1)
    n[:, :REFERENCE] += 1
    side = random.choice([FALL, EITHER_WAY, RISE], count)
    moved = np.isin(np.arange(periods), [*range(20, 30), *range(42, 50)])
    truth = 0.5 + np.where(side, side, 1)[:, None] * random.uniform(0, 0.4, (count, 1)) * moved
    value = (random.binomial(n, truth) + 0.5) / (n + 1)
    return WatchedSeries.of(
        [{"at": at} for at in range(count)], value, np.sqrt(value * (1 - value) / (n + 1)), n, MARGIN, side
    )


def episodes(series, critical=None):
    found = find_episodes(series, REFERENCE, critical or series.critical_values(REFERENCE))
    return [(subject["at"], *members) for subject, *members in found]


def test_each_first_episode_is_that_of_the_definition():
    series, expected = random_series(0), {}
    for at, side in enumerate(series.side):
        kept = np.flatnonzero(series.size[at])
        columns = (each[at, kept] for each in (series.value, series.standard_error, series.size))
        if found := first_episode(*columns, side, series.side.size + np.sum(series.side == EITHER_WAY)):
            expected[at] = tuple(np.append(kept, 50)[list(found)].tolist())
    assert len(expected) > 8
    assert {at: (since, raised, until) for at, since, raised, until, *_ in episodes(series)[::-1]} == expected


@pytest.mark.parametrize("ahead", [1, 7])
def test_alarms_do_not_depend_on_how_far_each_step_looks(ahead, monkeypatch):
    expected = episodes(random_series(1))
    monkeypatch.setattr(alarms, "_MOST_PERIODS_AHEAD", ahead)
    assert episodes(random_series(1)) == expected
    assert len(expected) > len({episode[0] for episode in expected})


def test_later_periods_and_other_series_change_no_alarm():
    series = random_series(2)
    critical, whole = series.critical_values(REFERENCE), episodes(series)
    for end in range(REFERENCE, 50, 3):
        early = WatchedSeries.of(
            series.subject,
            *(each[:, :end] for each in (series.value, series.standard_error, series.size)),
            MARGIN,
            series.side,
        )
        seen = [(at, since, raised, min(until, end)) for at, since, raised, until, *_ in whole if raised < end]
        assert [episode[:4] for episode in episodes(early)] == seen
    alone = [(at, *rest) for at in range(24) for _, *rest in episodes(series.take(np.array([at])), critical)]
    assert alone == whole


def test_an_unbounded_metric_has_the_same_alarms_in_any_unit():
    loss = np.random.default_rng(3).normal(0.3, 0.01, (1, 30)) + 0.2 * (np.arange(30) >= 20)
    for unit in (1e-6, 1, 1e6):
        series = WatchedSeries.of([{"at": 0}], loss * unit, 0.01 * unit, 500, 0, RISE, bounds=(0, np.inf))
        ((_, since, raised, until, _, after),) = episodes(series)
        assert (since, raised, until, after) == (20, 20, 30, pytest.approx(loss[0, 20:].mean() * unit, rel=1e-5))
