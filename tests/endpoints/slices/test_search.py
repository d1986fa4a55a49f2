"""The search finds each kind of planted fault with the right estimates, and nothing in a model that has none."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.optimize import isotonic_regression
from scipy.special import expit, logit, softmax
from sklearn.metrics import recall_score, roc_auc_score

import rocserve
from rocserve.core.counting.problem import Scores
from rocserve.core.counting.sample import Sample
from rocserve.core.search.bins import BinnedScores, IsotonicFit
from rocserve.core.search.levels import Levels
from rocserve.core.search.tables import Layout
from tests.answers import answer, close_to, codes, refusal
from tests.evaluation.test_ranges_and_pairs import holds

SIZE = 12_000
RANDOM = np.random.default_rng(5)
LABELS = (RANDOM.random(SIZE) < 0.25).astype(int)
NOISE = RANDOM.standard_normal(SIZE)
COLUMNS = {
    "country": RANDOM.choice(["BR", "DE", "IN", "US"], SIZE),
    "device": RANDOM.choice(["phone", "tablet", "web"], SIZE),
    "age": np.where(RANDOM.random(SIZE) < 0.1, np.nan, RANDOM.integers(18, 80, SIZE)),
}
BY = {"segments": {name: COLUMNS[name] for name in ("country", "device")}, "numeric_segments": {"age": COLUMNS["age"]}}
TABLETS_IN_INDIA = [{"by": "country", "value": "IN"}, {"by": "device", "value": "tablet"}]
BRAZIL = [{"by": "country", "value": "BR"}]
PLANTED, IN_BRAZIL = holds(TABLETS_IN_INDIA, COLUMNS), holds(BRAZIL, COLUMNS)
# The true probabilities: the log likelihood ratio of two normal classes, plus the prior log odds.
GOOD = expit(1.8 * (NOISE + 1.8 * (LABELS - 0.5)) + logit(0.25))
SHUFFLED = np.random.default_rng(0).permutation(GOOD)


def random_in(rows):
    return np.where(rows, SHUFFLED, GOOD)


def odds_times(factor, rows):
    return expit(logit(GOOD) + np.log(factor) * rows)


def search(scores=None, **fields):
    return answer("slices", **{"labels": LABELS, "scores": scores} | BY | fields)


def conditions(found):
    return [each["conditions"] for each in found["slices"]]


def models(old, new, field="scores"):
    return [{"name": "old", field: old}, {"name": "new", field: new}]


def table_search(scores=GOOD, labels=LABELS, options=None, **columns):
    return rocserve.slices(pl.DataFrame({"label": labels, "score": scores, **columns}), **options or {}).to_dict()


def test_a_sound_model_has_no_slices():
    found = search(GOOD, threshold=0.5)
    # Age has 8 ranges, 12 longer runs of them, and null.
    assert found["searched"] == 4 + 3 + 21 + 4 * 3 + 4 * 21 + 3 * 21
    assert (found["slices"], found["skipped_columns"], found["warnings"]) == ([], [], [])


def test_a_group_whose_risk_is_higher_or_varies_less_is_no_slice():
    risk = expit(np.where(IN_BRAZIL, 0.2 * NOISE + 1, 2 * NOISE - 2))
    labels = np.random.default_rng(1).random(SIZE) < risk
    assert roc_auc_score(labels[IN_BRAZIL], risk[IN_BRAZIL]) < 0.6
    assert search(risk, labels=labels, threshold=0.5)["slices"] == []


def test_a_slice_that_ranks_at_random_is_found_once_with_its_own_estimates():
    weak, weights = random_in(PLANTED), np.random.default_rng(1).uniform(0.5, 2, SIZE)
    (found,) = search(weak, weights=weights)["slices"]
    assert (found["conditions"], found["metric"], found["against"]) == (TABLETS_IN_INDIA, "auc", "expected")
    assert found["data"]["rows"] == PLANTED.sum()
    own = roc_auc_score(LABELS[PLANTED], weak[PLANTED], sample_weight=weights[PLANTED])
    assert found["estimate"]["value"] == pytest.approx(own)
    # The AUC that these scores would have if they were the true probabilities.
    mass = np.concatenate([weak[PLANTED], 1 - weak[PLANTED]])
    expected = roc_auc_score(np.arange(mass.size) < PLANTED.sum(), np.tile(weak[PLANTED], 2), sample_weight=mass)
    assert found["reference"] == pytest.approx(expected, abs=0.02)
    assert found["difference"]["value"] == pytest.approx(own - found["reference"])
    assert found["difference"]["high"] - found["difference"]["value"] > 3 * found["difference"]["standard_error"]


@pytest.mark.parametrize("factor", [1 / 4, 3])
def test_wrong_odds_in_one_group_are_found_as_its_ratio_of_positives(factor):
    wrong = odds_times(factor, IN_BRAZIL)
    (found,) = search(wrong, threshold=0.4)["slices"]
    assert (found["conditions"], found["metric"], found["reference"]) == (BRAZIL, "observed_expected", 1)
    labels, own = LABELS[IN_BRAZIL], wrong[IN_BRAZIL]
    assert found["estimate"]["value"] == pytest.approx(labels.sum() / own.sum(), rel=0.06)
    assert found["recall"]["value"] == pytest.approx(recall_score(labels, own >= 0.4))
    assert found["fpr"]["value"] == pytest.approx(np.mean(own[labels == 0] >= 0.4))
    assert found["recall"]["expected"] == pytest.approx(own[own >= 0.4].sum() / own.sum(), abs=0.03)
    assert found["fpr"]["expected"] == pytest.approx((1 - own)[own >= 0.4].sum() / (1 - own).sum(), abs=0.03)


def test_the_expected_positives_are_those_of_other_rows_with_the_same_scores():
    rows = {"labels": [1, 0] * 4, "scores": [0.1, 0.1, 0.6, 0.6] * 2, "segments": {"shop": [*"aaaabbbb"]}}
    (found,) = answer("slices", **rows, counts=[300, 2700, 1800, 1200, 150, 350, 450, 50])["slices"]
    assert found["estimate"]["value"] == pytest.approx((150 + 450) / (500 * 0.1 + 500 * 0.6))


def test_a_fault_smaller_than_the_margins_is_not_listed_however_many_rows_show_it():
    rows = {"labels": [1, 0] * 4, "scores": [0.1, 0.1, 0.6, 0.6] * 2, "segments": {"shop": [*"aaaabbbb"]}}
    counts = np.array([300, 2700, 1800, 1200, 56, 444, 300, 200]) * 10**6
    assert answer("slices", **rows, counts=counts)["slices"] == []
    assert [each["metric"] for each in answer("slices", **rows, counts=counts, margin=0)["slices"]] == ["auc"]


def test_a_fallback_score_is_found_though_it_is_calibrated():
    is_tied = PLANTED & (np.arange(SIZE) % 20 > 0) | (np.arange(SIZE) % 100 == 1)
    found = search(np.where(is_tied, 0.25, GOOD))["slices"][0]
    assert (found["conditions"], found["metric"]) == (TABLETS_IN_INDIA, "constant_score")
    shares = [found["estimate"]["value"], found["reference"]]
    assert shares == pytest.approx([is_tied[PLANTED].mean(), is_tied[~PLANTED].mean()])
    assert search(np.where(IN_BRAZIL, 0, GOOD))["slices"][0]["metric"] == "constant_score"


def test_a_trees_leaf_and_a_saturated_score_are_no_fallback():
    random = np.random.default_rng(2)
    leaves = np.where(IN_BRAZIL, 0.3, random.choice(np.linspace(0.1, 0.8, 15), SIZE))
    assert search(leaves, labels=random.random(SIZE) < leaves)["slices"] == []
    assert search(np.where(IN_BRAZIL, 0, GOOD), labels=np.where(IN_BRAZIL, 0, LABELS))["slices"] == []
    nearly_lowest = np.where(IN_BRAZIL, np.sort(GOOD)[20], GOOD)
    assert search(nearly_lowest, labels=np.where(IN_BRAZIL, 0, LABELS))["slices"] == []


def test_runs_of_ranges_and_nulls_are_conditions_and_slices_come_in_the_order_found():
    age = COLUMNS["age"]
    is_old = age > np.nanquantile(age, 0.75)
    weak = np.where(np.isnan(age), SHUFFLED, odds_times(2.5, is_old))
    older = {"by": "age", "above": np.nanquantile(age, 0.75), "at_most": None}
    assert conditions(search(weak)) == [[{"by": "age", "value": None}], [older]]
    assert len(search(weak, max_slices=1)["slices"]) == 1


def test_a_bug_is_not_widened_to_a_milder_fault_around_it():
    wrong = odds_times(6, PLANTED + 0.5 * (COLUMNS["device"] == "tablet"))
    assert conditions(search(wrong))[0] == TABLETS_IN_INDIA


def test_a_later_slice_is_reported_on_all_its_rows():
    on_web = COLUMNS["device"] == "web"
    found = search(odds_times(5, IN_BRAZIL * 1.0 + 0.7 * on_web))["slices"]
    assert [(each["conditions"], each["data"]["rows"]) for each in found] == [
        (BRAZIL, IN_BRAZIL.sum()),
        ([{"by": "device", "value": "web"}], on_web.sum()),
    ]


def test_the_scale_the_direction_and_the_order_of_the_rows_change_nothing():
    weak, order = random_in(PLANTED).round(3), np.random.default_rng(1).permutation(SIZE)
    turned = {field: {name: column[order] for name, column in by.items()} for field, by in BY.items()}
    found = search(-8 * weak[order], labels=LABELS[order], direction="lower", threshold=-3.2, **turned)
    assert found["slices"] == close_to(search(weak, threshold=0.4)["slices"], 1e-9)
    assert "worse_than_chance" in codes(search(weak, direction="lower"))


def test_counts_are_repeated_rows_and_dropped_rows_are_counted():
    counts, weak = np.arange(SIZE) % 3, np.where(np.arange(SIZE) % 10, random_in(PLANTED), np.nan)
    repeated = {field: {name: column.repeat(counts) for name, column in by.items()} for field, by in BY.items()}
    found = search(weak.repeat(counts), labels=LABELS.repeat(counts), drop_missing=True, **repeated)
    assert found == close_to(search(weak, counts=counts, drop_missing=True), 1e-9)
    assert found["slices"][0]["data"]["dropped"] == counts[PLANTED & np.isnan(weak)].sum()


def test_binary_predictions_are_searched_with_a_warning():
    predictions = random_in(PLANTED) > 0.3
    found = search(predictions=predictions)
    assert conditions(found) == [TABLETS_IN_INDIA]
    assert found["slices"][0]["recall"]["value"] == pytest.approx(recall_score(LABELS[PLANTED], predictions[PLANTED]))
    assert codes(found) == {"no_scores"}


def test_a_challenger_is_compared_with_the_baseline_and_then_with_its_own_scores():
    old, new = random_in(IN_BRAZIL), random_in(IN_BRAZIL | PLANTED) * 10
    found = search(models=models(old, new), thresholds=[0.5, 4])
    assert [(each["conditions"], each["against"]) for each in found["slices"]] == [
        (TABLETS_IN_INDIA, "baseline"),
        (BRAZIL, "expected"),
    ]
    first = found["slices"][0]
    assert (first["metric"], first["reference"]) == ("auc", pytest.approx(roc_auc_score(LABELS[PLANTED], old[PLANTED])))
    assert first["recall"]["value"] == pytest.approx(recall_score(LABELS[PLANTED], new[PLANTED] >= 4))
    assert search(models=models(old, new)[::-1], thresholds=[4, 0.5], baseline="old") == found
    assert search(models=models(-old, new), thresholds=[0.5, 4], directions=["lower", "higher"]) == found
    assert conditions(search(models=models(old, new), baseline="new")) == [BRAZIL]


def test_a_challenger_with_wrong_odds_has_regressed_though_it_ranks_alike():
    (found,) = search(models=models(GOOD, odds_times(1 / 4, IN_BRAZIL)))["slices"]
    assert (found["conditions"], found["metric"], found["against"]) == (BRAZIL, "observed_expected", "baseline")


def test_a_challenger_that_is_worse_everywhere_has_no_slice():
    noisy = logit(GOOD) + 2 * np.random.default_rng(1).standard_normal(SIZE)
    assert search(models=models(GOOD, noisy))["slices"] == []


def class_problem():
    """Calibrated probabilities of four classes, which are far less certain in the United States."""
    random = np.random.default_rng(3)
    matrix = softmax(random.standard_normal((SIZE, 4)) * np.where(COLUMNS["country"] == "US", 1, 3)[:, None], axis=1)
    labels = (random.random((SIZE, 1)) > matrix.cumsum(axis=1)[:, :-1]).sum(axis=1)
    broken = np.where((PLANTED & (np.arange(SIZE) % 2 == 0))[:, None], matrix[::-1], matrix)
    return labels, matrix, broken


def test_several_classes_are_searched_for_more_errors_than_their_confidence_predicts():
    labels, matrix, broken = class_problem()
    assert search(labels=labels, score_matrix=matrix)["slices"] == []
    response = search(labels=labels, score_matrix=broken)
    (found,) = response["slices"]
    assert (response["task"], found["conditions"], found["metric"]) == ("multiclass", TABLETS_IN_INDIA, "accuracy")
    assert found["estimate"]["value"] == pytest.approx(np.mean((broken.argmax(axis=1) == labels)[PLANTED]))
    assert found["reference"] == pytest.approx(broken[PLANTED].max(axis=1).mean(), abs=0.02)
    assert search(labels=labels, predictions=broken.argmax(axis=1), confidences=broken.max(axis=1)) == response

    unsure = search(labels=labels, predictions=matrix.argmax(axis=1))
    assert (conditions(unsure), codes(unsure)) == ([[{"by": "country", "value": "US"}]], {"no_scores"})


def test_two_models_of_several_classes_are_compared_on_their_errors():
    labels, matrix, broken = class_problem()
    (found,) = search(labels=labels, models=models(matrix, broken, "score_matrix"))["slices"]
    assert (found["conditions"], found["metric"], found["against"]) == (TABLETS_IN_INDIA, "accuracy", "baseline")
    assert found["reference"] == pytest.approx(np.mean((matrix.argmax(axis=1) == labels)[PLANTED]))


def test_a_few_hard_users_are_no_slice():
    user = np.where(PLANTED, np.arange(SIZE) % 4, 4 + np.arange(SIZE) // 20)
    assert conditions(search(random_in(user < 2))) == [TABLETS_IN_INDIA]
    assert conditions(search(random_in(user < 2), clusters=user)) == []


def repeated_users():
    """Rows of 150 users who each have a risk that the scores lack, and a country."""
    random = np.random.default_rng(4)
    user = random.integers(150, size=SIZE)
    labels = random.random(SIZE) < expit(NOISE - 1 + 1.2 * random.standard_normal(150)[user])
    return user, {"scores": expit(NOISE), "labels": labels, "country": (user % 12).astype(str)}


@pytest.mark.parametrize("name", ["user_id", "patientID", "Subject"])
def test_an_unused_id_with_a_design_effect_is_taken_as_clusters(name):
    user, rows = repeated_users()
    assert table_search(**rows)["slices"]
    found = table_search(**rows, **{name: user})
    assert (found["slices"], codes(found), found["columns_used"]["clusters"]) == ([], {"clusters_assumed"}, [name])
    assert found["data"] == table_search(**rows, **{name: user}, options={"clusters": name})["data"]
    assert "clusters_assumed" in codes(table_search(**rows, **{name: user}, options={"segments": ["country"]}))


def test_dates_are_only_warned_of_and_an_id_without_a_design_effect_is_searched():
    user, rows = repeated_users()
    days = np.datetime64("2026-01-01T08:00") + (user * 24 * 60 + np.arange(SIZE) % 600).astype("timedelta64[m]")
    for column in (days.astype("datetime64[ms]"), days.astype(str)):
        assert codes(table_search(**rows, seen=column)) == {"maybe_clustered"}
    found = table_search(odds_times(1 / 6, user % 25 == 7), store_id=user % 25)
    assert (conditions(found), found["warnings"]) == ([[{"by": "store_id", "value": "7"}]], [])
    found = table_search(odds_times(1 / 6, user % 25 == 7), user_id=user % 25, **COLUMNS)
    assert (found["slices"], found["skipped_columns"][0]["name"]) == ([], "user_id")


def test_rows_that_are_copies_are_warned_of():
    user = np.arange(SIZE) % 150
    rows = {"labels": LABELS[user], "scores": GOOD[user], "segments": {"user": user}}
    assert "repeated_rows" in codes(answer("slices", **rows))
    assert "repeated_rows" not in codes(answer("slices", **rows, clusters=user))
    assert "repeated_rows" not in codes(search(GOOD.round(2)))


def test_one_of_a_thousand_values_is_found_and_the_limit_on_pairs_is_stated():
    random = np.random.default_rng(6)
    many = {
        name: np.where(random.random(SIZE) < 0.5, random.integers(1000, size=SIZE), random.integers(30, size=SIZE))
        for name in "ab"
    }
    noise = {f"x{at}": random.integers(2, size=SIZE) for at in range(45)}
    found = search(random_in(many["b"] == 7), segments=noise | many)
    assert conditions(found) == [[{"by": "b", "value": "7"}]]
    assert "only 1,000 of their 1,128 pairs" in found["warnings"][0]["message"]


@pytest.mark.parametrize(
    "scores", [GOOD, expit(3.5 * (NOISE + 3.5 * (LABELS - 0.5)) + logit(0.25))], ids=["", "strong"]
)
def test_a_table_is_searched_in_every_column_but_those_that_leak(scores):
    harmless = {"predicted": scores >= 0.5, "other class": 1 - scores, "older": logit(scores) + 2 * NOISE[::-1]}
    leaks = {"outcome": np.where(LABELS, "fraud", "fine"), "right": (scores >= 0.5) == LABELS}
    leaks["loss"] = (scores - LABELS) ** 2
    unfit = {"id": np.arange(SIZE).astype(str), "rare": (np.arange(SIZE) % 900).astype(str), "n": np.arange(SIZE)}
    found = table_search(scores, **COLUMNS, **harmless, **leaks, **unfit)
    skipped = {each["name"]: each for each in found["skipped_columns"]}
    assert (found["slices"], skipped.keys()) == ([], leaks.keys() | unfit.keys())
    assert {name for name, each in skipped.items() if "leak" in each} == leaks.keys()
    assert [each["code"] for each in found["warnings"]] == ["possible_leak"] * 3
    assert "where outcome = fraud," in found["warnings"][0]["message"]
    assert "where right = false," in found["warnings"][1]["message"]
    assert "nothing_searched" in codes(table_search(scores, id=unfit["id"], right=leaks["right"]))


def test_the_summary_does_not_call_a_skipped_column_a_model():
    table = pl.DataFrame({"label": LABELS, "score": GOOD, "outcome": LABELS})
    assert "possible_leak: The column" in str(rocserve.slices(table))


def test_the_one_weak_segment_of_a_perfect_model_is_found():
    found = search(np.where(PLANTED, (NOISE > 0) * LABELS, LABELS), segments={"new": PLANTED}, numeric_segments=None)
    assert conditions(found) == [[{"by": "new", "value": "true"}]]


@pytest.mark.parametrize(
    ("risks", "shift", "fault"),
    [
        ((0.3, 0.02), 1.8, np.negative),
        ((0.1, 0.01), 1.8, np.negative),
        ((0.8, 0.02), 1.8, np.negative),
        ((0.3, 0.3), 3.5, np.negative),
        ((0.3, 0.02), 1.8, np.random.default_rng(0).permutation),
        ((0.3, 0.02), 1.8, np.mean),
    ],
)
def test_a_broken_segment_is_named_though_its_risk_is_unlike_the_rest(risks, shift, fault):
    risk = np.where(IN_BRAZIL, *risks)
    labels = np.random.default_rng(1).random(SIZE) < risk
    sound = logit(risk) + shift * (NOISE + shift * (labels - 0.5))
    broken = sound.copy()
    broken[IN_BRAZIL] = fault(sound[IN_BRAZIL])

    def named(**output):
        found = answer("slices", labels=labels, segments={"new": IN_BRAZIL}, **output)
        return conditions(found) + [[each["leak"]] for each in found["skipped_columns"]]

    assert named(scores=broken) == named(models=models(sound, broken)) == [[{"by": "new", "value": "true"}]]
    assert named(scores=sound) == []


def test_an_inverted_range_of_the_main_feature_is_found():
    feature, random = np.nan_to_num(COLUMNS["age"] / 10 - 7, nan=-2), np.random.default_rng(1)
    labels, scores = (
        random.random(SIZE) < expit(feature + NOISE),
        feature + np.where(COLUMNS["age"] > 72, -NOISE, NOISE),
    )
    found = search(scores, labels=labels, segments=None)
    assert conditions(found) == [[{"by": "age", "above": 72, "at_most": None}]]


def test_ranges_of_the_score_itself_are_no_slices_in_very_many_rows():
    log_odds = np.linspace(-9, 5, 3000)
    risk, rows = expit(log_odds), 1e5 * np.exp(-((log_odds + 2) ** 2) / 8)
    counts, scores = np.round(np.concatenate([rows * risk, rows * (1 - risk)])), np.tile(risk, 2)
    found = answer(
        "slices", labels=np.arange(6000) < 3000, scores=scores, counts=counts, numeric_segments={"x": scores}
    )
    assert (found["searched"], found["slices"]) == (20, [])


@pytest.mark.parametrize("labels", [np.zeros(SIZE), np.ones(SIZE), np.arange(SIZE) == 0])
def test_one_class_or_one_positive_gives_no_slice(labels):
    assert search(GOOD, labels=labels)["slices"] == search(labels=labels, models=models(GOOD, SHUFFLED))["slices"] == []


def test_the_calibration_is_the_isotonic_regression_on_bins_that_keep_the_order():
    binned = BinnedScores.of(Sample(SIZE), LABELS == 1, Scores(GOOD.round(3)))
    assert (np.diff((binned.cell % binned.bins).astype(int)[np.argsort(GOOD)]) >= 0).all()
    rows = binned.total.mass.sum(axis=0)
    expected = isotonic_regression(binned.total.mass[1] / rows, weights=rows).x
    np.testing.assert_allclose(IsotonicFit(binned.total).probability, expected)


def test_packed_tables_are_plain_counts():
    random = np.random.default_rng(7)
    sample = Sample(SIZE, random.uniform(1, 2, SIZE))
    columns = [Levels.of(random.integers(count, size=SIZE).astype(np.uint8), count) for count in (3, 2, 200, 2, 4)]
    binned, searched = BinnedScores.of(sample, LABELS == 1, Scores(NOISE)), [(1,), *combinations(range(5), 2)]
    expected = [np.zeros((32, *(columns[at].count for at in each))) for each in searched]
    for each, table in zip(searched, expected, strict=True):
        np.add.at(table, (binned.coarse_cell_of_row, *(columns[at].of_row for at in each)), sample.squares)
    joined = np.hstack([table.reshape(32, -1) for table in expected])
    np.testing.assert_allclose(Layout(columns, searched).count(binned).squares, joined)


def test_the_summary_names_the_slice_and_its_rates():
    summary = str(rocserve.slices(labels=LABELS, scores=random_in(PLANTED), threshold=0.5, **BY))
    assert "there is one where the model does significantly worse" in summary
    assert f"country = IN and device = tablet  {PLANTED.sum():,}" in summary
    assert "At the threshold" in summary


CLASSES = {"score_matrix": np.full((SIZE, 3), 1 / 3), "classes": [0, 1, 2]}


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"scores": NOISE}, "/segments"),
        (BY | {"scores": NOISE, "baseline": "old"}, "/baseline"),
        (BY | {"scores": NOISE, "prevalence": 0.1}, "/prevalence"),
        (BY | {"predictions": LABELS, "threshold": 0.5}, "/threshold"),
        (BY | {"models": models(NOISE, NOISE), "baseline": "older"}, "/baseline"),
        (BY | {"models": models(NOISE, NOISE), "threshold": 0, "thresholds": [0, 1]}, "/thresholds"),
        (BY | {"models": [*models(NOISE, NOISE), {"name": "third", "scores": NOISE}]}, "/models"),
        (BY | CLASSES | {"threshold": 0.5}, "/threshold"),
        (BY | CLASSES | {"margin": 0.1}, "/margin"),
        (BY | CLASSES | {"labels": None, "label_matrix": np.ones((SIZE, 3))}, "/label_matrix"),
    ],
)
def test_errors(fields, pointer):
    assert refusal("slices", **{"labels": LABELS} | fields)[:2] == (422, pointer)
