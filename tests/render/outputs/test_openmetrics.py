"""Gauges, as Prometheus's client library and promtool read them."""

import shutil
import subprocess
from types import SimpleNamespace

import pytest
from prometheus_client import parser as classic
from prometheus_client.openmetrics import exposition
from prometheus_client.openmetrics import parser as strict

from tests.answers import saved, scored_rows
from tests.render.outputs.results import CASES, NAMES, case
from tests.server import shared_server


def samples(text, parser=strict):
    return [each for family in parser.text_string_to_metric_families(text) for each in family.samples]


def values(name, gauge, **labels):
    found = samples(saved(case(name), "prom").decode())
    return [each.value for each in found if each.name == f"rocserve_{gauge}" and labels.items() <= each.labels.items()]


@pytest.mark.parametrize("name", CASES)
def test_both_parsers_read_the_same_distinct_series(name):
    text = saved(case(name), "prom").decode()
    found = samples(text)
    assert found == samples(text, classic)
    assert len({(each.name, *sorted(each.labels.items())) for each in found}) == len(found) > 0


@pytest.mark.parametrize("name", ["names", "worse", "report over time"])
def test_the_client_library_writes_the_same_text(name):
    text = saved(case(name), "prom")
    registry = SimpleNamespace(collect=lambda: strict.text_string_to_metric_families(text.decode()))
    assert exposition.generate_latest(registry) == text


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
@pytest.mark.parametrize("name", ["names", "worse", "report over time"])
def test_promtool_finds_no_fault(name):
    checked = subprocess.run(["promtool", "check", "metrics"], input=saved(case(name), "prom"), capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, b"")


def test_estimates_differences_and_conclusions():
    [pair] = case("worse").comparisons
    assert values("worse", "difference_high", metric="auc", model="old", baseline="new")[0] == pair.auc.high
    assert values("worse", "estimate", metric="auc", model="new")[0] == case("worse").models[0].auc.value
    assert (values("worse", "verdict", verdict="worse"), sum(values("worse", "verdict"))) == ([1], 1)
    assert values("worse", "target", metric="auc", outcome="missed") == [1]


def test_every_name_keeps_a_series_of_its_own():
    assert len(values("names", "estimate", segment_by="s")) == len(NAMES) + 1
    assert all(values("names", "estimate", segment=name) == [0.75] for name in ('a"b', "a\\", "é日本"))


@pytest.mark.parametrize("name", ["degraded", "report over time"])
def test_a_monitor_gives_its_latest_period_and_its_alarms(name):
    watched = case("degraded")
    assert values(name, "estimate", section="monitor", metric="auc") == [
        watched.reference.auc.value,
        watched.periods[-1].auc.value,
    ]
    assert (values(name, "alarm", kind="degraded"), values(name, "alarm", kind="missing")) == ([1], [0])


@pytest.mark.parametrize(
    ("accept", "parameters", "start"),
    [
        ("application/openmetrics-text", "version=1.0.0; charset=utf-8", "# HELP rocserve_estimate"),
        ("text/markdown", "charset=utf-8", "### "),
        ("text/csv", "charset=utf-8", "metric,value,low,high,standard_error\nauc,"),
    ],
)
def test_over_http(accept, parameters, start):
    body = {name: column.tolist() for name, column in scored_rows(0).items()}
    response = shared_server().client.post("/curves/roc", json=body, headers={"accept": accept})
    assert response.headers["content-type"] == f"{accept}; {parameters}"
    assert response.text.startswith(start)
