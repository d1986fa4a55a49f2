"""The steps from a body to a request, and the headers that choose them."""

from collections.abc import Callable
from importlib import import_module

from rocserve.formats import compression
from rocserve.formats.allowance import Allowance
from rocserve.formats.json_body import SMALL_BYTES, read_json
from rocserve.formats.places import Parsed, R, json_place, placed
from rocserve.formats.query import Query
from rocserve.formats.tables.assembly import read_table
from rocserve.formats.tables.upload import Upload
from rocserve.formats.validation import validate
from rocserve.limits import Limits
from rocserve.refusal import Fault, Refusal, echo, invalid

JSON = "application/json"
# Each table format, and the module in `tables` that reads it.
TABLE_FORMATS = {
    "text/csv": "delimited",
    "text/tab-separated-values": "delimited",
    "application/x-ndjson": "json_lines",
    "application/vnd.apache.parquet": "parquet",
    "application/vnd.apache.arrow.stream": "arrow",
    "application/vnd.apache.arrow.file": "arrow",
}
MEDIA_TYPES = (JSON, *TABLE_FORMATS)


def read(
    request_type: type[R],
    body: bytes,
    *,
    content_type: str,
    content_encoding: str,
    query: Query,
    limits: Limits,
    reserve: Callable[[int], None] | None = None,
) -> Parsed[R]:
    """The validated request. A refusal raised here already names its places.

    `reserve` is called with each further amount of memory before it is taken.
    """
    check_headers(content_type, content_encoding)
    allowance = Allowance(limits, reserve or (lambda size: None))
    allowance.check_size(len(body), "as sent")
    if encoding := _encoding(content_encoding):
        body = compression.decompress(body, encoding, allowance)
    compression.refuse_undeclared(body)
    if module := TABLE_FORMATS.get(_media_type(content_type)):
        # polars is slow to load, which a deployment that only sees small JSON is spared.
        reader = import_module(f"rocserve.formats.tables.{module}").read
        return read_table(request_type, reader, Upload(body, _charset(content_type)), query, allowance)
    if query:
        name = echo(query[0][0])
        raise invalid((), f"A JSON body takes no query string. Move {name} into the body, or send a table.")
    try:
        return Parsed(validate(request_type, read_json(request_type, body, allowance)), json_place)
    except Refusal as refusal:
        raise placed(refusal, json_place) from None


def check_headers(content_type: str, content_encoding: str) -> None:
    """Refuse what cannot be read, before the body is received."""
    if _media_type(content_type) not in MEDIA_TYPES:
        found = f"is {echo(content_type)}" if content_type else "is missing"
        raise _unsupported(f"`Content-Type` {found}. Set it to the body's format, one of: {', '.join(MEDIA_TYPES)}.")
    if _encoding(content_encoding) not in ("", *compression.ENCODINGS):
        supported = " or ".join(compression.ENCODINGS)
        raise _unsupported(f"`Content-Encoding` is {echo(content_encoding)}. Use {supported}, or no compression.")


def is_light(body_length: int, content_type: str, content_encoding: str) -> bool:
    """Whether reading is so short and so surely bounded that it may run on the event loop."""
    return body_length <= SMALL_BYTES and _media_type(content_type) == JSON and not _encoding(content_encoding)


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _charset(content_type: str) -> str:
    parameters = (parameter.partition("=") for parameter in content_type.lower().split(";")[1:])
    return next((value.strip(' "') for name, _, value in parameters if name.strip() == "charset"), "")


def _encoding(content_encoding: str) -> str:
    name = content_encoding.strip().lower()
    return {"identity": "", "x-gzip": "gzip"}.get(name, name)


def _unsupported(message: str) -> Refusal:
    return Refusal(415, "unsupported_media_type", [Fault((), message)])
