"""Any mixture of options on awkward rows gets a response in every form, and the command's status follows the alarms."""

import numpy as np
import polars as pl
import pytest

import rocserve
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.endpoints.monitor.wording import sentence
from tests.cli.running import run


def awkward_request(seed):
    random = np.random.default_rng(seed)
    rows = random.choice([1, 3, 8, 60, 400])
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
        random.choice([{"labelled_until": "1970-01-19"}, {"label_delay": "2d"}]),
        {"as_of": "1970-01-25T12:00"},
        {"segments": {"region": random.choice(["a", "b", None], rows).tolist()}},
        {"numeric_segments": {"age": random.choice([1, 2.5, 7, np.nan], rows)}},
        {"features": {"channel": random.choice(["web", "app", None], rows, p=random.dirichlet([0.3] * 3)).tolist()}},
        {"numeric_features": {"amount": random.choice([0, 1e300, -3.5, np.nan], rows, p=random.dirichlet([0.3] * 4))}},
    )
    for option in options:
        request |= option if random.random() < 0.3 else {}
    if random.random() < 0.4:
        for name in ("scores", "threshold", "decide_on", "prevalence", "fpr_range"):
            request.pop(name, None)
        request |= random.choice(
            [
                {"predictions": random.integers(2, size=rows)},
                {
                    "predictions": random.integers(3, size=rows),
                    "classes": [0, 1, 2],
                    "confidences": random.random(rows),
                },
                {"predictions": random.integers(3, size=rows), "classes": [0, 1], "abstain": [2]},
                {"score_matrix": random.dirichlet([1] * 3, rows)},
            ]
        )
    return request


@pytest.mark.parametrize("seed", range(120))
def test_awkward_rows_are_all_accounted_for(seed):
    request = awkward_request(seed)
    result = rocserve.monitor(**request)
    periods = result.to_dict()["periods"]
    sent = request.get("counts", np.ones(len(request["times"]))).sum()
    assert sum(period["data"]["rows"] + period["data"]["unlabelled"] for period in periods) == sent
    for period in periods:
        for estimate in filter(None, [period.get("psi"), *(period.get("changes") or {}).values()]):
            assert estimate["low"] is None or estimate["low"] <= estimate["value"] <= estimate["high"]
    assert "The reference is the" in " ".join(str(result).split())
    if seed % 30 == 0:
        assert "PSI" in [axes.get_ylabel() for axes in result.plot().axes]


DAYS = {"steady": ([1, 0], [0.9, 0.1]), "worse": ([0, 1], [0.9, 0.1]), "moved": ([1, 0], [0.99, 0.95])}


def table(*days):
    rows = [(at * 86_400, *row, 500) for at, day in enumerate(days) for row in zip(*DAYS[day], strict=True)]
    return pl.DataFrame(rows, ["at", "label", "score", "n"], orient="row")


@pytest.mark.parametrize(
    ("days", "flags", "status", "says"),
    [
        (["steady"], [], 0, "No alarm since 1970-01-02, when the reference ended. Judged on labels up to 1970-01-02."),
        (["worse"], [], 3, "Alarm: degraded, since 1970-01-02."),
        (["worse", "steady"], [], 0, "No alarm since 1970-01-03, when the last one ended."),
        (["moved"], [], 0, "Alarm: drifted, since 1970-01-02."),
        (["moved"], ["--fail-on", "drifted"], 3, "Alarm: drifted, since 1970-01-02."),
        ([], [], 4, "Inconclusive: no alarm, but too little evidence. No day was judged on labels."),
    ],
)
def test_the_command_fails_while_an_alarm_stands(days, flags, status, says, tmp_path):
    table("steady", *days).write_csv(file := tmp_path / "counts.csv")
    done = run("monitor", file, "times=at", "counts=n", *flags)
    assert (done.status, done.out.startswith(says)) == (status, True)


@pytest.mark.parametrize(
    ("until", "span"), [(None, "since 2026-01-02 (raised 2026-01-06)"), ("2026-01-09", "from 2026-01-02")]
)
def test_a_line_for_several_metrics_is_dated_from_the_earliest(until, span):
    shared = {"kind": "degraded", "until": until, "before": 0.9, "after": 0.7}
    alarms = [
        {"metric": "average_precision", "since": "2026-01-05", "raised": "2026-01-06", **shared},
        {"metric": "auc", "since": "2026-01-02", "raised": "2026-01-07", **shared},
    ]
    assert span in sentence(MonitorRequest.model_construct(period="day"), alarms)


def test_the_plot_shades_each_episode_on_its_metric_and_names_the_features_that_moved():
    rows = table("steady", "steady", "worse", "steady", "moved")
    rows = rows.with_columns(age=pl.when(pl.col("at") < 3 * 86_400).then(30.0))
    plot = rocserve.monitor(rows, times="at", counts="n", numeric_features="age").plot()
    shaded = {
        axes.get_label(): [
            (bars.get_label(), *bar.get_extents().intervalx)
            for bars in axes.collections
            for bar in bars.get_paths()
            if not bars.get_label().startswith("_")
        ]
        for axes in plot.axes
    }
    degraded, drifted = ("degraded", 2, 3), ("drifted", 4, 5)
    assert (shaded["auc"], shaded["psi"]) == ([degraded], [drifted])
    assert set(shaded["alarms"]) == {degraded, drifted, ("drifted", 3, 5)}
    assert {text.get_text() for text in plot.axes[-1].texts} == {"all rows", "the scores", "feature age"}
