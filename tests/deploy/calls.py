"""What every installation must be able to do, whichever way it was made."""

import ast
import io
import os
import re
import socket
import sys
from pathlib import Path

import polars as pl
import pytest

from rocserve.endpoints.registry import ENDPOINTS

ROOT = Path(__file__).parents[2]
ROWS = {"labels": [1, 1, 0, 1, 0, 0], "scores": [0.9, 0.8, 0.7, 0.4, 0.3, 0.1]}
OLD_SCORES = [0.6, 0.2, 0.7, 0.4, 0.3, 0.1]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def load_yaml(path):
    import yaml

    return list(yaml.safe_load_all(path.read_text()))


def with_commands(**variables):
    """An environment with these variables, whose PATH starts with the programs beside this Python."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, **{name: str(value) for name, value in variables.items()}}


def imported_modules():
    """The third-party modules that the source imports anywhere, apart from Spark's and those for some Pythons only."""
    imported = set()
    for file in (ROOT / "service/rocserve").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())) if "spark" not in file.relative_to(ROOT).parts else ():
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                # `from scipy import stats` imports a module.
                imported.update(
                    f"scipy.{alias.name}" if node.module == "scipy" else node.module for alias in node.names
                )
    others = {*sys.stdlib_module_names, "rocserve", "backports", "compression", "simdjson"}
    return sorted(name for name in imported if name.partition(".")[0] not in others)


def check_endpoints(client):
    """Of the 9 pairs of a positive and a negative, ROWS orders 8 rightly and OLD_SCORES 5."""

    def post(path, request):
        return client.post(path, json=request).raise_for_status().json()

    models = [{"name": "old", "scores": OLD_SCORES}, {"name": "new", "scores": ROWS["scores"]}]
    compared = post("compare", {"labels": ROWS["labels"], "models": models, "baseline": "old"})
    assert post("curves/roc", ROWS)["auc"]["value"] == pytest.approx(8 / 9)
    assert post("curves/pr", ROWS)["average_precision"]["value"] == pytest.approx((1 + 1 + 3 / 4) / 3)
    assert post("metrics/threshold", ROWS)["confusion"] == {"tp": 2, "fp": 1, "fn": 1, "tn": 2}
    assert compared["comparisons"][0]["auc"]["value"] == pytest.approx(3 / 9)


def check_pages(client):
    """The page and /docs are served, and so is each file that they name."""
    for path in ("", "docs"):
        page = client.get(path).raise_for_status()
        named = re.findall(r'(?:src|href)="(?!data:|#)([^"]+)"', page.text)
        assert any(name.endswith(".js") for name in named)
        for name in named:
            url = page.url.join(name)
            assert str(url).startswith(str(client.base_url))
            client.get(url).raise_for_status()


def draw(client, model_name="new"):
    models = [{"name": "old", "scores": OLD_SCORES}, {"name": model_name, "scores": ROWS["scores"]}]
    drawn = client.post("compare", json={"labels": ROWS["labels"], "models": models}, headers={"Accept": "image/png"})
    assert drawn.raise_for_status().content.startswith(b"\x89PNG")
    return drawn.content


def check_lazy_imports(client):
    """Each format and each endpoint works. They import their libraries on first use, so one may be missing."""
    frame = pl.DataFrame({**ROWS, "old": OLD_SCORES, "user": list("aabbcc"), "day": ["2026-03-01", "2026-03-02"] * 3})
    writers = {
        "a.csv": frame.write_csv,
        "a.parquet": frame.write_parquet,
        "a.arrow": frame.write_ipc,
        "a.jsonl": frame.write_ndjson,
        "a.xlsx": lambda file: frame.to_pandas().to_excel(file, index=False),
    }
    for name, write in writers.items():
        write(file := io.BytesIO())
        files = {"rows": (name, file.getvalue())}
        assert client.post("curves/roc", files=files).raise_for_status().json()["auc"]["value"] == pytest.approx(8 / 9)
    query = "models=scores&models=old&clusters=user&times=day&timezone=Europe/Paris"
    client.post(f"report?{query}", files=files, headers={"Accept": "text/html"}).raise_for_status()
    for endpoint in ENDPOINTS:
        client.post(endpoint.path.lstrip("/"), json=endpoint.example).raise_for_status()


def check_installation(client):
    check_lazy_imports(client)
    check_endpoints(client)
    check_pages(client)
    draw(client)
