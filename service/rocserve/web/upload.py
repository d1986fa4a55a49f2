"""Reads a request's body, within the limits on its size and its pace."""

import asyncio
from io import BytesIO

from rocserve.refusal import over_limit
from rocserve.web import problems
from rocserve.web.admission import Share
from rocserve.web.exchange import Exchange


async def read_body(exchange: Exchange, share: Share) -> bytes:
    settings, declared = exchange.settings, exchange.body_length

    async def admit(length: int) -> None:
        if length > settings.max_body_bytes:
            raise over_limit(
                (),
                f"The body is larger than ROCSERVE_MAX_BODY_BYTES, {settings.max_body_bytes:,}. Send fewer rows, "
                "use `counts` for repeated ones, or send Arrow or Parquet.",
            )
        await share.hold_body(length)

    if declared:
        await admit(declared)
    # BytesIO hands its buffer over as `bytes`, without the copy that joining chunks would make.
    body = BytesIO()
    more = True
    while more:
        goal = body.tell() + settings.bytes_per_timeout
        try:
            async with asyncio.timeout(settings.client_timeout_seconds):
                while more and body.tell() < goal:
                    message = await exchange.receive()
                    body.write(message["body"])
                    more = message["more_body"]
        except TimeoutError:
            raise problems.too_slow() from None
        if declared is None:
            await admit(body.tell())
    return body.getvalue()
