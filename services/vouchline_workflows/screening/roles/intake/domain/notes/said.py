"""One statement in its note: its times, and the words to quote for it."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from vouchline_clinical.documents import Document
from vouchline_clinical.facts import Lead, Moment
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.roles.intake.domain.notes.discourse import Sentence
from vouchline_workflows.screening.roles.intake.domain.notes.frames import IN_THE_HEADING, Frame
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.remainder import Remainder
from vouchline_workflows.screening.roles.intake.domain.notes.sequels import Sequel
from vouchline_workflows.screening.roles.intake.domain.notes.statements import Statement
from vouchline_workflows.screening.roles.intake.domain.notes.timing import Calendar
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token
from vouchline_workflows.screening.roles.intake.domain.reading import Reading

# A reader can't check a longer quote at a glance.
LONGEST_QUOTE = 1500
_AROUND_A_LEAD = 160
_ASIDES = frozenset({Tag.KIN, Tag.FAMILY, Tag.PERSON, Tag.ASIDE})
_AGAINST = frozenset({Tag.NOT, Tag.ABSENT, Tag.OVER, Tag.ANSWER})
_FROM_ANOTHER_TIME = re.compile(r" (?:earlier|previously|prior|before)\b")
_MOST_WORDS = 200
_CONCLUDED = re.compile(
    r"(?i)\b(?:diagnos(?:ed with|is of)|confirm\w+|reveal\w+|consistent with|found to (?:be|have))"
    r"[^,;]{0,40}$"
)


@lru_cache(maxsize=8)
def _places(words: re.Pattern[str], note: str) -> list[int]:
    return [found.start() for found in words.finditer(note)] or [-1]


@dataclass(frozen=True, slots=True)
class Said:
    reading: Reading
    note: Document
    calendar: Calendar
    sentence: Sentence
    statement: Statement
    remainder: Remainder
    # It is in the sentence that first names a condition.
    is_opening: bool = False
    sequel: Sequel = field(default_factory=Sequel)
    # Its drug has other directions elsewhere in the note, which may add to these or replace them.
    has_other_doses: bool = False

    @property
    def frame(self) -> Frame:
        frame = self.statement.frame
        if frame.time and frame.time.sense == "report" and self.statement.head.tag is Tag.TERM:
            return replace(frame, time=None, nearby_time=frame.time, has_subject=False)
        return frame

    @property
    def is_read(self) -> bool:
        start, end = self._span
        is_too_far = end - start > LONGEST_QUOTE and bool(self.frame.signs or self.frame.allergy)
        frame = self.frame
        is_open = frame.asked or (frame.is_of_tests and not frame.denial)
        is_term = self.statement.head.tag is Tag.TERM
        return not (frame.unread or is_too_far or (is_open and is_term))

    @property
    def own_words(self) -> str:
        return self.sentence.passage.text[self.statement.start : self.statement.end].lower()

    @property
    def surroundings(self) -> str:
        """Its part of the sentence, and the title above it."""
        start, title = (
            self.sentence.passage.start + self.statement.start,
            self.sentence.heading_start,
        )
        near = self.sentence.passage.text[
            max(0, self.statement.start - 80) : self.statement.end + 80
        ]
        above = self.note.text[title : min(start, title + 80)] if title else ""
        return f"{above.partition(':')[0]} {near}"

    @property
    def time(self) -> Moment | None:
        return self._moment(self.frame.time)

    @property
    def until(self) -> Moment | None:
        return self._moment(self.frame.until)

    @property
    def nearby_time(self) -> Moment | None:
        return self._moment(self.frame.nearby_time)

    @property
    def prominence(self) -> Literal["reason", "listed", "mentioned"]:
        frame, text, start = self.frame, self.sentence.passage.text, self.statement.head.start
        # "A 3-day history of cough" is the complaint, and no history.
        is_background = frame.course == "history" or (
            frame.course == "taking" and not frame.has_subject
        )
        is_concluded = _CONCLUDED.search(text, max(0, start - 70), start)
        if frame.course == "reason" or ((self.is_opening or is_concluded) and not is_background):
            return "reason"
        return "listed" if is_background and not self.is_opening else "mentioned"

    def is_before(self, heading: re.Pattern[str]) -> bool:
        """Whether the note has that heading, and only further down."""
        return self._span[1] <= _places(heading, self.note.text)[0]

    def is_followed_by(self, words: re.Pattern[str]) -> bool:
        return self._span[1] <= _places(words, self.note.text)[-1]

    def cite(self, label: str | None, start: int | None = None, end: int = 0) -> Evidence:
        """From the first word that governs it to the last, and over `start:end` of its sentence."""
        first, last = self._span
        offset = self.sentence.passage.start
        own = offset + min(self.statement.start, self.statement.start if start is None else start)
        first = own if last - first > LONGEST_QUOTE else min(first, own)
        return self.note.cite((first, max(last, offset + end)), label)

    def cite_sentence(self) -> Evidence:
        passage, head = self.sentence.passage, self.statement.head
        start, end = max(0, head.start - _AROUND_A_LEAD), head.end + _AROUND_A_LEAD
        start = passage.text.find(" ", start, head.start) + 1 or head.start if start else 0
        end = (
            max(passage.text.rfind(" ", head.end, end), head.end)
            if end < len(passage.text)
            else len(passage.text)
        )
        label = head.concept.name if head.concept else None
        return self.note.cite((passage.start + start, passage.start + end), label)

    def lead(self, concepts: tuple[str, ...], is_aside: bool = False) -> Lead:
        frame = self.frame
        hint: Literal["present", "absent", "aside", "wrong"] = "present"
        if Tag.WRONG in frame.signs:
            hint = "wrong"
        elif is_aside or frame.signs & _ASIDES or frame.allergy or frame.asked:
            hint = "aside"
        elif frame.signs & _AGAINST or frame.denial or frame.course == "over":
            hint = "absent"
        return Lead(
            concepts=concepts,
            hint=hint,
            recorded=(
                self.time
                if self.frame.time and self.frame.time.sense in ("point", "report")
                else None
            )
            or self.note.written,
            prominence=self.prominence,
            evidence=self.cite_sentence(),
        )

    @property
    def _span(self) -> tuple[int, int]:
        offset, start = self.sentence.passage.start, self.frame.start
        own = offset + self.statement.start
        first = self.sentence.heading_start if start == IN_THE_HEADING else offset + (start or 0)
        return own if start is None else min(first, own), offset + self.statement.end

    def _moment(self, time: Token | None) -> Moment | None:
        if time is None:
            return None
        is_past = self.statement.head.tag is Tag.VALUE or self.frame.course in (
            "did",
            "history",
            "over",
        )
        return self.reading.so_far(self._calendar_for(time).moment(time.word, is_past))

    def _calendar_for(self, time: Token) -> Calendar:
        """ "Two weeks earlier" may be reckoned from the time that was last given."""
        if not _FROM_ANOTHER_TIME.search(time.word):
            return self.calendar
        given = (t for t in self.sentence.tokens[:_MOST_WORDS] if t.tag is Tag.TIME)
        own = next((t for t in given if t.sense == "point" and t.start < time.start), None)
        last = own or self.sentence.time_before or self.frame.nearby_time
        return self.calendar.since(last.word) if last else self.calendar
