"""An assessment as it is stored."""

from collections.abc import Sequence
from typing import get_args

from pydantic import AwareDatetime

from vouchline_contracts.model import Model
from vouchline_contracts.views.assessments import Bearing, Candidate, Verdict
from vouchline_contracts.views.unread import Unread


def in_reading_order(verdicts: Sequence[Verdict]) -> list[tuple[int, Verdict]]:
    """Deciding ones first, each with its position."""
    order = get_args(Bearing)
    return sorted(
        enumerate(verdicts),
        key=lambda each: (each[1].override is None, order.index(each[1].bearing)),
    )


class Assessment(Model):
    patient_id: str
    as_of: AwareDatetime
    # The versions that made it. The first release recorded only the terminology's.
    compiler: str = ""
    reader: str = ""
    terminology: str
    synthetic: bool = False
    # How the trials were found: "hybrid", or "lexical" and why.
    ranking: str = ""
    # What the reviewer should know about the record or the search.
    notices: tuple[str, ...] = ()
    unread: tuple[Unread, ...] = ()
    candidates: tuple[Candidate, ...]

    @property
    def versions(self) -> tuple[str, str, str]:
        return self.compiler, self.reader, self.terminology
