"""One sentence of a note, with the terms and times found in it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from vouchline_contracts.facts import Moment
from vouchline_contracts.records import Evidence
from vouchline_services.intake.domain.notes.cues import plain
from vouchline_services.intake.domain.notes.timing import Timing, timings_in
from vouchline_shared.clinical.documents import Document, Span
from vouchline_shared.clinical.passages import Passage
from vouchline_shared.clinical.terms.vocabulary import Mention

_BREAK = re.compile(r"[,;]|\b(?:and|or|but|who|which|after|before|until|s/p|presents|presented)\b")
_ANOTHER_FINDING = re.compile(r"[\x01-\x03]")
_SET_OFF = re.compile(
    r" *[,(] *(?:(?:first |was )?(?:diagnosed|dx|treated|done|placed) )?(?:in |on )?"
)
_OPENS_CLAUSE = re.compile(r"(?:^|[;.]|\b(?:and|but) )\W*(?:(?:in|on|since|until|labs?|from) )*$")
_CLAUSE_ENDS = re.compile(
    r";|\b(?:but|now|currently|today|presents|history|has|is|takes"
    # The time is then that of a visit, and not of what the visit was about.
    r"|follow[- ]?up|review(?:ed)?|background|known|old(?= [\x01\x03]))\b"
)
_UNTIL = re.compile(
    r"(?: \d[\d.]* ?[a-z]+)?(?: daily)?[ (]+"
    r"(?:until |(?:from )?(?:[a-z]+ )?(?:19|20)\d\d(?: to | until | ?- ?))"
    r"(?P<last>(?:[a-z]+ )?(?:19|20)\d\d)\b"
)
_INTRODUCES = re.compile(
    r"\)? *(?::|show|reveal|demonstrat|found|(?:was|were) (?:notable|remarkable))"
)
_LAST_DOSE = re.compile(
    r"(?:(?:,|,? and|/) ?[\x02\x03]+)*[ ,(]+(?:the |with the )?last (?:dose|cycle|infusion"
    r"|treatment)"
    r"(?: (?:was|given|on|in))* "
)
_FARTHEST_TIME = 45
_LONGEST_LIST = 1000


@dataclass(frozen=True)
class Sentence:
    note: Document
    passage: Passage
    mentions: list[Mention]
    # In lower case, with each mention masked.
    masked: str
    birth: Moment | None

    @cached_property
    def timings(self) -> list[Timing]:
        return timings_in(self.masked, self.note.written, self.birth)

    def cite(self, spans: Iterable[Span], label: str | None, heading: bool = False) -> Evidence:
        """Quotes the stretch that covers `spans`, from the section's heading if that matters."""
        starts, ends = zip(*spans, strict=True)
        start, end = self.passage.start + min(starts), self.passage.start + max(ends)
        if heading and self.passage.heading is not None:
            start = min(start, self.passage.heading)
        return self.note.cite((start, end), label)

    def timing_of(self, start: int, end: int) -> Timing | None:
        """The time that follows closely, or else one that opens the clause."""
        for timing in self.timings:
            if timing.start >= end and not timing.leads:
                gap = self.masked[end : timing.start]
                close = len(gap) <= _FARTHEST_TIME and not _ANOTHER_FINDING.search(gap)
                ends_phrase = re.match(r" *(?:[,.;)]|and\b|$)", self.masked[timing.end :])
                if (close and not _BREAK.search(gap)) or (ends_phrase and _SET_OFF.fullmatch(gap)):
                    return timing
                break
        for timing in reversed(self.timings):
            if timing.end <= start:
                gap = self.masked[timing.end : start]
                if _CLAUSE_ENDS.search(gap):
                    return None
                if timing.leads:
                    return None if re.search(r"\b(?:who|with|after|on|s/p|was)\b", gap) else timing
                opens = _OPENS_CLAUSE.search(self.masked, max(0, timing.start - 30), timing.start)
                return timing if opens or _INTRODUCES.match(gap) else None
        return self._heading_timing

    def is_dated_at(self, position: int) -> bool:
        """Whether a time follows straight on: "7.2% (May 2026)", "25% in 2019"."""
        gaps = (self.masked[position : one.start] for one in self.timings if one.start >= position)
        return any(re.fullmatch(r"[ (]*(?:in |on )?", gap) for gap in gaps)

    def end_of_course(self, position: int) -> Timing | None:
        """As in "tamoxifen from 2012 to 2017", if that is before the note."""
        words, written = _UNTIL.match(self.masked, position), self.note.written
        if words is None or written is None:
            return None
        for timing in timings_in(f"in {words['last']}", written, None):
            if timing.moment and timing.moment.latest < written.earliest:
                return replace(timing, start=words.start("last"), end=words.end())
        return None

    def last_dose(self, position: int) -> Timing | None:
        """As in "carboplatin and paclitaxel, last dose 3 weeks ago"."""
        words = _LAST_DOSE.match(self.masked, position)
        return next((one for one in self.timings if words and one.start == words.end()), None)

    @cached_property
    def title(self) -> str:
        """The heading above it, or else its own label, in lower case."""
        heading, start = self.passage.heading, self.passage.start
        if heading is not None and heading < start and "\n\n" not in self.note.text[heading:start]:
            return plain(self.note.text[heading:start].partition("\n")[0])
        label, colon, _ = self.masked.partition(":")
        return label if colon else ""

    @cached_property
    def _heading_timing(self) -> Timing | None:
        """As in "Labs from March 2020:" above a list. It takes up no room in the sentence."""
        heading, start = self.passage.heading, self.passage.start
        if heading is None or heading >= start or start - heading > _LONGEST_LIST:
            return None
        title = plain(self.note.text[heading:start].partition("\n")[0])
        for timing in timings_in(title, self.note.written, self.birth)[-1:]:
            if (
                timing.kind == "point"
                and ". " not in title[timing.end :]
                and "\n\n" not in self.note.text[heading:start]
            ):
                return replace(timing, start=0, end=0)
        return None
