"""For each reader: bodies to start from, and a check that fails on anything but a request or a refusal.

Libraries read Parquet, Arrow and workbooks, and may end the process. tests/formats sends damaged ones to a server.
"""

import gzip
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from unittest.mock import patch

from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.errors import RequestError
from rocserve.formats.compression import compress
from rocserve.formats.tables import delimited, documents, json_lines
from rocserve.schemas.description import ColumnsRequest
from rocserve.web import problems
from tests.formats import helpers


@dataclass(frozen=True)
class Reader:
    check: Callable[[bytes], None]
    seeds: list[bytes]


def read_or_refuse(body, **options):
    try:
        helpers.read(body, max_body_bytes=2**24, **options)
    except RequestError as refusal:
        problems.document(refusal)


def check_json(body):
    read_or_refuse(body, request_type=CompareRequest)
    for piece_bytes in (40, 5000):
        helpers.assert_read_as_orjson_does(body, piece_bytes)


def check_compressed(body):
    for encoding in ("gzip", "zstd"):
        read_or_refuse(body, encoding=encoding)
    with suppress(RequestError):
        assert helpers.read(body, encoding="gzip", max_body_bytes=2**24) == helpers.read(gzip.decompress(body))


def outcome(body, **options):
    """The fields, or whether the refusal is one of syntax."""
    try:
        return helpers.read(body, **options)
    except RequestError as refusal:
        return refusal.status == 400


def check_table(body, content_type, query):
    """Besides, a quick way must give what the sure way gives."""
    read_or_refuse(body, content_type=content_type, request_type=ColumnsRequest)
    read_or_refuse(body, content_type=content_type, query=query)
    with patch.object(delimited, "_read_fast", return_value=None):
        sure = outcome(body, content_type=content_type, query=query)
    with patch.object(json_lines, "QUICK_BYTES", 0), patch.object(documents, "LONG_BYTES", 0):
        quick = outcome(body, content_type=content_type, query=query)
    # The quickest reader of JSON lines does not hold them to all of JSON's syntax.
    is_forgiven = sure is True and content_type in (helpers.JSON, helpers.NDJSON)
    assert quick == sure or is_forgiven or {type(quick), type(sure)} == {bool}


def table(content_type, query, seeds):
    return Reader(partial(check_table, content_type=content_type, query=query), seeds)


def form(*parts):
    head = b'--B\r\nContent-Disposition: form-data; name="%b"; filename="%b"\r\n\r\n%b\r\n'
    return b"".join(head % part for part in parts) + b"--B--\r\n"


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
    b'{"id": "a", "label": true, "score": 0.9, "weight": 1, "region": 7}\n' * 2,
    b'{"label": "yes", "score": 1e-3, "weight": 1, "region": 7, "more": {"a": [1]}}\r\n\r\n{"label": true}',
]
NESTED = [
    b'{"y":["a"],"w":{"x":1},"out":%b}\n{"y":[1],"w":{"x":2.5},"out":%b}\n' % (output, output)
    for output in (
        b"[0.1,0.9]",
        b'{"a":0.1,"b":0.9}',
        b'[{"label":"a","score":0.1},{"label":"b","score":0.9}]',
        b'{"shape":[1,2],"data":[0.1,0.9]}',
        b'{"type":0,"size":2,"indices":[1],"values":[1.0]}',
    )
]
CELLS = [b"label;p;w\n1;%b;{'x': 1}\n0;%b;{'x': 2}\n" % (cell, cell) for cell in (b"[0.1 0.9]", b"{'a': 1, 2: 0.5}")]
DOCUMENT = b'{"y":[{"a":1},{"a":"b"}],"out":[{"name":"p","shape":[2,2],"data":[0.1,0.9,NaN,1]}]}'
FORMS = [
    form(
        (b"rows", b"g=a/1.csv", b"id,score\n1,0.5\n2,0.1\n"),
        (b"rows", b"g=b/2.json", b'[{"id":3,"score":1}]'),
        (b"truth", b"t.jsonl", b'{"id":"1","label":1}\n{"id":1,"label":true}\n{"id":9,"label":0}'),
    )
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
    "records": table(helpers.JSON, COLUMNS, [b"[%b]" % LINES[0].strip().replace(b"\n", b",")]),
    "nested": table(helpers.NDJSON, "labels=/y/0&score_matrix=out&weights=/w/x", NESTED),
    "cells": table(helpers.CSV, "score_matrix=p&weights=/w/x", CELLS),
    "document": table(helpers.JSON, "labels=/y/*/a&score_matrix=/out/0", [DOCUMENT]),
    "multipart": table("multipart/form-data; boundary=B", "join=id&unmatched_label=0&segments=g", FORMS),
}
