"""How many positives it takes for a model as good as the baseline to pass the gate four times in five.

`python -m tests.studies.sizes` prints the table.
"""

import numpy as np
from scipy.stats import norm

from tests.answers import result
from tests.studies.asking import models
from tests.studies.populations import Scores
from tests.studies.sampling import Sampling

_MARGINS = (0.05, 0.02, 0.01)
_MANY = 20_000
# Below this, the allowances for small samples are a large part of an interval.
_FEWEST = 100
_ERRORS_IN_A_MARGIN = norm.ppf(0.975) + norm.ppf(0.8)


def equal_models(random, area, positives, **options):
    rows, (old, new) = Sampling(positives, 0.1).draw(random, *2 * [Scores.with_area(area)])
    return result("compare", **rows, **models(old=old, new=new), **options)["comparisons"][0]


def positives_needed(area, metric, margin):
    """From the standard error of a large sample, which shrinks with the root of its size."""
    error = equal_models(np.random.default_rng(0), area, _MANY)[metric]["standard_error"]
    return max(int(float(f"{_MANY * (_ERRORS_IN_A_MARGIN * error / margin) ** 2:.2g}")), _FEWEST)


if __name__ == "__main__":
    print("| ROC AUC | metric |", *(f"margin {margin} |" for margin in _MARGINS))
    print("|---" * (2 + len(_MARGINS)) + "|")
    for area in (0.8, 0.95):
        for metric in ("auc", "average_precision"):
            print(f"| {area} | {metric} |", *(f"{positives_needed(area, metric, each):,} |" for each in _MARGINS))
