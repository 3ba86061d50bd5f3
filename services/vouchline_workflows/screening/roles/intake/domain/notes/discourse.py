"""Walks a note from the top, and reads each sentence in the light of those around it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from vouchline_clinical.passages import BULLET, Passage, lines, sentences
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.roles.intake.domain.notes.afterthoughts import (
    Undoing,
    may_run_on,
    takes_back,
    turns_a_bare_name,
    undoings,
)
from vouchline_workflows.screening.roles.intake.domain.notes.answers import ONLY_AN_ANSWER
from vouchline_workflows.screening.roles.intake.domain.notes.diary import Diary
from vouchline_workflows.screening.roles.intake.domain.notes.envelope import (
    may_end_an_address,
    only_names,
    routing_in,
)
from vouchline_workflows.screening.roles.intake.domain.notes.frames import IN_THE_HEADING, Frame
from vouchline_workflows.screening.roles.intake.domain.notes.grammar import Parse
from vouchline_workflows.screening.roles.intake.domain.notes.headings import (
    Heading,
    as_heading,
    indent_of,
    is_a_heading,
    labels_a_section,
    names_a_section,
    opens_a_section,
)
from vouchline_workflows.screening.roles.intake.domain.notes.items import signs_in
from vouchline_workflows.screening.roles.intake.domain.notes.language import is_foreign
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.reach import names_something_else
from vouchline_workflows.screening.roles.intake.domain.notes.referents import Referents
from vouchline_workflows.screening.roles.intake.domain.notes.statements import Statement
from vouchline_workflows.screening.roles.intake.domain.notes.tables import Table
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens, flat

_RULE = re.compile(r"[\s|:=+_*-]{3,}")
_TIMES_OF_DAY = re.compile(r"(?:[\s|]*\d\d:?\d\d\b)+[\s|]*")
_MAY_HOLD_AN_ANSWER = re.compile(r"(?i)\b(?:yes|no|y|n)\W*$|[\[☐☒☑]")
_LONGEST_QUESTION = 120
_ASKED_OF = ("you", "he", "she", "the patient", "patient", "pt", "this patient", "there")
_MOST_DETAILS = 6
_STRUCK_OUT = "~~"


@dataclass(slots=True)
class Sentence:
    passage: Passage
    tokens: Tokens
    statements: list[Statement]
    # What it stands under, and where that begins.
    frame: Frame
    heading_start: int
    is_read: bool
    opens_a_paragraph: bool = False
    # The dates that it stands under, and the last time that the sentence before it gave.
    dates: tuple[str, ...] = ()
    time_before: Token | None = None

    def doubt(self, *signs: Tag) -> None:
        # The grammar's own statements are shared by every copy of the sentence.
        self.statements = [replace(s, frame=s.frame.doubted(*signs)) for s in self.statements]
        self.is_read = False


@dataclass(frozen=True)
class Tools:
    terms: Terms
    tokens_of: Callable[[str], Tokens]
    parse: Callable[[str, Frame], Parse]
    # Takes a sentence, and whether it is listed under one that addresses the system.
    is_quarantined: Callable[[str, bool], bool]


def read_sentences(text: str, sexes: frozenset[str], tools: Tools) -> list[Sentence]:
    """`sexes` are those that the patient may be of."""
    discourse, is_english = _Discourse(tools, Referents(sexes, sexes)), not is_foreign(text)
    every = list(_with_answers_joined(text))
    for at, line in enumerate(every):
        if not line.text.strip():
            discourse.pass_a_gap()
        elif not _RULE.fullmatch(line.text):
            first = len(discourse.read)
            discourse.read_line(line, every[max(0, at - 1) : at], every[at + 1 : at + 2])
            if _STRUCK_OUT in line.text or not is_english or is_foreign(line.text):
                for sentence in discourse.read[first:]:
                    sentence.doubt(*[Tag.ASIDE] * (_STRUCK_OUT in line.text))
                    sentence.frame = sentence.frame.doubted(Tag.ASIDE)
    routing = {at for span in routing_in(text) for at in span}
    for sentence in discourse.read:
        if sentence.passage.end - 1 in routing and only_names(sentence.tokens):
            sentence.doubt(Tag.ASIDE)
    return discourse.read


class _Discourse:
    def __init__(self, tools: Tools, referents: Referents) -> None:
        self.read: list[Sentence] = []
        self._tools = tools
        self._referents = referents
        self._heading = Heading()
        self._table: tuple[Table, int] | None = None
        self._nearby_time: Token | None = None
        self._diary = Diary()
        self._after_a_gap = True
        self._is_tainted = False
        self._undone: dict[Tag, int] = {}

    def pass_a_gap(self) -> None:
        self._heading, self._after_a_gap = self._heading.after_a_gap(), True
        self._table, self._nearby_time, self._is_tainted = None, None, False
        self._diary.pass_a_gap()
        if self._heading.frame.subject == "patient":
            self._referents.reset()

    def read_line(self, line: Passage, above: list[Passage], below: list[Passage]) -> None:
        parts = list(self._trusted(line))
        if parts and not (len(parts) == 1 and self._is_of_a_table(line)):
            heading, first = self._heading.over(line), len(self.read)
            if any(map(self._is_answered, (*above, *below))):
                heading = replace(heading, frame=replace(heading.frame, asked=True))
            self._read_parts(parts, line, heading, below)
            self._date(first, heading)
        self._after_a_gap = False

    def _date(self, first: int, under: Heading) -> None:
        """For the sentences of the line that was just read."""
        opening, above = self.read[first], self.read[first - 1].passage.text if first else ""
        text, tokens = opening.passage.text, opening.tokens
        if labels_a_section(tokens) or (not opening.statements and opens_a_section(tokens[:1])):
            self._diary.pass_a_section()
        self._diary.follow(text, tokens, above, under.frame.course == "history")
        for at in range(first, len(self.read)):
            before = flat(self.read[at - 1].tokens if at else ())
            times = [token for token in before if token.tag is Tag.TIME and token.sense == "point"]
            self.read[at].dates = self._diary.dates
            self.read[at].time_before = times[-1] if times else None

    def _read_parts(
        self, parts: list[Passage], line: Passage, heading: Heading, below: list[Passage]
    ) -> None:
        under = heading
        for part in parts:
            tokens = self._tools.tokens_of(part.text)
            if part is parts[-1] and is_a_heading(
                part.text, tokens, line, below, self._tools.parse
            ):
                self._open(part, line, under)
                return
            if labels_a_section(tokens) and not under.holds(line):
                under = self._heading = Heading()
                self._referents.reset()
            elif under.is_of_a_person and labels_a_section(tokens):
                under = under.doubted()
            under = self._sentence(part, under, line, is_first=part is parts[0]) or under
        # A list that begins after its label may go on in the next line.
        has_a_list = any(sentence.statements for sentence in self.read[-len(parts) :])
        is_telling = under.frame.course or not under.is_plain
        if (
            under is not heading
            and is_telling
            and (has_a_list or under.frame.signs or not under.frame.unread)
        ):
            self._heading = under.doubted() if under.frame.subject == "kin" else under
        if self._heading.is_bulleted is None:
            self._heading = replace(self._heading, is_bulleted=bool(BULLET.match(line.text)))

    def _trusted(self, line: Passage) -> Iterator[Passage]:
        for part in sentences(line):
            if not self._tools.is_quarantined(part.text, self._is_tainted):
                yield part
            elif part.text.endswith(":"):
                self._is_tainted = True

    def _is_answered(self, line: Passage) -> bool:
        """Among answered questions, a bare one was left blank."""
        if len(line.text) > _LONGEST_QUESTION or not _MAY_HOLD_AN_ANSWER.search(line.text):
            return False
        return {Tag.ANSWER, Tag.TERM} <= {token.tag for token in self._tools.tokens_of(line.text)}

    def _is_of_a_table(self, line: Passage) -> bool:
        tokens, frame = self._tools.tokens_of(line.text), self._heading.frame
        if table := Table.headed_by(line.text, tokens, self._tools.terms):
            self._table = table, line.start
            self.read.append(Sentence(line, tokens, [], frame, line.start, True))
            return True
        if self._table is None:
            return False
        table, start = self._table
        statements = table.read(line.text, tokens, frame)
        is_another_row = names_something_else(tokens) or _TIMES_OF_DAY.fullmatch(line.text)
        if statements is None and table.is_dated and is_another_row:
            statements = []
        if statements is not None:
            self.read.append(Sentence(line, tokens, statements, frame, start, bool(statements)))
        elif not table.is_dated or line.text.endswith(":"):
            self._table = None
        return statements is not None

    def _open(self, part: Passage, line: Passage, outer: Heading) -> None:
        tokens = self._tools.tokens_of(part.text)
        is_new = (opens_a_section(tokens) or self._after_a_gap) and not outer.holds(line)
        start = replace(
            Frame() if is_new else outer.for_a_subheading(),
            sexes=self._referents.own_sexes,
            asked=False,
        )
        parsed = self._tools.parse(part.text.rstrip("?:*_ "), start)
        sentence = Sentence(part, tokens, parsed.statements, start, outer.start, parsed.is_read)
        is_marked = part.text.rstrip("*_ ").endswith(":") or line.text.startswith("#")
        if not (is_marked or names_a_section(tokens)):
            self._look_back(sentence, line)
        sentence.doubt()
        self.read.append(sentence)
        frame = as_heading(parsed.frame if parsed.is_read else parsed.frame.doubted(), tokens)
        frame = replace(frame, asked=part.text.rstrip(": ").endswith("?") or _asks(tokens))
        is_of_a_person = not signs_in(tokens).isdisjoint({Tag.KIN, Tag.PERSON})
        is_of_a_person |= outer.is_of_a_person and not is_new
        self._heading = Heading(frame, part.start, indent_of(line), is_marked, None, is_of_a_person)
        self._referents.reset()
        self._referents.sexes, self._nearby_time = frame.sexes, None

    def _sentence(
        self, part: Passage, under: Heading, line: Passage, is_first: bool
    ) -> Heading | None:
        """Returns its label, if it has one."""
        tokens = self._tools.tokens_of(part.text)
        start = self._frame_for(tokens, under, is_first)
        if _asks(tokens) and not any(token.tag is Tag.ANSWER for token in tokens):
            start = start.doubted(Tag.ASIDE)
        parsed = self._tools.parse(part.text, start)
        sentence = Sentence(part, tokens, parsed.statements, start, under.start, parsed.is_read)
        sentence.opens_a_paragraph = is_first and self._after_a_gap
        if part.text.endswith("?"):
            sentence.doubt(Tag.DOUBT)
        if self._referents.follow(tokens, parsed.frame):
            sentence.doubt(Tag.PERSON)
        is_listed = is_first and BULLET.match(line.text)
        if self.read and not is_listed and may_end_an_address(part.text, self.read[-1].tokens):
            sentence.doubt()
        self._look_back(sentence, line if is_first else None)
        self.read.append(sentence)
        self._note_time(tokens, parsed)
        if parsed.label is None:
            return None
        label = Heading(as_heading(parsed.label, tokens[:1]), part.start, indent_of(line))
        label = replace(label, is_of_a_person=under.is_of_a_person)
        return label.doubted() if label.frame.denial else label

    def _frame_for(self, tokens: Tokens, under: Heading, is_first: bool) -> Frame:
        words = [token for token in tokens[:8] if token.tag is not Tag.FILLER]
        frame, first = under.frame, words[0].tag if words else None
        sexes = frozenset() if under.is_of_a_person else self._referents.sexes_for(words)
        has_subject = any(token.tag in (Tag.PATIENT, Tag.POSSESSIVE) for token in words[:4])
        has_subject &= not (under.is_of_a_person and any(t.sense for t in words[:1]))
        is_bound = frame.unread and (under.is_marked or (Tag.ASIDE in frame.signs and not is_first))
        if has_subject and not signs_in(words[:1]) and (not is_bound or frame.signs == {Tag.PLAN}):
            frame = Frame(asked=frame.asked and words[0].word == "you", nearby_time=frame.time)
            self._heading = Heading() if is_first and not under.is_marked else self._heading
        elif frame.denial and first in (Tag.VERB, Tag.AUX):
            frame = frame.doubted()
        elif not is_first and frame.course == "history" and first is Tag.ANALYTE:
            frame = replace(frame, course="", start=None)
        elif self._follows_talk(words) and not is_first:
            frame = frame.doubted(Tag.ASIDE)
        elif self._referents.is_the_topic and frame.subject == "patient":
            is_labelled = any(token.tag is Tag.COLON for token in words)
            frame = frame if is_labelled or (is_first and frame.course) else frame.doubted()
        elif self._referents.is_of_another and not is_first and frame.subject == "patient":
            # After "Her father died young.", a bare "Stroke." may be his.
            is_labelled = any(token.tag is Tag.COLON for token in words)
            frame = frame if is_labelled or first in (Tag.NOT, Tag.ANALYTE) else frame.doubted()
        return replace(frame, sexes=sexes, nearby_time=frame.nearby_time or self._nearby_time)

    def _follows_talk(self, words: Tokens) -> bool:
        """Whether it is a bare list after a sentence such as "Side effects were explained"."""
        is_bare = bool(words) and all(
            t.tag not in (Tag.VERB, Tag.AUX, Tag.COLON, Tag.NOT, Tag.ANALYTE) for t in words
        )
        last = self.read[-1].tokens if self.read else ()
        return is_bare and Tag.ASIDE in signs_in(last)

    def _look_back(self, sentence: Sentence, line: Passage | None) -> None:
        """`line` is given when the sentence opens it."""
        words = [token for token in flat(sentence.tokens) if token.text != "."]
        for undoing in undoings(sentence.passage.text, words, sentence.is_read) if words else ():
            self._undo(undoing)
        last = self.read[-1 - self._details()] if self.read else None
        if not (last and last.statements and words) or (line and self._after_a_gap):
            return
        is_loose = line is not None and not (sentence.is_read or BULLET.match(line.text))
        if (
            line
            and turns_a_bare_name(last.tokens, words)
            or takes_back(words)
            or (is_loose and may_run_on(last.passage.text, words))
        ):
            last.doubt(*signs_in(words) - {Tag.IT})

    def _details(self) -> int:
        """How many of the last sentences only add to the entry before them."""
        return len(list(takewhile(_is_a_detail, reversed(self.read[-_MOST_DETAILS:][1:]))))

    def _undo(self, undoing: Undoing) -> None:
        # Going back only to where it was last done keeps a long note linear.
        if undoing.reach is None:
            start, self._undone[undoing.sign] = self._undone.get(undoing.sign, 0), len(self.read)
        else:
            start = -undoing.reach - self._details()
        reached = self.read[start:]
        if undoing.is_of_the_nearest:
            reached = [each for each in reached if any(map(undoing.concerns, each.statements))][-1:]
        for sentence in reached:
            sentence.statements = [
                replace(each, frame=each.frame.doubted(undoing.sign))
                if undoing.concerns(each)
                else each
                for each in sentence.statements
            ]

    def _note_time(self, tokens: Tokens, parsed: Parse) -> None:
        """A dated report or event may go on in the sentences after it."""
        times = [t for t in flat(tokens) if t.tag is Tag.TIME and t.sense == "point"]
        tags = [token.tag for token in tokens if token.tag not in (Tag.PREPOSITION, Tag.FILLER)]
        if times and (tags[0] is Tag.TIME or Tag.THING in tags or not parsed.statements):
            if not any(token.word in ("dob", "birth", "born") for token in tokens):
                self._nearby_time = replace(times[0], start=IN_THE_HEADING, end=IN_THE_HEADING)
        elif any(token.tag is Tag.NOW or token.sense == "today" for token in tokens):
            self._nearby_time = None


def _is_a_detail(sentence: Sentence) -> bool:
    """As a drug's directions are, and "Start date: 2020"."""
    tags = {token.tag for token in sentence.tokens}
    is_a_field = Tag.COLON in tags and Tag.TIME in tags and not opens_a_section(sentence.tokens)
    return not sentence.statements and (Tag.DOSE in tags or is_a_field)


def _asks(tokens: Tokens) -> bool:
    """Forms often leave out the question mark."""
    words = [token for token in tokens[:4] if token.text[:1].isalpha()]
    if len(words) < 2:
        return False
    is_inverted = words[0].tag is Tag.AUX and words[1].word in _ASKED_OF
    return is_inverted or words[0].word.startswith(("any", "could", "might"))


def _with_answers_joined(text: str) -> Iterator[Passage]:
    """An answer on a line of its own goes with the question above it."""
    held, is_answered = None, False
    for line in lines(text):
        may_ask = held is not None and bool(held.text.strip()) and not is_answered
        is_answered = (
            may_ask
            and len(line.text) < _LONGEST_QUESTION
            and bool(ONLY_AN_ANSWER.fullmatch(line.text))
        )
        if held and is_answered:
            line = Passage(held.start, text[held.start : line.end])
        elif held:
            yield held
        held = line
    if held:
        yield held
