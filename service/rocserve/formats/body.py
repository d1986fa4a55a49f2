"""Parsing of an HTTP body into a request, according to its headers."""

from rocserve.errors import Fault, RequestError, echo, invalid, malformed
from rocserve.formats import compression
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.json_body import holds_records, read_json
from rocserve.formats.places import Parsed, R
from rocserve.formats.query import names_data, parse_query
from rocserve.formats.query_string import Query
from rocserve.formats.upload import FORMATS, JSON, MULTIPART, Upload, split_content_type
from rocserve.limits import Limits
from rocserve.schemas.requests import Request

MEDIA_TYPES = (*(format_.media_type for format_ in FORMATS), MULTIPART)

_ACCEPTED = {*MEDIA_TYPES, *(alias for format_ in FORMATS for alias in format_.aliases)}


def read(
    request_type: type[R],
    body: bytes,
    *,
    content_type: str,
    content_encoding: str,
    query: Query,
    limits: Limits,
) -> Parsed[R]:
    """The validated request. Errors raised here already include their location."""
    check_headers(content_type, content_encoding)
    budget = ByteBudget(limits)
    budget.check_size(len(body), "as sent")
    if encoding := _encoding(content_encoding):
        body = compression.decompress(body, encoding, budget)
    if encoding := compression.encoding_of(body):
        raise malformed(f"The body is compressed. Compress it once, and send `Content-Encoding: {encoding}`.")
    media_type, parameters = split_content_type(content_type)
    is_table = not issubclass(request_type, Request) or names_data(query) or holds_records(body)
    if media_type == JSON.media_type and not is_table:
        if query:
            raise invalid(
                (),
                f"A request in JSON takes no query string. Move {echo(query[0][0])} into the body, or name the "
                "body's arrays in the query string too, as in `labels=y&scores=p`.",
            )
        return read_json(request_type, body, budget)

    # Imported late: polars is slow to import, and small JSON bodies do not need it.
    from rocserve.formats.tables import assembly, multipart, parts

    asked = parse_query(request_type, query)
    if media_type == MULTIPART:
        rows, truth = multipart.split(body, parameters.get("boundary", ""))
    else:
        rows, truth = [parts.of_upload(Upload.of_body(body, content_type))], []
    return assembly.assemble(request_type, rows, truth, asked, budget)


def check_headers(content_type: str, content_encoding: str) -> None:
    """Raises for an unsupported media type or encoding, so that the body need not be received."""
    if split_content_type(content_type)[0] not in _ACCEPTED:
        found = f"is {echo(content_type)}" if content_type else "is missing"
        raise _unsupported(f"`Content-Type` {found}. Set it to the body's format, one of: {', '.join(MEDIA_TYPES)}.")
    if _encoding(content_encoding) not in ("", *compression.ENCODINGS):
        supported = " or ".join(compression.ENCODINGS)
        raise _unsupported(f"`Content-Encoding` is {echo(content_encoding)}. Use {supported}, or no compression.")


def _encoding(content_encoding: str) -> str:
    name = content_encoding.strip().lower()
    return {"identity": "", "x-gzip": "gzip"}.get(name, name)


def _unsupported(message: str) -> RequestError:
    return RequestError(415, "unsupported_media_type", [Fault((), message)])
