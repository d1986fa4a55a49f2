"""How many positives it takes for a model as good as the baseline to pass the gate four times in five."""

import numpy as np
from scipy.stats import norm

from tests.answers import result
from tests.studies.populations import Sampling, Scores

MARGINS = (0.05, 0.02, 0.01)
PREVALENCE = 0.1
# The shift of normal scores that gives each ROC area.
SCORES = {area: Scores("normal", norm.ppf(area) * 2**0.5) for area in (0.8, 0.95)}

_MANY = 20_000
# Below this, the allowances for small samples are a large part of an interval.
_FEWEST = 100
_ERRORS_IN_A_MARGIN = norm.ppf(0.975) + norm.ppf(0.8)


def equal_models(random, area, positives, **options):
    rows, scores = Sampling(positives, PREVALENCE).draw(random, SCORES[area], SCORES[area])
    models = [{"name": name, "scores": each} for name, each in zip(("old", "new"), scores, strict=True)]
    return result("compare", **rows, models=models, max_points=0, **options)["comparisons"][0]


def positives_needed(area, metric, margin):
    """From the standard error of a large sample, which shrinks with the root of its size."""
    error = equal_models(np.random.default_rng(0), area, _MANY)[metric]["standard_error"]
    return max(int(float(f"{_MANY * (_ERRORS_IN_A_MARGIN * error / margin) ** 2:.2g}")), _FEWEST)


def print_sizes():
    print("\n### positives needed\n\n| ROC area | metric |", *(f"margin {margin} |" for margin in MARGINS))
    print("|---" * (2 + len(MARGINS)) + "|")
    for area in SCORES:
        for metric in ("auc", "average_precision"):
            print(f"| {area} | {metric} |", *(f"{positives_needed(area, metric, each):,} |" for each in MARGINS))
