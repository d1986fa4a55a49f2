"""What the table of metrics declares of each metric is what the metric does."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from rocserve.metrics import AT_K, DIRECTED, METRICS, PAIR_METRICS, ROW_METRICS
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
    options = {"top_k": {"top_k": 2}, "abstention": {"min_confidence": 0.6}}.get(ROW_METRICS[metric], {})

    def output(strength):
        scores = softmax(noise + strength * np.eye(4)[labels], axis=1)
        # A conformal set keeps its hit rate, and shrinks as the model improves.
        least = np.quantile(scores[np.arange(ROWS), labels], 0.1) if metric == "set_size" else 0.3
        sets = [np.flatnonzero(row).tolist() for row in scores >= least]
        return {"score_matrix": scores} if options else {"prediction_sets": sets}

    return {"labels": labels, **options}, output


def compared(metric, fields, old, new, beside=()):
    models = [{"name": "old", **old}, {"name": "new", **new}]
    return answer("compare", **fields, models=models, baseline="old", decide_on=[metric, *beside])


@pytest.mark.parametrize("metric", [name for name in DIRECTED if name not in PAIR_METRICS])
def test_a_model_that_separates_the_classes_further_is_better(metric):
    fields, output = (multiclass_rows if metric in ROW_METRICS else binary_rows)(metric)
    weak, strong = output(0.5), output(3)
    assert compared(metric, fields, weak, strong)["comparisons"][0]["verdict"] == "better"
    assert compared(metric, fields, strong, weak)["comparisons"][0]["verdict"] == "worse"


@pytest.mark.parametrize(
    ("metric", "beside", "verdicts"),
    [("fixed", ["accuracy"], ["better", "worse"]), ("broken", [], ["non_inferior", "worse"])],
)
def test_a_share_of_two_models_favours_the_stronger(metric, beside, verdicts):
    fields, output = binary_rows(metric)
    pairs = [(output(0.5), output(3)), (output(3), output(0.5))]
    found = [compared(metric, fields | {"margin": 0.01}, *pair, beside) for pair in pairs]
    assert [each["verdict"] for each in found] == verdicts
    gained, lost = (each["comparisons"][0][metric]["value"] for each in found)
    assert METRICS[metric].sign * (gained - lost) > 0


@pytest.mark.parametrize("metric", [name for name in METRICS if name not in (*AT_K, *ROW_METRICS, *PAIR_METRICS)])
def test_only_a_metric_that_depends_on_prevalence_moves_with_it(metric):
    fields, output = binary_rows(metric)
    values = []
    for counts in (None, np.where(fields["labels"], 1, 5)):
        model = compared(metric if metric in DIRECTED else "f1", fields | {"counts": counts}, *[output(1)] * 2)
        (value,) = (leaf for at, leaf in leaves(model["models"][0]).items() if at.endswith(f"/{metric}/value"))
        assert METRICS[metric].bounds[0] <= value <= METRICS[metric].bounds[1]
        values.append(value)
    assert (values[0] != pytest.approx(values[1], abs=1e-12)) == METRICS[metric].depends_on_prevalence
