"""What the table of metrics declares of each metric is what the metric does."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from rocserve.metrics import AT_K, DIRECTED, METRICS, OfRows
from tests.answers import answer, leaves

ROWS = 3_000


def binary_rows(metric):
    """Labels with the options that a metric needs, and a function from a model's strength to its output."""
    random = np.random.default_rng(0)
    labels, noise = random.random(ROWS) < 0.4, random.normal(size=ROWS)
    fields = {"labels": labels, "threshold": 0.5, "fpr_range": [0, 0.3], "max_points": 0}
    if metric in AT_K:
        fields |= {"groups": np.arange(ROWS) // 10, "k": 3}
    return fields, lambda strength: {"scores": expit(noise + strength * (labels - 0.5))}


def multiclass_rows(metric):
    random = np.random.default_rng(0)
    labels, noise = random.integers(4, size=ROWS), random.normal(size=(ROWS, 4))
    fields = {"labels": labels, "top_k": 2, "max_points": 0}
    return fields, lambda strength: {"score_matrix": softmax(noise + strength * np.eye(4)[labels], axis=1)}


def compared(metric, fields, old, new):
    models = [{"name": "old", **old}, {"name": "new", **new}]
    return answer("compare", **fields, models=models, baseline="old", decide_on=[metric])


@pytest.mark.parametrize("metric", DIRECTED)
def test_a_model_that_separates_the_classes_further_is_better(metric):
    fields, output = (multiclass_rows if isinstance(METRICS[metric].formula, OfRows) else binary_rows)(metric)
    weak, strong = output(0.5), output(3)
    assert compared(metric, fields, weak, strong)["comparisons"][0]["verdict"] == "better"
    assert compared(metric, fields, strong, weak)["comparisons"][0]["verdict"] == "worse"


@pytest.mark.parametrize(
    "metric", [name for name, metric in METRICS.items() if name not in AT_K and not isinstance(metric.formula, OfRows)]
)
def test_only_a_metric_that_depends_on_prevalence_moves_with_it(metric):
    fields, output = binary_rows(metric)
    values = []
    for counts in (None, np.where(fields["labels"], 1, 5)):
        model = compared(metric if metric in DIRECTED else "f1", fields | {"counts": counts}, *[output(1)] * 2)
        (value,) = (leaf for at, leaf in leaves(model["models"][0]).items() if at.endswith(f"/{metric}/value"))
        assert METRICS[metric].bounds[0] <= value <= METRICS[metric].bounds[1]
        values.append(value)
    assert (values[0] != pytest.approx(values[1], abs=1e-12)) == METRICS[metric].depends_on_prevalence
