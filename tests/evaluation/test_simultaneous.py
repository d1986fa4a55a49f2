"""Bonferroni-adjusted limits, against SciPy's normal intervals."""

import numpy as np
import pytest
from scipy.stats import norm

from rocserve.evaluation.simultaneous import bonferroni_limits


@pytest.mark.parametrize(("confidence", "familywise"), [(0.95, 0.05), (0.99, 0.01), (0.5, 0.05)])
def test_a_normal_interval_is_that_of_the_adjusted_level(confidence, familywise):
    values, errors = np.array([0.2, 0.5, 0.9]), np.array([0.01, 0.1, 0.03])
    estimates = np.column_stack([values, *norm.interval(confidence, values, errors)])
    for tests, count in (None, 3), (10, 10):
        expected = np.array(norm.interval(1 - familywise / count, values, errors))
        assert bonferroni_limits(estimates, confidence, tests) == pytest.approx(expected)


def test_an_estimate_without_limits_is_not_a_test():
    low, high = bonferroni_limits([(0.5, 0.4, 0.7), (1.0, None, None), (None, None, None)], 0.95)
    assert (low[0], high[0]) == pytest.approx((0.4, 0.7))
    assert np.isnan([low[1:], high[1:]]).all()
