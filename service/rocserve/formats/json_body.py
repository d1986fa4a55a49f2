"""Parsing of a JSON body into the fields of a request."""

import re
from codecs import BOM_UTF8

from rocserve.formats import json_text
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.large_json.document import read_large
from rocserve.schemas.requests import Fields

# Up to this size, orjson and Python lists are the fastest route to numpy.
SMALL_BYTES = 2**16

_RECORDS = re.compile(rb"(?:\xef\xbb\xbf)?[ \t\n\r]*+\[[ \t\n\r]*+\{")
_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?[ \t\n\r]*+\{")
_TRUTH = re.compile(rb'"(?:labels|label_matrix|label_sets)"\s*+:\s*+\[')


def holds_request(file: bytes) -> bool:
    """Whether a file is a whole request. Read as a table, it would lose its options."""
    return bool(_OBJECT.match(file) and _TRUTH.search(file))


def holds_records(body: bytes) -> bool:
    """Whether the body is an array of objects, which is read as a table."""
    return bool(_RECORDS.match(body))


def json_fields(request_type: type[Fields], body: bytes, budget: ByteBudget) -> object:
    if len(body) > SMALL_BYTES:
        return read_large(request_type, body, budget)
    text = body.removeprefix(BOM_UTF8)
    fields = json_text.parse(text, text)
    # Each key is followed by a colon, so equal counts cheaply rule out a duplicate key.
    if isinstance(fields, dict) and text.count(b":") != _count_keys(fields):
        json_text.reject_repeated_keys(text)
    return fields


def _count_keys(fields: dict[str, object]) -> int:
    models = fields.get("models")
    objects = [fields, *fields.values(), *(models if isinstance(models, list) else ())]
    return sum(len(members) for members in objects if isinstance(members, dict))
