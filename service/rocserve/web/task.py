"""The work of one request, from its body to the response's body. It is the same on the event loop and in a child."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from rocserve import pipeline
from rocserve.endpoints.registry import ENDPOINTS
from rocserve.errors import RequestError
from rocserve.formats.compression import compress
from rocserve.limits import Limits
from rocserve.web import negotiation, problems

MIN_COMPRESSED_BYTES = 65_536

_ENDPOINTS = {endpoint.path: endpoint for endpoint in ENDPOINTS}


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
    """A response's status and content headers, with the error code and the row count for telemetry."""

    status: int
    media_type: str
    encoding: str | None = None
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
    content, encoding = job.render(task.media_type), None
    worth_compressing = len(content) >= MIN_COMPRESSED_BYTES and task.media_type != "image/png"
    if worth_compressing and (encoding := negotiation.encoding(task.accept_encoding)):
        content = compress(content, encoding)
    return Outcome(200, task.media_type, encoding, rows=job.rows), content


def error_response(error: RequestError, cause: BaseException | None = None) -> tuple[Outcome, bytes]:
    """The response for `error`. `cause` is the exception that was caught, if that is a different one."""
    # A traceback holds the request body, often in a reference cycle, long after its reservation has been released.
    caught: BaseException | None = cause or error
    while caught is not None:
        caught.__traceback__, caught = None, caught.__context__
    return Outcome(error.status, problems.MEDIA_TYPE, code=error.code), problems.document(error)
