"""A JSON body as the fields of a request."""

from codecs import BOM_UTF8

from rocserve.formats import json_text
from rocserve.formats.allowance import Allowance
from rocserve.formats.large_json.document import read_large
from rocserve.schemas.requests import Request

# Up to here, orjson and Python lists are the quickest way to numpy.
SMALL_BYTES = 2**16


def read_json(request_type: type[Request], body: bytes, allowance: Allowance) -> object:
    if len(body) > SMALL_BYTES:
        return read_large(request_type, body, allowance)
    text = body.removeprefix(BOM_UTF8)
    fields = json_text.parse(text, text)
    # Each key is followed by a colon, so equal counts rule out a repeat at no cost.
    if isinstance(fields, dict) and text.count(b":") != _count_keys(fields):
        json_text.refuse_repeated_keys(text)
    return fields


def _count_keys(fields: dict[str, object]) -> int:
    models = fields.get("models")
    objects = [fields, fields.get("segments"), *(models if isinstance(models, list) else ())]
    return sum(len(members) for members in objects if isinstance(members, dict))
