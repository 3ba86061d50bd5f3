"""Makes a failed call again. Only for calls that are safe to repeat."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception

T = TypeVar("T")


async def retry(
    work: Callable[[], Awaitable[T]],
    errors: type[Exception] | tuple[type[Exception], ...],
    when: Callable[[Any], bool] = lambda error: True,
    **policy: Any,
) -> T:
    """`policy` is tenacity's `wait`, `stop` and so on. By default: at once, and without end."""
    try:
        return await work()  # Most calls succeed, and tenacity would cost them far more than this.
    except errors as error:
        first = [error]

    async def attempt() -> T:
        if first:
            raise first.pop()
        return await work()

    passing = retry_if_exception(lambda error: isinstance(error, errors) and when(error))
    return await AsyncRetrying(retry=passing, reraise=True, **policy)(attempt)


def retry_after(state: RetryCallState, otherwise: float = 0) -> float:
    """A `wait` of as long as the server asked for, if it did."""
    asked = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
    return otherwise if asked is None else float(asked)
