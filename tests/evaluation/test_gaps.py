"""Values against Fairlearn and scikit-learn; standard errors against the jackknife; limits against SciPy."""

from functools import partial

import numpy as np
import pytest
from fairlearn import metrics as fair
from scipy import stats
from sklearn import metrics
from statsmodels.stats.multitest import multipletests

from rocserve.core.inference.intervals import paulson
from tests.answers import answer, class_rows, close_to, codes, leaves, refusal, scored_rows

RANDOM = np.random.default_rng(30)
SIZE = 600
ROWS = scored_rows(3, SIZE)
SHOP = RANDOM.choice(["a", "b", "c"], SIZE, p=[0.5, 0.3, 0.2])
BY_SHOP = {"segments": {"shop": SHOP}, "gaps": True}
WEIGHTS = RANDOM.uniform(0.5, 2, SIZE)
RATES = {
    "flagged_rate": fair.selection_rate,
    "recall": fair.true_positive_rate,
    "fpr": fair.false_positive_rate,
    "precision": metrics.precision_score,
    "accuracy": metrics.accuracy_score,
}


def frame(features, weights, threshold=0.5):
    return fair.MetricFrame(
        metrics=RATES,
        y_true=ROWS["labels"],
        y_pred=(ROWS["scores"] >= threshold).astype(int),
        sensitive_features=features,
        sample_params={name: {"sample_weight": weights} for name in RATES},
    ).by_group


def assert_gaps(gaps, own, reference):
    for name in RATES:
        found = gaps[name]["value"], gaps[name]["reference"], gaps[name]["ratio"]["value"]
        assert found == pytest.approx((own[name] - reference[name], reference[name], own[name] / reference[name]))


@pytest.mark.parametrize("choice", [{"threshold": 0.5}, {"optimize": "f1"}])
def test_rates_against_all_other_rows_are_fairlearns(choice):
    found = answer("threshold", **ROWS, **BY_SHOP, weights=WEIGHTS, **choice)
    for segment in found["segments"]:
        groups = frame(segment["value"] == SHOP, WEIGHTS, found["threshold"])
        assert_gaps(segment["gaps"], groups.loc[True], groups.loc[False])


def test_ranges_and_pairs_against_their_references_are_fairlearns():
    age = np.arange(SIZE) % 2 * 30 + 20
    by = BY_SHOP | {"numeric_segments": {"age": age}, "cross": True, "references": {"Shop": "B", "age": 45}}
    segments = answer("threshold", **ROWS, **by)["segments"]
    assert [each["value"] for each in segments if "gaps" not in each] == ["b", "over 20", "b & over 20"]
    groups = frame({"shop": SHOP, "age": age}, None)
    for segment, (_, own) in zip(segments[5:], groups.iterrows(), strict=True):
        if "gaps" in segment:
            assert_gaps(segment["gaps"], own, groups.loc["b", 50])


def rest(figure, rows, weights, shop):
    """A shop's figure minus that of all other rows."""
    own, other = (
        figure(*(each[side] for each in rows), sample_weight=weights[side]) for side in (shop == SHOP, shop != SHOP)
    )
    return own - other


def within(figure, rows, weights, shop):
    """A shop's figure minus the mean within the others, whose weights are fixed."""
    found = {each: figure(*(of[each == SHOP] for of in rows), sample_weight=weights[each == SHOP]) for each in "abc"}
    others = [each for each in "abc" if each != shop]
    masses = np.array([np.bincount(ROWS["labels"][each == SHOP], WEIGHTS[each == SHOP]) for each in others])
    return found[shop] - np.average([found[each] for each in others], weights=masses.prod(1) / masses.sum(1))


def levelled_average_precision(labels, scores, sample_weight):
    scale = np.bincount(ROWS["labels"], WEIGHTS) / np.bincount(labels, sample_weight)
    return metrics.average_precision_score(labels, scores, sample_weight=sample_weight * scale[labels])


def at_prevalence(labels, flagged, sample_weight):
    scale = np.array([0.9, 0.1]) / np.bincount(labels, sample_weight)
    return np.average(labels[flagged], weights=(sample_weight * scale[labels])[flagged])


def precision(average, actual, flagged, sample_weight):
    hits, flags, positives = (sample_weight @ each for each in (actual & flagged, flagged, actual))
    if average == "micro":
        return hits.sum() / flags.sum()
    return np.average(hits / flags, weights=positives if average == "weighted" else None)


