"""Parsing of an HTTP body into a request, according to its headers."""

from rocserve.errors import Fault, RequestError, echo, invalid, malformed
from rocserve.formats import compression
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.json_body import holds_records, json_fields
from rocserve.formats.parts import Part
from rocserve.formats.places import Parsed, R, json_place, placing
from rocserve.formats.query import names_data, parse_query
from rocserve.formats.query_string import Query
from rocserve.formats.upload import BY_MEDIA_TYPE, FORMATS, JSON, MULTIPART, Upload, split_content_type
from rocserve.formats.validation import validate
from rocserve.limits import Limits
from rocserve.schemas.requests import Request

MEDIA_TYPES = (*(format_.media_type for format_ in FORMATS), MULTIPART)

_ENCODING_ALIASES = {"identity": "", "x-gzip": "gzip"}


def read(
    request_type: type[R], body: bytes, *, content_type: str, content_encoding: str, query: Query, limits: Limits
) -> Parsed[R]:
    """The validated request. Errors raised here already include their location."""
    media_type, parameters, encoding = check_headers(content_type, content_encoding)
    budget = ByteBudget(limits)
    budget.check_size(len(body), "as sent")
    if encoding:
        body = compression.decompress(body, encoding, budget)
    if encoding := compression.encoding_of(body):
        raise malformed(f"The body is compressed. Compress it once, and send `Content-Encoding: {encoding}`.")
    is_table = not issubclass(request_type, Request) or names_data(query) or holds_records(body)
    if media_type == JSON.media_type and not is_table:
        if query:
            raise invalid(
                (),
                f"A request in JSON takes no query string. Move {echo(query[0][0])} into the body, or name the "
                "body's arrays in the query string too, as in `labels=y&scores=p`.",
            )
        with placing(json_place):
            return Parsed(validate(request_type, json_fields(request_type, body, budget)), json_place)

    # Imported late: polars is slow to import, and small JSON bodies do not need it.
    from rocserve.formats.tables import assembly, multipart

    table_query = parse_query(request_type, query)
    if media_type == MULTIPART:
        rows, truth = multipart.split(body, parameters.get("boundary", ""))
    else:
        rows, truth = [Part(Upload(body, BY_MEDIA_TYPE[media_type], parameters.get("charset", ""), is_body=True))], []
    return assembly.assemble(request_type, rows, truth, table_query, budget)


def check_headers(content_type: str, content_encoding: str) -> tuple[str, dict[str, str], str]:
    """The media type, its parameters and the encoding. Unsupported ones are rejected before the body is received."""
    media_type, parameters = split_content_type(content_type)
    if media_type not in BY_MEDIA_TYPE and media_type != MULTIPART:
        found = f"is {echo(content_type)}" if content_type else "is missing"
        raise _unsupported(f"`Content-Type` {found}. Set it to the body's format, one of: {', '.join(MEDIA_TYPES)}.")
    encoding = content_encoding.strip().lower()
    encoding = _ENCODING_ALIASES.get(encoding, encoding)
    if encoding and encoding not in compression.ENCODINGS:
        supported = " or ".join(compression.ENCODINGS)
        raise _unsupported(f"`Content-Encoding` is {echo(content_encoding)}. Use {supported}, or no compression.")
    return media_type, parameters, encoding


def _unsupported(message: str) -> RequestError:
    return RequestError(415, "unsupported_media_type", [Fault((), message)])
