"""Periods against their reference: by hand, by scikit-learn, and by the other endpoints."""

import math

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from tests.answers import answer, class_rows, close_to, codes, refusal, scored_rows

DAY = 86_400
MARCH = 1_772_323_200
GOOD, BAD = (180, 20, 100, 900), (60, 140, 100, 900)


def days(*cells, **options):
    """From each day's tp, fn, fp and tn, from 1 March 2026. The first is the reference."""
    rows = {
        "times": np.arange(len(cells)).repeat(4) * DAY + MARCH,
        "labels": [1, 1, 0, 0] * len(cells),
        "scores": [1, 0, 1, 0] * len(cells),
        "counts": np.ravel(cells),
    }
    return answer("monitor", **rows | {"reference_until": "2026-03-02"} | options)


def traffic(seed, periods=6, rows=1_800):
    day = np.random.default_rng([seed, 1]).integers(periods, size=rows)
    return day, scored_rows(seed, rows, decimals=2) | {"times": MARCH + day * DAY + 60, "reference_until": "2026-03-03"}


def test_a_drop_on_the_fifth_day():
    found = days(GOOD, GOOD, (0, 0, 0, 0), GOOD, BAD, reference_until="2026-03-03")
    periods = found["periods"]
    assert [period["in_reference"] for period in periods] == [True, True, False, False, False]
    assert [period.get("alarms") for period in periods] == [None, None, ["missing"], [], ["degraded"]]
    assert (periods[2]["data"]["rows"], periods[2]["changes"], periods[2]["auc"]["value"]) == (0, None, None)
    assert (found["reference"]["auc"]["value"], periods[4]["changes"]["auc"]["value"]) == close_to((0.9, -0.3))
    assert (found["first_alarm"], found["ongoing"]) == ("2026-03-03T00:00:00+00:00", ["degraded"])
    assert (found["reference"]["end"], codes(found)) == (
        "2026-03-03T00:00:00+00:00",
        {"short_reference", "hard_scores"},
    )


def test_another_share_of_positives_changes_nothing():
    found = days((720, 80, 100, 900), (180, 20, 100, 900), threshold=0.5, max_psi=1)
    later = found["periods"][1]
    assert later["average_precision"]["value"] < found["reference"]["average_precision"]["value"] - 0.2
    assert {change["value"] for change in later["changes"].values()} == {0}
    assert "degraded" not in later["alarms"]


@pytest.mark.parametrize(
    ("last", "ongoing"), [(GOOD, []), ((2, 1, 1, 5), ["degraded"]), ((0, 0, 100, 900), ["degraded"])]
)
def test_only_a_period_with_the_rows_to_judge_lifts_an_alarm(last, ongoing):
    found = days(GOOD, BAD, last, max_psi=10)
    assert (found["first_alarm"], found["ongoing"]) == ("2026-03-02T00:00:00+00:00", ongoing)


def test_periods_whose_labels_are_still_coming_are_not_judged():
    assert days(GOOD, GOOD, BAD, labelled_until="2026-03-04")["ongoing"] == ["degraded"]
    waiting = days(GOOD, GOOD, BAD, labelled_until="2026-03-03T23:59")
    assert (waiting["ongoing"], waiting["periods"][2]["changes"]) == ([], None)
    assert waiting["periods"][2]["auc"]["value"] == close_to(0.6)
    assert "not_judged" in codes(days(GOOD, BAD, labelled_until="2026-03-02"))
    assert "labels_pending" in codes(days(GOOD, GOOD, labels=[1, 1, 0, 0, 1, 1, 0, None]))


@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_are_scikit_learns_and_the_reference_has_their_means(weighted):
    day, rows = traffic(1)
    labels, scores, random = rows["labels"], rows["scores"], np.random.default_rng(2)
    known, weights = random.random(day.size) < 0.8, random.uniform(1, 1 + 4 * weighted, day.size)
    sent = {"labels": np.where(known, labels, np.nan), "weights": weights, "labelled_until": "2026-04-01"}
    found = answer("monitor", **rows | sent)
    share = np.average(labels[known & (day < 2)], weights=weights[known & (day < 2)])
    by_day = [[column[known & (day == index)] for column in (labels, scores, weights)] for index in range(6)]
    sizes = [w[y == 1].sum() ** 2 / np.square(w[y == 1]).sum() for y, _, w in by_day[:2]]
    counting = np.minimum(sizes / np.median(sizes), 1)
    for name, area in (("auc", roc_auc_score), ("average_precision", average_precision_score)):
        own = [area(y, p, sample_weight=w) for y, p, w in by_day]
        levelled = [
            area(y, p, sample_weight=w * np.where(y, share / w[y == 1].sum(), (1 - share) / w[y == 0].sum()))
            for y, p, w in by_day
        ]
        assert [period[name]["value"] for period in found["periods"]] == close_to(own)
        assert found["reference"][name]["value"] == close_to(np.average(own[:2], weights=counting))
        changes = np.subtract(levelled[2:], np.average(levelled[:2], weights=counting))
        assert [period["changes"][name]["value"] for period in found["periods"][2:]] == close_to(changes.tolist())
    assert [period["data"]["unlabelled"] for period in found["periods"]] == np.bincount(day[~known]).tolist()
    assert (found["data"]["rows"], found["data"]["unlabelled"]) == (known.sum(), (~known).sum())


