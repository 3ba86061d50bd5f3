"""Reads a sentence's items in turn, and says of each term or value whether all its words were read.

A word that isn't known, or stands where its tag can't, leaves unread every item that it could
govern: its own, those after it up to the next clause, and those before it that share its verb.
"""

from dataclasses import dataclass, field, replace
from itertools import takewhile

from vouchline_workflows.screening.roles.intake.domain.notes import reach
from vouchline_workflows.screening.roles.intake.domain.notes.frames import (
    SECTIONS,
    Frame,
    after_lead,
)
from vouchline_workflows.screening.roles.intake.domain.notes.items import (
    HEADS,
    LISTING,
    PEOPLE,
    SUBORDINATING,
    Item,
    items_of,
    signs_in,
)
from vouchline_workflows.screening.roles.intake.domain.notes.joins import frame_for
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.statements import Recent, Statement
from vouchline_workflows.screening.roles.intake.domain.notes.tails import after_tail
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens, flat
from vouchline_workflows.screening.roles.intake.domain.qualifiers import QUALIFIERS

# At a list's end, one of these may be said of all of it, across its commas.
_OF_A_WHOLE_LIST = PEOPLE | {Tag.ABSENT, Tag.WRONG, Tag.ANSWER, Tag.ALLERGY, Tag.ASIDE}


@dataclass(frozen=True, slots=True)
class Parse:
    statements: list[Statement]
    # What its last label says of whatever follows, and what all of its words do.
    label: Frame | None
    frame: Frame
    is_read: bool


def parse(tokens: Tokens, heading: Frame) -> Parse:
    parser = _Parser(heading, heading, heading)
    parser.read(tokens)
    for host, inner in parser.brackets:
        # Words after the brackets may govern what is in them: "Heart disease (MI, angina): no".
        if host.frame.unread or host.frame.denial or host.end > inner[-1].end:
            for statement in inner:
                if statement.head.tag is Tag.TERM or host.frame.subject != statement.frame.subject:
                    statement.doubt(*host.frame.signs)
    # Whatever the grammar passed over is still mentioned.
    stated = {statement.head.start for statement in parser.statements}
    statements = parser.statements + [
        Statement(token, parser.frame.doubted(), token.start, token.end)
        for token in flat(tokens)
        if token.tag in HEADS and token.start not in stated
    ]
    statements.sort(key=lambda statement: statement.head.start)
    is_read = parser.is_read and not any(each.frame.unread for each in statements)
    return Parse(statements, None if parser.base is heading else parser.base, parser.frame, is_read)


