"""What every installation must be able to do, whichever way it was made."""

import re
import socket
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ROWS = {"labels": [1, 1, 0, 1, 0, 0], "scores": [0.9, 0.8, 0.7, 0.4, 0.3, 0.1]}
OLD_SCORES = [0.6, 0.2, 0.7, 0.4, 0.3, 0.1]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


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


def check_installation(client):
    check_endpoints(client)
    check_pages(client)
    draw(client)
