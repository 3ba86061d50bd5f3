"""For a plugin's HTTP routes."""

from vouchline_services.review.http.guard import Context, DemoRoute, TokenRoute, may
from vouchline_services.review.http.problems import EXPECTED, as_refusal
from vouchline_services.review.http.run_routes import (
    STILL_MOVING,
    WAIT_SECONDS,
    Decider,
    Position,
    answer_with,
    find_run,
    resume_run,
)

__all__ = [
    "Context", "Decider", "DemoRoute", "EXPECTED", "Position", "STILL_MOVING", "TokenRoute",
    "WAIT_SECONDS", "answer_with", "as_refusal", "find_run", "may", "resume_run",
]  # fmt: skip
