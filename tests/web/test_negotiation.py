import gzip
import json
from xml.etree import ElementTree

import pytest

from rocserve.errors import RequestError
from rocserve.web import negotiation
from tests.web.wire import SMALL, connect, head, json_rows, post, scored_rows

OFFERS = ("application/json", "text/plain", "image/svg+xml", "image/png")


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        ("", "application/json"),
        ("*/*", "application/json"),
        ("application/*", "application/json"),
        ("image/png, application/json;q=0.1", "application/json"),
        ("text/html,image/avif,image/png,*/*;q=0.8", "application/json"),
        ("text/html, image/gif, *; q=.2, */*; q=.2", "application/json"),
        ("text/*", "text/plain"),
        ("text/plain;q=0.5, image/png", "image/png"),
        ("IMAGE/PNG", "image/png"),
        ("image/*", "image/svg+xml"),
        ("image/svg+xml; charset=utf-8; q=0.5, image/png;q=0.6", "image/png"),
        ("image/*, image/svg+xml;q=0", "image/png"),
        ("*/*, application/json;q=0", "image/svg+xml"),
    ],
)
def test_the_format(accept, chosen):
    assert negotiation.media_type(accept, OFFERS) == chosen


@pytest.mark.parametrize("accept", ["text/html", "*/*;q=0", "image/png;q=0.0", "application/jsonl", ";,="])
def test_no_format_fits(accept):
    with pytest.raises(RequestError) as refused:
        negotiation.media_type(accept, OFFERS)
    assert refused.value.status == 406


@pytest.mark.parametrize(
    ("header", "chosen"),
    [
        ("", None),
        ("br, deflate", None),
        ("gzip;q=0", None),
        ("gzip;q=0.5, identity", None),
        ("*", "gzip"),
        ("gzip, deflate", "gzip"),
        ("gzip, zstd", "zstd"),
        ("gzip, zstd;q=0.9", "gzip"),
    ],
)
def test_the_compression(header, chosen):
    assert negotiation.encoding(header) == chosen


def test_only_a_large_response_is_compressed_and_only_on_request(server):
    body = json_rows(*scored_rows(5000), max_points=10_000)
    with connect(server) as wire:
        wire.send(head(len(body)) + body + head(len(body), accept_encoding="gzip") + body)
        plain, packed = wire.reply(), wire.reply()
    assert "content-encoding" not in plain.headers
    assert len(json.loads(plain.body)["curve"]["fpr"]) == 5001
    assert packed.headers["content-encoding"] == "gzip"
    assert "Accept-Encoding" in packed.headers["vary"]
    assert gzip.decompress(packed.body) == plain.body
    assert "content-encoding" not in post(server, accept_encoding="gzip").headers


def test_every_accept_line_counts(server):
    with connect(server) as wire:
        wire.send(head(len(SMALL), accept="text/plain\r\naccept: application/xml") + SMALL)
        reply = wire.reply()
    assert (reply.status, reply.headers["content-type"]) == (200, "text/plain; charset=utf-8")
    assert reply.headers["x-content-type-options"] == "nosniff"


def test_pictures(server):
    svg, png = post(server, accept="image/svg+xml"), post(server, accept="image/png")
    assert (svg.headers["content-type"], png.headers["content-type"]) == ("image/svg+xml", "image/png")
    assert ElementTree.fromstring(svg.content).tag == "{http://www.w3.org/2000/svg}svg"
    assert "default-src 'none'" in svg.headers["content-security-policy"]
    assert png.content.startswith(b"\x89PNG")
