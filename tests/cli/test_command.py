import gzip
import json
import os
import re
import select
import shlex
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from rocserve.cli.gate import exit_status
from tests.cli.running import run
from tests.contract import ENDPOINTS

COMMAND = [sys.executable, "-m", "rocserve"]


def area_in(done):
    assert done.status == 0, done.err
    return pytest.approx(json.loads(done.out)["auc"]["value"], abs=1e-12)


def test_the_whole_process_prints_a_summary_and_loads_no_server(frame):
    command = [sys.executable, "-X", "importtime", "-m", "rocserve", "roc", "rows.csv", "scores=new"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.search(rf"ROC AUC +{roc_auc_score(frame['label'], frame['new']):.3f} +\[", done.stdout)
    assert not re.search(r"\b(fastapi|uvicorn|matplotlib|pydantic_settings)\b", done.stderr)


@pytest.mark.parametrize("dash", [[], ["-"]])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input_is_read(frame, dash, pack):
    done = run("roc", *dash, "scores=new", "--json", stdin=pack(Path("rows.csv").read_bytes()))
    assert area_in(done) == roc_auc_score(frame["label"], frame["new"])


def test_several_files_and_folders_are_one_table(frame):
    Path("day=1").mkdir()
    frame[:100].write_csv("first.csv")
    frame[100:300].write_parquet("day=1/part-0.parquet")
    frame[300:].write_parquet("day=1/part-1.parquet")
    done = run("roc", "first.csv", "--json", "scores=new", "day=1")
    assert area_in(done) == roc_auc_score(frame["label"], frame["new"])


@pytest.mark.parametrize("truth", [["--truth", "truth.csv"], ["truth=truth.csv"]])
def test_the_truth_may_be_another_file(frame, truth):
    numbered = frame.with_row_index("id")
    numbered.select("id", "new").write_csv("scores.csv")
    numbered.select("id", "label").reverse().write_csv("truth.csv")
    done = run("roc", "scores.csv", *truth, "join=id", "scores=new", "--json")
    assert area_in(done) == roc_auc_score(frame["label"], frame["new"])


def test_output_writes_the_format_that_its_ending_names(frame):
    outputs = (f"--output=out.{ending}" for ending in ("json", "txt", "svg", "PNG"))
    done = run("threshold", "rows.csv", "scores=new", *outputs)
    assert Path("out.txt").read_text("utf-8") == done.out
    assert json.loads(Path("out.json").read_text())["threshold"] == 0.5
    assert ElementTree.parse("out.svg").getroot().tag.endswith("svg")
    with Image.open("out.PNG") as picture:
        assert picture.format == "PNG"


@pytest.mark.parametrize(
    ("words", "status", "verdict"),
    [
        ("models=old models=new", 0, "new is better than old"),
        ("models=old models=new --require better", 0, "new is better than old"),
        ("models=old models=new baseline=new", 3, "old is worse than new"),
        ("models=new models=twin", 4, "twin may be worse than new"),
        ("models=new models=twin margin=0.05", 0, "twin is no worse than new"),
        ("models=new models=twin margin=0.05 --require better", 5, "twin is no worse than new"),
    ],
)
def test_compare_is_a_release_gate(frame, words, status, verdict):
    done = run("compare", "rows.csv", *words.split())
    assert (done.status, verdict in done.out) == (status, True), done.out


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("models=old models=new baseline=new", 3),
        ("models=new models=old", 0),
        ("models=new models=old --require non_inferior", 3),
        ("models=new models=twin baseline=new", 0),
        ("models=new models=twin baseline=new --require non_inferior", 4),
        ("models=new models=twin margin=0.05 --require better", 5),
        ("models=old models=new --require better", 0),
        ("scores=new targets=auc:0.99", 3),
        ("scores=new --require better", 2),
        ("scores=new --fail-on drifted", 2),
    ],
)
def test_a_report_gates_on_worse_or_as_required(frame, words, status):
    assert run("report", "rows.csv", *words.split()).status == status


@pytest.mark.parametrize(
    ("late", "words", "status"),
    [("new", "", 0), ("1 - new", "", 3), ("new / 9", "", 0), ("new / 9", "--fail-on drifted", 3)],
)
def test_a_report_fails_on_the_alarms_that_a_monitor_fails_on(frame, late, words, status):
    days = [frame.with_columns(day=pl.lit(f"2026-03-{day:02}")) for day in range(1, 13)]
    pl.concat([*days[:8], *(day.with_columns(new=pl.sql_expr(late)) for day in days[8:])]).write_csv("days.csv")
    for command in ("monitor", "report"):
        assert run(command, "days.csv", "scores=new", "times=day", *words.split()).status == status


@pytest.mark.parametrize("command", ["monitor", "report"])
def test_a_required_alarm_that_could_not_be_raised_is_inconclusive(frame, command):
    Path("days.csv").write_text(
        "label,score,day\n" + "".join(f"1,0.9,2026-03-0{day}\n0,0.1,2026-03-0{day}\n" for day in "123456")
    )
    assert run(command, "days.csv", "times=day", "--fail-on", "degraded").status == 4


