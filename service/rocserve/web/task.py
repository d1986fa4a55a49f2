"""The work of one request, from its body to the response's body. It is the same on the event loop and in a child."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from rocserve import pipeline
from rocserve.endpoints.registry import ENDPOINTS
from rocserve.errors import RequestError
from rocserve.formats.compression import compress
from rocserve.limits import Limits
from rocserve.render import JSON, OPENMETRICS, PNG
from rocserve.web import negotiation, problems

MIN_COMPRESSED_BYTES = 65_536

_ENDPOINTS = {endpoint.path: endpoint for endpoint in ENDPOINTS}
_VARY = {"vary": "Accept, Accept-Encoding"}
# A browser may open an SVG or HTML response as a document. These headers forbid it to run scripts or load resources.
_SANDBOX = {
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
    "x-content-type-options": "nosniff",
}


class Task(NamedTuple):
    """The parts of a request's URL and headers that the work depends on."""

    request_id: str
    path: str
    query_string: bytes
    content_type: str
    content_encoding: str
    media_type: str
    accept_encoding: str


Progress = Enum("Progress", ["BODY_PARSED", "IMPORT_STARTED", "IMPORT_FINISHED"])


class Outcome(NamedTuple):
    """A response's status and headers, with the error code and the row count for telemetry."""

    status: int
    headers: dict[str, str]
    code: str | None = None
    rows: int = 0


def run_task(task: Task, body: bytes, limits: Limits, on_parsed: Callable[[], object] = bool) -> tuple[Outcome, bytes]:
    """Parses and validates the body, calls `on_parsed`, and then computes the response."""
    job = pipeline.read(
        _ENDPOINTS[task.path],
        body,
        content_type=task.content_type,
        content_encoding=task.content_encoding,
        query_string=task.query_string,
        limits=limits,
        for_plot=task.media_type.startswith("image/"),
    )
    del body
    on_parsed()
    content = job.render(task.media_type)
    headers = {"content-type": _content_type(task.media_type), **_VARY, **({} if task.media_type == JSON else _SANDBOX)}
    worth_compressing = len(content) >= MIN_COMPRESSED_BYTES and task.media_type != PNG
    if worth_compressing and (encoding := negotiation.encoding(task.accept_encoding)):
        content, headers["content-encoding"] = compress(content, encoding), encoding
    return Outcome(200, headers, rows=job.rows), content


def _content_type(media_type: str) -> str:
    if media_type == OPENMETRICS:
        return f"{media_type}; version=1.0.0; charset=utf-8"
    return f"{media_type}; charset=utf-8" if media_type.startswith("text/") else media_type


def error_response(error: RequestError, cause: BaseException | None = None) -> tuple[Outcome, bytes]:
    """The response for `error`. `cause` is the exception that was caught, if that is a different one."""
    # A traceback holds the request body, often in a reference cycle, long after its reservation has been released.
    caught: BaseException | None = cause or error
    while caught is not None:
        caught.__traceback__, caught = None, caught.__context__
    headers = {"content-type": problems.MEDIA_TYPE, **_VARY}
    if error.status == 503:
        headers["retry-after"] = str(problems.RETRY_AFTER_SECONDS)
    return Outcome(error.status, headers, error.code), problems.document(error)
