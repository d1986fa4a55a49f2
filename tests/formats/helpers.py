"""What the tests of bodies share."""

import json
from collections import Counter
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
import orjson
import pytest
from pydantic import BaseModel, ValidationError

from rocserve import formats
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.endpoints.roc.schema import RocRequest
from rocserve.errors import RequestError
from rocserve.formats import json_body
from rocserve.formats.json_text import repeated_key
from rocserve.formats.large_json import columns, names, pieces
from rocserve.limits import Limits
from rocserve.schemas.categories import Categories

JSON = "application/json"
CSV = "text/csv"
NDJSON = "application/x-ndjson"
PARQUET = "application/vnd.apache.parquet"
ARROW_STREAM = "application/vnd.apache.arrow.stream"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ARROW_FILE = "application/vnd.apache.arrow.file"


def parse(body, content_type=JSON, query="", request_type=RocRequest, encoding="", **limits):
    return formats.read(
        request_type,
        body.encode() if isinstance(body, str) else body,
        content_type=content_type,
        content_encoding=encoding,
        query=formats.split_query(query.encode()),
        limits=Limits(**limits),
    )


def read(*args, **options):
    """The fields that a body sets, as plain lists."""
    return plain(parse(*args, **options).request)


def refusal(*args, **options):
    """The status, and the first fault's path and message."""
    with pytest.raises(RequestError) as raised:
        parse(*args, **options)
    return raised.value.status, raised.value.faults[0].path, raised.value.faults[0].message


def plain(value, exact=False):
    """Lists in place of arrays, with ids numbered as they first occur. `exact` spells floats bit for bit."""
    if isinstance(value, BaseModel):
        value = {name: getattr(value, name) for name in value.model_fields_set}
    if isinstance(value, Categories):
        return [None if code < 0 else value.names[code] for code in value.codes.tolist()]
    if isinstance(value, np.ndarray) and value.dtype == np.intp:
        assert set(value.tolist()) == set(range(len(set(value.tolist()))))
        order = {code: rank for rank, code in enumerate(dict.fromkeys(value.tolist()))}
        return [order[code] for code in value.tolist()]
    if isinstance(value, np.ndarray):
        return plain(value.tolist(), exact)
    if isinstance(value, dict):
        return {key: plain(item, exact) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item, exact) for item in value]
    if isinstance(value, float):
        return None if np.isnan(value) else value.hex() if exact else value
    return value


@contextmanager
def as_if_large(piece_bytes):
    """Send even a tiny body down the path for large ones, in many pieces."""
    sizes = [(json_body, "SMALL_BYTES", 0), (columns, "QUICK_BYTES", 1), (names, "_MANY", 2)]
    with ExitStack() as stack:
        for module, name, value in [*sizes, (pieces, "PIECE_BYTES", piece_bytes)]:
            stack.enter_context(patch.object(module, name, value))
        yield


def repeats(body):
    """The keys that occur twice in one object, according to the standard library's parser."""
    keys = []
    json.loads(body, object_pairs_hook=lambda pairs: keys.extend(Counter(key for key, _ in pairs).items()))
    return [key for key, count in keys if count > 1]


def assert_read_as_orjson_does(body, piece_bytes):
    try:
        expected = plain(CompareRequest.model_validate(orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))), exact=True)
    except (orjson.JSONDecodeError, ValidationError):
        expected = None
    try:
        with as_if_large(piece_bytes):
            found = plain(parse(body, request_type=CompareRequest).request, exact=True)
    except RequestError as refused:
        # orjson accepts a repeated key, and entries of any length.
        message = refused.faults[0].message
        if "occurs twice" in message:
            assert expected is None or any(repeated_key(key).faults[0].message == message for key in repeats(body))
            return
        if "one entry is longer" in message or "Options and keys take" in message:
            return
        found = None
    assert found == expected
