"""Which of the optional services this stack runs."""

from functools import cache

from vouchline_services.review.settings import StackSettings
from vouchline_shared.refusals import conflict


@cache
def is_running(extra: str) -> bool:
    return extra not in StackSettings().left_out.split(",")


def require_running(extra: str) -> None:
    if not is_running(extra):
        detail = f"This stack runs without {extra}. Stop it, and start it with `up --with {extra}`."
        raise conflict("not_running", detail)
