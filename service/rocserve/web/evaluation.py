"""Handles a request to an evaluation endpoint: on the event loop if it is known to be cheap, otherwise in a child."""

import re

from starlette.types import Receive, Scope, Send

from rocserve import formats
from rocserve.endpoints.endpoint import AnyEndpoint
from rocserve.render import JSON
from rocserve.web import negotiation
from rocserve.web.exchange import EXCHANGE, Exchange
from rocserve.web.memory import TINY_BODY, Reservation
from rocserve.web.scheduler import Scheduler
from rocserve.web.task import Task, run_task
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


async def evaluate(endpoint: AnyEndpoint, scheduler: Scheduler, scope: Scope, receive: Receive, send: Send) -> None:
    """The ASGI application of an endpoint. It receives and sends through the middleware's `Exchange`."""
    exchange: Exchange = scope[EXCHANGE]
    task = Task(
        exchange.request_id,
        endpoint.path,
        scope["query_string"],
        exchange.header(b"content-type"),
        exchange.header(b"content-encoding"),
        negotiation.media_type(exchange.header(b"accept"), endpoint.media_types),
        exchange.header(b"accept-encoding"),
    )
    formats.check_headers(task.content_type, task.content_encoding)
    memory, length = scheduler.memory, exchange.body_length
    request_memory = Reservation(memory.pool_for(length, memory.requests), length)
    response_memory = Reservation(memory.responses)
    content: bytes | bytearray
    try:
        body = await read_body(exchange, request_memory, scheduler)
        if request_memory.size <= TINY_BODY and is_cheap(task, whole := b"".join(body)):
            outcome, content = run_task(task, whole, exchange.settings)
        else:
            async with exchange.while_connected():
                outcome, content = await scheduler.run(task, body, response_memory)
        del body
        request_memory.release()
        await exchange.respond(outcome, content)
    finally:
        request_memory.release()
        response_memory.release()


def is_cheap(task: Task, body: bytes) -> bool:
    """Whether a tiny request body is certain to need little work and to give a small response."""
    is_plain = task.content_type.startswith(JSON) and not task.content_encoding and not task.query_string
    has_only_cheap_fields = body.lstrip().startswith(b"{") and not _OTHER_FIELD.search(body)
    return is_plain and task.media_type == JSON and task.path in CHEAP_PATHS and has_only_cheap_fields
