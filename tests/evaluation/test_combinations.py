"""Every mix of options is either refused, or well formed and true to the laws, in every figure that it has."""

import gc
import os
from functools import cache

import jsonschema
import numpy as np
import pytest

import rocserve
from tests.answers import answer, close_to, leaves, refusal
from tests.contract import DOCUMENT, PATHS
from tests.evaluation.combinations import random_request, row_count, taken, with_extremes, with_scores

SEEDS = range(int(os.environ.get("COMBINATIONS", 250)))
CHOOSING = {"optimize", "min_precision", "min_recall", "max_flagged_rate", "at_fpr", "at_tpr"}


@cache
def answered():
    """The seed, endpoint, request and response of each request that has a meaning."""
    found, refusals = [], set()
    for seed in SEEDS:
        name, fields = random_request(seed)
        try:
            found.append((seed, name, fields, answer(name, **fields)))
        except rocserve.InputError:
            status, pointer, _ = refusal(name, **fields)
            refusals.add((status, bool(pointer)))
    assert refusals == {(422, True)}
    assert len(found) > len(SEEDS) / 2
    return found


def without_resampling():
    return [case for case in answered() if "bootstrap" not in case[2]]


def assert_alike(found, expected, seed, but=()):
    found, expected = (
        {at: leaf for at, leaf in leaves(each).items() if not any(part in at for part in but)}
        for each in (found, expected)
    )
    assert found.keys() == expected.keys(), seed
    unequal = {at: leaf for at, leaf in expected.items() if found[at] != leaf}
    assert {at: found[at] for at in unequal} == close_to(unequal, 1e-10), seed


def closed(schema):
    """The document leaves objects open, so that fields can be added. Here an undescribed field is a fault."""
    return schema | {"additionalProperties": False} if "properties" in schema else schema


def test_responses_are_as_the_openapi_document_says():
    components = {"schemas": {name: closed(schema) for name, schema in DOCUMENT["components"]["schemas"].items()}}
    for _, name, _, response in answered()[::6]:
        content = DOCUMENT["paths"][PATHS[name]]["post"]["responses"]["200"]["content"]
        jsonschema.Draft202012Validator(content["application/json"]["schema"] | {"components": components}).validate(
            response
        )


@pytest.mark.parametrize("extreme", [False, True])
def test_intervals_hold_their_values_and_nulls_are_explained(extreme):
    for seed, name, fields, usual in answered():
        response = answer(name, **with_extremes(seed, fields)) if extreme else usual
        found, warned = leaves(response), [warning["pointer"] for warning in response["warnings"]]
        for at in (at.removesuffix("standard_error") for at in found if at.endswith("/standard_error")):
            value, low, high = (found[at + member] for member in ("value", "low", "high"))
            if high is None and at.endswith("/ratio/") and warned:
                high = np.inf
            assert warned if low is None else low <= value <= high, (seed, at)
        places = {"/".join(at.split("/")[:depth]) for at in found for depth in range(1, 10)}
        assert places >= set(warned), seed


def test_the_order_of_the_rows_changes_nothing():
    for seed, name, fields, response in without_resampling():
        order = np.random.default_rng(seed).permutation(row_count(fields))
        assert_alike(answer(name, **taken(fields, order)), response, seed)


def test_counts_are_repeated_rows():
    for seed, name, fields, response in without_resampling():
        if "counts" in fields:
            repeated = taken(fields, np.arange(row_count(fields)).repeat(fields["counts"])) | {"counts": None}
            assert_alike(answer(name, **repeated), response, seed)


def test_a_row_without_weight_is_absent():
    for seed, name, fields, response in without_resampling():
        rows, amount = row_count(fields), ("weights", "counts")[seed % 2 or "k" in fields]
        more = taken(fields | {amount: fields.get(amount, np.ones(rows))}, np.r_[0, :rows])
        more = with_scores(more, lambda scores: np.r_[scores[:1] / 3, scores[1:]])
        more[amount][0] = 0
        assert_alike(answer(name, **more), response, seed)


def test_scaling_the_weights_changes_only_the_totals():
    totals = ("/positives", "/negatives", "/confusion/", "/matrix/", *(f"sweep/{n}/" for n in ("tp", "fp", "fn", "tn")))
    for seed, name, fields, response in without_resampling():
        if "weights" in fields:
            scaled = fields | {"weights": fields["weights"] * (1.1e-120 if seed % 2 else 7e150)}
            assert_alike(answer(name, **scaled), response, seed, but=totals)


@pytest.mark.parametrize(("transform", "turns"), [(np.exp, False), (np.negative, True)])
def test_only_the_order_of_the_scores_matters(transform, turns):
    for seed, name, fields, response in without_resampling()[turns::2]:
        if name in ("calibration", "decision") or "predictions" in str(fields):
            continue
        by_default = name == "threshold" and "classes" not in fields and not CHOOSING & fields.keys()
        changed = with_scores({"threshold": 0.5} | fields if by_default else fields, transform)
        for option in {"threshold", "threshold_sweep"} & changed.keys():
            changed[option] = transform(changed[option]).tolist()
        if turns:
            changed["direction"] = "higher" if "direction" in fields else "lower"
        assert_alike(answer(name, **changed), response, seed, but=["/threshold"])


def weights_follow_labels(fields):
    if "weights" not in fields:
        return False
    labels = np.asarray(fields.get("labels", fields.get("label_matrix")))
    return len(set(zip(fields["weights"], map(str, labels), strict=True))) == len(set(fields["weights"]))


def test_a_segment_is_a_request_of_its_rows():
    for seed, name, fields, response in without_resampling():
        if CHOOSING & fields.keys():
            continue
        for segment in response.get("segments", ())[:2]:
            rows = np.flatnonzero(fields["segments"][segment["by"]] == int(segment["value"]))
            if "arms" not in fields or len(set(fields["arms"][rows])) == 2:
                alone = taken(fields, rows) | {"segments": None}
                alone = {option: value for option, value in alone.items() if option not in ("gaps", "cross")}
                differs = ["/warnings", "/task", "/blocking", "/decided_on", "/can_veto", "/conditions", "/gaps"]
                if "comparisons" in response:
                    # Its differences hold jointly over all segments, while each model's own intervals do not.
                    alone["confidence"] = 1 - (1 - fields.get("confidence", 0.95)) / len(response["segments"])
                    intervals = [at for at in leaves(segment) if "/models/" in at and ("/low" in at or "/high" in at)]
                    differs += [*intervals, "/adjusted_p_value"]
                if weights_follow_labels(alone) and not weights_follow_labels(fields):
                    # Only the other rows show that these are weights of strata, which widen the intervals.
                    differs += ["/low", "/high", "/standard_error", "/verdict", "/positives_needed", "/targets"]
                alone = answer(name, **alone)
                assert_alike(alone | {"by": segment["by"], "value": segment["value"]}, segment, seed, but=differs)


def test_an_answer_leaves_nothing_for_the_cycle_collector():
    """Arrays held in a cycle would outlive the memory that was reserved for them."""
    cases = answered()[:100]
    gc.collect()
    gc.disable()
    try:
        for _, name, fields, _ in cases:
            answer(name, **fields)
        assert gc.collect() == 0
    finally:
        gc.enable()
