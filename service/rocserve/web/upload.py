"""Reads a request's body, within the limits on its size and its transfer rate."""

import asyncio

from rocserve.web import problems
from rocserve.web.exchange import Exchange
from rocserve.web.memory import Reservation
from rocserve.web.scheduler import Scheduler

# Shorter chunks are joined, because each costs an object and a write to the child.
MIN_CHUNK = 2**14


async def read_body(exchange: Exchange, reservation: Reservation, scheduler: Scheduler) -> list[bytes]:
    """The body as a list of chunks, whose bytes `reservation` then holds."""
    settings = exchange.settings

    async def admit(more: int) -> None:
        known = reservation.size_after(more)
        if known > settings.max_body_bytes:
            raise problems.too_large(settings, "as sent")
        if known > reservation.pool.capacity:
            raise problems.too_much_memory()
        await reservation.grow(more)

    await admit(0)
    chunks: list[bytes] = []
    clock, more_body, bytes_due, seconds_left = asyncio.get_running_loop().time, True, 0, 0.0
    while more_body:
        if bytes_due <= 0:
            bytes_due, seconds_left = settings.bytes_per_timeout, settings.client_timeout_seconds
        # Time spent waiting for memory does not count against the client's timeout.
        deadline = clock() + seconds_left
        try:
            async with asyncio.timeout_at(deadline):
                message = await exchange.receive()
        except TimeoutError:
            raise problems.too_slow() from None
        chunk, more_body = message.get("body", b""), message.get("more_body", False)
        bytes_due, seconds_left = bytes_due - len(chunk), deadline - clock()
        await admit(len(chunk))
        chunks.append(chunks.pop() + chunk if chunks and len(chunks[-1]) < MIN_CHUNK else chunk)
        if more_body or scheduler.watchdog.running:
            # Bodies take memory that idle children may have kept, and a busy loop runs its timers late.
            scheduler.watchdog.check_if_due()
        if more_body and reservation.pool.used > reservation.size:
            # The loop accepts one connection per iteration, so reading from every upload each time would delay probes.
            async with scheduler.upload_slots:
                await asyncio.sleep(0)
    return chunks
