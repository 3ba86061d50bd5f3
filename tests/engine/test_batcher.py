import asyncio

import pytest

from vouchline_shared.batcher import Batcher


@pytest.fixture
def trips():
    return []


@pytest.fixture
def halved(trips):
    async def work(numbers):
        trips.append(list(numbers))
        if None in numbers:
            await asyncio.Event().wait()
        return {number: 8 // number for number in numbers}

    return Batcher(work)


async def test_callers_that_come_together_share_a_trip(halved, trips):
    assert await asyncio.gather(halved(2), halved(4)) == [{2: 4, 4: 2}] * 2
    assert trips == [[2, 4]]


async def test_one_bad_item_fails_alone(halved):
    good, bad = await asyncio.gather(halved(2), halved(0), return_exceptions=True)
    assert (good, type(bad)) == ({2: 4}, ZeroDivisionError)


async def test_a_trip_that_hangs_holds_up_no_later_one(halved, trips):
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(halved(None), 0.01)
    assert await halved(2) == {2: 4}
    assert trips == [[None], [2]]
