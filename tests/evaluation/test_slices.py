from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.metrics import recall_score, roc_auc_score

import rocserve
from rocserve.core.counting.problem import Scores
from rocserve.core.counting.sample import Sample
from rocserve.core.search.levels import Levels
from rocserve.core.search.tables import BinnedScores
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
PLANTED = holds(TABLETS_IN_INDIA, COLUMNS)


def scores(weak=False, shift=0.4):
    return expit(NOISE + np.where(weak, shift, 1.8) * LABELS - 1.5)


def search(scores, **fields):
    return answer("slices", labels=LABELS, scores=scores, **BY | fields)


def conditions(found):
    return [each["conditions"] for each in found["slices"]]


def models(old, new):
    return [{"name": "old", "scores": old}, {"name": "new", "scores": new}]


def test_an_even_model_has_no_slices():
    found = search(scores(), threshold=0.5)
    # Age has 8 ranges, 12 longer runs of them, and null.
    assert found["searched"] == 3 * (4 + 3 + 21 + 4 * 3 + 4 * 21 + 3 * 21)
    assert (found["slices"], found["skipped_columns"], found["warnings"]) == ([], [], [])


def test_a_weak_pair_is_found_once_with_its_own_figures():
    weak, weights = scores(PLANTED), RANDOM.uniform(0.5, 2, SIZE)
    (found,) = search(weak, weights=weights)["slices"]
    assert (found["conditions"], found["metric"], found["data"]["rows"]) == (TABLETS_IN_INDIA, "auc", PLANTED.sum())
    cell = np.char.add(COLUMNS["country"], COLUMNS["device"])
    areas, sizes = {}, {}
    for name in set(cell):
        rows = cell == name
        areas[name] = roc_auc_score(LABELS[rows], weak[rows], sample_weight=weights[rows])
        sizes[name] = np.bincount(LABELS[rows], weights[rows]).prod() / weights[rows].sum()
    own, _ = areas.pop("INtablet"), sizes.pop("INtablet")
    reference = np.average([*areas.values()], weights=[*sizes.values()])
    figures = found["estimate"]["value"], found["reference"], found["difference"]["value"]
    assert figures == pytest.approx((own, reference, own - reference))
    assert found["difference"]["high"] - found["difference"]["value"] > 3 * found["difference"]["standard_error"]


def test_runs_of_ranges_and_nulls_are_conditions_and_the_worst_comes_first():
    age = COLUMNS["age"]
    weak = scores(np.isnan(age) | (age > np.nanquantile(age, 0.75)), np.where(np.isnan(age), -0.5, 0.9))
    older = {"by": "age", "above": np.nanquantile(age, 0.75), "at_most": None}
    assert conditions(search(weak)) == [[{"by": "age", "value": None}], [older]]
    assert len(search(weak, max_slices=1)["slices"]) == len(search(weak, margin=0.2)["slices"]) == 1


def test_the_direction_and_the_order_of_the_rows_change_nothing():
    weak, order = scores(PLANTED).round(2), RANDOM.permutation(SIZE)
    turned = {field: {name: column[order] for name, column in by.items()} for field, by in BY.items()}
    found = answer("slices", labels=LABELS[order], scores=-weak[order], direction="lower", threshold=-0.4, **turned)
    assert found["slices"] == close_to(search(weak, threshold=0.4)["slices"])
    assert "worse_than_chance" in codes(search(weak, direction="lower"))


def test_counts_are_repeated_rows_and_dropped_rows_are_counted():
    counts, weak = np.arange(SIZE) % 3, np.where(np.arange(SIZE) % 10, scores(PLANTED), np.nan)
    repeated = {field: {name: column.repeat(counts) for name, column in by.items()} for field, by in BY.items()}
    found = answer("slices", labels=LABELS.repeat(counts), scores=weak.repeat(counts), drop_missing=True, **repeated)
    assert found == close_to(search(weak, counts=counts, drop_missing=True))
    assert found["slices"][0]["data"]["dropped"] == counts[PLANTED & np.isnan(weak)].sum()


@pytest.mark.parametrize(("shift", "metric", "label"), [(-1.2, "recall", 1), (1.2, "fpr", 0)])
def test_a_shifted_slice_ranks_well_but_errs_at_the_threshold(shift, metric, label):
    shifted = NOISE + 1.8 * LABELS + shift * PLANTED
    found = search(shifted, threshold=1)["slices"][0]
    assert (found["conditions"], found["metric"]) == (TABLETS_IN_INDIA, metric)
    rates = [np.mean(shifted[side & (label == LABELS)] >= 1) for side in (PLANTED, ~PLANTED)]
    assert [found["estimate"]["value"], found["reference"]] == pytest.approx(rates)


