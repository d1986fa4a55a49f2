"""Reads a request's body, within the limits on its size and its pace."""

import asyncio

from rocserve.web import problems
from rocserve.web.exchange import Exchange
from rocserve.web.room import Holding
from rocserve.web.scheduler import Scheduler

# Pieces shorter than this are joined, since each costs an object and a write to the child.
SHORT_PIECE = 2**14


async def read_body(exchange: Exchange, scheduler: Scheduler) -> tuple[list[bytes], Holding]:
    """The body, in the pieces in which it came, and the room that it holds."""
    settings, memory, length = exchange.settings, scheduler.memory, exchange.body_length
    holding = Holding(memory.room_for(length, memory.bodies), settings.queue_seconds, length)
    exchange.holdings.append(holding)

    async def admit(more: int) -> None:
        known = holding.size + more if length is None else length
        if known > settings.max_body_bytes:
            raise problems.too_large(settings, "as sent")
        if known > holding.room.capacity:
            raise problems.too_much_memory()
        await holding.grow(more)

    await admit(0)
    pieces: list[bytes] = []
    clock, more_body, owed, seconds_left = asyncio.get_running_loop().time, True, 0, 0.0
    while more_body:
        if owed <= 0:
            owed, seconds_left = settings.bytes_per_timeout, settings.client_timeout_seconds
        # Only the wait for the client is on its clock, not that for room.
        deadline = clock() + seconds_left
        try:
            async with asyncio.timeout_at(deadline):
                message = await exchange.receive()
        except TimeoutError:
            raise problems.too_slow() from None
        piece, more_body = message.get("body", b""), message.get("more_body", False)
        owed, seconds_left = owed - len(piece), deadline - clock()
        await admit(len(piece))
        pieces.append(pieces.pop() + piece if pieces and len(pieces[-1]) < SHORT_PIECE else piece)
        if more_body or scheduler.watch.running:
            # Bodies take memory that idle children may have kept, and a busy loop runs its timers late.
            scheduler.watch.look_if_due()
        if more_body and holding.room.used > holding.size:
            # The loop accepts one connection a round, so rounds that read from every upload would hold up a probe.
            async with scheduler.upload_turns:
                await asyncio.sleep(0)
    return pieces, holding
