"""Rows without a label: the guard on `drop_missing`, `unlabelled` and `strata`, on every endpoint that takes them."""

import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics as sklearn

import rocserve
from tests.answers import answer, class_rows, close_to, posted, refusal, scored_rows
from tests.server import shared_server
from tests.studies.study_labels import uncorrected

BY_HAND = {
    "labels": [1, 0, None, 1, 0, None],
    "predictions": [1, 1, 1, 0, 0, 0],
    "counts": [150, 50, 800, 10, 190, 18_800],
}
ROWS = 6_000
TRUE, OLD = scored_rows(0, ROWS, 0.1, 1.5).values()
NEW = np.clip(OLD + np.random.default_rng(1).normal(0, 0.1, ROWS), 0.001, 0.999)
CHANCE = np.random.default_rng(2).random(ROWS)
PICKED = np.where(np.where(OLD >= 0.7, 0.3, 0.03) > CHANCE, TRUE, np.nan)
AT_RANDOM = np.where(CHANCE < 0.05, TRUE, np.nan)
MODELS = [{"name": "old", "scores": OLD}, {"name": "new", "scores": NEW}]
ENDPOINTS = ["roc", "pr", "gain", "calibration", "decision", "threshold", "compare", "report"]
ESTIMATE = {"unlabelled": "estimate"}


def outputs(name):
    return {"models": MODELS} if name == "compare" else {"scores": OLD}


def rejected(name, **fields):
    with pytest.raises(rocserve.InputError) as caught:
        answer(name, **fields)
    return str(caught.value)


def test_the_estimate_is_that_of_begg_and_greenes():
    response = posted("threshold", **BY_HAND, **ESTIMATE).json()
    assert response["confusion"] == close_to({"tp": 750, "fp": 250, "fn": 950, "tn": 18_050})
    assert response["metrics"]["recall"]["value"] == close_to(750 / 1_700)
    assert [response["data"][name] for name in ("rows", "unlabelled", "dropped")] == [400, 19_600, 0]
    assert response["sampling"] == [
        {"description": "predicted positive", "rows": 1_000, "labelled": 200, "weight": 5},
        {"description": "predicted negative", "rows": 19_000, "labelled": 200, "weight": 95},
    ]


def test_the_errors_show_the_difference_and_state_their_assumptions():
    status, pointer, message = refusal("threshold", **BY_HAND, drop_missing=True)
    assert (status, pointer) == (422, "/unlabelled")
    assert all(part in message for part in ("50.0% of the labelled", "4.1% of the others", "`estimate`", "`drop`"))
    assert all(part in rejected("threshold", **BY_HAND) for part in ("missing at random", "`estimate`"))
    assert "missing at random" in rejected("roc", labels=[1, 0], scores=[0.5, None])


def test_drop_is_the_labelled_rows_alone():
    response = rocserve.threshold(**BY_HAND, unlabelled="drop")
    assert (response.metrics.recall.value, response.data.dropped) == (150 / 160, 19_600)
    assert "400 labelled rows alone" in str(response)
    assert "scores[1]" in rejected("roc", labels=[1, 0, None], scores=[0.5, None, 0.2], unlabelled="drop")


@pytest.mark.parametrize("name", ENDPOINTS)
def test_every_endpoint_guards_and_estimates(name):
    assert rejected(name, labels=PICKED, **outputs(name), drop_missing=True).startswith("unlabelled:")
    assert (
        answer(name, labels=AT_RANDOM, **outputs(name), drop_missing=True)["data"]["dropped"] == (CHANCE >= 0.05).sum()
    )
    estimated = getattr(rocserve, name)(labels=PICKED, **outputs(name), **ESTIMATE)
    strata, labelled = estimated.to_dict()["sampling"], np.isfinite(PICKED).sum()
    assert (sum(each["rows"] for each in strata), sum(each["labelled"] for each in strata)) == (ROWS, labelled)
    assert (estimated.data.rows, estimated.data.unlabelled) == (labelled, ROWS - labelled)
    assert estimated.data.positives + estimated.data.negatives == close_to(ROWS)
    assert f"for all 6,000 rows from {labelled} labels, assuming" in " ".join(str(estimated).split())


