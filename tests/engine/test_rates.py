import pytest

from vouchline_services.review.http import rates
from vouchline_shared.refusals import Refusal


def test_a_caller_gets_a_burst_then_the_steady_rate_and_slows_nobody_else(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(rates.time, "monotonic", lambda: now[0])
    limit = rates.RateLimit(per_second=2)
    for _ in range(2 * rates.BURST_SECONDS):
        limit.count("eager")

    with pytest.raises(Refusal) as refused:
        limit.count("eager")

    assert (refused.value.status, refused.value.code) == (429, "too_many_requests")
    limit.count("another")
    now[0] += 0.5
    limit.count("eager")
