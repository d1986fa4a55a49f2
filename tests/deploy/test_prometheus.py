"""The canary's Job and the monitor's CronJob: their own commands, against a real Prometheus and Pushgateway."""

import json
import re
import runpy
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime

import httpx
import numpy as np
import pytest
from prometheus_client import REGISTRY, CollectorRegistry, start_http_server
from sklearn.metrics import roc_auc_score

from rocserve import bin_scores
from tests.cli.running import run
from tests.deploy.calls import ROOT, free_port, load_yaml, with_commands
from tests.server import wait_until

pytestmark = pytest.mark.system("Prometheus")

FOLDER = ROOT / "deploy/prometheus"
DAY = 86400


def traffic(random, rows, separation):
    labels = random.random(rows) < 0.3
    return labels, 1 / (1 + np.exp(1 - random.normal(separation * labels)))


@contextmanager
def serving(*command):
    """Starts one of Prometheus's programs, and yields its URL."""
    address = f"127.0.0.1:{free_port()}"

    def is_ready():
        assert process.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{address}/-/ready", trust_env=False).is_success

    with subprocess.Popen([*command, f"--web.listen-address={address}", "--log.level=error"]) as process:
        try:
            wait_until(is_ready)
            yield f"http://{address}"
        finally:
            process.kill()


