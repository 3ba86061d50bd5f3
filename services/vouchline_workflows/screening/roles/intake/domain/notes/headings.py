"""What a heading, a label or a lead-in says of the lines under it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile

from vouchline_clinical.passages import BULLET, Passage
from vouchline_workflows.screening.roles.intake.domain.notes.frames import (
    IN_THE_HEADING,
    SECTIONS,
    Frame,
)
from vouchline_workflows.screening.roles.intake.domain.notes.grammar import Parse
from vouchline_workflows.screening.roles.intake.domain.notes.items import HEADS, PEOPLE, signs_in
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.reach import names_something_else
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens, flat

_OPENS_A_SECTION = {*PEOPLE, Tag.ALLERGY, Tag.NOT, Tag.PLAN}
_LONGEST_LABEL = 8
_ANYONES = re.compile(r"(?i)\W*(?:past )?(?:medical )?(?:history|pmh|diagnos|problem|condition)")


@dataclass(frozen=True, slots=True)
class Heading:
    frame: Frame = Frame()
    start: int = 0
    indent: int = 0
    # It is marked as a heading, so even a whole sentence under it can't be read without it.
    is_marked: bool = False
    # Whether the first line under it had a bullet. None until there is one.
    is_bulleted: bool | None = None
    # Its whole line names someone else: "Donor", "Mother's history".
    is_of_a_person: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether what stands under it is simply the patient's."""
        frame = self.frame
        is_turned = frame.denial or frame.allergy or frame.asked or frame.course == "over"
        return frame.subject == "patient" and not (frame.unread or is_turned)

    def doubted(self) -> "Heading":
        """For what may or may not still be under it."""
        if self.is_plain:
            return Heading()
        return replace(self, frame=self.frame.doubted(), is_marked=False)

    def over(self, line: Passage) -> "Heading":
        """A list of bullets may end with them."""
        has_left = self.is_bulleted and not BULLET.match(line.text)
        return self.doubted() if has_left and indent_of(line) <= self.indent else self

    def holds(self, line: Passage) -> bool:
        """Whether even a section's name here is under it, as "History:" is under "Mother"."""
        is_indented = self.is_marked and indent_of(line) > self.indent
        is_indented |= self.frame.unread and bool(BULLET.match(line.text))
        names_a_person = self.frame.subject in ("kin", "other") and self.is_bulleted is None
        may_be_theirs = self.is_of_a_person and bool(_ANYONES.match(line.text))
        return not self.is_plain and (is_indented or names_a_person or may_be_theirs)

    def for_a_subheading(self) -> Frame:
        frame = self.frame
        if frame.unread and not (self.is_marked or frame.signs):
            return Frame()
        return frame if frame.course == "history" and self.is_plain else self.doubted().frame

    def after_a_gap(self) -> "Heading":
        """A blank line ends a list, though some systems print theirs double-spaced."""
        if self.is_bulleted is None:
            return self
        if self.frame.subject != "patient" or self.frame.allergy or self.frame.denial:
            return replace(self.doubted(), is_of_a_person=False)
        is_open = self.frame.unread and self.is_marked or self.frame.asked
        return replace(self, is_marked=False) if is_open else Heading()


def indent_of(line: Passage) -> int:
    return len(line.text) - len(line.text.lstrip(" "))


def is_a_heading(
    text: str,
    tokens: Tokens,
    line: Passage,
    below: list[Passage],
    parse: Callable[[str, Frame], Parse],
) -> bool:
    """For a line's last sentence. In doubt it is one: unread, it only makes leads of its list."""
    text, tags = text.rstrip("*_ "), {token.tag for token in flat(tokens)}
    if text.endswith(":") or (line.text.startswith("## ") and tags.isdisjoint(HEADS)):
        return True
    is_bulleted = BULLET.match(line.text)
    leads_a_list = any(
        indent_of(each) > indent_of(line) or (BULLET.match(each.text) and not is_bulleted)
        for each in below
        if each.text.strip()
    )
    if not tags.isdisjoint({*HEADS, Tag.ANSWER, Tag.ANALYTE}):
        return leads_a_list and not parse(text, Frame()).is_read
    if "the following" in text.lower() or "below" in text.lower():
        return True
    if text.endswith((".", "!")):
        return leads_a_list and (Tag.PATIENT not in tags or Tag.IT in tags)
    if leads_a_list or (Tag.PATIENT in tags and not (signs_in(tokens) or text.endswith("?"))):
        return leads_a_list
    if opens_a_section(tokens):
        return True
    is_a_sibling = is_bulleted and all(BULLET.match(each.text) or not each.text for each in below)
    return not (
        (is_a_sibling and not text.isupper()) or ":" in text or names_something_else(tokens)
    )


def labels_a_section(tokens: Tokens) -> bool:
    label = list(takewhile(lambda token: token.text != ":", tokens[:_LONGEST_LABEL]))
    return len(label) < len(tokens[:_LONGEST_LABEL]) and any(t.sense in SECTIONS for t in label)


def names_a_section(tokens: Tokens) -> bool:
    """ "Family history" surely does. "Antibody negative" may be said of the line above."""
    return any(
        (token.tag is Tag.THING and token.sense in SECTIONS)
        or token.tag in (Tag.FAMILY, Tag.ALLERGY)
        for token in tokens[1:]
    ) or tokens[-1].word.endswith("negatives")


def opens_a_section(tokens: Tokens) -> bool:
    return any(token.sense in SECTIONS or token.tag in _OPENS_A_SECTION for token in flat(tokens))


def as_heading(frame: Frame, tokens: Tokens) -> Frame:
    """The frame that a line's words leave, for the lines that follow."""
    words = [token for token in flat(tokens) if token.tag not in (Tag.COLON, Tag.FILLER)]
    # "No complaints" heads no list of denials, nor a column "Resolved" one of past diseases.
    announces = bool(words) and words[-1].tag in (Tag.NOT, Tag.VERB, Tag.AUX, Tag.THING)
    is_a_table_header = sum(token.tag is Tag.COLON for token in tokens) > 1
    is_turned = signs_in(tokens) - {Tag.ALLERGY} or any(t.tag is Tag.VERB for t in tokens)
    if (frame.denial and (not announces or words[-1].sense == "feature")) or (
        is_a_table_header and is_turned
    ):
        frame = frame.doubted()
    is_governing = frame.start is not None or frame.time is not None
    return replace(
        frame,
        has_subject=False,
        is_object=False,
        is_confined=False,
        denial=frame.denial and "list",
        when="today"
        if frame.when == "now" or any(t.sense == "today" for t in words)
        else frame.when,
        time=_above(frame.time),
        until=_above(frame.until),
        nearby_time=_above(frame.nearby_time),
        start=IN_THE_HEADING if is_governing else None,
    )


def _above(time: Token | None) -> Token | None:
    return time and replace(time, start=IN_THE_HEADING, end=IN_THE_HEADING)
