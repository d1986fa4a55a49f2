"""One request's work from bytes to bytes, which is the same on the event loop and in a child."""

from collections.abc import Callable
from typing import NamedTuple

from rocserve import pipeline
from rocserve.endpoints import ENDPOINTS
from rocserve.formats.compression import compress
from rocserve.limits import Limits
from rocserve.refusal import Refusal
from rocserve.web import negotiation, problems

COMPRESS_FROM = 65_536

_ENDPOINTS = {endpoint.path: endpoint for endpoint in ENDPOINTS}


class Task(NamedTuple):
    """What a request's head asks for."""

    request_id: str
    path: str
    query_string: bytes
    content_type: str
    content_encoding: str
    media_type: str
    accept_encoding: str


class Reply(NamedTuple):
    """What goes with a response's bytes. `code` is that of a refusal."""

    status: int
    media_type: str
    encoding: str | None = None
    code: str | None = None
    rows: int = 0


def perform(task: Task, body: bytes, limits: Limits, on_read: Callable[[], object] = bool) -> tuple[Reply, bytes]:
    """Reads the body, calls `on_read`, and answers."""
    job = pipeline.read(
        _ENDPOINTS[task.path],
        body,
        content_type=task.content_type,
        content_encoding=task.content_encoding,
        query_string=task.query_string,
        limits=limits,
        picture=task.media_type.startswith("image/"),
    )
    del body
    on_read()
    answer, encoding = job.render(task.media_type), None
    worth_compressing = len(answer) >= COMPRESS_FROM and task.media_type != "image/png"
    if worth_compressing and (encoding := negotiation.encoding(task.accept_encoding)):
        answer = compress(answer, encoding)
    return Reply(200, task.media_type, encoding, rows=job.rows), answer


def refused(refusal: Refusal) -> tuple[Reply, bytes]:
    release_frames(refusal)
    return Reply(refusal.status, problems.MEDIA_TYPE, code=refusal.code), problems.document(refusal)


def release_frames(error: BaseException | None) -> None:
    """A traceback holds the body, often in a cycle, long after its room has been given back."""
    while error is not None:
        error.__traceback__ = None
        error = error.__context__
