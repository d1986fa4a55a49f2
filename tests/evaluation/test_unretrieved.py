"""Positives in `truth` that were never retrieved, against trec_eval's definitions written out."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import sem

import rocserve
from tests.answers import codes

NAMES = ("precision_at_k", "recall_at_k", "ndcg_at_k", "average_precision")
JOINED = {"join": ["query", "doc"], "groups": "query", "unmatched_label": 0}
RANDOM = np.random.default_rng(0)
PAIRS = pd.MultiIndex.from_product([range(60), range(12)], names=["query", "doc"]).to_frame(index=False)
QRELS = PAIRS.sample(200, random_state=1).assign(label=RANDOM.integers(0, 2, 200))
RUNS = {
    name: PAIRS.sample(240, random_state=seed).assign(score=RANDOM.random(240)) for seed, name in enumerate("ab", 2)
}
RUN = RUNS["a"]


def by_query(run, k, qrels=QRELS):
    found = []
    for query, rows in run.sort_values("score", ascending=False).groupby("query"):
        if relevant := set(qrels.doc[(qrels["query"] == query) & (qrels.label == 1)]):
            ranks = np.flatnonzero(rows.doc.isin(relevant)) + 1
            top, count = ranks[ranks <= k], len(relevant)
            ndcg = (1 / np.log2(top + 1)).sum() / (1 / np.log2(np.arange(min(k, count)) + 2)).sum()
            found.append([len(top) / k, len(top) / count, ndcg, (np.arange(1, len(ranks) + 1) / ranks).sum() / count])
    return np.array(found)


def assert_means(within, expected):
    assert [within[name]["value"] for name in NAMES] == pytest.approx(expected.mean(axis=0))
    assert [within[name]["standard_error"] for name in NAMES] == pytest.approx(sem(expected))
    assert all(0 <= within[name]["low"] < within[name]["value"] < within[name]["high"] for name in NAMES)
    assert within["with_positives"] == len(expected)


@pytest.mark.parametrize("k", [1, 3, 100])
def test_they_count_against_their_group(k):
    truth = pd.concat([QRELS, QRELS[:50]])
    assert_means(rocserve.pr(RUN, truth=truth, k=k, **JOINED)["within_groups"], by_query(RUN, k))


def test_they_count_in_segments_and_in_a_report():
    run = RUN.assign(half=RUN["query"] % 2)
    found = rocserve.report(run, truth=QRELS, k=3, segments="half", **JOINED)["pr"]
    for half, segment in enumerate(found["segments"]):
        assert_means(segment["within_groups"], by_query(run[run.half == half], 3))


def test_each_arm_lacks_its_own():
    rows = pd.concat([run.assign(system=name) for name, run in RUNS.items()])
    for model in rocserve.compare(rows, truth=QRELS, k=3, arms="system", baseline="a", **JOINED)["models"]:
        assert_means(model["within_groups"], by_query(RUNS[model["name"]], 3))


def test_clusters_that_cross_groups_leave_the_intervals_defined():
    within = rocserve.pr(RUN, truth=QRELS, k=3, clusters="doc", **JOINED)["within_groups"]
    assert all(within[name]["low"] < within[name]["value"] < within[name]["high"] for name in NAMES)


def test_a_run_that_retrieves_no_positive_scores_0():
    rows, truth = b"query,doc,score\n1,a,2\n1,b,1\n2,a,1\n", b"query,doc,label\n1,a,0\n1,x,1\n2,y,1\n"
    within = rocserve.pr(rows, truth=truth, k=2, **JOINED)["within_groups"]
    assert [within[name]["value"] for name in NAMES] == [0, 0, 0, 0]


def test_trec_files_are_read_as_they_are():
    run = "".join(f"{query} Q0 d{doc}\t0  {score} mine\n" for query, doc, score in RUN.itertuples(index=False))
    qrels = "".join(f"{query} 0 d{doc} {label}\n" for query, doc, label in QRELS.itertuples(index=False))
    columns = {"join": [1, 3], "groups": 1, "labels": 4, "scores": 5}
    found = rocserve.pr(run.encode(), truth=qrels.encode(), header=False, unmatched_label=0, k=3, **columns)
    assert_means(found["within_groups"], by_query(RUN, 3))


def test_a_truth_without_the_groups_gets_a_warning():
    rows, truth = b"query,doc,score\n1,a,2\n1,b,1\n", b"doc,label\na,1\nx,0\n"
    fields = JOINED | {"join": "doc", "k": 1}
    assert "not_retrieved" not in codes(rocserve.pr(rows, truth=truth, **fields))
    assert "not_retrieved" in codes(rocserve.pr(rows, truth=truth + b"y,1\n", **fields))


@pytest.mark.parametrize("doc", ["b", "x"], ids=["retrieved", "unretrieved"])
@pytest.mark.parametrize("positive_label", [None, 1])
def test_a_higher_grade_is_not_made_a_negative(doc, positive_label):
    rows, truth = b"query,doc,score\n1,a,2\n1,b,1\n1,c,0\n", f"query,doc,label\n1,a,1\n1,{doc},2\n".encode()
    with pytest.raises(rocserve.InputError, match="1 for every grade that counts as positive") as raised:
        rocserve.pr(rows, truth=truth, k=2, positive_label=positive_label, **JOINED)
    assert "`classes`" not in str(raised.value)
    found = rocserve.report(rows, truth=truth, k=1, positive_label=1, also_positive=[2], **JOINED)
    assert found["pr"]["within_groups"]["recall_at_k"]["value"] == 0.5
