"""For each reader: bodies to start from, and a check that fails on anything but a request or a refusal."""

import gzip
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from rocserve.formats.compression import compress
from rocserve.refusal import Refusal
from rocserve.schemas.compare import CompareRequest
from rocserve.web import problems
from tests.formats import helpers
from tests.formats.binary_tables import EVERY_COLUMN, EVERY_TYPE, WRITERS


@dataclass(frozen=True)
class Reader:
    check: Callable[[bytes], None]
    seeds: list[bytes]


def read_or_refuse(body, **options):
    try:
        helpers.read(body, max_body_bytes=2**24, **options)
    except Refusal as refusal:
        problems.document(refusal)


def check_json(body):
    read_or_refuse(body, request_type=CompareRequest)
    for piece_bytes in (40, 5000):
        helpers.assert_read_as_orjson_does(body, piece_bytes)


def check_compressed(body):
    for encoding in ("gzip", "zstd"):
        read_or_refuse(body, encoding=encoding)
    with suppress(Refusal):
        assert helpers.read(body, encoding="gzip", max_body_bytes=2**24) == helpers.read(gzip.decompress(body))


def table(content_type, query, seeds):
    return Reader(partial(read_or_refuse, content_type=content_type, query=query), seeds)


def binary_table(content_type):
    seeds = [write(EVERY_TYPE) for written, write in WRITERS.values() if written == content_type]
    return table(content_type, EVERY_COLUMN, seeds)


FIELDS = {
    "labels": [0, 1, 1, 0],
    "predictions": [True, False, None, True],
    "scores": [0.25, -1e-07, 1e21, None, 3, -0.0],
    "clusters": [10, 200, -3, 10],
    "arms": ["a", 'b, "c" [d]', "é", "a"],
    "segments": {"user": ["u1", "u2", "u3", "u4"]},
    "score_matrix": [[0.5, 1e-05], [None, 2], [0.1, 0.9]],
    "label_matrix": [[0, 1], [True, False], [1, 1]],
    "models": [{"name": "old", "scores": [1.0, 0.0]}, {"name": "new", "predictions": [1, 0]}],
    "fpr_range": [0, 0.1],
}
DOCUMENTS = [
    json.dumps({name: value}, **layout).encode()
    for name, value in FIELDS.items()
    for layout in ({"separators": (",", ":")}, {"indent": 1})
]
SHEETS = [
    b"label,score,weight,region\n1,0.9,1,EU\n0,1e-3,2,NA\n,#N/A,1,\n",
    b'Report\r\n\r\nLabel;Score;Weight;Region\r\nyes;0,9;1;"a;""b""\nc"\r\n;;;\r\nno;0,1;2;\xe9\r\n',
    "label\tscore\tweight\tregion\nTRUE\t0.9\t1\té\nFALSE\t-2\t1\tb\n".encode("utf-16"),
    b'\xef\xbb\xbf"","label","score","weight","region"\n"1",1.0,.5,1,007\n',
]
LINES = [
    b'{"label":1,"score":0.9,"weight":1,"region":"EU"}\n{"label":0,"score":null,"weight":2,"region":null}\n',
    b'{"label": "yes", "score": 1e-3, "weight": 1, "region": 7, "more": {"a": [1]}}\r\n\r\n{"label": true}',
]
COLUMNS = "weights=weight&segments=region"

READERS = {
    "json": Reader(check_json, DOCUMENTS),
    "compressed": Reader(
        check_compressed,
        [compress(b'{"labels":', name) + compress(b"[0, 1, 0, 1]}", name) for name in ("gzip", "zstd")],
    ),
    "csv": table(helpers.CSV, COLUMNS, SHEETS),
    "ndjson": table(helpers.NDJSON, COLUMNS, LINES),
    "parquet": binary_table(helpers.PARQUET),
    "arrow-stream": binary_table(helpers.ARROW_STREAM),
    "arrow-file": binary_table(helpers.ARROW_FILE),
}
