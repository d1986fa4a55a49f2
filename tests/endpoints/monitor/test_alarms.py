"""What raises each kind of alarm, what it names, when it ends, and the exit status that follows."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import rocserve
from tests.answers import answer, close_to, codes, refusal, scored_rows
from tests.cli.running import run
from tests.server import running_server

DAY, MARCH = 86_400, 1_772_323_200
# A day's tp, fn, fp and tn. With scores of 0 and 1, the ROC AUC is the mean of recall and specificity.
GOOD, WORSE, CHANCE, EMPTY = (180, 20, 100, 900), (140, 60, 100, 900), (20, 180, 100, 900), (0, 0, 0, 0)
SILENT = (0, 200, 0, 1000)


def at(day):
    return datetime.fromtimestamp(MARCH + day * DAY, UTC).isoformat()


def days(cells, reference=14):
    return {
        "times": np.arange(len(cells)).repeat(4) * DAY + MARCH,
        "labels": np.tile([1.0, 1, 0, 0], len(cells)),
        "scores": np.tile([1.0, 0, 1, 0], len(cells)),
        "counts": np.ravel(cells),
        "reference_until": at(reference),
    }


def rows(seed, count=40, size=300):
    """Steady days, of which 20 are the reference."""
    day = np.arange(count).repeat(size)
    fields = scored_rows(seed, day.size, shift=1.8) | {"times": MARCH + day * DAY, "reference_until": at(20)}
    return np.random.default_rng([seed, 1]), day, fields


def episodes(response, *members):
    return [tuple(alarm.get(member) for member in members) for alarm in response["alarms"]]


def status(tmp_path, fields, *flags):
    columns = {name: each for name, each in fields.items() if np.ndim(each)}
    pl.DataFrame(columns).fill_nan(None).write_parquet(file := tmp_path / "rows.parquet")
    words = (f"{name}={name if name in columns else each}" for name, each in fields.items())
    return run("monitor", file, *words, *flags).status


def test_an_episode_has_its_dates_and_means_and_stands_through_periods_that_cannot_tell():
    cells = [GOOD] * 20 + [WORSE] * 3 + [(2, 0, 0, 400), (0, 0, 100, 900), GOOD, GOOD]
    found = answer("monitor", **days(cells), decide_on=["auc"])
    dates = {"since": at(20), "raised": at(21), "until": at(25)}
    after = (3 * 0.8 + 0.01 * 1) / 3.01
    assert found["alarms"] == close_to([{"kind": "degraded", "metric": "auc", **dates, "before": 0.9, "after": after}])
    assert [period["alarms"] for period in found["periods"][19:]] == [[], [], *[["degraded"]] * 4, [], []]
    assert (found["first_alarm"], found["ongoing"], found["last_judged"]) == (at(21), [], at(26))
    assert found["periods"][24]["not_judged"] == "too_few_labels"


@pytest.mark.parametrize("metric", ["precision", "mcc", "lift"])
@pytest.mark.parametrize(("before", "code"), [(GOOD, "stale_labels"), (SILENT, "not_judged")])
def test_a_model_that_predicts_no_positives_is_not_mistaken_for_a_lack_of_labels(metric, before, code):
    fields = days([before] * 14 + [SILENT] * 7) | {"threshold": 0.5, "margins": {metric: 0.02}}
    found = answer("monitor", **fields, decide_on=[metric])
    assert {period["not_judged"] for period in found["periods"][14:]} == {"undefined"}
    (message,) = [each["message"] for each in found["warnings"] if each["code"] == code]
    assert "add `recall` to `decide_on`" in message
    assert ("degraded" in answer("monitor", **fields, decide_on=[metric, "recall"])["ongoing"]) == (before == GOOD)


def test_a_partial_recovery_ends_no_alarm():
    found = answer("monitor", **days([GOOD] * 20 + [CHANCE] * 3 + [WORSE] * 20), decide_on=["auc"])
    assert episodes(found, "since", "until") == [(at(20), None)]


def test_a_loss_within_the_margin_raises_no_alarm():
    fields = days([(90_000, 10_000, 10**5, 9 * 10**5)] * 20 + [(88_000, 12_000, 10**5, 9 * 10**5)] * 10)
    assert answer("monitor", **fields)["alarms"] == []
    assert answer("monitor", **fields, margin=0.005)["ongoing"] == ["degraded"]
    found = answer("monitor", **fields, decide_on=["fnr"], threshold=0.5, margins={"fnr": 0.01})
    assert episodes(found, "metric", "before", "after") == [("fnr", close_to(0.1), close_to(0.12))]


def test_a_bad_day_is_unusual_only_where_days_are_alike():
    def ongoing(recalls):
        cells = [(round(recall * 1e4), round((1 - recall) * 1e4), 10**3, 10**4) for recall in recalls]
        return answer("monitor", **days(cells, 28), decide_on=["auc"])["ongoing"]

    varied = np.random.default_rng(0).uniform(0.7, 0.9, 28)
    assert (ongoing([0.8] * 28 + [0.7]), ongoing([*varied, 0.7])) == (["degraded"], [])
    assert ongoing([*varied, *varied - 0.2]) == ["degraded"]


def test_a_day_like_one_in_the_reference_is_no_collapse():
    busy, stormy = (9_000, 1_000, 10**4, 9 * 10**4), (3_000, 7_000, 10**4, 9 * 10**4)
    assert answer("monitor", **days([busy, busy, busy, stormy] * 6))["alarms"] == []


def test_a_quiet_day_with_all_its_labels_lacks_none():
    cells = [GOOD, (360, 40, 200, 1800), (2, 0, 1, 9)] * 4 + [GOOD, GOOD, (20, 2, 12, 100), GOOD]
    assert answer("monitor", **days(cells), as_of=at(16), label_delay="0d")["alarms"] == []


def test_calm_and_stormy_days_are_not_ranked_against_each_other():
    fields = days([(600, 200, 100, 300), (15, 5, 250, 750), (15, 5, 250, 750)] * 14, 21)
    fields["scores"] = np.tile([0.8, 0.7, 0.8, 0.7, *[0.2, 0.1] * 4], 14)
    found = answer("monitor", **fields)
    assert (found["alarms"], found["reference"]["auc"]["value"]) == ([], close_to(0.75))


@pytest.mark.parametrize(
    ("options", "metric"),
    [({"threshold": 0.5}, "f1"), ({"decide_on": ["log_loss"], "margins": {"log_loss": 0.02}}, "log_loss")],
)
def test_other_metrics_see_what_the_areas_do_not(options, metric):
    _, day, fields = rows(0)
    fields["scores"] = np.where(day >= 30, fields["scores"] / 8, fields["scores"])
    assert answer("monitor", **fields)["ongoing"] == ["drifted"]
    assert ("degraded", metric, at(30)) in episodes(answer("monitor", **fields, **options), "kind", "metric", "since")


@pytest.mark.parametrize("form", ["predictions", "score_matrix", "abstain"])
def test_a_lost_class_is_named(form):
    random, day, fields = rows(1)
    del fields["scores"]
    fields["labels"] = random.choice(4, day.size, p=[0.06, 0.3, 0.3, 0.34])
    predicted = np.where(random.random(day.size) < 0.9, fields["labels"], random.integers(4, size=day.size))
    is_lost = (day >= 30) & (predicted == 0)
    output = {
        "predictions": {"predictions": np.where(is_lost, 1, predicted)},
        "score_matrix": {"score_matrix": 0.1 + 0.6 * np.eye(4)[np.where(is_lost, 1, predicted)]},
        "abstain": {"predictions": np.where(is_lost, 9, predicted), "abstain": [9]},
    }[form]
    found = answer("monitor", **fields, **output)
    named = episodes(found, "kind", "metric", "label", "since", "after")
    assert {("degraded", "recall", "0", at(30), 0), ("drifted", "share", "0", at(30), 0)} <= set(named)
    assert {label for _, metric, label, *_ in named if metric == "recall"} == {"0"}
    assert (found["task"], list(found["margins"])) == ("multiclass", ["accuracy", "f1"])
    assert found["periods"][3]["metrics"]["accuracy"]["value"] == close_to(
        np.mean((predicted == fields["labels"])[day == 3])
    )
    assert "recall" not in dict(episodes(answer("monitor", **fields, **output, class_margin=1), "metric", "kind"))
    unlabelled = answer("monitor", **fields | {"labels": None}, **output)
    assert (unlabelled["ongoing"], unlabelled["last_judged"]) == (["drifted"], None)


def test_a_rare_class_that_is_missed_twice_raises_no_alarm():
    labels = np.tile(["a", "a", "b", "b", "rare"], 40)
    predictions = np.tile(["a", "b", "b", "a", "rare"], 40)
    predictions[[24, 54, 99, -6, -1]] = "a"
    times, counts = np.arange(40).repeat(5) * DAY, np.tile([900, 100, 900, 100, 1], 40)
    found = answer(
        "monitor", times=times, labels=labels, predictions=predictions, counts=counts, decide_on=["accuracy"]
    )
    assert found["alarms"] == []


def test_binary_predictions_that_stop_flagging_raise_both_alarms():
    fields = days([(16, 4, 10, 1970)] * 20 + [(0, 20, 0, 1980)] * 4)
    found = answer("monitor", predictions=fields.pop("scores"), **fields)
    assert {("degraded", "recall", "1"), ("drifted", "flagged_rate", None)} <= set(
        episodes(found, "kind", "metric", "label")
    )


def test_confidences_are_watched_without_labels():
    random, day, fields = rows(2)
    confidences = random.random(day.size) * np.where(day >= 30, 0.6, 1)
    found = answer(
        "monitor", times=fields["times"], predictions=random.integers(3, size=day.size), confidences=confidences
    )
    assert set(episodes(found, "output", "since")) == {("confidences", at(30))}


@pytest.mark.parametrize("field", ["segments", "numeric_segments"])
def test_a_failing_segment_is_named(field):
    random, day, fields = rows(3, size=600)
    group = random.integers(5, size=day.size)
    fields["scores"] = np.where((day >= 30) & (group == 4), random.permutation(fields["scores"]), fields["scores"])
    fields[field] = {"group": group}
    fields["segment_bins"] = 20 if field == "numeric_segments" else 5
    condition = {"value": "4"} if field == "segments" else {"above": 3, "at_most": None}
    for found in answer("monitor", **fields), answer("report", **fields)["monitor"]:
        named = [each for each in episodes(found, "conditions", "since") if each[0]]
        assert named[0] == ([{"by": "group", **condition}], at(30))
        assert all(conditions == named[0][0] for conditions, _ in named)


@pytest.mark.parametrize(
    ("field", "change", "metric", "raised"),
    [
        ("numeric_features", lambda x: x * np.nan, "null_rate", 30),
        ("numeric_features", lambda x: x * 100, "mean_rank", 32),
        ("numeric_features", lambda x: 0 * x + 4, "rank_spread", 32),
        ("features", lambda x: x * np.nan, "null_rate", 30),
        ("features", lambda x: np.where(x == 2, 77, x), "share", 33),
    ],
)
def test_a_feature_that_moves_is_named(field, change, metric, raised):
    random, day, fields = rows(4)
    steady, moved = random.integers(1, 8, size=(2, day.size)).astype(float)
    fields[field] = {"steady": steady, "moved": np.where(day >= 30, change(moved), moved)}
    found = answer("monitor", **fields)
    assert (metric, at(30), at(raised)) in episodes(found, "metric", "since", "raised")
    assert set(episodes(found, "kind", "feature")) == {("drifted", "moved")}
    if metric == "share":
        assert episodes(found, "category") == [("2",), (None,)]
    assert bool(answer("monitor", **fields, max_psi=1e3)["alarms"]) == (metric == "null_rate")


def test_a_change_of_storage_type_is_no_drift():
    random, day, _ = rows(5)
    values = random.choice([0.1, 0.3, 0.7], day.size)
    stored = np.where(day >= 30, values.astype(np.float32), values)
    constant = np.where(day >= 30, np.float32(0.1), np.float64(0.1))
    fields = {"times": day * DAY, "numeric_features": {"x": stored, "constant": constant}}
    found = answer("monitor", scores=stored, **fields)
    assert found == answer("monitor", scores=values, **fields)
    assert found["alarms"] == []


def test_a_number_sent_as_a_category_is_warned_of():
    random, day, fields = rows(6)
    assert "many_categories" in codes(answer("monitor", **fields, features={"amount": random.random(day.size)}))


def test_a_daily_job_sees_what_one_call_sees():
    random, day, fields = rows(7, count=50, size=200)
    fields["scores"] = np.where((day >= 25) & (day < 32), random.permutation(fields["scores"]), fields["scores"])
    age, channel = (
        random.normal(size=day.size) + 2 * (day >= 35),
        np.where(day >= 40, 9, random.integers(3, size=day.size)),
    )
    fields["counts"] = 1 * ((day < 43) | (day > 44))

    def call(today):
        sent = day <= today
        own = {name: each[sent] if np.ndim(each) else each for name, each in fields.items()}
        watched = {"numeric_segments": {"age": age[sent]}, "segments": {"channel": channel[sent]}}
        watched |= {"numeric_features": {"age": age[sent]}, "features": {"channel": channel[sent]}}
        return answer("monitor", **own, **watched, as_of=MARCH + today * DAY + 60)

    whole = call(50)
    assert {alarm["kind"] for alarm in whole["alarms"]} == {"degraded", "drifted", "missing"}
    members = "kind", "metric", "conditions", "feature", "since", "before", "raised"
    for today in range(24, 50, 3):
        assert episodes(call(today), *members) == [each for each in episodes(whole, *members) if each[-1] < at(today)]


def test_an_earlier_as_of_repeats_a_past_call():
    found = answer("monitor", **days([GOOD] * 20 + [CHANCE] * 5), as_of=at(20.5))
    assert (found["alarms"], found["periods"][-1]["not_judged"], len(found["periods"])) == ([], "unfinished", 21)
    assert found["data"]["dropped"] == 4 * 1_200


def test_a_log_that_stopped_is_missing_until_it_resumes(tmp_path):
    stopped = days([GOOD] * 20) | {"as_of": at(24)}
    found = answer("monitor", **stopped)
    assert episodes(found, "kind", "metric", "since", "until", "before", "after") == [
        ("missing", "rows", at(20), None, 1200, 0)
    ]
    assert status(tmp_path, stopped) == 3
    assert episodes(answer("monitor", **days([GOOD] * 20 + [EMPTY] * 2 + [GOOD])), "until") == [(at(22),)]
    # Without `as_of`, the last day may have only begun.
    assert answer("monitor", **days([GOOD] * 20 + [(2, 0, 1, 9)]))["alarms"] == []


def test_a_scorer_that_returns_nulls_is_missing():
    fields = days([GOOD] * 23)
    fields["scores"][80:] = np.nan
    found = answer("monitor", **fields, drop_missing=True)
    assert (found["ongoing"], found["periods"][22]["data"]["dropped"]) == (["missing"], 1_200)


@pytest.mark.parametrize(("closed", "raised"), [(4, []), (5, [(at(19), at(23))])])
def test_a_long_weekend_is_no_outage(closed, raised):
    cells = ([GOOD] * 5 + [EMPTY] * 2) * 2 + [GOOD] * 5 + [EMPTY] * closed + [GOOD]
    assert episodes(answer("monitor", **days(cells)), "since", "raised") == raised


def volumes(sizes):
    return days(np.outer(sizes, (18, 2, 10, 90)))


def test_a_bursty_volume_needs_a_longer_outage():
    # No period is under a tenth of the median, but 15 of the 105 pairs fall from 50 to 2: (2 / 7)**10 < 1e-5.
    bursty = [50, 2, 10] * 5
    assert answer("monitor", **volumes([*bursty, *[0] * 9, 10]))["alarms"] == []
    found = answer("monitor", **volumes([*bursty, *[0] * 10, 10]))
    assert episodes(found, "kind", "since", "raised", "until") == [("missing", at(15), at(24), at(25))]


def test_no_outage_waits_for_more_than_17_periods():
    found = answer("monitor", **volumes([*[10**4] * 6, *[500] * 8, *[0] * 20, 500]))
    assert episodes(found, "since", "raised") == [(at(14), at(14 + 16))]


@pytest.mark.parametrize(
    "earlier", [[*range(2, 16), *range(20, 80, 10)], [10] * 16 + [0, 0, 0, 10]], ids=["growth", "past outage"]
)
def test_only_bursts_delay_an_outage(earlier):
    assert episodes(answer("monitor", **volumes([*earlier, 0, 10])), "since", "raised")[-1] == (at(20), at(20))


def test_a_day_without_rows_is_no_outage_where_a_few_are_usual():
    assert answer("monitor", **days([(1, 0, 0, 3)] * 20 + [EMPTY, (1, 0, 0, 3)]))["alarms"] == []


def test_labels_that_stopped_fail_the_job_or_leave_it_inconclusive(tmp_path):
    fields = days([GOOD] * 30)
    fields["labels"][80:] = np.nan
    found = answer("monitor", **fields, label_delay="3d")
    assert episodes(found, "kind", "metric", "since") == [("missing", "labels", at(20))]
    (warning,) = (each for each in answer("monitor", **fields)["warnings"] if each["code"] == "stale_labels")
    assert "`label_delay`" in warning["message"]
    delays = {"label_delay": "3d"}, {}, {"label_delay": "P9D"}
    assert [status(tmp_path, fields | delay) for delay in delays] == [3, 4, 0]
    assert status(tmp_path, fields, "--fail-on", "drifted") == 4


def test_labels_that_lag_for_the_top_scores_are_waited_for():
    _, day, fields = rows(8)
    is_late = (day >= 36) & (fields["labels"] == 1) & (fields["scores"] > 0.5)
    fields["labels"] = np.where(is_late, np.nan, fields["labels"])
    found, hasty = answer("monitor", **fields), answer("monitor", **fields, labelled_until=at(40))
    assert (found["alarms"], found["last_judged"], found["periods"][36]["not_judged"]) == ([], at(35), "labels_pending")
    assert hasty["ongoing"] == ["degraded"]
    assert "labels_pending" in codes(found) & codes(hasty)


@pytest.mark.parametrize("delay", ["2d", "48h", "P2D", "PT48H", "1d24h", timedelta(days=2)])
def test_a_delay_sets_labelled_until(delay):
    fields = days([GOOD] * 20)
    assert answer("monitor", **fields, label_delay=delay) == answer("monitor", **fields, labelled_until=at(17))
    assert answer("monitor", **fields, label_delay=delay, as_of=at(20))["last_judged"] == at(17)


def test_whole_days_of_delay_are_counted_on_the_clock():
    fields = days([GOOD] * 32) | {"timezone": "Europe/Paris", "as_of": "2026-04-01", "label_delay": "7d"}
    assert answer("monitor", **fields)["last_judged"] == "2026-03-24T00:00:00+01:00"


def test_the_functions_and_the_command_read_the_clock(tmp_path):
    fields = days([GOOD] * 20)
    fields["times"] = fields["times"] + (int(datetime.now(UTC).timestamp()) - MARCH - 25 * DAY)
    fields |= {"reference_until": int(fields["times"][56]), "as_of": "now"}
    assert answer("monitor", **fields)["ongoing"] == ["missing"]
    assert status(tmp_path, fields) == 3


@pytest.mark.parametrize(
    ("cells", "reference", "expected", "code"),
    [
        ([GOOD] * 3 + [CHANCE], 3, 3, "short_reference"),
        ([GOOD] * 3 + [WORSE], 3, 4, "unconfirmed_fall"),
        ([GOOD] * 4, 3, 0, "short_reference"),
        ([(2, 1, 5, 50)] * 6, 4, 4, "too_few_to_alarm"),
        ([(4, 2, 5, 50)] * 70, 28, 0, "few_positives"),
        ([CHANCE] * 40, 28, 4, "too_few_to_alarm"),
    ],
)
def test_the_command_passes_only_on_evidence(cells, reference, expected, code, tmp_path):
    fields = days(cells, reference)
    assert (status(tmp_path, fields), code in codes(answer("monitor", **fields))) == (expected, True)


@pytest.mark.parametrize(("count", "reference"), [(2, 1), (5, 2), (6, 4), (17, 5), (112, 28), (365, 28)])
def test_the_default_reference(count, reference):
    assert answer("monitor", **days([GOOD] * count) | {"reference_until": None})["reference"]["end"] == at(reference)


def test_a_report_leaves_out_unfinal_labels_everywhere_and_says_recovered_only_on_evidence():
    fields = days([GOOD] * 20 + [CHANCE] * 3 + [GOOD] * 3)
    waiting, recovered = (rocserve.report(**fields, label_delay=delay).to_dict() for delay in ("2d", "0d"))
    assert waiting["roc"]["data"]["rows"] == waiting["pr"]["data"]["rows"] == 23 * 1_200
    assert waiting["roc"]["auc"]["value"] == close_to((20 * 0.9 + 3 * 0.5) / 23)
    (finding,) = (each for each in waiting["findings"] if each["pointer"].startswith("/monitor"))
    assert (finding["code"], "has got worse" in finding["message"]) == ("degraded", True)
    assert "has recovered" in next(each["message"] for each in recovered["findings"] if each["code"] == "past_alarm")


def test_too_many_series_are_an_error():
    fields = days([GOOD] * 100) | {"segments": {"id": np.arange(400)}}
    with running_server(env={"ROCSERVE_MAX_NUMBERS": 100_000}) as server:
        assert refusal("monitor", server, **fields)[0] == 413
