"""Any mixture of options on awkward rows gets an answer in every form, and the command's status follows the alarms."""

import numpy as np
import polars as pl
import pytest

import rocserve
from tests.cli.running import run


def awkward_request(seed):
    random = np.random.default_rng(seed)
    rows = random.choice([1, 3, 8, 60])
    request = {
        "times": 14 * 86_400 + random.integers(random.choice([1, 2, 9]) * 86_400, size=rows),
        "scores": random.choice([random.random(rows), np.zeros(rows), random.integers(2, size=rows)]),
        "labels": random.choice([0, 1, np.nan], rows, p=random.dirichlet([0.6, 0.6, 0.3])),
    }
    options = (
        {"weights": random.lognormal(size=rows)},
        {"counts": random.integers(1, 500, size=rows)},
        {"clusters": random.integers(random.choice([1, 2, 9]), size=rows)},
        {"threshold": 0.5},
        {"threshold": 0.5, "decide_on": ["brier", "recall", "mcc"]},
        {"prevalence": 0.1},
        {"fpr_range": [0, 0.3]},
        {"period": "hour", "timezone": "Asia/Tokyo"},
        {"labelled_until": "1970-01-19"},
    )
    for option in options:
        request |= option if random.random() < 0.3 else {}
    return request


@pytest.mark.parametrize("seed", range(80))
def test_awkward_rows_are_all_accounted_for(seed):
    request = awkward_request(seed)
    result = rocserve.monitor(**request)
    periods = result.to_dict()["periods"]
    sent = request.get("counts", np.ones(len(request["times"]))).sum()
    assert sum(period["data"]["rows"] + period["data"]["unlabelled"] for period in periods) == sent
    for period in periods:
        for figure in filter(None, [period.get("psi"), *(period.get("changes") or {}).values()]):
            assert figure["low"] is None or figure["low"] <= figure["value"] <= figure["high"]
    assert "The reference is the" in str(result)
    if seed % 20 == 0:
        assert "PSI" in [axes.get_ylabel() for axes in result.plot().axes]


DAYS = {"steady": ([1, 0], [0.9, 0.1]), "worse": ([0, 1], [0.9, 0.1]), "moved": ([1, 0], [0.99, 0.95])}


def table(*days):
    rows = [(at * 86_400, *row, 500) for at, day in enumerate(days) for row in zip(*DAYS[day], strict=True)]
    return pl.DataFrame(rows, ["at", "label", "score", "n"], orient="row")


@pytest.mark.parametrize(
    ("days", "flags", "status", "says"),
    [
        (["steady"], [], 0, "No alarm"),
        (["worse"], [], 3, "Ongoing: degraded"),
        (["worse", "steady"], [], 0, "No alarm now"),
        (["moved"], [], 0, "Ongoing: drifted"),
        (["moved"], ["--fail-on", "drifted"], 3, "Ongoing: drifted"),
        ([], [], 4, "Nothing to judge yet"),
    ],
)
def test_the_command_fails_while_an_alarm_stands(days, flags, status, says, tmp_path):
    table("steady", *days).write_csv(file := tmp_path / "counts.csv")
    done = run("monitor", file, "times=at", "counts=n", *flags)
    assert (done.status, says in done.out.splitlines()) == (status, True)


def test_the_picture_marks_each_alarm_on_the_figure_that_raised_it():
    picture = rocserve.monitor(table("steady", "steady", "worse", "moved"), times="at", counts="n").plot()
    marked = {axes.get_ylabel(): axes.lines[-1].get_xdata().tolist() for axes in picture.axes}
    assert marked == {"ROC AUC": [2.5], "Average precision": [2.5], "PSI": [3.5]}