def prometheus(folder, target):
    config = {
        "global": {"scrape_interval": "300ms", "evaluation_interval": "300ms"},
        "rule_files": [str(FOLDER / "alerts.yaml")],
        "scrape_configs": [{"job_name": "test", "honor_labels": True, "static_configs": [{"targets": [target]}]}],
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    storage = [f"--storage.tsdb.path={folder}/data", "--storage.tsdb.retention.time=100d"]
    return serving("prometheus", f"--config.file={folder}/config.yaml", *storage)


def query(url, expression):
    return httpx.get(f"{url}/api/v1/query", params={"query": expression}, trust_env=False).raise_for_status()


def values(url, expression):
    return [float(series["value"][1]) for series in query(url, expression).json()["data"]["result"]]


def container_of(job, **settings):
    """A Job's container, and its environment with these settings."""
    (container,) = job["spec"]["template"]["spec"]["containers"]
    environment = {variable["name"]: variable["value"] for variable in container["env"]}
    assert settings.keys() <= environment.keys()
    return container, environment | settings


def canary_arguments(**settings):
    container, environment = container_of(load_yaml(FOLDER / "canary.yaml")[0], **settings)
    return [re.sub(r"\$\((\w+)\)", lambda found: environment[found[1]], word) for word in container["args"]]


@contextmanager
def exporter_run(registry):
    """Yields `record` of a fresh copy of outcomes.py, as a restart gives."""
    outcomes = runpy.run_path(str(FOLDER / "outcomes.py"))
    REGISTRY.unregister(outcomes["OUTCOMES"])
    registry.register(outcomes["OUTCOMES"])
    yield outcomes["record"]
    registry.unregister(outcomes["OUTCOMES"])


def test_the_canary_waits_for_rows_counts_each_once_and_promotes_or_stops(tmp_path):
    random, registry, sent = np.random.default_rng(0), CollectorRegistry(), {}
    separations = {("good", "stable"): 1.2, ("good", "canary"): 2, ("bad", "stable"): 2, ("bad", "canary"): 1.2}

    def serve(rows):
        """One run of the exporter, which lasts until Prometheus has its counts."""
        with exporter_run(registry) as record:
            for key, separation in separations.items():
                for row in zip(*traffic(random, rows, separation), strict=True):
                    record(*key, *row)
                    sent.setdefault(key, []).append(row)
            total = [sum(map(len, sent.values()))]
            wait_until(lambda: values(url, "sum(max_over_time(model_outcomes_total[1h]))") == total)

    with ExitStack() as stack:
        exporter, _ = start_http_server(0, "127.0.0.1", registry)
        stack.callback(exporter.server_close)
        stack.callback(exporter.shutdown)
        url = stack.enter_context(prometheus(tmp_path, f"127.0.0.1:{exporter.server_port}"))
        log = tmp_path / "log"
        command = ["rocserve", *canary_arguments(PROMETHEUS=url, ROLLOUT="good"), "--poll=0.3", "--deadline=120"]
        job = stack.enter_context(
            subprocess.Popen(command, env=with_commands(), stderr=stack.enter_context(log.open("w")))
        )
        stack.callback(job.kill)

        wait_until(lambda: "matched no series" in log.read_text())
        serve(50)
        wait_until(lambda: "100 rows: inconclusive" in log.read_text())
        serve(2000)
        assert job.wait(60) == 0

        name, source, *options = canary_arguments(PROMETHEUS=url, ROLLOUT="bad")
        stopped = run(name, source, *options, "--json", "--deadline=1")
        piped = run(name, *options[:-2], "--json", stdin=query(url, source.partition("query=")[2]).content)

    assert (stopped.status, piped.status) == (3, 3)
    for model in [*json.loads(stopped.out)["models"], *json.loads(piped.out)["models"]]:
        labels, scores = zip(*sent["bad", model["name"]], strict=True)
        assert model["data"]["rows"] == 2050
        assert model["auc"]["value"] == pytest.approx(roc_auc_score(labels, bin_scores(scores, bits=4)), abs=1e-12)
        assert model["auc"]["value"] == pytest.approx(roc_auc_score(labels, scores), abs=1e-3)


def backfill(folder, days):
    """Writes a counter's history to Prometheus's storage. The exporter restarts every ten days, at noon."""
    samples, counts = {}, Counter()
    for number, (midnight, (labels, scores)) in enumerate(days.items()):
        cells = list(zip(labels.astype(int), bin_scores(scores, bits=4), strict=True))
        for half, hour in enumerate([6, 18]):
            if half and number % 10 == 0:
                counts.clear()
            run_number = (number + 9 + half) // 10
            counts.update(f'label="{label}",score="{edge}",run="{run_number}"' for label, edge in cells[half::2])
            for series, count in counts.items():
                samples.setdefault(series, []).append(f"{count} {midnight + 3600 * hour}")
    lines = [f'model_outcomes_total{{arm="stable",{series}}} {each}' for series in samples for each in samples[series]]
    (folder / "history").write_text("\n".join([*lines, "# EOF\n"]))
    create = ["create-blocks-from", "--max-block-duration=2000h", "--quiet", "openmetrics"]
    subprocess.run(["promtool", "tsdb", *create, folder / "history", folder / "data"], check=True)


def test_the_monitor_pushes_an_alarm_that_prometheus_raises(tmp_path):
    random, today = np.random.default_rng(0), int(time.time() // DAY) * DAY
    days = {today - ago * DAY: traffic(random, 1000, 2 if ago > 5 else 0.8) for ago in range(24, 0, -1)}
    backfill(tmp_path, days)

    with (
        serving("prometheus-pushgateway", "--persistence.file=") as pushgateway,
        prometheus(tmp_path, pushgateway.removeprefix("http://")) as url,
    ):

        def monitor(**settings):
            job = load_yaml(FOLDER / "monitor.yaml")[0]["spec"]["jobTemplate"]
            container, environment = container_of(job, PROMETHEUS=url, PUSHGATEWAY=pushgateway, **settings)
            return subprocess.run(container["command"], env=with_commands(TMPDIR=tmp_path, **environment)).returncode

        def firing():
            alerts = query(url, 'ALERTS{alertstate="firing"}').json()["data"]["result"]
            return {(alert["metric"]["alertname"], alert["metric"].get("kind")) for alert in alerts}

        assert monitor(QUERY="misspelt(") != 0
        wait_until(lambda: firing() == {("ModelNotJudged", None)})
        assert monitor(REFERENCE_UNTIL=str(datetime.fromtimestamp(today - 10 * DAY, UTC).date())) == 0
        wait_until(lambda: ("ModelAlarm", "degraded") in firing() and ("ModelNotJudged", None) not in firing())

        labels, scores = days[today - DAY]
        assert values(url, "rocserve_rows") == [24_000]
        assert values(url, "rocserve_judged_period_start_timestamp_seconds") == [today - DAY]
        assert values(url, 'rocserve_estimate{metric="auc",period="latest"}') == pytest.approx(
            [roc_auc_score(labels, bin_scores(scores, bits=4))]
        )


def test_promtool_accepts_the_rules_and_sees_a_stopped_job_raise_an_alert(tmp_path):
    subprocess.run(["promtool", "check", "rules", "--lint-fatal", FOLDER / "alerts.yaml"], check=True)
    last_push = {"series": 'rocserve_judged_period_start_timestamp_seconds{section="monitor"}', "values": "0x100"}
    alert = {"labels": '{alertname="ModelNotJudged"}', "value": 1}
    checks = [
        {"expr": "sum by (alertname) (ALERTS)", "eval_time": "71h", "exp_samples": []},
        {"expr": "sum by (alertname) (ALERTS)", "eval_time": "73h", "exp_samples": [alert]},
    ]
    test = {"interval": "1h", "input_series": [last_push], "promql_expr_test": checks}
    tests = {"rule_files": [str(FOLDER / "alerts.yaml")], "evaluation_interval": "1h", "tests": [test]}
    (tmp_path / "tests.yaml").write_text(json.dumps(tests))
    subprocess.run(["promtool", "test", "rules", tmp_path / "tests.yaml"], check=True)
