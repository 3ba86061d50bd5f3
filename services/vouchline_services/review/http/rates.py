"""Limits how often one caller may call."""

import time
from http import HTTPStatus

from vouchline_shared.refusals import Refusal

BURST_SECONDS = 10
_MOST_TRACKED = 10_000


class RateLimit:
    """Allows `per_second` on average, and ten seconds' worth at once."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        # By caller, the time at which all their calls so far would be paid off.
        self._paid_off_at: dict[str, float] = {}

    def count(self, caller: str) -> None:
        now = time.monotonic()
        paid_off_at = max(self._paid_off_at.get(caller, now), now) + 1 / self._per_second
        if paid_off_at > now + BURST_SECONDS:
            detail = f"The limit is {self._per_second:g} calls a second. Wait, and try again."
            raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, "too_many_requests", detail)
        if len(self._paid_off_at) > _MOST_TRACKED:
            self._paid_off_at = {who: at for who, at in self._paid_off_at.items() if at > now}
        self._paid_off_at[caller] = paid_off_at
