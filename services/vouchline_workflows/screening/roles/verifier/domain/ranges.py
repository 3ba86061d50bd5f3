"""Ranges of numbers, for comparing a value such as "<10" with a threshold."""

import math
from typing import NamedTuple

from vouchline_contracts.views.values import Interval

# Converting a unit leaves rounding noise. An open end moves inward by far more than that.
_NOISE = 1e-9
_OPEN = 1e-7


class Range(NamedTuple):
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def exactly(cls, value: float) -> "Range":
        return cls(value, value)

    @classmethod
    def of(cls, interval: Interval) -> "Range":
        low, high = interval.low, interval.high
        return cls(
            -math.inf if low is None else low + _share(low, _OPEN) * interval.low_open,
            math.inf if high is None else high - _share(high, _OPEN) * interval.high_open,
        )

    @classmethod
    def compared(cls, sign: str, value: float) -> "Range":
        if sign in ("<", "<=", "≤"):
            return cls.of(Interval(high=value, high_open=sign == "<"))
        if sign in (">", ">=", "≥"):
            return cls.of(Interval(low=value, low_open=sign == ">"))
        return cls.exactly(value)

    def times(self, factor: float) -> "Range":
        return Range(self.low * factor, self.high * factor)

    def settles(self, allowed: "Range", inside: bool) -> bool:
        """Whether all of this lies inside `allowed`, or else all of it outside."""
        low = allowed.low - _share(allowed.low, _NOISE)
        high = allowed.high + _share(allowed.high, _NOISE)
        if not inside:
            return self.high < low or self.low > high
        # "<10" of a concentration is not below zero.
        floor = 0 if self.low == -math.inf and self.high > 0 else self.low
        return low <= floor and self.high <= high


def _share(value: float, share: float) -> float:
    return max(abs(value), 1e-3) * share