@dataclass
class _Parser:
    heading: Frame
    # What the heading and the labels so far say.
    base: Frame
    frame: Frame
    recent: Recent = field(default_factory=Recent)
    statements: list[Statement] = field(default_factory=list)
    brackets: list[tuple[Statement, list[Statement]]] = field(default_factory=list)
    is_read: bool = True

    def read(self, tokens: Tokens) -> None:
        for item in items_of(tokens):
            last = self.recent.last
            if last and item.head is None and self._continues(last, item):
                continue
            if last:
                self._look_back(item, last)
            self.frame = frame_for(item, self.frame, self.base, self.recent)
            if item.head:
                self._state(item, item.head)
            else:
                self._frame_only(item)

    def _look_back(self, item: Item, last: Statement) -> None:
        """Words that we read, and that bear on what went before."""
        if item.joiner and item.joiner.sense == "except" and self.frame.denial:
            self.recent.doubt_all()
        elif reach.dates_a_value(item, last.head) or (last.frame.time and reach.adds_a_date(item)):
            last.doubt()
        elif any(map(reach.replaces_a_drug, item.lead)):
            last.doubt(Tag.OVER)  # "Warfarin, changed to apixaban"
        elif item.link is Tag.COLON and item.is_of_a_value and last.head.sense == "symptom":
            last.doubt()  # "Smoking: 20 pack-years" may be long over.
        elif item.head and item.head.sense == "serology" and item.link in LISTING and not item.lead:
            self.recent.doubt_bare_diseases()
        elif [(t.tag, t.sense) for t in item.lead[:1]] == [(Tag.VERB, "earlier")]:
            # "Breast cancer s/p lumpectomy" may be over.
            is_present = last.frame.course in ("", "has") and not last.frame.denial
            if (
                is_present
                and last.head.domain == "condition"
                and item.link not in (Tag.AND, Tag.LINK)
            ):
                last.frame = replace(last.frame, course="did")

    def _state(self, item: Item, head: Token) -> None:
        start = self.frame
        adjoining = item.before.head if item.before and item.link is None else None
        frame = after_lead(start, item.lead, head, adjoining)
        own = _as_described(frame, item.lead)
        own = own.doubted() if head.sense == "ambiguous" else own
        if reach.may_be_one_name(item, head, start):
            self.recent.doubt_last()
            own = own.doubted() if own.denial or item.link else own
            frame = frame.doubted() if item.link is Tag.COLON else frame
        self.frame = frame
        if frame.unread and not start.unread:
            signs = signs_in(item.lead)
            if reach.only_describes(item.lead) and (start.course or start.denial) and not signs:
                self.frame = replace(frame, unread=False)
            elif reach.lead_reaches_back(item, start):
                self.recent.doubt_last(*signs & {Tag.DOUBT, Tag.WRONG})
        if item.lead and item.lead[-1].word == "non":
            self.frame = replace(self.frame, denial="", signs=start.signs, start=start.start)
        if head.concept is None and " " in head.text:
            self.frame = frame.doubted(Tag.NOT)  # "No known allergies, gout"
        described = (t.start for t in item.lead if t.tag is Tag.MODIFIER or t.word == "non")
        is_anchored = bool(frame.course or frame.denial or frame.allergy)
        first = next(described, head.start)
        if adjoining and adjoining.word == "metastatic" and self.statements:
            first = self.statements[-1].start  # It is a term, and describes this one too.
        statement = Statement(head, own, first, head.end, item.link, is_anchored)
        self.statements.append(statement)
        self.recent.statements.append(statement)
        if not self._take_tail(statement, item.tail):
            self._pass_over_tail(statement, item.tail)

    def _take_tail(self, statement: Statement, tail: Tokens) -> bool:
        before = statement.frame
        after = after_tail(before, statement.head, tail)
        words = [token for token in tail if token.text != "."]
        if after is not None and words:
            statement.frame, statement.end = after, words[-1].end
            self.recent.share(tail, before)
            statement.has_tail = True
            if after.time and after.time is not before.time and after.time.sense == "point":
                self.frame = replace(self.frame, nearby_time=after.time)
        for token in tail:
            if token.tag is Tag.BRACKETS:
                self._read_brackets(statement, token)
        return after is not None

    def _pass_over_tail(self, statement: Statement, tail: Tokens) -> None:
        signs = signs_in([token.after_a_term for token in tail])
        is_of_the_list = bool(signs & _OF_A_WHOLE_LIST or statement.frame.denial)
        is_of_the_list |= Tag.OVER in signs and bool(statement.head.values)
        (self.recent.doubt_all if is_of_the_list else self.recent.doubt_phrase)(*signs)
        has_a_verb = any(token.tag is Tag.AUX for token in tail)
        may_be_a_subject = not (statement.is_anchored or statement.head.tag is Tag.VALUE)
        if signs - {Tag.OVER, Tag.ABSENT} or has_a_verb or may_be_a_subject:
            self.frame = self.frame.doubted(*signs)

    def _read_brackets(self, host: Statement, brackets: Token) -> None:
        time = host.frame.time or host.frame.nearby_time
        frame = replace(host.frame, time=None, nearby_time=time)
        inner = _Parser(self.heading, frame, frame, Recent([host]))
        inner.read([replace(brackets, tag=Tag.COMMA, inner=()), *brackets.inner])
        for each in inner.statements:
            # A bare term of another kind may be a reaction or a reason.
            is_bare = each.head.tag is Tag.TERM and each.frame.course == frame.course
            if is_bare and each.head.domain != host.head.domain:
                each.doubt()
        if Tag.OVER in host.frame.signs and host.head.values:
            self.recent.doubt_all(Tag.OVER)
        self.statements += inner.statements
        self.brackets += [(host, inner.statements)] if inner.statements else []
        self.is_read &= inner.is_read

    def _continues(self, last: Statement, item: Item) -> bool:
        """As in "asthma, well controlled" and "Diabetes: no"."""
        joiner, after, tail = item.joiner, item.after, item.lead
        if joiner is None or joiner.tag in (Tag.SEMICOLON, Tag.OR, *SUBORDINATING) or joiner.sense:
            return False
        if all(token.text == "." for token in tail):
            if joiner.tag is Tag.COLON and (joiner.text[0] in ":.…" or joiner.text.count("|") > 1):
                last.doubt()  # A question left blank.
            return True
        if after and after.joiner and after.joiner.text == ":":
            return False
        if after and after.link in (Tag.LINK, None) and item.has(Tag.KIN, Tag.TIME):
            return False
        if last.frame.time and joiner.tag is not Tag.DASH and reach.adds_a_date(item):
            return False
        if joiner.tag is Tag.DASH and tail[0].tag is Tag.TIME and last.frame.time:
            tail = [last.frame.time, *tail]
        return after_tail(last.frame, last.head, tail) is not None and self._take_tail(last, tail)

    def _frame_only(self, item: Item) -> None:
        """An item without a term: a subject, a label, or something that we have no term for."""
        start, lead, heading = self.frame, item.lead, self.heading
        if not lead:
            return
        if item.is_a_label and any(
            (t.tag is Tag.THING and t.sense in SECTIONS) or t.tag in PEOPLE for t in lead
        ):
            is_kept = heading.unread or (heading.subject != "patient" and item.before)
            start = heading if is_kept else Frame(sexes=start.sexes)
            self.recent.statements.clear()
        if lead[-1].tag is Tag.ANSWER and not start.signs & PEOPLE:
            self.base = heading  # "Married: no"
        self.frame = frame = after_lead(start, lead, None, None)
        self.is_read &= not frame.unread
        if self.recent.last and reach.reaches_back(item, frame, self.recent.last.head):
            signs = signs_in(lead)
            is_of_the_list = bool(signs & PEOPLE) or item.has(Tag.AUX)
            # A value can't be over, so in "smoker, 20 pack-years, quit 2001" something else is.
            is_of_the_list |= Tag.OVER in signs and bool(self.recent.last.head.values)
            (self.recent.doubt_all if is_of_the_list else self.recent.doubt_phrase)(*signs)
        if item.is_a_label:
            self.frame = frame.doubted() if lead[-1].sense == "place" else frame
            self.base = self.base if item.has(Tag.ANALYTE) else self.frame
        elif frame.unread and not start.unread and not reach.reaches_on(item, start):
            self.frame = start
        elif frame.denial and not start.denial and item.before and item.link in SUBORDINATING:
            # "Gout without complications, asthma"
            goes_on = item.after is not None and item.after.link is Tag.OR
            self.frame = start if lead[-1].tag is Tag.THING and not goes_on else frame


def _as_described(frame: Frame, lead: Tokens) -> Frame:
    """ "No severe asthma" denies that grade of it. "No knee pain" denies what we can't record."""
    after_the_denial = takewhile(lambda token: token.tag is not Tag.NOT, reversed(lead))
    for token in after_the_denial if frame.denial else ():
        is_narrower = token.tag is Tag.MODIFIER and token.word not in QUALIFIERS
        if is_narrower or token.word in ("further", "again"):
            return frame.doubted()
    return frame
