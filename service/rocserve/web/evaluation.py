"""Takes one request to an evaluation endpoint: on the event loop if it is surely tiny, else to a child."""

import re

from fastapi import Response

from rocserve import formats
from rocserve.endpoints import Endpoint
from rocserve.render import JSON
from rocserve.web import negotiation, problems
from rocserve.web.exchange import Exchange
from rocserve.web.room import TINY, Holding
from rocserve.web.scheduler import Scheduler
from rocserve.web.task import Reply, Task, perform
from rocserve.web.upload import read_body

# With these alone, a request is binary and has one result, whose work and size follow from its few rows.
# Whatever is not listed goes to a child, so a new endpoint or option is safe without a change here.
CHEAP_PATHS = frozenset({"/curves/roc", "/curves/pr", "/curves/gain", "/curves/calibration", "/metrics/threshold"})
CHEAP_FIELDS = (
    *("scores", "labels", "positive_label", "weights", "counts", "drop_missing", "direction", "prevalence"),
    *("confidence", "max_points", "fpr_range", "tpr_range", "threshold", "beta", "cost_fp", "cost_fn"),
)
# Every member of a JSON object has a colon, so this finds any other field without parsing.
_OTHER_FIELD = re.compile((":" + "".join(f'(?<!"{name}":)' for name in CHEAP_FIELDS)).encode())

# An SVG or a page opened by itself is a document. Whatever names are in it, it runs and fetches nothing.
_INERT = {
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
    "x-content-type-options": "nosniff",
}


async def evaluate(endpoint: Endpoint, exchange: Exchange, scheduler: Scheduler) -> Response:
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
    body, holding = await read_body(exchange, scheduler)
    if holding.size <= TINY and is_cheap(task, whole := b"".join(body)):
        return respond(exchange, *perform(task, whole, exchange.settings))
    room_for_answer = Holding(scheduler.memory.answers, exchange.settings.queue_seconds)
    exchange.holdings.append(room_for_answer)
    async with exchange.while_connected():
        reply, answer = await scheduler.run(task, body, room_for_answer)
    holding.release()
    scheduler.notify()
    # A large answer is copied a piece at a time, as it is sent.
    large = len(answer) > exchange.settings.bytes_per_timeout
    return respond(exchange, reply, memoryview(answer) if large else bytes(answer))


def is_cheap(task: Task, body: bytes) -> bool:
    """Whether the work on a tiny body, and its answer, are surely tiny too."""
    is_plain = task.content_type.startswith(JSON) and not task.content_encoding and not task.query_string
    is_object = body.lstrip().startswith(b"{")
    return (
        is_plain
        and is_object
        and task.media_type == JSON
        and task.path in CHEAP_PATHS
        and not _OTHER_FIELD.search(body)
    )


def respond(exchange: Exchange, reply: Reply, body: bytes | memoryview) -> Response:
    exchange.code, exchange.rows = reply.code, reply.rows
    headers = {"vary": "Accept, Accept-Encoding"}
    if reply.media_type not in (JSON, problems.MEDIA_TYPE):
        headers |= _INERT
    if reply.encoding:
        headers["content-encoding"] = reply.encoding
    if reply.status == 503:
        headers["retry-after"] = str(problems.RETRY_AFTER_SECONDS)
    return Response(body, reply.status, headers, reply.media_type)
