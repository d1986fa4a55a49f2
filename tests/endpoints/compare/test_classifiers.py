"""Comparisons of models that predict: what a release fixed and broke, abstention, sets, and a multiclass canary."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from statsmodels.stats.proportion import proportion_confint

import rocserve
from tests.answers import answer, class_rows, close_to, refusal, scored_rows

LABELS = list("abcac")
PREDICTIONS = {"old": list("ababc"), "new": list("accac")}
CONFIDENCES = {"old": [0.9, 0.8, 0.2, 0.1, 0.7], "new": [0.9, 0.8, 0.7, 0.6, 0.5]}
MODELS = [{"name": name, "predictions": each} for name, each in PREDICTIONS.items()]
ROWS = {"labels": LABELS, "models": MODELS, "baseline": "old"}


def routers(seed, rows=3000):
    """Two models with the same predictions. Only the confidences of `new` say much about which are right."""
    random = np.random.default_rng(seed)
    labels, ease = random.integers(4, size=rows), random.random(rows)
    predictions = np.where(random.random(rows) < 0.6 + 0.5 * ease, labels, (labels + 1) % 4)
    return {
        "labels": labels,
        "predictions": {"old": predictions, "new": predictions},
        "confidences": {"old": ease + 0.4 * random.standard_normal(rows), "new": ease},
        "baseline": "old",
    }


def test_what_a_release_fixed_and_broke():
    found = answer("compare", **ROWS, counts=[30, 10, 15, 5, 40], examples=5, ids=list("vwxyz"))
    (pair,) = found["comparisons"]
    assert [pair[name]["value"] for name in ("fixed", "broken", "accuracy")] == close_to([0.2, 0.1, 0.1])
    assert [pair["broken"]["low"], pair["broken"]["high"]] == close_to(
        [*proportion_confint(10, 100, method="wilson")], 1e-9
    )
    assert pair["examples"] == found["examples"] == [{"row": 1, "id": "w", "label": "b", "prediction": "c"}]
    assert "broken" not in found["classes"][0]["comparisons"][0]


@pytest.mark.parametrize("options", [{}, {"prevalence": 0.05}, {"weights": np.arange(400) % 3 + 1}])
def test_fixed_less_broken_is_the_gain_in_accuracy_in_every_segment(options):
    rows = scored_rows(0)
    models = {"old": rows["scores"], "new": rows["scores"] + np.sin(np.arange(400)) / 5}
    found = answer(
        "compare", labels=rows["labels"], models=models, optimize="f1", segments={"half": np.arange(400) % 2}, **options
    )
    for (pair,) in (part["comparisons"] for part in [found, *found["segments"]]):
        assert pair["broken"]["value"] > 0
        assert pair["fixed"]["value"] - pair["broken"]["value"] == close_to(pair["accuracy"]["value"])


def test_examples_leave_the_calibration_veto_in_force():
    models = {"old": [0.8, 0.8, 0.2, 0.2], "new": [0.4, 0.4, 0.01, 0.01]}
    found = answer("compare", labels=[1, 0, 1, 0], counts=[800, 200, 200, 800], models=models, margin=0.02, examples=1)
    assert (found["verdict"], found["blocking"]) == ("worse", ["/comparisons/0/calibration"])


def test_rankings_and_arms_have_no_shares_and_examples_leave_the_gate_alone():
    rows = scored_rows(0)
    paired = {"labels": rows["labels"], "models": {"old": rows["scores"], "new": rows["scores"] ** 2}}
    plain, listed = answer("compare", **paired), answer("compare", **paired, examples=3)
    assert "fixed" not in plain["comparisons"][0]
    assert [listed[name] for name in ("verdict", "decided_on", "can_veto")] == [
        plain[name] for name in ("verdict", "decided_on", "can_veto")
    ]
    assert [each["label"] for each in listed["comparisons"][0]["examples"]] == ["1"] * 3
    arms = answer("compare", **rows, arms=np.arange(400) % 2, baseline="0", threshold=0.5, examples=3)
    assert "fixed" not in arms["comparisons"][0]
    assert [each["row"] % 2 for each in arms["examples"]] == [1, 1, 1]


@pytest.mark.parametrize(
    ("bound", "verdict", "outcome"),
    [(0.05, "worse", "missed"), (0.1, "inconclusive", "inconclusive"), (0.15, "non_inferior", "met")],
)
def test_the_share_broken_can_decide_or_have_a_target(bound, verdict, outcome):
    rows = ROWS | {"counts": [300, 100, 150, 50, 400], "class_margin": 1}
    decided = rocserve.compare(**rows, decide_on=["accuracy", "broken"], margins={"broken": bound})
    assert (decided.verdict, decided.comparisons[0].broken.verdict) == (verdict, verdict)
    targeted = rocserve.compare(**rows, decide_on=["accuracy"], targets={"broken": bound})
    assert targeted.targets.broken == outcome
    assert all("hare broken" in str(each) for each in (decided, targeted))


def test_each_model_gets_its_own_cutoff_and_coverage_decides():
    rows = routers(0)
    found = answer("compare", **rows, min_accuracy=0.95)
    assert (found["verdict"], found["decided_on"]) == ("better", {"coverage": 0})
    for model in found["models"]:
        own = {field: rows[field][model["name"]] for field in ("predictions", "confidences")}
        alone = answer("threshold", labels=rows["labels"], **own, min_accuracy=0.95)
        assert {name: model[name] for name in ("min_confidence", "metrics", "coverage_curve")} == close_to(
            {name: alone[name] for name in ("min_confidence", "metrics", "coverage_curve")}
        )


def test_each_arm_gets_the_cutoff_of_its_own_rows():
    rows, arms = routers(1), np.arange(3000) % 2
    columns = {
        "labels": rows["labels"],
        "predictions": rows["predictions"]["new"],
        "confidences": rows["confidences"]["new"],
    }
    found = answer("compare", **columns, arms=arms, baseline="0", min_accuracy=0.95)
    for arm, model in enumerate(found["models"]):
        alone = answer("threshold", **{name: each[arms == arm] for name, each in columns.items()}, min_accuracy=0.95)
        assert model["metrics"]["coverage"] == close_to(alone["metrics"]["coverage"])


def test_a_model_does_not_win_by_abstaining():
    rows = {"labels": list("abcaabc"), "counts": [800, 800, 800, 30, 150, 200, 150], "baseline": "old"}
    rows["models"] = [
        {"name": "old", "predictions": list("abcbacc")},
        {"name": "new", "predictions": [*"abca", None, None, None]},
    ]
    status, pointer, message = refusal("compare", **rows, drop_missing=True)
    assert (status, pointer) == (422, "/models/1/predictions")
    assert "`abstain`" in message
    assert answer("compare", **rows, abstain=[None], decide_on=["accuracy"])["verdict"] == "worse"


def test_a_tagger_does_not_win_by_dropping_the_hard_rows():
    rows = {"label_sets": [["a", "b"], ["a"], ["b"]], "counts": [500, 400, 300], "drop_missing": True}
    models = [
        {"name": "old", "prediction_sets": [["a", "b"], ["a"], ["a"]]},
        {"name": "new", "prediction_sets": [["a", "b"], ["a"], None]},
    ]
    assert refusal("compare", **rows, models=models)[:2] == (422, "/models/1/prediction_sets")


def test_every_way_to_send_predictions_and_confidences():
    options = {"baseline": "old", "min_confidence": 0.5}
    expected = answer("compare", labels=LABELS, predictions=PREDICTIONS, confidences=CONFIDENCES, **options)[
        "comparisons"
    ]
    assert expected[0]["coverage"]["value"] == close_to(0.4)
    frame = pl.DataFrame({"label": LABELS, **PREDICTIONS, **{f"p_{name}": each for name, each in CONFIDENCES.items()}})
    for table in (frame, frame.to_pandas(), frame.write_csv().encode(), frame.write_ndjson().encode()):
        for field in ("predictions", "models"):
            found = rocserve.compare(table, **{field: ["old", "new"]}, confidences=["p_old", "p_new"], **options)
            assert found.to_dict()["comparisons"] == expected
    for models in (
        PREDICTIONS,
        pd.DataFrame(PREDICTIONS),
        {name: np.array(each) for name, each in PREDICTIONS.items()},
    ):
        assert (
            answer("compare", labels=LABELS, models=models, confidences=CONFIDENCES, **options)["comparisons"]
            == expected
        )
    with pytest.raises(rocserve.InputError, match="one column for each model"):
        rocserve.compare(frame, predictions=["old", "new"], confidences=["p_old"])
    with pytest.raises(rocserve.InputError, match="'p_new', row 1"):
        rocserve.compare(frame.with_columns(p_new=None), predictions=["old", "new"], confidences=["p_old", "p_new"])


def test_models_that_hold_class_numbers_are_predictions_but_a_typo_among_scores_is_not():
    assert rocserve.compare(b"label,a,b\n0,0,1\n1,1,1\n2,0,2\n", models=["a", "b"]).task == "multiclass"
    with pytest.raises(rocserve.InputError, match="grades"):
        rocserve.compare(b"label,a,b\n0,10,1\n1,20,5\n2,30,9\n", models=["a", "b"])
    with pytest.raises(rocserve.InputError, match="where a number belongs"):
        rocserve.compare(b"label,a,b\n0,0.1,oops\n1,0.9,0.8\n1,0.7,0.6\n", models=["a", "b"])


def test_each_column_of_sets_adds_a_model():
    sets = {"old": [["a"], [], ["b"]], "new": [["a", "b"], ["b"], ["a"]]}
    frame = pd.DataFrame({"tags": [["a", "b"], ["b"], ["b"]], **sets})
    (expected,) = answer("compare", label_sets=frame["tags"], prediction_sets=sets)["comparisons"]
    assert [expected[name]["value"] for name in ("fixed", "broken", "exact_match", "set_size")] == close_to(
        [2 / 3, 1 / 3, 1 / 3, 2 / 3]
    )
    for table in (frame, pl.from_pandas(frame), frame.to_csv().encode()):
        for field in ("prediction_sets", "models"):
            assert rocserve.compare(table, label_sets="tags", **{field: ["old", "new"]}).to_dict()["comparisons"] == [
                expected
            ]


def test_a_multiclass_canary_is_wider_than_one_look_and_its_classes_veto():
    rows = {"labels": list("aabbcc"), "predictions": {"old": list("abbacc"), "new": list("aabbca")}, "baseline": "old"}
    once, polled = (
        answer("compare", **rows, counts=[900, 600, 900, 600, 100, 100], sequential=each) for each in (False, True)
    )
    for name in ("accuracy", "f1"):
        assert 0 < polled["comparisons"][0][name]["low"] < once["comparisons"][0][name]["low"]
    assert (polled["verdict"], polled["blocking"]) == ("worse", ["/classes/2/comparisons/0/f1"])


@pytest.mark.parametrize(
    ("fields", "pointer", "word"),
    [
        (ROWS | {"decide_on": ["broken"]}, "/decide_on", "margin"),
        (ROWS | {"decide_on": ["fixed"]}, "/decide_on", "far worse"),
        (ROWS | {"decide_on": ["exact_match"]}, "/decide_on", "`label_sets`"),
        (ROWS | {"min_accuracy": 0.9}, "/min_accuracy", "'old'"),
        (ROWS | {"confidences": [0.5] * 5}, "/confidences", "each model"),
        (ROWS | {"min_accuracy": 0.9, "sequential": True}, "/sequential", "`min_confidence`"),
        (
            {
                "labels": LABELS,
                "predictions": LABELS,
                "arms": list("xxyyy"),
                "baseline": "x",
                "targets": {"broken": 0.1},
            },
            "/targets/broken",
            "`models`",
        ),
    ],
)
def test_errors_name_the_field(fields, pointer, word):
    status, at, message = refusal("compare", **fields)
    assert (status, at) == (422, pointer)
    assert word in message


@pytest.mark.parametrize("more", [{}, {"bootstrap": 20}])
def test_a_class_of_weighted_arms_has_the_interval_of_its_own_binary_problem(more):
    rows = class_rows(0, 200, 3, multilabel=True)
    shared = {"arms": np.arange(200) % 2, "baseline": "0", "weights": np.resize([0.3, 1, 4], 200), "threshold": 0.4}
    found = answer("compare", **rows, **shared, **more)["classes"][0]["comparisons"][0]
    column = {"labels": rows["label_matrix"][:, 0], "scores": rows["score_matrix"][:, 0]}
    alone = answer("compare", **column, **shared, confidence=1 - 0.05 / 3)["comparisons"][0]
    for metric in ("auc", "recall"):
        limits = [[each[metric]["low"], each[metric]["high"]] for each in (found, alone)]
        assert limits[0] == close_to(limits[1], 1e-9)
