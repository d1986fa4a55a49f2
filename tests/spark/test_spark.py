"""Real Spark and a real server, against the raw rows. One file, so that few sessions are started."""

import re
from dataclasses import astuple
from datetime import date
from decimal import Decimal

import httpx
import numpy as np
import pyarrow as pa
import pytest

from tests.docs.manual import DOCUMENTED_URL, ROOT
from tests.docs.sections import code_blocks
from tests.spark.rows import ROUNDING, areas, confusion, scored

pytestmark = pytest.mark.system("Spark")

LABELS, SCORES = scored(20_000, 0.1)
COUNTRIES = np.random.default_rng(1).choice(["DE", "FR"], len(LABELS))
ARMS = np.random.default_rng(2).choice(["old", "new"], len(LABELS))
FEW = {"label": [1, 0, 1, 0], "score": [0.9, 0.8, 0.7, 0.1]}


def roughly(value):
    match value:
        case dict():
            return {name: roughly(member) for name, member in value.items()}
        case list():
            return [roughly(item) for item in value]
    return pytest.approx(value, rel=1e-9, abs=ROUNDING) if isinstance(value, float) else value


def assert_as_direct(table, url, raw, **options):
    direct = httpx.post(url, json=raw | options, timeout=60).raise_for_status().json()
    assert table.post(url, **options) == roughly(direct)


def served_areas(table, server, **options):
    roc, pr = (table.post(f"{server.url}/curves/{curve}", **options) for curve in ("roc", "pr"))
    pairs = zip([roc, *roc.get("segments", [])], [pr, *pr.get("segments", [])], strict=True)
    return {roc.get("value"): np.array([roc["auc"]["value"], pr["average_precision"]["value"]]) for roc, pr in pairs}


def test_an_exact_table_gives_the_direct_answer_on_every_endpoint(count, server):
    scores, countries = SCORES.round(2), [None, *COUNTRIES[1:].tolist()]
    size = len(set(zip(LABELS, scores, countries, strict=True)))
    table = count({"label": LABELS, "score": scores, "country": countries}, segments=["country"], max_rows=size)
    assert table.exact
    assert astuple(table.error_bound()) == (0, 0)
    assert len(table.counts) == size
    raw = {"labels": LABELS.tolist(), "scores": scores.tolist(), "segments": {"country": countries}}
    for path in ("/curves/roc", "/curves/pr", "/curves/gain", "/curves/calibration", "/metrics/threshold"):
        assert_as_direct(table, server.url + path, raw)


def test_one_row_too_many_merges(count):
    table = count({"label": LABELS[:200], "score": SCORES[:200]}, max_rows=199)
    assert not table.exact
    assert len(table.counts) <= 199
    assert table.counts["count"].sum() == 200


def test_rows_that_the_driver_has_no_room_for_are_counted(spark, server):
    from rocserve.spark import count_scores

    rows = 500_000
    frame = spark.range(rows).selectExpr("id % 2 AS label", "id AS score")
    with pytest.raises(Exception, match="maxResultSize"):
        frame.toArrow()
    table = count_scores(frame, max_rows=2_000)
    answer = table.post(server.url + "/curves/roc")
    assert answer["data"]["rows"] == rows
    # The k-th positive is ahead of k negatives.
    assert abs(answer["auc"]["value"] - (1 / 2 + 1 / rows)) <= table.error_bound().auc < 0.002


