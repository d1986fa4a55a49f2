import math
from fractions import Fraction
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rocserve.schemas.requests import Objective
from tests import exact
from tests.answers import answer, codes, scored_rows

OPTIONS = {"beta": 2, "cost_fp": 3, "cost_fn": 2}
RATES = st.sampled_from([0, 0.25, 0.5, 0.75, 1])
CONSTRAINTS = st.fixed_dictionaries(
    {},
    optional=dict.fromkeys(("min_precision", "min_recall", "max_fpr", "max_flagged_rate"), RATES)
    | {"max_flagged": st.integers(0, 12)},
)


def meets(point, name, limit):
    value = point["tp"] + point["fp"] if name == "max_flagged" else point[name[len("min_") :]]
    return value is not None and (value >= limit if name.startswith("min_") else value <= limit)


@settings(max_examples=400)
@given(exact.binary_rows(), st.sampled_from([None, *get_args(Objective)]), CONSTRAINTS)
def test_the_choice_is_the_best_of_all_operating_points(rows, optimize, constraints):
    if "weights" in rows:
        rows["weights"] = [max(weight, 0.25) for weight in rows["weights"]]  # 0.1 would make near-ties.
    if not constraints:
        optimize = optimize or "f1"
    objective = optimize or ("precision" if "min_recall" in constraints else "recall")
    past_all = math.nextafter(max(rows["scores"]), math.inf)
    nothing = exact.confusion(rows, past_all)
    points = [{"threshold": past_all, **nothing, **exact.metrics(**nothing, **OPTIONS)}]
    points += exact.operating_points(rows, **OPTIONS)
    allowed = [
        point
        for point in points
        if point[objective] is not None and all(meets(point, *constraint) for constraint in constraints.items())
    ]

    def merit(point):
        return round(Fraction(point[objective]), 12) * (-1 if objective == "cost" else 1), point["tp"], -point["fp"]

    found = answer("threshold", **rows, optimize=optimize, **constraints, **OPTIONS)
    assert found["threshold"] == (max(allowed, key=merit)["threshold"] if allowed else None)
    assert ("flags_nothing" in codes(found)) == (found["threshold"] == past_all)
    if not allowed:
        assert (found["confusion"], found["metrics"]) == (None, None)
        assert codes(found) & {"constraints_unmet", "undefined"}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("constraint", "limit", "end"),
    [("min_precision", 0.5, "low"), ("min_recall", 0.8, "low"), ("max_fpr", 0.1, "high")],
)
def test_an_assured_constraint_holds_at_the_worse_end_of_the_interval(constraint, limit, end, weighted):
    rows = scored_rows(7, 3_000, shift=2)
    rows |= {constraint: limit, "weights": np.where(rows["labels"], 1.0, 3.0) if weighted else None}
    plain, assured = (answer("threshold", **rows, assured=assured)["metrics"] for assured in (False, True))
    name, sign = constraint[len("min_") :], 1 if end == "low" else -1
    assert sign * plain[name][end] < sign * limit <= sign * assured[name][end]
