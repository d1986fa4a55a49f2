"""A slice's figure minus one of any other rows, against the jackknife."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from rocserve.core.contrasts.change import change
from rocserve.core.counting.problem import BinaryProblem, Scores
from rocserve.core.counting.sample import Sample
from rocserve.core.metrics import roc
from tests.answers import scored_rows

ROWS = np.arange(240)
LABELS, SCORES = scored_rows(1, ROWS.size, prevalence=0.5).values()
SLICES = ROWS // 160
REFERENCES = {"all rows": ROWS, "overlapping both": ROWS[100:200], "apart from the first": ROWS[170:]}


def area(sample):
    problem = BinaryProblem(sample, sample.of(LABELS == 1), Scores(sample.of(SCORES)), keeps_row_order=True)
    return roc.auc(problem.cells)


@pytest.mark.parametrize("clusters", [None, ROWS % 60], ids=["rows", "clusters"])
@pytest.mark.parametrize("reference", REFERENCES)
def test_the_error_of_a_slice_minus_a_reference(reference, clusters):
    dataset, rows = Sample(ROWS.size, clusters=clusters), REFERENCES[reference]
    with np.errstate(all="ignore"):
        found = change(area(dataset.sliced(SLICES, 2)), area(dataset.take(rows))).standard_error().value

    def gap(kept):
        own, other = kept & (SLICES == 0), kept & np.isin(ROWS, rows)
        return roc_auc_score(LABELS[own], SCORES[own]) - roc_auc_score(LABELS[other], SCORES[other])

    draws = ROWS if clusters is None else clusters
    without = np.array([gap(draws != draw) for draw in np.unique(draws)])
    assert found[0] == pytest.approx(np.sqrt((without.size - 1) * without.var()), rel=0.04)