CLASSES, TAGS = class_rows(3, SIZE), class_rows(3, SIZE, multilabel=True)
PAIR, DECIDED = (ROWS["labels"], ROWS["scores"]), (ROWS["labels"], ROWS["scores"] >= 0.5)
PREDICTED = CLASSES["labels"], CLASSES["score_matrix"].argmax(axis=1)
ONE_HOT = [np.eye(4, dtype=bool)[each] for each in PREDICTED]
TAGGED = TAGS["label_matrix"] == 1, TAGS["score_matrix"] >= 0.3
UNKNOWN = RANDOM.random((SIZE, 4)) < 0.2
CASES = {
    "auc": ("roc", ROWS, "auc", partial(within, metrics.roc_auc_score, PAIR)),
    "average precision": ("pr", ROWS, "average_precision", partial(within, levelled_average_precision, PAIR)),
    "brier": ("calibration", ROWS, "brier", partial(rest, metrics.brier_score_loss, PAIR)),
    "class log loss": ("calibration", CLASSES, "log_loss", partial(rest, metrics.log_loss, [*CLASSES.values()][::-1])),
    "flagged": ("threshold", ROWS, "flagged_rate", partial(rest, fair.selection_rate, DECIDED)),
    "prevalence": ("threshold", ROWS | {"prevalence": 0.1}, "precision", partial(rest, at_prevalence, DECIDED)),
    "class accuracy": ("threshold", CLASSES, "accuracy", partial(rest, metrics.accuracy_score, PREDICTED)),
    "unknown tags": (
        "threshold",
        TAGS
        | {"label_matrix": np.where(UNKNOWN, -100, TAGS["label_matrix"]), "ignore_labels": [-100], "threshold": 0.3},
        "precision",
        partial(rest, partial(precision, "macro"), [each & ~UNKNOWN for each in TAGGED]),
    ),
} | {
    f"{kind} {average}": (
        "threshold",
        fields | {"average": average},
        "precision",
        partial(rest, partial(precision, average), rows),
    )
    for kind, fields, rows in (("classes", CLASSES, ONE_HOT), ("tags", TAGS | {"threshold": 0.3}, TAGGED))
    for average in ("macro", "weighted", "micro")
}


@pytest.mark.parametrize("case", CASES)
def test_a_gap_and_its_error_with_clusters_that_span_segments(case):
    endpoint, fields, name, gap = CASES[case]
    # Rows that score alike share a cluster, so that segments vary together.
    scores = fields["scores"] if "scores" in fields else fields["score_matrix"][:, 0]
    clusters = scores.argsort().argsort() // 20
    found = answer(endpoint, **fields, **BY_SHOP, weights=WEIGHTS, clusters=clusters)["segments"][0]["gaps"][name]
    value = gap(WEIGHTS, "a")
    assert found["value"] == pytest.approx(value)
    # The infinitesimal jackknife (Jaeckel 1972). Ours has small-sample factors besides.
    moves = [(gap(WEIGHTS * (1 + 1e-6 * (clusters == each)), "a") - value) / 1e-6 for each in range(30)]
    assert found["standard_error"] == pytest.approx(
        np.linalg.norm(moves) * (30 / 29) ** 0.5, rel=0.08 if endpoint == "pr" else 0.02
    )


@pytest.mark.parametrize("case", CASES)
def test_independent_rows_have_the_error_of_clusters_of_one(case):
    endpoint, fields, name, _ = CASES[case]
    plain, clustered = (
        [each["gaps"][name]["standard_error"] for each in answer(endpoint, **fields, **BY_SHOP, **rows)["segments"]]
        for rows in ({"weights": WEIGHTS}, {"weights": WEIGHTS, "clusters": np.arange(SIZE)})
    )
    assert plain == pytest.approx(clustered, rel=0.03)


