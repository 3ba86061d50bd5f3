"""Which of the optional services this stack runs."""

import os

from vouchline_shared.refusals import conflict


def is_running(extra: str) -> bool:
    return extra not in os.environ.get("VOUCHLINE_LEFT_OUT", "").split(",")


def require(extra: str) -> None:
    if not is_running(extra):
        detail = f"This stack runs without {extra}. Stop it, and start it with `up --with {extra}`."
        raise conflict("not_running", detail)