def test_odd_names_text_labels_and_missing_values(count, server):
    labels = ["Yes", "yes ", "no", "no", None, "maybe", "no", "Yes", "no"]
    scores = [0.1, -0.0, 0.0, 0.7, -5.0, None, np.nan, 0.7, 0.3]
    days, flags = [date(2026, 1, 1 + row % 2) for row in range(9)], [row < 4 for row in range(9)]
    reading = {"positive_label": "YES", "direction": "lower", "drop_missing": True}
    table = count(
        {"a.b": labels, "p `1`": pa.array(scores, pa.float32()), "count": days, "label": flags},
        labels="a.b",
        scores="p `1`",
        segments=["count", "label"],
        **reading,
    )
    raw = {
        "labels": labels,
        "scores": [None if np.isnan(score) else float(score) for score in np.array(scores, np.float32)],
        "segments": {"count": [day.isoformat() for day in days], "label": flags},
    }
    assert_as_direct(table, server.url + "/curves/roc", raw | reading)
    assert table.post(server.url + "/curves/roc")["data"]["dropped"] == 3


@pytest.mark.parametrize(
    ("labels", "reading"),
    [
        ([True, False, True, False], {}),
        ([1.0, -1.0, 1.0, -1.0], {}),
        ([Decimal(label) for label in ("1.00", "0.00", "1.00", "0.00")], {}),
        (["a", "b", "a", "c"], {"positive_label": "a", "classes": ["a", "b", "c"]}),
    ],
    ids=["boolean", "double", "decimal", "one against the rest"],
)
def test_kinds_of_label_when_merging(count, server, labels, reading):
    positive = np.tile([1, 0, 1, 0], 100)
    scores = [Decimal(f"{score:.6f}") for score in SCORES[:400] + positive / 4]
    table = count({"label": labels * 100, "score": scores}, max_rows=150, **reading)
    error = abs(served_areas(table, server)[None] - areas(positive, np.array(scores, float)))
    assert (error <= astuple(table.error_bound())).all()
    assert sum(table.counts.filter(table.counts["label"].is_in(table.positives))["count"]) == 200


@pytest.fixture(scope="module", params=[("higher", 1), ("lower", -1)], ids=lambda param: param[0])
def merged(request, count):
    """The table, and the sign that its scores were given. It has two rows to drop, which score past all others."""
    direction, sign = request.param
    columns = {
        "label": [*np.where(LABELS, "Fraud", "ok").tolist(), None, "ok"],
        "score": [*(sign * SCORES).tolist(), sign * -9.0, np.nan],
        "country": [*COUNTRIES.tolist(), "DE", "DE"],
    }
    reading = {"positive_label": "fraud", "direction": direction, "drop_missing": True}
    return count(columns, segments=["country"], thresholds=[sign * 0.3], max_rows=2_000, **reading), sign


def test_merged_areas_are_within_the_bounds_overall_and_by_segment(merged, server):
    table, _ = merged
    assert len(table.counts) <= 2_000
    served = served_areas(table, server)
    assert served.keys() == {None, "DE", "FR"}
    for country, found in served.items():
        rows = slice(None) if country is None else country == COUNTRIES
        error = abs(found - areas(LABELS[rows], SCORES[rows]))
        bound = np.array(astuple(table.error_bound(country and {"country": country})))
        assert (error > 0).all()
        assert (error <= bound).all()
        # About 150 cuts part the positives, so at most half of 1/150 of the pairs are in doubt.
        assert (bound < [1 / 300, 0.02]).all()


def test_the_answer_tells_the_bounds_at_its_prevalence(merged, server):
    table, _ = merged
    answer, bound = table.post(server.url + "/curves/pr", prevalence=0.001), table.error_bound(prevalence=0.001)
    weights = np.where(LABELS, 0.001 / LABELS.mean(), 0.999 / (1 - LABELS.mean()))
    assert abs(answer["average_precision"]["value"] - areas(LABELS, SCORES, weights)[1]) <= bound.average_precision
    assert answer["warnings"][0]["code"] == "scores_merged"
    assert all(str(figure) in answer["warnings"][0]["message"] for figure in astuple(bound))
    assert answer["data"]["dropped"] == 2


