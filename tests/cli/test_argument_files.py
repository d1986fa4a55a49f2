"""`@FILE` and `--format`."""

import pytest

from tests.cli.running import run
from tests.library.rows import predictions


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    predictions().rename({"new": "new model#2"}).write_csv("rows.csv")


def test_a_file_stands_for_its_arguments(tmp_path):
    (tmp_path / "models.args").write_text("models=old\n  models=new model#2  # The challenger.\n")
    (tmp_path / "gate.args").write_bytes(b"\xef\xbb\xbf# The gate.\r\n\r\n@models.args\r\n--require better\r\n--json")
    typed = run("compare", "rows.csv", "models=old", "models=new model#2", "--require", "better", "--json")
    assert run("compare", "rows.csv", "@gate.args") == typed
    assert typed.status == 0


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"\xff\xfe", "not UTF-8"), (b"@gate.args", "includes itself")]
)
def test_a_bad_file_is_an_error(tmp_path, content, cause):
    if content:
        (tmp_path / "gate.args").write_bytes(content)
    failed = run("roc", "rows.csv", "@gate.args")
    assert (failed.status, cause in failed.err, "@gate.args" in failed.err) == (2, True, True)


@pytest.mark.parametrize("suffix", ["txt", "md", "csv", "prom"])
def test_what_is_printed_is_what_is_saved(tmp_path, suffix):
    printed = run("roc", "rows.csv", "scores=old", "segments=region", "--format", suffix, "--output", f"out.{suffix}")
    assert printed.out == (tmp_path / f"out.{suffix}").read_text()
    assert sorted(file.name for file in tmp_path.iterdir()) == [f"out.{suffix}", "rows.csv"]
