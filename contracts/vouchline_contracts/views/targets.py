"""Whom a trial is for, and what a record shows of that. Neither decides a verdict."""

from typing import Literal, get_args

from vouchline_contracts.model import Model
from vouchline_contracts.views.values import Evidence

# The strongest first. "unread" is no sign in what was read, beside a part that could hold one.
SignKind = Literal[
    "diagnosis", "past", "inclusion", "result", "related", "treatment", "lead", "unread", "none"
]
SIGN_KINDS: tuple[SignKind, ...] = get_args(SignKind)
_OPEN_TO = {
    "healthy": "None: the trial takes healthy volunteers",
    "prevention": "None: the trial is about prevention or screening",
    "others": "None: the trial takes carers, relatives or staff",
    "unknown": "None could be told",
    "anyone": "None",
}
_SAID: dict[SignKind, str] = {
    "diagnosis": "On record: {found}",
    "past": "In the past: {found}",
    "inclusion": "Meets an inclusion that names {of}",
    "result": "A result suggests {of}: {found}",
    "related": "Related to {of}: {found}",
    "treatment": "A treatment suggests {of}: {found}",
    "lead": "A passage may speak of {of}",
    "unread": "No sign of {of} in what was read. Not read: {found}",
    "none": "No sign of {of}",
}
_MOST_NAMED = 3


class Subject(Model):
    """A disease, procedure or situation. Without a concept, it is matched by its words."""

    name: str
    concept: str | None = None


class Need(Model):
    any_of: tuple[Subject, ...]
    # The positions of the inclusions that offer another way in: "diabetes, or age over 65".
    inclusions: tuple[int, ...] = ()

    @property
    def in_brief(self) -> str:
        more = len(self.any_of) - _MOST_NAMED
        names = [each.name for each in self.any_of[:_MOST_NAMED]]
        return " or ".join(names + [f"{more} more"] * (more > 0))


class Target(Model):
    """The trial is for those who have something of every need. Without any, it is for anyone."""

    needs: tuple[Need, ...] = ()
    # Why it has no needs.
    open_to: Literal["healthy", "prevention", "others", "unknown", "anyone"] = "unknown"
    corrected: bool = False

    @property
    def in_english(self) -> str:
        needs = (
            " or ".join(s.name if s.concept else f'the words "{s.name}"' for s in need.any_of)
            for need in self.needs
        )
        return "; and also ".join(needs) or _OPEN_TO[self.open_to]


class Sign(Model):
    """The best that a record shows of one need. Its words are the trial's and the terminology's."""

    kind: SignKind
    of: str
    found: str = ""
    # 0 within three months of the run's time, 1 within a year, 2 within three years, else 3.
    staleness: int = 3
    evidence: tuple[Evidence, ...] = ()

    @property
    def in_english(self) -> str:
        return _SAID[self.kind].format(of=self.of, found=self.found)