def test_named_strata_give_scikit_learns_weighted_metrics():
    judge = np.where(NEW > 0.6, "bad", "fine")
    has = np.isin(np.arange(ROWS), [*np.flatnonzero(judge == "bad")[:24], *np.flatnonzero(judge == "fine")[:30]])
    weights = np.where(judge == "bad", (judge == "bad").sum() / 24, (judge == "fine").sum() / 30)[has]
    unrelated = np.random.default_rng(3).random(ROWS)
    fields = {"labels": np.where(has, TRUE, np.nan), "scores": unrelated, "strata": judge, **ESTIMATE}
    expected = sklearn.roc_auc_score(TRUE[has], unrelated[has], sample_weight=weights)
    assert answer("roc", **fields)["auc"]["value"] == close_to(expected)
    assert "and on `strata`" in " ".join(str(rocserve.roc(**fields)).split())


def test_counts_order_and_direction_change_nothing():
    scores = OLD.round(2)
    whole = answer("threshold", labels=PICKED, scores=scores, threshold=0.7, **ESTIMATE)
    distinct, counts = np.unique(np.column_stack([scores, np.nan_to_num(PICKED, nan=2)]), axis=0, return_counts=True)
    labels = np.where(distinct[:, 1] == 2, np.nan, distinct[:, 1])
    merged = answer("threshold", labels=labels, scores=distinct[:, 0], counts=counts, threshold=0.7, **ESTIMATE)
    assert merged == close_to(whole)
    mirrored = answer("threshold", labels=PICKED, scores=-scores, threshold=-0.7, direction="lower", **ESTIMATE)
    for response in whole, mirrored:
        assert response["metrics"]["flagged_rate"]["value"] == close_to((scores >= 0.7).mean())


def test_without_null_labels_the_estimate_is_the_plain_result():
    for name, rows in ("roc", scored_rows(0)), ("threshold", class_rows(0)):
        estimated = answer(name, **rows, **ESTIMATE)
        assert (estimated["data"].pop("unlabelled"), {each["weight"] for each in estimated.pop("sampling")}) == (0, {1})
        assert estimated == close_to(answer(name, **rows))


@pytest.mark.parametrize(
    ("hidden", "strata", "words"),
    [
        (OLD < 0.5, None, "score from"),
        (abs(OLD - 0.4) < 0.05, None, "score from 0.3"),
        (NEW < 0.2, NEW < 0.2, "stratum"),
    ],
)
def test_a_range_without_a_label_is_named(hidden, strata, words):
    message = rejected(
        "roc", labels=np.where(hidden | (CHANCE > 0.1), np.nan, TRUE), scores=OLD, strata=strata, **ESTIMATE
    )
    assert words in message
    assert int(message.partition(" among ")[2].split()[0].replace(",", "")) == pytest.approx(hidden.sum(), rel=0.1)


def test_a_stratum_without_a_positive_still_widens_the_interval():
    """With no positive in 200 labels, the rule of three leaves room for 285 among the 19,000 unflagged rows."""
    counts, perfect = [150, 50, 800, 0, 200, 18_800], 750 / (750 + 3 * 95)
    weighted = {"labels": [1, 0, 0], "predictions": [1, 1, 0], "counts": [150, 50, 200], "weights": [5, 5, 95]}
    for fields in BY_HAND | {"counts": counts} | ESTIMATE, weighted:
        assert answer("threshold", **fields)["metrics"]["recall"]["low"] == pytest.approx(perfect, abs=0.02)
        with uncorrected():
            assert answer("threshold", **fields)["metrics"]["recall"]["low"] > 0.9


def test_weights_sampled_by_label_are_not_widened():
    fields = {"labels": TRUE, "scores": OLD, "weights": np.where(TRUE, 1, 20)}
    with uncorrected():
        plain = answer("report", **fields)
    assert answer("report", **fields) == plain


def test_rows_that_only_the_challenger_flags_leave_it_room():
    """All 250 such rows are unlabelled. If 200 were positive, the challenger would gain 0.12 in recall."""
    models = [
        {"name": "old", "predictions": [1, 1, 1, 0, 0, 0, 0]},
        {"name": "new", "predictions": [1, 1, 1, 0, 0, 0, 1]},
    ]
    counts = [150, 50, 800, 8, 192, 18_550, 250]
    response = answer("compare", labels=[*BY_HAND["labels"], None], models=models, counts=counts, **ESTIMATE)
    assert response["comparisons"][0]["recall"]["high"] > 200 / (750 + 760 + 200)


