import asyncio
import random

import pytest

from rocserve.web.room import TINY, Holding, Room

CAPACITY = 20 * TINY


@pytest.mark.parametrize("seed", range(20))
def test_uploads_that_each_fit_all_finish_however_their_pieces_interleave(seed):
    draw, room, peaks = random.Random(seed), Room(CAPACITY), []
    chunked_share = draw.choice([0, 0.3, 1])

    async def upload():
        pieces = draw.randint(2, 10)
        holding = Holding(room, 30, None if draw.random() < chunked_share else 2 * TINY * pieces)
        for _ in range(pieces):
            await holding.grow(2 * TINY)
            peaks.append(room.used)
            for _ in range(draw.randrange(4)):
                await asyncio.sleep(0)
        holding.release()

    async def crowd():
        await asyncio.gather(*(upload() for _ in range(12)))

    asyncio.run(crowd())
    assert CAPACITY / 2 <= max(peaks) <= (2 if chunked_share else 1) * CAPACITY
    assert (room.used, room.overdrawn_by) == (0, None)
