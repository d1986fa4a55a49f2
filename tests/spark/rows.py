"""Raw rows, and what scikit-learn makes of them."""

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

ROUNDING = 1e-12


def scored(rows, prevalence, seed=0):
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < prevalence).astype(np.int64)
    return labels, 1 / (1 + np.exp(1 - rng.normal(1.5 * labels)))


def areas(positive, scores, weights=None):
    return np.array(
        [area(positive, scores, sample_weight=weights) for area in (roc_auc_score, average_precision_score)]
    )


def confusion(positive, flagged):
    positive = positive.astype(bool)
    cells = positive & flagged, ~positive & flagged, positive & ~flagged, ~positive & ~flagged
    return {name: cell.sum() for name, cell in zip(("tp", "fp", "fn", "tn"), cells, strict=True)}
