"""What all endpoints share in presenting a response as JSON, text, a table, gauges, a plot or a page."""

import os
from pathlib import Path

import orjson

JSON = "application/json"
TEXT = "text/plain"
MARKDOWN = "text/markdown"
CSV = "text/csv"
OPENMETRICS = "application/openmetrics-text"
SVG = "image/svg+xml"
PNG = "image/png"
HTML = "text/html"

SUFFIXES = {
    JSON: ".json",
    TEXT: ".txt",
    MARKDOWN: ".md",
    CSV: ".csv",
    OPENMETRICS: ".prom",
    SVG: ".svg",
    PNG: ".png",
    HTML: ".html",
}


def to_json(response: object) -> bytes:
    return orjson.dumps(response, option=orjson.OPT_SERIALIZE_NUMPY)


def write(file: Path, content: bytes) -> None:
    """Writes a file. Gauges are replaced atomically, since a collector may read them at any moment."""
    if file.suffix.lower() != SUFFIXES[OPENMETRICS]:
        file.write_bytes(content)
        return
    file = file.resolve()
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
