"""Words for messages."""

import re

from vouchline_workflows.research.study.artifacts import PER_UNIT


def compared(contrast: tuple[str, str, str] | None) -> str:
    """What follows "higher" or "lower"."""
    if contrast is None:
        return "in this analysis"
    column, level, reference = contrast
    return f"with rising {column}" if level == PER_UNIT else f"in {level} than in {reference}"


def where(held: dict[str, str]) -> str:
    return " and ".join(f"{name} is {level}" for name, level in held.items())


def log_change(change: float) -> str:
    """A slope per day or per nanomole is small, and isn't zero."""
    return f"{change:.2f}" if abs(change) >= 0.1 else f"{change:.2g}"


def unversioned(gene: str) -> str:
    return re.sub(r"(?i)^(ENS\w+)\.\d+$", r"\1", gene)