def test_a_challenger_is_held_to_the_baseline_on_the_same_rows():
    hard = COLUMNS["country"] == "US"
    old, new = scores(hard), scores(hard | PLANTED) * 10
    rows = {"labels": LABELS, **BY}
    found = answer("slices", **rows, models=models(old, new), thresholds=[0.5, 5])
    assert conditions(found) == [TABLETS_IN_INDIA] * 2
    assert {each["metric"]: each["reference"] for each in found["slices"]} == pytest.approx(
        {
            "auc": roc_auc_score(LABELS[PLANTED], old[PLANTED]),
            "recall": recall_score(LABELS[PLANTED], old[PLANTED] >= 0.5),
        }
    )
    assert answer("slices", **rows, models=models(old, new)[::-1], thresholds=[5, 0.5], baseline="old") == found
    assert answer("slices", **rows, models=models(old, new), baseline="new")["slices"] == []
    assert answer("slices", **rows, models=models(old, new), margin=0.3)["slices"] == []


def test_a_challenger_is_searched_in_a_feature_that_both_models_lean_on():
    feature = NOISE + 1.5 * LABELS
    other = np.random.default_rng(1).standard_normal(SIZE)
    old, new = (feature + 0.8 * (other + shift * LABELS) for shift in (1, np.where(feature < 0.5, 0.3, 1)))
    by = {"numeric_segments": {"feature": feature}, "segments": {"predicted": new > 1}}
    found = answer("slices", labels=LABELS, models=models(old, new), **by)
    assert [each["name"] for each in found["skipped_columns"]] == ["predicted"]
    assert conditions(found)[0][0]["at_most"] < 1


