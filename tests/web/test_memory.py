import asyncio
import random

import pytest

from rocserve.errors import RequestError
from rocserve.web.memory import TINY_BODY, Pool, Reservation, WaitQueue

CAPACITY = 20 * TINY_BODY


@pytest.mark.parametrize("seed", range(20))
def test_uploads_that_each_fit_all_finish_however_their_pieces_interleave(seed):
    draw, pool, peaks = random.Random(seed), Pool(CAPACITY, WaitQueue(30)), []
    chunked_share = draw.choice([0, 0.3, 1])

    async def upload():
        pieces = draw.randint(2, 10)
        reservation = Reservation(pool, None if draw.random() < chunked_share else 2 * TINY_BODY * pieces)
        for _ in range(pieces):
            await reservation.grow(2 * TINY_BODY)
            peaks.append(pool.used)
            for _ in range(draw.randrange(4)):
                await asyncio.sleep(0)
        reservation.release()

    async def crowd():
        await asyncio.gather(*(upload() for _ in range(12)))

    asyncio.run(crowd())
    assert CAPACITY / 2 <= max(peaks) <= (2 if chunked_share else 1) * CAPACITY
    assert (pool.used, pool.overdrawn_by) == (0, None)


def test_the_waits_of_one_upload_add_up_to_the_timeout():
    pool = Pool(CAPACITY, WaitQueue(0.5))
    upload, rival = Reservation(pool, CAPACITY), Reservation(pool, TINY_BODY)

    async def stop_and_go():
        for _ in range(20):
            await rival.grow(TINY_BODY)
            asyncio.get_running_loop().call_later(0.05, rival.release)
            await upload.grow(TINY_BODY)

    with pytest.raises(RequestError) as refusal:
        asyncio.run(stop_and_go())
    assert refusal.value.status == 503