def test_thresholds_hold_on_the_raw_rows(merged, server):
    table, sign = merged
    curve = table.post(server.url + "/curves/roc")["curve"]
    thresholds = sign * np.array(curve["thresholds"][1:])
    assert np.isin(thresholds, SCORES).all()
    for rate, label in (("tpr", 1), ("fpr", 0)):
        assert curve[rate][1:] == pytest.approx((SCORES[label == LABELS] >= thresholds[:, None]).mean(axis=1))
    for options in ({"optimize": "f1"}, {"threshold": sign * 0.3}, {"threshold": curve["thresholds"][100]}):
        answer = table.post(server.url + "/metrics/threshold", **options)
        flagged = sign * answer["threshold"] <= SCORES
        assert answer["confusion"] == confusion(LABELS, flagged)
        assert answer["segments"][0]["confusion"] == confusion(LABELS[COUNTRIES == "DE"], flagged[COUNTRIES == "DE"])


def test_what_merging_would_spoil_is_refused(merged, server):
    table, sign = merged
    _, lowest, highest = table.counts.select("count", "lowest", "highest").sort("count").row(-1)
    inside = (lowest + highest) / 2
    for path, options, message in (
        ("/metrics/threshold", {"threshold": inside}, f"both sides of {inside}"),
        ("/metrics/threshold", {"optimize": "f1", "threshold_sweep": [sign * 0.3, inside]}, f"of {inside}"),
        ("/curves/calibration", {}, "not their mean"),
        ("/report", {}, "not their mean"),
        ("/curves/decision", {}, "give the thresholds"),
        ("/compare", {"decide_on": ["brier"]}, "not their losses"),
        ("/compare", {"directions": ["higher", "lower"]}, "one direction"),
        ("/curves/roc", {"direction": "lower"}, "Pass 'direction' to count_scores"),
    ):
        with pytest.raises(ValueError, match=message):
            table.post(server.url + path, **options)
    with pytest.raises(ValueError, match="'city' is not one of"):
        table.error_bound({"city": "Bonn"})
    with pytest.raises(ValueError, match="No rows are left with 'ES'"):
        table.error_bound({"country": "ES"})


def labelled_where(is_labelled):
    return [label if known else None for label, known in zip(LABELS.tolist(), is_labelled, strict=True)]


AT_RANDOM = np.random.default_rng(6).random(len(LABELS)) < 0.2
BY_SCORE = AT_RANDOM | (SCORES > 0.5)


def test_rows_labelled_by_their_score_are_guarded_as_in_a_direct_request(count, server):
    from rocserve.spark import ServiceError

    labels, scores, url = labelled_where(BY_SCORE), SCORES.round(2), server.url + "/metrics/threshold"
    table = count({"label": labels, "score": scores}, drop_missing=True)
    raw = {"labels": labels, "scores": scores.tolist(), "drop_missing": True}
    with pytest.raises(ServiceError, match="unlike the rest") as rejected:
        table.post(url)
    assert rejected.value.problem == httpx.post(url, json=raw, timeout=60).json()
    for choice in ("drop", "estimate"):
        assert_as_direct(table, url, raw, unlabelled=choice)


@pytest.mark.parametrize("outputs", [{}, {"models": ["score", "old"]}], ids=["one model", "two models"])
def test_merging_neither_hides_nor_invents_selective_labels(count, server, outputs):
    from rocserve.spark import ServiceError

    url = server.url + ("/compare" if outputs else "/curves/roc")
    columns = {"score": SCORES, "old": SCORES + np.random.default_rng(4).random(len(SCORES))}
    selective, random = (
        count(columns | {"label": labelled_where(known)}, drop_missing=True, max_rows=3_000, **outputs)
        for known in (BY_SCORE, AT_RANDOM)
    )
    assert not selective.exact
    assert not random.exact
    with pytest.raises(ServiceError, match="unlike the rest"):
        selective.post(url)
    with pytest.raises(ValueError, match="own score"):
        selective.post(url, unlabelled="estimate")
    assert selective.post(url, unlabelled="drop")["data"]["dropped"] == np.sum(~BY_SCORE)
    assert random.post(url)["data"]["dropped"] == np.sum(~AT_RANDOM)


