"""Takes one request to an evaluation endpoint from bytes to bytes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException

from rocserve import formats
from rocserve.endpoints import Endpoint
from rocserve.formats.compression import compress
from rocserve.pipeline import Job, prepare
from rocserve.refusal import invalid
from rocserve.web import negotiation
from rocserve.web.admission import Admission, Share
from rocserve.web.exchange import Exchange, Header
from rocserve.web.upload import read_body

# Steps that the event loop does itself: a few milliseconds, of which a thread would add a good part again.
INLINE_WORK = 150_000
# Steps past which a small body is no longer a small request.
SMALL_LANE_WORK = 10_000_000
# What reading and answering usually take, in multiples of the body.
USUAL_WORKING_MEMORY = 4
COMPRESS_FROM = 65_536

_VARY = (b"vary", b"Accept, Accept-Encoding")
# An SVG opened by itself is a document. Whatever names are drawn in it, it runs and fetches nothing.
_INERT = (b"content-security-policy", b"default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox")


@dataclass(frozen=True)
class Reply:
    media_type: str
    body: bytes
    headers: list[Header]


async def evaluate(endpoint: Endpoint, exchange: Exchange, admission: Admission) -> None:
    if exchange.scope["method"] != "POST":
        raise HTTPException(405, headers={"Allow": "POST"})
    with Share(admission) as share:
        reply = await _work(endpoint, exchange, admission, share)
        share.keep_only_response(len(reply.body))
        await exchange.respond(200, reply.media_type, reply.body, reply.headers)


async def _work(endpoint: Endpoint, exchange: Exchange, admission: Admission, share: Share) -> Reply:
    media_type = negotiation.media_type(exchange.header(b"accept"))
    content = exchange.header(b"content-type"), exchange.header(b"content-encoding")
    formats.check_headers(*content)
    body = await read_body(exchange, share)

    lane, light = admission.lane_for(len(body)), formats.is_light(len(body), *content)
    if light:
        # What the event loop does itself it does one at a time, so the memory needs no counting.
        job = _plan(endpoint, exchange, body, lambda _: None)
    else:
        await share.hold_thread(lane)
        await share.expect(USUAL_WORKING_MEMORY * len(body))
        exchange.require_client()
        job = await share.run(partial(_plan, endpoint, exchange, body, share.reserve_from_thread))
    del body

    plan, answer = job.plan, partial(_answer, job, media_type, exchange.header(b"accept-encoding"))
    if plan.price.work <= INLINE_WORK and media_type == negotiation.JSON:
        reply = answer()
    else:
        await share.hold_thread(lane if plan.price.work <= SMALL_LANE_WORK else admission.large)
        await share.reserve(plan.price.memory)
        exchange.require_client()
        reply = await share.run(answer)
    exchange.rows = plan.rows
    return reply


def _plan(endpoint: Endpoint, exchange: Exchange, body: bytes, reserve: Callable[[int], None]) -> Job:
    parsed = formats.read(
        endpoint.request,
        body,
        content_type=exchange.header(b"content-type"),
        content_encoding=exchange.header(b"content-encoding"),
        query=_query(exchange.scope["query_string"]),
        limits=exchange.settings,
        reserve=reserve,
    )
    return prepare(endpoint, parsed, exchange.settings)


def _query(query_string: bytes) -> list[tuple[str, str]]:
    try:
        return parse_qsl(query_string.decode(), keep_blank_values=True, errors="strict") if query_string else []
    except UnicodeDecodeError:
        raise invalid((), "The query string is not UTF-8. Percent-encode the UTF-8 bytes of each value.") from None


def _answer(job: Job, media_type: str, accept_encoding: str) -> Reply:
    body = job.render(media_type)
    headers = [_VARY] if media_type == negotiation.JSON else [_VARY, _INERT]
    if len(body) >= COMPRESS_FROM and media_type != "image/png" and (encoding := negotiation.encoding(accept_encoding)):
        body = compress(body, encoding)
        headers.append((b"content-encoding", encoding.encode()))
    return Reply(media_type, body, headers)