def test_copies_of_the_same_clusters_do_not_differ():
    twice = {name: np.tile(column, 2) for name, column in (ROWS | {"clusters": np.arange(SIZE) // 3}).items()}
    segments = answer("roc", **twice, segments={"copy": np.arange(2 * SIZE) // SIZE}, gaps=True)["segments"]
    assert segments[0]["gaps"]["auc"]["standard_error"] == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("endpoint", ["roc", "pr", "threshold", "calibration", "gain"])
def test_counts_are_repeated_rows(endpoint):
    counts = np.arange(SIZE) % 3 + 1
    repeated = {name: column.repeat(counts) for name, column in ROWS.items()}
    first = answer(endpoint, **ROWS, **BY_SHOP, counts=counts)
    second = answer(endpoint, **repeated, segments={"shop": SHOP.repeat(counts)}, gaps=True)
    assert [each["gaps"] for each in first["segments"]] == close_to([each["gaps"] for each in second["segments"]], 1e-7)


def test_a_real_gap_is_pointed_out():
    rows = {"labels": [1, 1, 0, 0] * 2, "scores": [1, 0] * 4, "counts": [80, 20, 180, 820, 80, 20, 340, 660]}
    found = answer("threshold", **rows, segments={"g": list("aaaabbbb")}, gaps=True)
    gap = found["segments"][1]["gaps"]["fpr"]
    # Newcombe's interval is 0.122 to 0.197, and Miettinen and Nurminen's for the ratio 1.61 to 2.21.
    assert (gap["value"], gap["low"], gap["high"]) == pytest.approx((0.16, 0.122, 0.197), abs=0.002)
    assert (gap["ratio"]["low"], gap["ratio"]["high"]) == pytest.approx((1.61, 2.21), abs=0.02)
    differing = {each["pointer"] for each in found["warnings"] if each["code"] == "segments_differ"}
    assert "/segments/1/gaps/fpr" in differing
    assert "/segments/1/gaps/recall" not in differing


def test_intervals_ratios_and_p_values_agree_over_all_columns():
    columns = {"shop": SHOP, "high": ROWS["scores"] + RANDOM.normal(0, 0.6, SIZE) > 0.5, "day": np.arange(SIZE) % 7}
    segments = answer("threshold", **ROWS, segments=columns, gaps=True)["segments"]
    gaps = [each["gaps"]["flagged_rate"] for each in segments]
    assert gaps[3]["adjusted_p_value"] == gaps.pop(4)["adjusted_p_value"] < 0.01
    holm = multipletests([gap["p_value"] for gap in gaps], method="holm")[1]
    assert [gap["adjusted_p_value"] for gap in gaps] == pytest.approx(holm)
    for gap in gaps:
        has_zero, has_one = gap["low"] < 0 < gap["high"], gap["ratio"]["low"] < 1 < gap["ratio"]["high"]
        assert has_zero == has_one == (gap["p_value"] > 0.05 / len(gaps))


def test_one_false_alarm_in_a_small_segment_is_no_finding():
    rows = {"labels": [0] * 4, "scores": [1, 0, 1, 0], "counts": [1, 9, 500, 100_000]}
    assert "segments_differ" not in codes(answer("threshold", **rows, segments={"g": list("aabb")}, gaps=True))


@pytest.mark.parametrize("z", [1.96, 3, 4.5])
def test_the_closed_form_is_close_to_the_exact_limit_and_not_above_it(z):
    hits, misses = (each.ravel() for each in np.meshgrid([1.0, 2, 5, 20, 300], [0.0, 1, 3, 10, 1000, 1e6]))
    exact, found = stats.beta.ppf(stats.norm.sf(z), hits, misses + 1), paulson(hits, misses, z)[0]
    assert np.all(found <= exact * 1.002)
    assert found[hits >= 20] == pytest.approx(exact[hits >= 20], rel=0.06)


@pytest.mark.parametrize("endpoint", ["roc", "pr", "threshold", "calibration"])
@pytest.mark.parametrize("clusters", [{}, {"clusters": [0, 1, 2, 2, 3, 3, 4]}])
def test_every_null_in_a_gap_is_explained(endpoint, clusters):
    rows = {"labels": [1, 0, 1, 0, 0, 0, 1], "scores": [0.9, 0.1, 0.8, 0.3, 0.2, 0.1, 0.4]} | clusters
    columns = {"same": [1] * 7, "few": list("aaaabbc"), "two": list("aaaabbb")}
    found = answer(endpoint, **rows, segments=columns, gaps=True, references={"two": "b"})
    explained = {"/".join(warning["pointer"].split("/")[:3]) for warning in found["warnings"]}
    nulls = {"/".join(at.split("/")[:3]) for at, leaf in leaves(found).items() if "/gaps/" in at and leaf is None}
    assert "/segments/0" in nulls <= explained
    assert "segments_differ" not in codes(found)


@pytest.mark.parametrize(
    ("fields", "pointer", "words"),
    [
        ({"gaps": True}, "/gaps", "needs `segments`"),
        ({"segments": {"shop": SHOP}, "references": {"shop": "a"}}, "/references", "needs `gaps`"),
        (BY_SHOP | {"references": {"store": "a"}}, "/references/store", "'shop'"),
        (BY_SHOP | {"references": {"shop": "z"}}, "/references/shop", "'a', 'b', 'c'"),
        ({"numeric_segments": {"x": WEIGHTS}, "gaps": True, "references": {"x": "nan"}}, "/references/x", "a number"),
        (
            {"segments": {"x": SHOP, "y": SHOP}, "gaps": True, "cross": True, "references": {"x": "a", "y": "b"}},
            "/references",
            "both 'x' and 'y'",
        ),
    ],
)
def test_refusals(fields, pointer, words):
    status, at, message = refusal("roc", **ROWS, **fields)
    assert (status, at) == (422, pointer)
    assert words in message


def test_a_segment_that_the_sampled_negatives_missed_is_not_surely_precise():
    rows = {"labels": [1, 1, 0], "predictions": [1, 1, 1], "counts": [15, 300, 20], "weights": [1, 1, 50]}
    assert "segments_differ" not in codes(answer("threshold", **rows, segments={"g": list("abb")}, gaps=True))


def test_a_slope_from_few_positives_has_a_gap_but_no_interval():
    segments = answer("calibration", **ROWS, segments={"g": np.digitize(np.arange(SIZE), [30, 300])}, gaps=True)[
        "segments"
    ]
    slopes = [each["gaps"]["slope"] for each in segments]
    assert [(each["value"] is None, each["low"] is None) for each in slopes] == [
        (False, True),
        (False, False),
        (False, False),
    ]
    assert slopes[1]["reference"] == pytest.approx(segments[2]["slope"]["value"])


def test_a_slope_under_weights_has_a_gap_but_no_interval():
    fields = ROWS | {"weights": np.where(ROWS["labels"], 1, 50), "segments": {"g": np.arange(SIZE) % 2}}
    gaps = answer("calibration", **fields, gaps=True)["segments"][0]["gaps"]
    assert (gaps["slope"]["value"] is None, gaps["slope"]["low"], gaps["brier"]["low"] is None) == (False, None, False)