@pytest.mark.parametrize(
    ("answer", "fail_on", "status"),
    [
        ({"targets": {"auc": "met"}}, [], 0),
        ({"targets": {"auc": "met", "fpr": "inconclusive"}}, [], 4),
        ({"targets": {"auc": "missed", "fpr": "inconclusive"}}, [], 3),
        ({"ongoing": []}, ["drifted"], 0),
        ({"ongoing": ["drifted"]}, [], 0),
        ({"ongoing": ["drifted"]}, ["drifted"], 3),
        ({"ongoing": ["degraded"]}, ["drifted"], 3),
    ],
)
def test_targets_and_alarms_set_the_status(answer, fail_on, status):
    assert exit_status(answer, fail_on=fail_on) == status


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("roc absent.csv", "absent.csv"),
        ("roc rows.csv", "no column 'score'"),
        ("roc rows.csv scores=region", "'rows.csv', column 'region', row 1"),
        ("roc rows.csv score=new", "`scores`"),
        ("roc rows.csv --scores new", "scores=VALUE"),
        ("roc rows.csv scores=new --require better", "no option --require"),
        ("roc rows.csv scores=new --output out.pdf", "must end in"),
        ("roc rows.csv scores=new --output absent/out.png", "no folder absent"),
        ("roc rows.csv scores=new max_points=0 --output out.png", "max_points"),
        ("roc - --truth -", "only once"),
        ("roc", "empty"),
        ("rows.csv", "rocserve roc rows.csv"),
        ("treshold rows.csv", "rocserve threshold"),
    ],
)
def test_bad_input_gets_status_2_and_the_cause_in_the_shells_words(frame, words, message):
    done = run(*words.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert not re.search("body|Content-Type|query string|curl", done.err)


def test_the_input_is_never_overwritten(frame):
    Path("request.json").write_text(request := '{"labels": [0, 1], "scores": [0, 1]}')
    assert run("roc", "request.json", "--output", "./request.json").status == 2
    assert Path("request.json").read_text() == request


@pytest.mark.parametrize("words", [["segments=s"], ["segments=s", "--json"], ["weights=s"], ["\x1b[2J"], ["--\x1b[2J"]])
def test_no_text_reaches_the_terminal_as_a_command(frame, words):
    name = "\x1b]0;x\x07\x9b2J"
    frame.with_columns(s=pl.lit(name)).write_csv("rows.csv")
    done = run("roc", "rows.csv", "scores=new", *words)
    assert not re.search("[\x07\x1b\x9b]", done.out + done.err)
    assert "2J" in done.out + done.err
    if "--json" in words:
        assert json.loads(done.out)["segments"][0]["value"] == name


def test_a_name_that_the_terminal_cannot_encode_is_escaped(frame):
    frame.with_columns(city=pl.lit("Łódź")).write_csv("rows.csv")
    assert "\\u0141" in run("roc", "rows.csv", "scores=new", "segments=city", encoding="ascii").out


def test_the_process_exits_with_its_status_after_the_exit_handlers_of_libraries(frame, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    # Without a folder for its cache, matplotlib makes a temporary one, and removes it at exit.
    environment = os.environ | {"MPLCONFIGDIR": "rows.csv/absent", "TMPDIR": str(scratch)}
    command = [*COMMAND, "compare", "rows.csv", "models=new", "models=old", "--output", "out.svg"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, "old is worse" in done.stdout, str(scratch) in done.stderr) == (3, True, True)
    assert list(scratch.iterdir()) == []


def test_a_reader_that_leaves_early_changes_no_status(frame):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "compare", "rows.csv", "models=new", "models=old"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (3, b"")


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_in_a_terminal(terminal, monkeypatch):
    from rocserve.cli import progress

    reading, writing = os.openpty() if terminal else os.pipe()
    with open(writing, "w", encoding="utf-8") as stderr, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stderr)
        patch.setattr(progress, "QUIET_SECONDS", 0)
        patch.setenv("TERM", "xterm")
        with progress.progress() as step:
            step("Evaluating")
            shown = b""
            while terminal and b"Evaluating" not in shown and select.select([reading], [], [], 30)[0]:
                shown += os.read(reading, 4096)
            time.sleep(0.2)
    shown += b"" if terminal else os.read(reading, 4096)
    os.close(reading)
    assert (b"Evaluating" in shown, bool(shown)) == (terminal, terminal)


@pytest.mark.parametrize("endpoint", ENDPOINTS, ids=lambda endpoint: endpoint.name)
def test_the_example_in_the_help_runs(endpoint, frame):
    helped = run(endpoint.name, "--help")
    assert all(f"\n  {name} " in helped.out for name in endpoint.fields)
    columns = {model["name"]: model["scores"] for model in endpoint.example.get("models", ())}
    for name, value in endpoint.example.items():
        if name in ("segments", "numeric_segments"):
            columns |= value
        elif name in ("labels", "scores", "times", "counts"):
            columns[name.removesuffix("s")] = value
    pl.DataFrame(columns or frame).write_csv("predictions.csv")
    done = run(*shlex.split(re.search(r"example:\n  rocserve (.*)", helped.out)[1]))
    assert (done.err, done.status in (0, 3, 4)) == ("", True)


def test_the_top_help_lists_the_commands():
    helped = subprocess.run([*COMMAND, "--help"], capture_output=True, text=True, check=True).stdout
    assert all(f"\n  {endpoint.name} " in helped for endpoint in ENDPOINTS)


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("labels=y", 0),
        ("labels=y reference_until=2027-01-01", 4),
        ("labels=y reference_until=2027-01-01 --fail-on drifted", 4),
        ("labels=y labelled_until=2026-01-01", 4),
        ("", 4),
        ("--fail-on drifted", 0),
    ],
)
def test_a_monitor_that_cannot_fail_does_not_pass(frame, words, status):
    days = [frame.select(y="label", score="new", at=pl.date(2026, 3, day)) for day in range(1, 5)]
    pl.concat(days).write_csv("days.csv")
    assert run("monitor", "days.csv", "times=at", *words.split()).status == status


def test_the_command_imports_only_its_own_endpoint(frame):
    command = [sys.executable, "-X", "importtime", "-m", "rocserve", "roc", "rows.csv", "scores=new"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert set(re.findall(r"rocserve\.endpoints\.(\w+)\.schema", imports)) == {"roc"}