def test_multiclass_labels_picked_by_predicted_class():
    matrix, true = class_rows(0, ROWS).values()
    predicted = matrix.argmax(axis=1)
    labels = np.where(np.where(predicted == 0, 0.4, 0.04) > CHANCE, true, np.nan)
    for output in {"score_matrix": matrix}, {"predictions": predicted}:
        assert "predicted '0'" in rejected("threshold", labels=labels, **output, drop_missing=True)
        response = answer("threshold", labels=labels, **output, **ESTIMATE)
        assert np.sum(response["matrix"]["rows"], axis=0).tolist() == close_to(np.bincount(predicted).tolist())
        f1 = response["metrics"]["f1"]
        assert f1["low"] < sklearn.f1_score(true, predicted, average="macro") < f1["high"]


def test_a_macro_average_allows_for_a_class_without_a_label():
    fields = {"labels": [*"ab", None, None], "predictions": [*"abab"], "counts": [500] * 4, "task": "multiclass"}
    assert answer("threshold", **fields, **ESTIMATE)["metrics"]["f1"]["low"] > 0.99
    assert answer("threshold", **fields, classes=[*"abc"], **ESTIMATE)["metrics"]["f1"]["low"] <= 2 / 3 + 1e-9


def test_a_report_weights_every_section_by_all_models():
    labels = np.where(np.where(OLD >= 0.7, 0.5, 0.02) > CHANCE, TRUE, np.nan)
    models = [MODELS[0], {"name": "new", "scores": np.random.default_rng(4).random(ROWS)}]
    response = answer("report", labels=labels, models=models, segments={"half": CHANCE < 0.01}, **ESTIMATE)
    assert response["roc"]["auc"] == close_to(response["compare"]["models"][1]["auc"])
    assert response["calibration"]["sampling"] == response["sampling"]
    assert "partly_labelled" in [finding["code"] for finding in response["findings"]]
    assert "slices" in response["left_out"]


def test_recent_rows_are_dropped_before_the_guard():
    times, scores = np.arange(ROWS) * 300.0 + 1.7e9, np.where(np.arange(ROWS) < 4_000, OLD, OLD / 10)
    fields = {"labels": np.where(np.arange(ROWS) < 4_000, TRUE, np.nan), "scores": scores}
    assert "have not come yet" in rejected("report", **fields, drop_missing=True)
    assert answer("report", **fields, times=times)["roc"]["data"]["rows"] == 4_000
    fields["labels"][-1] = 1
    assert rejected("report", **fields, times=times).startswith("unlabelled:")
    assert "roc" in answer("report", **fields, times=times, labelled_until=times[3_999])


def test_whole_clusters_or_arms_may_be_labelled_at_their_own_rates():
    users = np.arange(ROWS) // 150
    scores = users / 40 + OLD / 100
    labels = np.where(np.random.default_rng(0).random(40)[users] < 0.5, TRUE, np.nan)
    assert rejected("roc", labels=labels, scores=scores, drop_missing=True).startswith("unlabelled:")
    assert answer("roc", labels=labels, scores=scores, clusters=users, drop_missing=True)["data"]["dropped"]
    arms = {"arms": users % 2, "scores": OLD + users % 2, "baseline": "0", "drop_missing": True}
    assert answer("compare", labels=np.where(np.where(users % 2, 0.5, 0.05) > CHANCE, TRUE, np.nan), **arms)["verdict"]
    assert rejected("compare", labels=PICKED, **arms).startswith("unlabelled:")


def test_each_arm_is_guarded_in_its_own_direction():
    random, is_b = np.random.default_rng(0), np.arange(ROWS) % 2 == 1
    scores = random.random((ROWS, 3))
    is_picked = ~is_b | (np.where(scores.argmax(axis=1) == 0, 0.9, 0.1) > CHANCE)
    labels = np.where(is_picked, random.integers(3, size=ROWS), np.nan)
    fields = {"labels": labels, "arms": np.where(is_b, "b", "a"), "baseline": "a", "drop_missing": True}
    negated = np.where(is_b[:, None], -scores, scores)
    expected = rejected("compare", **fields, score_matrix=scores)
    found = rejected("compare", **fields, score_matrix=negated, directions=["higher", "lower"])
    assert "predicted '0'" in found
    assert found.partition(") has")[2] == expected.partition(") has")[2]


