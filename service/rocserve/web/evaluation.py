"""Handles a request to an evaluation endpoint: on the event loop if it is known to be cheap, otherwise in a child."""

import re

from fastapi import Response

from rocserve import formats
from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.render import JSON, OPENMETRICS
from rocserve.web import negotiation, problems
from rocserve.web.exchange import Exchange
from rocserve.web.pool import TINY_BODY, Reservation
from rocserve.web.scheduler import Scheduler
from rocserve.web.task import Outcome, Task, run_task
from rocserve.web.upload import read_body

# A request with only these paths and fields is binary and has one result, so few rows mean little work.
# Anything else goes to a child, so a new endpoint or option is safe without a change here.
CHEAP_PATHS = frozenset({"/curves/roc", "/curves/pr", "/curves/gain", "/curves/calibration", "/metrics/threshold"})
CHEAP_FIELDS = (
    *("scores", "labels", "positive_label", "weights", "counts", "drop_missing", "direction", "prevalence"),
    *("confidence", "max_points", "fpr_range", "tpr_range", "threshold", "beta", "cost_fp", "cost_fn"),
)
# Every member of a JSON object has a colon, so this finds any other field without parsing.
_OTHER_FIELD = re.compile((":" + "".join(f'(?<!"{name}":)' for name in CHEAP_FIELDS)).encode())

# A browser may open an SVG or HTML response as a document. These headers forbid it to run scripts or load resources.
_SANDBOX_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
    "x-content-type-options": "nosniff",
}


async def evaluate(endpoint: AnyEndpoint, exchange: Exchange, scheduler: Scheduler) -> Response:
    task = Task(
        exchange.request_id,
        endpoint.path,
        exchange.scope["query_string"],
        exchange.header(b"content-type"),
        exchange.header(b"content-encoding"),
        negotiation.media_type(exchange.header(b"accept"), endpoint.media_types),
        exchange.header(b"accept-encoding"),
    )
    formats.check_headers(task.content_type, task.content_encoding)
    body, reservation = await read_body(exchange, scheduler)
    if reservation.size <= TINY_BODY and is_cheap(task, whole := b"".join(body)):
        return respond(exchange, *run_task(task, whole, exchange.settings))
    response_memory = Reservation(scheduler.memory.responses, exchange.settings.queue_seconds)
    exchange.reservations.append(response_memory)
    async with exchange.while_connected():
        outcome, content = await scheduler.run(task, body, response_memory)
    reservation.release()
    scheduler.queue.notify()
    # A large response is copied one chunk at a time, as it is sent.
    large = len(content) > exchange.settings.bytes_per_timeout
    return respond(exchange, outcome, memoryview(content) if large else bytes(content))


def is_cheap(task: Task, body: bytes) -> bool:
    """Whether a tiny request body is certain to need little work and to give a small response."""
    is_plain = task.content_type.startswith(JSON) and not task.content_encoding and not task.query_string
    has_only_cheap_fields = body.lstrip().startswith(b"{") and not _OTHER_FIELD.search(body)
    return is_plain and task.media_type == JSON and task.path in CHEAP_PATHS and has_only_cheap_fields


def respond(exchange: Exchange, outcome: Outcome, body: bytes | memoryview) -> Response:
    exchange.code, exchange.rows = outcome.code, outcome.rows
    headers = {"vary": "Accept, Accept-Encoding"}
    if outcome.media_type not in (JSON, problems.MEDIA_TYPE):
        headers |= _SANDBOX_HEADERS
    if outcome.encoding:
        headers["content-encoding"] = outcome.encoding
    if outcome.status == 503:
        headers["retry-after"] = str(problems.RETRY_AFTER_SECONDS)
    parameters = "; version=1.0.0; charset=utf-8" if outcome.media_type == OPENMETRICS else ""
    return Response(body, outcome.status, headers, outcome.media_type + parameters)
