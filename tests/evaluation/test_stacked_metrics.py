"""Few slices have their threshold metrics estimated together, and many slices one metric at a time."""

import numpy as np
import pytest

import rocserve
from tests.answers import class_rows, close_to, leaves, scored_rows

ROWS, IN_SEGMENT = 8_400, 60
WEIGHTS = np.random.default_rng(0).lognormal(size=ROWS)
BINARY, CLASSES = scored_rows(3, ROWS), class_rows(4, ROWS // 4)
TAGS = class_rows(5, ROWS // 4, multilabel=True)
# The last class is never predicted, so its precision counts as 0 and its likelihood ratio is undefined.
PREDICTED = {"labels": CLASSES["labels"], "predictions": CLASSES["score_matrix"][:, :-1].argmax(axis=1)}

REQUESTS = {
    "given": BINARY | {"threshold": 0.7, "beta": 2, "cost_fn": 5},
    "tuned": BINARY | {"optimize": "f1", "weights": WEIGHTS},
    "reweighted": BINARY | {"threshold": 0.5, "prevalence": 0.02},
    "macro": PREDICTED,
    "weighted": PREDICTED | {"average": "weighted", "weights": WEIGHTS[: ROWS // 4]},
    "micro": CLASSES | {"average": "micro"},
    "samples": TAGS | {"average": "samples", "threshold": 0.3},
}


@pytest.mark.parametrize("request_", REQUESTS.values(), ids=REQUESTS)
def test_a_segment_has_the_same_estimates_among_few_segments_as_among_many(request_):
    row = np.arange(len(request_.get("labels", request_.get("label_matrix"))))

    def first_segment(others):
        response = rocserve.threshold(**request_, segments={"id": np.where(row < IN_SEGMENT, 0, others)})
        return {at: leaf for at, leaf in leaves(response.to_dict()["segments"][0]).items() if "/metrics/" in at}

    among_few = first_segment(1)
    assert sum(leaf is not None for leaf in among_few.values()) > 60
    assert first_segment(row) == close_to(among_few)
