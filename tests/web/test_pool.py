import asyncio

from hypothesis import given
from hypothesis import strategies as st

from rocserve.web.pool import Pool


async def waiting(pool, amount, seconds=60, **options):
    task = asyncio.create_task(pool.take(amount, seconds, **options))
    await asyncio.sleep(0)
    return task


def test_a_large_claim_is_not_overtaken_except_by_one_that_goes_first():
    async def scenario():
        pool = Pool(10, used=6)
        large = await waiting(pool, 8)
        assert not pool.take_now(1)
        assert await pool.take(2, 0, first=True)
        pool.adjust(-8)
        assert await large
        assert pool.used == 8

    asyncio.run(scenario())


def test_a_claim_that_gives_up_lets_the_next_one_in():
    async def scenario():
        pool = Pool(10, used=6)
        large, small = await waiting(pool, 8, 0.01), await waiting(pool, 4)
        assert (await large, await small, pool.used) == (False, True, 10)

    asyncio.run(scenario())


@given(st.lists(st.tuples(st.integers(1, 10), st.integers(0, 6), st.none() | st.integers(0, 12)), max_size=12))
def test_the_capacity_holds_and_everything_comes_back_even_from_cancelled_claims(claims):
    pool = Pool(10)

    async def turns(count):
        for _ in range(count):
            await asyncio.sleep(0)

    async def use(amount, duration):
        assert await pool.take(amount, 60)
        try:
            assert amount <= pool.used <= 10
            await turns(duration)
        finally:
            pool.adjust(-amount)

    async def claim(amount, duration, cancel_after):
        task = asyncio.create_task(use(amount, duration))
        if cancel_after is not None:
            await turns(cancel_after)
            task.cancel()
        await asyncio.wait([task])
        assert task.cancelled() or task.exception() is None

    async def scenario():
        await asyncio.gather(*(claim(*each) for each in claims))

    asyncio.run(scenario())
    assert pool.used == 0
    assert pool.take_now(10)