def test_few_labelled_rows_stay_exact_among_merged_unlabelled_ones(count, server):
    labels = labelled_where(np.arange(len(LABELS)) < 200)
    table = count({"label": labels, "score": SCORES}, drop_missing=True, max_rows=3_000)
    assert table.exact
    assert len(table.counts) <= 3_000
    raw = {"labels": labels, "scores": SCORES.tolist(), "drop_missing": True}
    for path in ("/curves/roc", "/curves/calibration"):
        assert_as_direct(table, server.url + path, raw)


def test_few_positives_keep_the_areas_exact_on_any_scale(count, server):
    labels, scores = scored(20_000, 0.005)
    scores = np.where(np.arange(len(labels)) % 3, 1e9 + scores, -1e-300 * scores)
    scores[:2] = np.finfo(float).max, np.finfo(float).min
    labels[0] = 1
    table = count({"label": labels, "score": scores}, max_rows=1_000)
    assert not table.exact
    assert astuple(table.error_bound()) == (0, 0)
    ranks = np.unique(scores, return_inverse=True)[1]
    assert served_areas(table, server)[None] == pytest.approx(areas(labels, ranks), abs=ROUNDING)


def test_one_class_merges_into_null_areas(count, server):
    table = count({"label": np.zeros(500, int), "score": SCORES[:500]}, max_rows=100)
    assert table.post(server.url + "/curves/roc")["auc"]["value"] is None
    assert table.post(server.url + "/metrics/threshold")["confusion"]["fp"] == (SCORES[:500] >= 0.5).sum()


def test_arms(count, server):
    columns = {"label": LABELS, "score": SCORES.round(2), "model": ARMS}
    raw = {"labels": LABELS.tolist(), "scores": SCORES.round(2).tolist(), "arms": ARMS.tolist()}
    assert_as_direct(count(columns, arms="model"), server.url + "/compare", raw, baseline="old")

    table = count(columns | {"score": SCORES}, arms="model", max_rows=2_000)
    answer = table.post(server.url + "/compare", baseline="old")
    bounds = [astuple(table.error_bound({"model": model["name"]})) for model in answer["models"]]
    assert all(str(worst) in answer["warnings"][0]["message"] for worst in np.max(bounds, axis=0))
    for model, bound in zip(answer["models"], bounds, strict=True):
        rows = model["name"] == ARMS
        found = model["auc"]["value"], model["average_precision"]["value"]
        assert (abs(found - areas(LABELS[rows], SCORES[rows])) <= bound).all()


def test_two_weights_in_a_cell_give_the_direct_answer(count, server):
    scores, weights = SCORES.round(1), np.where(COUNTRIES == "DE", 1.0, np.where(LABELS, 3.0, 20.0))
    weights[:50] = 0
    table = count({"label": LABELS, "score": scores, "w": weights}, weights="w")
    raw = {"labels": LABELS.tolist(), "scores": scores.tolist(), "weights": weights.tolist()}
    for path in ("/curves/roc", "/curves/pr", "/curves/calibration", "/metrics/threshold"):
        assert_as_direct(table, server.url + path, raw)


def test_any_weights_give_the_direct_figures_and_standard_errors(count, server):
    weights = np.random.default_rng(3).lognormal(size=len(LABELS))
    columns = {"label": LABELS, "score": SCORES.round(2), "w": weights}
    table, url = count(columns, weights="w"), server.url + "/curves/pr"
    raw = {"labels": LABELS.tolist(), "scores": SCORES.round(2).tolist(), "weights": weights.tolist()}
    found, direct = table.post(url), httpx.post(url, json=raw, timeout=60).json()
    assert (found["data"], found["curve"]) == (roughly(direct["data"]), roughly(direct["curve"]))
    for member, tolerance in (("value", 1e-12), ("standard_error", 1e-9), ("low", 1e-3), ("high", 1e-3)):
        assert found["average_precision"][member] == pytest.approx(direct["average_precision"][member], abs=tolerance)

    table = count(columns | {"score": SCORES}, weights="w", max_rows=1_000)
    error = abs(served_areas(table, server)[None] - areas(LABELS, SCORES, weights))
    assert (error > 0).all()
    assert (error <= astuple(table.error_bound())).all()


