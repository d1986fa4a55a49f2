"""Reads a request's body, within the limits on its size and its pace."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from mmap import PAGESIZE

import numpy as np
from starlette.requests import ClientDisconnect

from rocserve.formats.allowance import Allowance
from rocserve.settings import Settings
from rocserve.web import problems
from rocserve.web.admission import Share
from rocserve.web.exchange import Exchange
from rocserve.web.tuning import empty_bytes

# Below this, setting up a direct read costs more than the copies that it saves.
DIRECT_FROM = 2**17
# From here a thread takes the buffer's fresh pages. For many uploads at once that would stall the loop for a second.
PREPARED_FROM = 2**20


async def read_body(exchange: Exchange, share: Share) -> bytes:
    if exchange.body_length is not None:
        await _admit(exchange.body_length, exchange, share)
        if exchange.connection.body_arrived:
            whole: bytes = (await exchange.receive())["body"]
            return whole
    try:
        async with asyncio.timeout(None) as deadline:
            pace = _Pace(deadline, exchange.settings)
            if exchange.body_length is None:
                return await _read_chunked(exchange, share, pace)
            return await _read_sized(exchange, exchange.body_length, pace)
    except TimeoutError:
        raise problems.too_slow() from None


class _Pace:
    """Renews a deadline each time that enough bytes have come."""

    def __init__(self, deadline: asyncio.Timeout, settings: Settings) -> None:
        self._deadline = deadline
        self._settings = settings
        self._owed = 0
        self.count(0)

    def count(self, received: int) -> None:
        self._owed -= received
        if self._owed <= 0 and not self._deadline.expired():
            self._owed = self._settings.bytes_per_timeout
            self._deadline.reschedule(asyncio.get_running_loop().time() + self._settings.client_timeout_seconds)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stops the clock, for a wait that is not the client's fault."""
        clock = asyncio.get_running_loop().time
        left = (self._deadline.when() or 0) - clock()
        self._deadline.reschedule(None)
        yield
        self._deadline.reschedule(clock() + left)


async def _read_sized(exchange: Exchange, length: int, pace: _Pace) -> bytes:
    body = _buffer(length) if length < PREPARED_FROM else await asyncio.to_thread(_buffer, length)
    while await _read_some(exchange, body, pace):
        if length - body.tell() >= DIRECT_FROM:
            with body.getbuffer() as whole, whole[body.tell() : -1] as space:
                if not await exchange.connection.receive_into(space, pace.count):
                    raise ClientDisconnect
                exchange.received_bytes += len(space)
            body.seek(length - 1)
    return body.getvalue()


def _buffer(length: int) -> BytesIO:
    # BytesIO writes into the `bytes` that it is given and hands that same object back, so the body is never copied.
    body = BytesIO(empty_bytes(length))
    with body.getbuffer() as whole:
        np.frombuffer(whole, np.uint8)[::PAGESIZE] = 0
    return body


async def _read_chunked(exchange: Exchange, share: Share, pace: _Pace) -> bytes:
    body, more = BytesIO(), True
    while more:
        more = await _read_some(exchange, body, pace)
        with pace.paused():
            await _admit(body.tell(), exchange, share)
    return body.getvalue()


async def _read_some(exchange: Exchange, body: BytesIO, pace: _Pace) -> bool:
    """Append what has come, and tell whether more will."""
    message = await exchange.receive()
    pace.count(body.write(message["body"]))
    return bool(message["more_body"])


async def _admit(length: int, exchange: Exchange, share: Share) -> None:
    Allowance(exchange.settings, share.reserve_from_thread).check_size(length, "as sent")
    await share.hold_body(length)
