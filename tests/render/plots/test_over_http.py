import io
from xml.etree import ElementTree

import httpx
import pytest
from PIL import Image

from tests.render.plots.drawing import DRAWN, PNG, SVG


@pytest.mark.parametrize("endpoint", DRAWN, ids=lambda endpoint: endpoint.path)
def test_every_endpoint_draws_in_both_formats(endpoint, server):
    url = server.url + endpoint.path
    svg, png = (httpx.post(url, json=endpoint.example, headers={"Accept": kind}, timeout=60) for kind in (SVG, PNG))
    assert [reply.headers["content-type"].split(";")[0] for reply in (svg, png)] == [SVG, PNG]
    drawn, image = ElementTree.fromstring(svg.content), Image.open(io.BytesIO(png.content))
    data = httpx.post(url, json=endpoint.example).json()["data"]
    footnote = f"{data['rows']:,} rows, {100 * data['prevalence']:.3g}% positive"
    assert any(text.text.startswith(footnote) for text in drawn.iterfind(".//{*}text"))
    assert image.format == "PNG"
    assert image.width == pytest.approx(float(drawn.get("width").removesuffix("pt")) * 150 / 72, abs=1)


def test_nothing_to_draw_is_a_problem_document(server):
    body = {"labels": [0, 1], "scores": [0, 1], "max_points": 0}
    reply = httpx.post(f"{server.url}/curves/roc", json=body, headers={"Accept": PNG}, timeout=60)
    assert (reply.status_code, reply.json()["errors"][0]["pointer"]) == (422, "/max_points")