def test_a_few_hard_users_are_no_weak_slice():
    user = np.where(PLANTED, np.arange(SIZE) % 4, 4 + np.arange(SIZE) // 20)
    weak = scores(user < 2, -0.5)
    assert conditions(search(weak)) == [TABLETS_IN_INDIA]
    assert conditions(search(weak, clusters=user)) == []


def test_one_of_a_thousand_values_is_found_and_the_limit_on_pairs_is_said():
    many = {
        name: np.where(RANDOM.random(SIZE) < 0.5, RANDOM.integers(1000, size=SIZE), RANDOM.integers(30, size=SIZE))
        for name in "ab"
    }
    noise = {f"x{at}": RANDOM.integers(2, size=SIZE) for at in range(45)}
    found = search(scores(many["b"] == 7, -0.3), segments=noise | many)
    assert conditions(found) == [[{"by": "b", "value": "7"}]]
    assert "only 1,000 of their 1,128 pairs" in found["warnings"][0]["message"]


def test_a_table_is_searched_in_every_column_but_those_that_leak():
    good = scores()
    leaks = {
        "predicted": (good >= 0.5, "from the score,"),
        "other class": (1 - good, "from the score,"),
        "older model": (NOISE * 0.7 + RANDOM.normal(0, 0.7, SIZE) + 1.5 * LABELS, "from the score,"),
        "outcome": (np.where(LABELS, "fraud", "fine"), "from the label"),
        "right": ((good >= 0.5) == LABELS, "score and the label"),
        "loss": ((good - LABELS) ** 2, "score and the label"),
        "id": (np.arange(SIZE).astype(str), "1,000"),
        "rare": ((np.arange(SIZE) % 900).astype(str), "10 rows of each class"),
    }
    table = pl.DataFrame({"label": LABELS, "score": good, **COLUMNS, **{name: of for name, (of, _) in leaks.items()}})
    found = rocserve.slices(table).to_dict()
    reasons = {each["name"]: each["reason"] for each in found["skipped_columns"]}
    assert reasons.keys() == leaks.keys()
    assert [name for name, (_, words) in leaks.items() if words not in reasons[name]] == []
    assert (found["slices"], found["searched"]) == ([], search(good)["searched"])
    assert "nothing_searched" in codes(rocserve.slices(table.select("label", "score", "id", "right")).to_dict())


def test_the_errors_of_a_strong_model_are_no_slice():
    strong = expit(NOISE + 3.5 * (LABELS - 0.5))
    by = {"segments": {"right": (strong >= 0.5) == LABELS}, "numeric_segments": {"loss": (strong - LABELS) ** 2}}
    found = search(strong, **by)
    assert (found["slices"], len(found["skipped_columns"])) == ([], 2)


@pytest.mark.parametrize("inside", [0.5, expit(NOISE), (NOISE > 0) * LABELS], ids=["constant", "noise", "misses"])
def test_the_one_weak_segment_of_a_perfect_model_is_found(inside):
    found = search(np.where(PLANTED, inside, LABELS), segments={"new": PLANTED}, numeric_segments=None)
    assert conditions(found) == [[{"by": "new", "value": "true"}]]


def test_rows_with_a_fallback_score_and_columns_that_the_model_uses_are_no_leaks():
    failed = RANDOM.random(SIZE) < 0.05
    risky = RANDOM.random(SIZE) < np.where(LABELS, 0.6, 0.2)
    found = search(np.where(failed, 9, NOISE + 1.8 * LABELS + risky), segments={"failed": failed, "risky": risky})
    assert (conditions(found), found["skipped_columns"]) == ([[{"by": "failed", "value": "true"}]], [])


@pytest.mark.parametrize(
    ("risks", "shift", "fault"),
    [
        ((0.3, 0.02), 1.8, np.negative),
        ((0.1, 0.01), 1.8, np.negative),  # Its scores then all lie above the others, as a predicted class's do.
        ((0.8, 0.02), 1.8, np.negative),
        ((0.3, 0.3), 3.5, np.negative),
        ((0.3, 0.02), 1.8, np.random.default_rng(0).permutation),
        ((0.3, 0.02), 1.8, np.mean),
    ],
)
def test_a_broken_segment_is_found_though_it_goes_with_the_score_or_the_label(risks, shift, fault):
    inside = COLUMNS["country"] == "BR"
    risk = np.where(inside, *risks)
    labels = np.random.default_rng(1).random(SIZE) < risk
    sound = logit(risk) + shift * (NOISE + shift * (labels - 0.5))
    broken = sound.copy()
    broken[inside] = fault(sound[inside])
    rows, wanted = {"labels": labels, "segments": {"new": inside}}, [[{"by": "new", "value": "true"}]]
    assert conditions(answer("slices", **rows, scores=broken)) == wanted
    assert conditions(answer("slices", **rows, models=models(sound, broken))) == wanted
    assert conditions(answer("slices", **rows, scores=sound)) == []


def test_an_inverted_range_of_the_main_feature_is_found():
    feature, random = COLUMNS["age"] / 10 - 7, np.random.default_rng(1)
    labels, old = random.random(SIZE) < expit(np.nan_to_num(feature, nan=-2) + NOISE), COLUMNS["age"] > 72
    scores = np.nan_to_num(feature, nan=-2) + np.where(old, -NOISE, NOISE)
    found = answer("slices", labels=labels, scores=scores, numeric_segments={"age": COLUMNS["age"]})
    assert conditions(found) == [[{"by": "age", "above": 72, "at_most": None}]]


def test_the_inner_ranges_of_a_column_that_goes_with_the_score_are_not_weak_for_that():
    """The counts are those of two correlated normal scores on a grid, in 37 million rows."""
    label, own, other = (each.ravel() for each in np.meshgrid([0, 1], *2 * [np.linspace(-4, 6, 81)]))
    first, second = own - 1.5 * label, other - 0.6 * label
    density = np.exp(-(first**2 - 0.8 * first * second + second**2) / (2 * (1 - 0.4**2)))
    counts = np.round(density * np.where(label, 1e4, 9e4))
    found = answer("slices", labels=label, scores=own, counts=counts, numeric_segments={"other": other})
    assert (found["searched"], found["slices"]) == (20, [])


def test_packed_tables_are_plain_counts():
    sample = Sample(SIZE, RANDOM.uniform(1, 2, SIZE))
    columns = [Levels.of(RANDOM.integers(count, size=SIZE).astype(np.uint8), count) for count in (3, 2, 200, 2, 4)]
    binned = BinnedScores.of(sample, LABELS == 1, [Scores(NOISE)], [None])
    wanted = [(1,), *combinations(range(5), 2)]
    for each, table in zip(wanted, binned.tables(columns, wanted), strict=True):
        expected = np.zeros((32, *(columns[at].count for at in each)))
        np.add.at(expected, (binned.cells[0], *(columns[at].of_row for at in each)), sample.squares)
        np.testing.assert_allclose(table.squares.reshape(expected.shape), expected)


def test_the_summary_names_the_slice():
    summary = str(rocserve.slices(labels=LABELS, scores=scores(PLANTED), **BY))
    assert "there is one where the model is surely worse than elsewhere" in summary
    assert f"country = IN and device = tablet  {PLANTED.sum():,}" in summary


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"scores": NOISE}, "/segments"),
        (BY | {"scores": NOISE, "baseline": "old"}, "/baseline"),
        (BY | {"scores": NOISE, "prevalence": 0.1}, "/prevalence"),
        (BY | {"models": models(NOISE, NOISE), "baseline": "older"}, "/baseline"),
        (BY | {"models": models(NOISE, NOISE), "threshold": 0, "thresholds": [0, 1]}, "/thresholds"),
        (BY | {"models": [*models(NOISE, NOISE), {"name": "third", "scores": NOISE}]}, "/models"),
        (
            BY | {"models": [{"name": "a", "scores": NOISE}, {"name": "b", "predictions": LABELS}]},
            "/models/1/predictions",
        ),
        (BY | {"score_matrix": np.full((SIZE, 3), 1 / 3), "classes": [0, 1, 2]}, "/labels"),
    ],
)
def test_refusals(fields, pointer):
    assert refusal("slices", labels=LABELS, **fields)[:2] == (422, pointer)


def test_rows_that_are_copies_are_warned_of():
    user = np.arange(SIZE) % 150
    rows = {"labels": LABELS[user], "scores": scores()[user], "segments": {"user": user}}
    assert "repeated_rows" in codes(answer("slices", **rows))
    assert "repeated_rows" not in codes(answer("slices", **rows, clusters=user))
    assert "repeated_rows" not in codes(search(scores().round(2)))
