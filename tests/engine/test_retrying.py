import asyncio
import socket

import asyncpg
import pytest
from tenacity import stop_after_attempt

from vouchline_services.cli.client import Refused, Unanswered, retry_while_unanswered
from vouchline_shared.database import is_the_databases, retry_while_unavailable
from vouchline_shared.retrying import retry


def giving(*outcomes):
    left = list(outcomes)

    def call():
        if isinstance(outcome := left.pop(0), BaseException):
            raise outcome
        return outcome

    return call, left


async def later(call):
    return call()


async def test_the_first_call_counts_as_a_try_and_the_last_error_is_raised():
    call, left = giving(OSError("first"), OSError("second"), "unused")
    with pytest.raises(OSError, match="second"):
        await retry(lambda: later(call), OSError, stop=stop_after_attempt(2))
    assert left == ["unused"]


@pytest.mark.parametrize("before", [(), (OSError("passing"),)])
@pytest.mark.parametrize("error", [ValueError(), OSError("lasting"), asyncio.CancelledError()])
async def test_another_error_ends_the_tries(before, error):
    call, left = giving(*before, error, "unused")
    with pytest.raises(type(error)):
        await retry(lambda: later(call), OSError, lambda each: str(each) == "passing")
    assert left == ["unused"]


async def test_the_database_is_awaited_with_growing_pauses_and_one_warning(monkeypatch, caplog):
    pauses = []
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: later(lambda: pauses.append(seconds)))
    call, _ = giving(*[ConnectionError("secret")] * 7, "rows")
    assert await retry_while_unavailable(lambda: later(call)) == "rows"
    assert pauses == [0.1, 0.2, 0.4, 0.8, 1.6, 2, 2]
    assert caplog.messages == ["waiting for the database: ConnectionError"]


def test_a_command_asks_again_only_while_unanswered_and_in_time(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    assert retry_while_unanswered(giving(Unanswered(), "run")[0], 600) == "run"
    with pytest.raises(Unanswered):
        retry_while_unanswered(giving(Unanswered(), "run")[0], 0)
    with pytest.raises(Refused):
        retry_while_unanswered(giving(Refused("no", "no"), "run")[0], 600)


async def test_a_lost_database_is_told_from_any_other_server():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host, port = deaf.getsockname()
        pool = await asyncpg.create_pool(host=host, port=port, min_size=0)
        with pytest.raises(ConnectionError) as of_the_database:
            await pool.fetch("SELECT 1")
        with pytest.raises(ConnectionError) as of_another:
            await asyncio.open_connection(host, port)
    assert is_the_databases(of_the_database.value)
    assert not is_the_databases(of_another.value)