def test_the_multiclass_brier_score_of_a_reference_is_the_mean_over_its_periods():
    rows, day = class_rows(4, rows=600, classes=3), np.arange(600) % 6
    found = answer("monitor", **rows, times=MARCH + day * DAY, reference_until="2026-03-03", decide_on=["brier"])
    own = [brier_score_loss(rows["labels"][day == at], rows["score_matrix"][day == at]) for at in range(6)]
    assert [period["brier"]["value"] for period in found["periods"]] == close_to(own)
    assert found["reference"]["brier"]["value"] == close_to(np.mean(own[:2]))


def test_a_change_from_one_period_is_the_difference_between_two_arms_at_a_joint_level():
    day, rows = traffic(3)
    names = ["auc", "average_precision", "f1", "fpr", "brier"]
    found = answer("monitor", **rows | {"reference_until": "2026-03-02"}, threshold=0.5, decide_on=names)
    kept = (day == 0) | (day == 4)
    (arms,) = answer(
        "compare",
        **{name: rows[name][kept] for name in ("labels", "scores")},
        arms=np.where(day[kept] == 0, "before", "now"),
        baseline="before",
        prevalence=found["reference"]["data"]["prevalence"],
        confidence=1 - 0.05 / 5,
        threshold=0.5,
        decide_on=names,
    )["comparisons"]
    for name in names:
        change = found["periods"][4]["changes"][name]
        assert (change["value"], change["standard_error"]) == close_to(
            (arms[name]["value"], arms[name]["standard_error"])
        )
        assert change["high"] - change["low"] == pytest.approx(arms[name]["high"] - arms[name]["low"], rel=0.05)


def test_the_same_users_in_every_period_make_the_reference_no_more_precise():
    rows = scored_rows(4, 200)
    repeated = {name: np.tile(column, 4) for name, column in (rows | {"clusters": np.arange(200)}).items()}
    found = answer("monitor", **repeated, times=np.arange(4).repeat(200) * DAY + MARCH, reference_until="2026-04-01")
    once = answer("roc", **rows)["auc"]["standard_error"]
    assert found["reference"]["auc"]["standard_error"] == pytest.approx(once, rel=0.02)


def test_counts_stand_for_rows():
    day, rows = traffic(5, rows=300)
    counts = np.random.default_rng(6).integers(4, size=day.size)
    expanded = {name: column if isinstance(column, str) else column.repeat(counts) for name, column in rows.items()}
    assert answer("monitor", **rows, counts=counts, threshold=0.4) == close_to(
        answer("monitor", **expanded, threshold=0.4), 1e-8
    )


def unlabelled(*histograms, **options):
    bins = len(histograms[0])
    times = np.arange(len(histograms)).repeat(bins) * DAY + MARCH
    return answer(
        "monitor", times=times, scores=[*range(bins)] * len(histograms), counts=np.ravel(histograms), **options
    )


def test_drift_needs_no_labels():
    found = unlabelled([1000] * 10, [500] * 5 + [1500] * 5, positive_label="fraud")
    later = found["periods"][1]
    assert later["psi"]["value"] == close_to(0.25 * math.log(3))
    assert (later["alarms"], later["data"]["unlabelled"], later["changes"]) == (["drifted"], 10_000, None)
    assert codes(found) == {"moving_reference", "short_reference", "not_judged"}
    assert unlabelled([1000] * 10, [500] * 5 + [1500] * 5, max_psi=0.3)["first_alarm"] is None


def test_an_empty_bin_counts_half_a_row():
    shares = np.array([0.5, *[10] * 9]) / 90.5
    psi = unlabelled([10] * 10, [0, *[10] * 9])["periods"][1]["psi"]
    assert psi["value"] == close_to(np.sum((shares - 0.1) * np.log(shares / 0.1)))