def test_the_command_imports_nothing_for_partial_labels_if_every_row_has_one(tmp_path):
    (file := tmp_path / "rows.csv").write_text("label,score\n0,0.2\n1,0.7\n")
    command = [sys.executable, "-X", "importtime", "-m", "rocserve", "roc", file, "labels=label", "scores=score"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "rocserve.dataset.truth" in imports
    assert not any(f"rocserve.{name}" in imports for name in ("core.sampling", "dataset.retrieval", "dataset.calendar"))


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("roc", {"weights": 1 + CHANCE}),
        ("roc", {"clusters": np.arange(ROWS) % 50}),
        ("roc", {"bootstrap": 100}),
        ("pr", {"prevalence": 0.1}),
        ("threshold", {"min_precision": 0.5}),
        ("threshold", {"min_accuracy": 0.9}),
        ("threshold", {"abstain": ["?"]}),
        ("compare", {"sequential": True}),
        ("report", {"optimize": "f1"}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else value,
)
def test_an_option_that_was_not_measured_is_rejected(name, option):
    message = rejected(name, labels=PICKED, **outputs(name), **option, **ESTIMATE)
    assert f"`{next(iter(option))}` has not been shown to hold" in message


def test_other_misuses_are_rejected():
    assert "needs `unlabelled: estimate`" in rejected("roc", labels=TRUE, scores=OLD, strata=TRUE)
    assert "one value for each row" in rejected("roc", labels=PICKED, scores=OLD, strata=[1], **ESTIMATE)
    late = {"times": [1.7e9, 1.8e9], "labelled_until": 1.75e9}
    assert "one value for each row" in rejected("report", labels=PICKED, scores=OLD, **late, **ESTIMATE)
    assert "binary and multiclass" in rejected("roc", **class_rows(0, multilabel=True), **ESTIMATE)
    assert "none is left" in rejected("roc", labels=[None, None], scores=[1, 2], **ESTIMATE)
    assert rejected("threshold", label_sets=[["a"], None], prediction_sets=[["a"], ["b"]], **ESTIMATE)


def test_small_odd_requests_never_fail():
    for seed in range(60):
        random = np.random.default_rng(seed)
        rows, name = int(random.integers(1, 30)), ENDPOINTS[seed % len(ENDPOINTS)]
        scores = [random.random(rows).round(seed % 3) for _ in range(2)]
        fields = {"models": dict(zip("ab", scores, strict=True))} if name == "compare" else {"scores": scores[0]}
        fields |= {"labels": random.choice([0, 1, np.nan], rows), "counts": random.choice([0, 1, 7, 10**6], rows)}
        fields |= {"strata": random.integers(2, size=rows)} if seed % 5 == 0 else {}
        try:
            strata = answer(name, **fields, **ESTIMATE)["sampling"]
        except rocserve.InputError:
            continue
        assert sum(each["rows"] for each in strata) == fields["counts"].sum(), seed


def test_after_a_join_over_http_and_by_the_command(tmp_path):
    rows, truth = tmp_path / "rows.csv", tmp_path / "truth.csv"
    rows.write_text("id,score,queue\n" + "".join(f"{at},{score},{score >= 0.7}\n" for at, score in enumerate(OLD)))
    truth.write_text("id,label\n" + "".join(f"{at},{TRUE[at]}\n" for at in np.flatnonzero(np.isfinite(PICKED))))

    def sent(query):
        files = {"rows": ("rows.csv", rows.read_bytes()), "truth": ("truth.csv", truth.read_bytes())}
        return shared_server().client.post(f"/curves/roc?join=id&{query}", files=files).json()

    assert all(part in sent("")["errors"][0]["message"] for part in ("missing at random", "`estimate`"))
    assert "unlike the rest" in sent("drop_missing=true")["errors"][0]["message"]
    expected = close_to(answer("roc", labels=PICKED, scores=OLD, strata=OLD >= 0.7, **ESTIMATE)["auc"])
    assert sent("unlabelled=estimate&strata=queue")["auc"] == expected
    options = f"--truth {truth} join=id unlabelled=estimate strata=queue --json".split()
    done = subprocess.run([sys.executable, "-m", "rocserve", "roc", rows, *options], capture_output=True, check=True)
    assert json.loads(done.stdout)["auc"] == expected


@pytest.mark.parametrize("seed", range(4))
def test_the_guard_is_the_same_for_negated_scores_of_which_the_lowest_wins(seed):
    random = np.random.default_rng(seed)
    matrix = random.dirichlet([0.4] * 3, 3000)
    labels = (random.random(3000)[:, None] > matrix.cumsum(axis=1)).sum(axis=1).clip(0, 2).astype(float)
    labels[(matrix.max(axis=1) < 0.55) & (random.random(3000) < 0.08)] = np.nan

    def passes(**output):
        try:
            return bool(rocserve.threshold(labels=labels, drop_missing=True, **output).data.dropped)
        except rocserve.InputError:
            return False

    assert passes(score_matrix=matrix) == passes(score_matrix=-matrix, direction="lower") == (seed != 1)
