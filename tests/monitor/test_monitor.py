"""Periods against their reference: by hand, by scikit-learn, and by the other endpoints."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from tests.answers import answer, close_to, codes, refusal, scored_rows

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
    assert [period.get("alarms") for period in periods] == [None, None, [], [], ["degraded"]]
    assert (periods[2]["data"]["rows"], periods[2]["changes"], periods[2]["auc"]["value"]) == (0, None, None)
    assert (found["reference"]["auc"]["value"], periods[4]["changes"]["auc"]["value"]) == close_to((0.9, -0.3))
    assert (found["first_alarm"], found["ongoing"]) == ("2026-03-05T00:00:00+00:00", ["degraded"])
    assert (found["reference"]["end"], found["warnings"][0]["code"]) == ("2026-03-03T00:00:00+00:00", "hard_scores")


def test_another_share_of_positives_changes_nothing():
    found = days((720, 80, 100, 900), (180, 20, 100, 900), threshold=0.5, max_psi=1)
    later = found["periods"][1]
    assert later["average_precision"]["value"] < found["reference"]["average_precision"]["value"] - 0.2
    assert {change["value"] for change in later["changes"].values()} == {0}
    assert "degraded" not in later["alarms"]


def test_a_loss_within_the_margin_raises_no_alarm():
    busy = np.array([[90_000, 10_000, 100_000, 900_000], [88_000, 12_000, 100_000, 900_000]])
    assert days(*busy)["ongoing"] == []
    assert days(*busy, margin=0.005)["ongoing"] == ["degraded"]
    assert days(*busy, decide_on=["fnr"], threshold=0.5, margins={"fnr": 0.01})["ongoing"] == ["degraded"]


def test_the_default_margin_widens_to_what_the_reference_shows_is_ordinary():
    def run(recalls, **options):
        cells = [(round(recall * 1e5), round((1 - recall) * 1e5), 10**4, 10**5) for recall in recalls]
        return days(*cells, reference_until="2026-03-11", threshold=0.5, decide_on=["recall"], **options)

    steady, swinging = [0.8] * 10, [0.78, 0.82] * 5
    assert (run([*steady, 0.77])["ongoing"], run([*steady, 0.77])["margins"]) == (["degraded"], {"recall": 0.02})
    found = run([*swinging, 0.77])
    assert (found["ongoing"], "unsteady_reference" in codes(found)) == ([], True)
    # The whole prediction interval, less what the change's own interval reaches.
    reach = stats.t.ppf(0.975, 9) * np.std(swinging, ddof=1) - 1.96 * math.sqrt(0.16 / 1e5)
    assert found["margins"]["recall"] == pytest.approx(reach * math.sqrt(1.1), abs=0.001)
    assert run([*swinging, 0.73])["ongoing"] == ["degraded"]
    assert run([*swinging, 0.77], margins={"recall": 0.02})["ongoing"] == ["degraded"]
    assert run([*swinging, 0.77], margin=0.01)["ongoing"] == ["degraded"]
    # One bad day is not what is ordinary.
    assert run([0.5, *steady[1:], 0.72])["margins"] == {"recall": 0.02}


def test_periods_too_small_to_show_a_fall_are_warned_of():
    rows = scored_rows(0, 1_120) | {"times": np.arange(1_120) // 40 * DAY + MARCH + DAY}
    rows["scores"][280:] = np.random.default_rng(0).random(840)
    by_day, by_week = (answer("monitor", **rows, period=period) for period in ("day", "week"))
    assert ("degraded" in by_day["ongoing"], "too_few_to_alarm" in codes(by_day)) == (False, True)
    assert ("degraded" in by_week["ongoing"], "too_few_to_alarm" in codes(by_week)) == (True, False)


def test_f1_at_a_threshold_vetoes_what_the_areas_do_not_see():
    rows = scored_rows(0, 8_000) | {"times": np.arange(8_000) // 4_000 * DAY + MARCH}
    rows["scores"][4_000:] /= 1.6
    assert "degraded" not in answer("monitor", **rows)["ongoing"]
    assert "degraded" in answer("monitor", **rows, threshold=0.5)["ongoing"]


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
def test_figures_are_scikit_learns_on_the_labelled_rows(weighted):
    day, rows = traffic(1)
    labels, scores, random = rows["labels"], rows["scores"], np.random.default_rng(2)
    known, weights = random.random(day.size) < 0.8, random.uniform(1, 1 + 4 * weighted, day.size)
    found = answer("monitor", **rows | {"labels": np.where(known, labels, np.nan), "weights": weights})
    early = known & (day < 2)
    share = np.average(labels[early], weights=weights[early])
    for name, area in (("auc", roc_auc_score), ("average_precision", average_precision_score)):
        before = area(labels[early], scores[early], sample_weight=weights[early])
        assert found["reference"][name]["value"] == close_to(before)
        for index, period in enumerate(found["periods"][2:], 2):
            y, p, w = (column[known & (day == index)] for column in (labels, scores, weights))
            levelled = w * np.where(y, share / w[y == 1].sum(), (1 - share) / w[y == 0].sum())
            assert period[name]["value"] == close_to(area(y, p, sample_weight=w))
            assert period["changes"][name]["value"] == close_to(area(y, p, sample_weight=levelled) - before)
            assert (period["data"]["rows"], period["data"]["unlabelled"]) == (y.size, np.sum(~known & (day == index)))
    assert (found["data"]["rows"], found["data"]["unlabelled"]) == (known.sum(), (~known).sum())


@pytest.mark.parametrize("clustered", [False, True])
def test_a_change_is_the_difference_between_two_arms_at_a_joint_level(clustered):
    day, rows = traffic(3)
    names = ["auc", "average_precision", "f1", "fpr", "brier"]
    columns = {"labels": rows["labels"], "scores": rows["scores"]}
    if clustered:
        columns["clusters"] = np.random.default_rng(4).integers(60, size=day.size)
    found = answer("monitor", **rows | columns, threshold=0.5, decide_on=names)
    kept = (day < 2) | (day == 4)
    (arms,) = answer(
        "compare",
        **{name: column[kept] for name, column in columns.items()},
        arms=np.where(day[kept] < 2, "before", "now"),
        baseline="before",
        prevalence=found["reference"]["data"]["prevalence"],
        confidence=1 - 0.05 / 4,
        threshold=0.5,
        decide_on=names,
    )["comparisons"]
    for name in names:
        for member in ("value", "standard_error", "low", "high"):
            assert found["periods"][4]["changes"][name][member] == close_to(arms[name][member], 1e-8), (name, member)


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
    assert codes(found) == {"moving_reference", "not_judged"}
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
        ({"segments": {"country": ["a", "b"]}}, 422, "/segments", "periods take the place"),
        ({"scores": None, "score_matrix": [[0.2, 0.3, 0.5]] * 2}, 422, "/score_matrix", "binary"),
        ({"decide_on": ["recall"]}, 422, "/decide_on", "needs a threshold"),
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