def test_a_few_rows_or_a_few_clusters_show_no_drift():
    assert unlabelled([1000] * 10, [0] * 8 + [1, 2])["first_alarm"] is None
    users = {"scores": np.random.default_rng(0).random(40).repeat(200), "times": np.arange(8_000) // 4_000 * DAY}
    assert answer("monitor", **users)["ongoing"] == ["drifted"]
    assert answer("monitor", **users, clusters=np.arange(40).repeat(200))["ongoing"] == []


@pytest.mark.parametrize(("flagged", "alarms"), [(300, ["drifted"]), (210, []), (55, []), (20, ["drifted"])])
def test_the_flagged_share_shows_what_deciles_do_not(flagged, alarms):
    found = unlabelled([1000] * 9 + [900, 100], [1000] * 9 + [1000 - flagged, flagged], threshold=10)
    later = found["periods"][1]
    assert (later["psi"]["value"], later["flagged_rate"]["value"]) == close_to((0, flagged / 10_000))
    assert later["alarms"] == alarms


def test_lower_scores_may_be_positive():
    _, rows = traffic(7)
    found, mirrored = (
        answer("monitor", **rows | {"scores": sign * rows["scores"]}, threshold=sign * 0.5, direction=direction)
        for sign, direction in ((1, "higher"), (-1, "lower"))
    )
    for member in ("auc", "changes", "flagged_rate"):
        assert mirrored["periods"][3][member] == close_to(found["periods"][3][member])


def test_other_forms_of_a_binary_output():
    _, rows = traffic(8)
    scores = rows.pop("scores") * 0.98 + 0.0101
    forms = (
        {"score_matrix": np.column_stack([1 - scores, scores])},
        {"predictions": scores > 0.5, "confidences": np.maximum(scores, 1 - scores)},
    )
    for form in forms:
        assert answer("monitor", **rows, **form)["reference"] == close_to(
            answer("monitor", **rows, scores=scores)["reference"]
        )
        assert answer("monitor", **rows | {"labels": None}, **form)["data"]["unlabelled"] == scores.size


def test_the_default_reference_is_a_quarter_of_the_periods_and_no_stray_time_empties_it():
    found = days(*[GOOD] * 4, BAD, reference_until=None)
    assert [period["in_reference"] for period in found["periods"]] == [True, True, False, False, False]
    assert "moving_reference" in codes(found)
    times = np.arange(6).repeat(4) * DAY + MARCH
    times[:4] -= 400 * DAY
    assert days((1, 0, 0, 0), *[GOOD] * 4, BAD, times=times, reference_until=None)["ongoing"] == ["degraded"]


def test_rows_without_a_time_or_a_score_are_dropped_only_when_asked():
    rows = {
        "times": [MARCH, None, MARCH + DAY, MARCH + DAY],
        "scores": [0.1, 0.2, None, 0.4],
        "labels": [0, 1, 1, None],
    }
    assert refusal("monitor", **rows | {"scores": [0.1] * 4})[:2] == (422, "/times/1")
    found = answer("monitor", **rows, drop_missing=True)
    assert [part["data"]["dropped"] for part in (found, *found["periods"])] == [2, 0, 1]


@pytest.mark.parametrize(
    ("fields", "status", "pointer", "says"),
    [
        ({"times": None}, 422, "/times", "missing"),
        ({"times": [MARCH]}, 422, "/times", "has 1 rows"),
        ({"reference_until": "2026-03-01"}, 422, "/reference_until", "No period starts before"),
        ({"labelled_until": "soon"}, 422, "/labelled_until", "'soon'"),
        ({"label_delay": "3 months"}, 422, "/label_delay", "`45d`"),
        ({"label_delay": "P1M"}, 422, "/label_delay", "`45d`"),
        ({"label_delay": "3d", "labelled_until": "2026-03-02"}, 422, "/label_delay", "one of the two"),
        ({"as_of": "now"}, 422, "/as_of", "reads no clock"),
        ({"as_of": "2026-02-01"}, 422, "/as_of", "leaves no rows"),
        ({"as_of": "2999-01-01"}, 413, "/period", "such as `week`"),
        ({"class_margin": 0.1}, 422, "/class_margin", "multiclass"),
        ({"features": {"a": ["x"]}}, 422, "/features/a", "has 1 rows"),
        ({"features": {"a": [1, 2]}, "numeric_features": {"a": [1, 2]}}, 422, "/numeric_features/a", "one of the two"),
        (
            {"labels": None, "scores": None, "label_matrix": [[1, 1], [0, 0]], "score_matrix": [[0.2, 0.3]] * 2},
            *(422, "/label_matrix", "Multilabel"),
        ),
        ({"decide_on": ["recall"]}, 422, "/decide_on", "needs a threshold"),
        ({"decide_on": ["broken"], "threshold": 0.5}, 422, "/decide_on", "two models"),
        ({"margins": {"f1": 0.1}}, 422, "/margins/f1", "rests on"),
        ({"times": [0, MARCH], "period": "hour"}, 413, "/period", "such as `day`"),
    ],
)
def test_bad_requests_are_refused_by_name(fields, status, pointer, says):
    found = refusal("monitor", **{"times": [MARCH, MARCH + DAY], "scores": [0.1, 0.9], "labels": [0, 1]} | fields)
    assert found[:2] == (status, pointer)
    assert says in found[2]


def test_a_stub_of_a_first_period_is_not_the_whole_reference():
    found = days((2, 1, 1, 5), GOOD, GOOD, BAD, max_psi=10, reference_until=None)
    assert [each["in_reference"] for each in found["periods"]] == [True, True, False, False]
    assert found["ongoing"] == ["degraded"]