def test_two_models_on_the_same_rows(count, server):
    old = SCORES / 2 + np.random.default_rng(4).random(len(SCORES)) / 4
    rounded = {"old": [None, *old.round(2)[1:].tolist()], "new": SCORES.round(1).tolist()}
    columns, url = {"label": LABELS, "country": COUNTRIES}, server.url + "/compare"
    table = count(columns | rounded, models=["old", "new"], segments=["country"], drop_missing=True)
    raw = {
        "labels": LABELS.tolist(),
        "models": [{"name": name, "scores": scores} for name, scores in rounded.items()],
        "segments": {"country": COUNTRIES.tolist()},
        "drop_missing": True,
    }
    assert_as_direct(table, url, raw, baseline="old", threshold=0.45)

    table = count(columns | {"old": old, "new": SCORES}, models=["old", "new"], max_rows=15_000)
    answer = table.post(url, threshold=0.5)
    assert answer["warnings"][0]["code"] == "scores_merged"
    for model, scores in zip(answer["models"], (old, SCORES), strict=True):
        found = model["auc"]["value"], model["average_precision"]["value"]
        assert (abs(found - areas(LABELS, scores)) <= astuple(table.error_bound(model=model["name"]))).all()
        assert model["confusion"] == confusion(LABELS, scores >= 0.5)


# Around the night in 2026 when New York's clocks go back. The last tenth has no labels yet.
SECONDS = 1_793_512_800 + np.sort(np.random.default_rng(5).integers(-3 * 86_400, 3 * 86_400, len(LABELS)))
LATE_LABELS = [*LABELS[:18_000].tolist(), *[None] * 2_000]


@pytest.mark.parametrize(
    ("kind", "period", "timezone"),
    [
        ("moment", "hour", "America/New_York"),
        ("moment", "day", "America/New_York"),
        ("seconds", "hour", "Asia/Kolkata"),
        ("clock", "hour", "America/New_York"),
        ("clock", "week", "Asia/Tokyo"),
        ("date", "month", "America/Lima"),
        ("digits", "day", "UTC"),
    ],
)
def test_periods_give_the_direct_answer_whatever_the_sessions_zone(count, server, kind, period, timezone):
    clock = SECONDS.astype("M8[s]")
    days = clock.astype("M8[D]")
    digits = np.strings.replace(days.astype(str), "-", "").astype(int)
    column, sent = {
        "moment": (pa.array(SECONDS * 10**6, pa.timestamp("us", "UTC")), SECONDS),
        "seconds": (SECONDS, SECONDS),
        "clock": (clock.astype(str), clock.astype(str)),
        "date": (days, days.astype(str)),
        "digits": (digits, digits),
    }[kind]
    cutting = {"period": period, "timezone": timezone}
    casts = {"at": "timestamp_ntz"} if kind == "clock" else {}
    table = count({"label": LATE_LABELS, "score": SCORES.round(1), "at": column}, casts, times="at", **cutting)
    raw = {"labels": LATE_LABELS, "scores": SCORES.round(1).tolist(), "times": sent.tolist()}
    assert_as_direct(table, server.url + "/monitor", raw | cutting, threshold=0.5)


