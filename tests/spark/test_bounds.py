"""The bound against every order, ties included, that the rows of a bin can have had."""

from itertools import product

import numpy as np
import pytest

pytestmark = pytest.mark.system("Spark")


def areas_by_definition(positive, scores, negative_weight):
    lead = scores[positive][:, None] - scores[~positive]
    found = (scores[positive][:, None] <= scores[positive]).sum(axis=1)
    precisions = found / (found + negative_weight * (lead <= 0).sum(axis=1))
    return np.array([(np.sign(lead).mean() + 1) / 2, precisions.mean()])


@pytest.mark.parametrize("prevalence", [None, 0.01, 0.9])
@pytest.mark.parametrize("seed", range(8))
def test_no_order_within_the_bins_passes_the_bound(seed, prevalence):
    from rocserve.spark.bounds import bound_error

    rng = np.random.default_rng(seed)
    merged = np.array([False, True, False, True])
    bins = np.repeat(range(4), [rng.integers(3), 4, rng.integers(3), 2])
    positive = rng.permutation(len(bins)) < rng.integers(1, len(bins))
    weight = 1 if prevalence is None else positive.sum() / (~positive).sum() * (1 - prevalence) / prevalence
    bound = bound_error(np.bincount(bins, positive), np.bincount(bins, ~positive), merged, prevalence)

    reported, errors = areas_by_definition(positive, -1.0 * bins, weight), []
    for first, second in product(product(range(4), repeat=4), product(range(2), repeat=2)):
        scores = -1.0 * bins
        scores[merged[bins]] += np.array([*first, *second]) / 8
        errors.append(abs(areas_by_definition(positive, scores, weight) - reported))
    auc, average_precision = np.max(errors, axis=0)
    assert bound.auc == pytest.approx(auc, abs=1e-12)
    assert 0.5 * bound.average_precision - 1e-12 <= average_precision <= bound.average_precision + 1e-12
