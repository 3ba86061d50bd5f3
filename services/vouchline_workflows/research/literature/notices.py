"""Tells retractions, concerns and corrections apart."""

import re
from collections.abc import Iterable
from typing import Literal

from vouchline_contracts.views.literature import Work
from vouchline_workflows.research.literature.bibliography import Notice

# PubMed's names for these publication types, which the other databases' records are given too.
RETRACTED = "Retracted Publication"
RETRACTION_NOTICE = "Retraction Notice"
RETRACTED_MARK = re.compile(
    r"(?i)^\W*(?:retracted|withdrawn|removed)(?: article| chapter| paper)?\s*(?:[:\]]|[-–—] )\s*"
    r"|\s*[(\[](?:retracted(?: article\b[^)\]]*)?|withdrawn)[)\]]\.?$"
)

_NOTICE_TYPES = frozenset(("retraction notice", "retraction of publication", "retraction"))
_KINDS: tuple[tuple[str, Literal["retraction", "concern", "correction"]], ...] = (
    # After a partial retraction the rest of the paper stands.
    ("concern|partial", "concern"),
    ("retract|retration|withdraw|remov", "retraction"),
    ("correct|errat|corrig|addend|clarif", "correction"),
)


def combined(kept: Work, other: Work) -> Work:
    """Two records of one paper. A retraction may show only in the title that is dropped."""
    if RETRACTED_MARK.search(other.title) and not RETRACTED_MARK.search(kept.title):
        other = other.model_copy(update={"types": (*other.types, RETRACTED)})
    return kept.completed_by(other)


def is_notice(records: list[Work]) -> bool:
    return any(kind.lower() in _NOTICE_TYPES for work in records for kind in work.types)


def says_retracted(records: list[Work]) -> bool:
    if any(kind.lower().startswith("retracted") for work in records for kind in work.types):
        return True
    # Some publishers give the notice the title "Retracted: …".
    return not is_notice(records) and any(RETRACTED_MARK.search(work.title) for work in records)


def notice_of(nature: str, doi: str, date: str) -> Notice | None:
    """None for an update that says nothing against the work, such as a new edition."""
    kinds = (kind for words, kind in _KINDS if re.search(words, nature, re.IGNORECASE))
    return next((Notice(kind=kind, doi=doi, date=date) for kind in kinds), None)


def is_reinstatement(nature: str) -> bool:
    return "reinstat" in nature.lower()


def in_force(notices: Iterable[Notice], reinstated: str = "") -> tuple[Notice, ...]:
    """Each once. A reinstatement lifts the retractions and concerns known to precede it."""
    kept: dict[tuple[str, str], Notice] = {}
    for notice in notices:
        if notice.kind == "correction" or not notice.date or notice.date > reinstated:
            kept.setdefault((notice.kind, notice.doi or notice.date), notice)
    return tuple(kept.values())