def test_merged_periods_are_each_within_the_bound(count, server):
    table = count({"label": LATE_LABELS, "score": SCORES, "at": SECONDS}, times="at", max_rows=3_000)
    answer = table.post(server.url + "/monitor")
    bound = float(re.search(r"ROC AUC by at most (\S+)", answer["warnings"][0]["message"])[1])
    day = SECONDS[:18_000] // 86_400 - SECONDS[0] // 86_400
    for index in range(day.max() + 1):
        exact = areas(LABELS[:18_000][day == index], SCORES[:18_000][day == index])[0]
        assert abs(answer["periods"][index]["auc"]["value"] - exact) <= bound < 0.02

    unlabelled = count({"score": SCORES, "at": SECONDS}, labels=None, times="at", max_rows=3_000)
    assert unlabelled.post(server.url + "/monitor")["data"]["unlabelled"] == len(SCORES)


@pytest.mark.parametrize(
    ("columns", "arguments", "message"),
    [
        ({"score": [0.1, np.nan, None, 0.2]}, {}, "'score' is null or NaN in 2 rows"),
        ({"label": [1.0, 0.0, np.nan, None]}, {}, "'label' is null or NaN in 2 rows"),
        ({"score": [0.1, np.inf, -np.inf, 0.2]}, {"drop_missing": True}, "'score' is infinite in 2 rows"),
        ({"score": [np.nan] * 4}, {"drop_missing": True}, "No row has both"),
        ({"score": list("1234")}, {}, "'score' holds string"),
        ({"label": list("abab")}, {}, "Say which label is positive"),
        ({"label": [0, 1, 2, 0]}, {"positive_label": 1}, "is a third one"),
        ({}, {"labels": "score", "scores": "label"}, "not swapped"),
        ({}, {"direction": "down"}, "direction: "),
        ({}, {"segments": "label"}, r"pass \['label'\]"),
        ({}, {"thresholds": [np.nan]}, "finite"),
        ({"id": range(4)}, {"segments": ["id"], "max_rows": 3}, "over 3 combinations"),
        ({"w": [1, -1, np.nan, np.inf]}, {"weights": "w"}, "'w' is null, negative or infinite in 3 rows"),
        ({}, {"models": ["score", "score"]}, "two or more different"),
        ({}, {"period": "week"}, "require times"),
        ({"at": [0, 1, 2, None]}, {"times": "at"}, "'at' is null or NaN in 1 rows"),
        ({"at": [1_793_512_800_000] * 4}, {"times": "at"}, "milliseconds"),
        ({"at": ["2026-03-01"] * 4}, {"times": "at"}, "'at' holds string"),
        ({"at": range(4)}, {"times": "at", "timezone": "Mars"}, "no time zone 'Mars'"),
        ({}, {"max_rows": 3}, "cannot be merged into 3 rows"),
    ],
)
def test_bad_input_is_named(count, columns, arguments, message):
    with pytest.raises(ValueError, match=message):
        count(FEW | columns, **arguments)


def test_a_refusal_comes_with_the_services_message(count, server):
    from rocserve.spark import ServiceError

    with pytest.raises(ServiceError, match=r"^422 .*/max_pionts.*max_points") as refused:
        count(FEW).post(server.url + "/curves/roc", max_pionts=10)
    assert (refused.value.status, refused.value.problem["code"]) == (422, "invalid_request")

    from_a_gateway = ServiceError(httpx.Response(401, text="No key."))
    assert (str(from_a_gateway), from_a_gateway.problem) == ("401 Unauthorized: No key.", {})


def test_the_manuals_example(spark, server):
    (example,) = code_blocks(ROOT / "docs/large-data.md", "Spark")
    names = {"predictions": spark.createDataFrame(pa.table({"label": LABELS, "score": SCORES, "country": COUNTRIES}))}
    exec(example.replace(DOCUMENTED_URL, server.url), names)
    assert names["roc"]["auc"]["value"] == pytest.approx(areas(LABELS, SCORES)[0], abs=ROUNDING)
    assert LABELS[names["choice"]["threshold"] <= SCORES].mean() >= 0.8
