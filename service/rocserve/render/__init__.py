"""What all endpoints share in presenting a response as JSON, text, a plot or a page."""

import orjson

JSON = "application/json"
TEXT = "text/plain"
SVG = "image/svg+xml"
PNG = "image/png"
HTML = "text/html"

SUFFIXES = {JSON: ".json", TEXT: ".txt", SVG: ".svg", PNG: ".png", HTML: ".html"}


def to_json(response: object) -> bytes:
    return orjson.dumps(response, option=orjson.OPT_SERIALIZE_NUMPY)
