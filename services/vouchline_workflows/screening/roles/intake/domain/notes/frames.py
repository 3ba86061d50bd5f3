"""What the words before a term say of it: whose it is, when, and whether at all."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from vouchline_workflows.screening.roles.intake.domain.notes.items import signs_in
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens

# Stands for a position in the heading above the sentence.
IN_THE_HEADING = -1
SECTIONS = ("section", "today", "tests", "reason", "history", "taking", "over")
_COURSES = {
    "is": "has", "are": "has", "says": "has", "shows": "has", "earlier": "history",
    "continues": "taking",
}  # fmt: skip
# "Not treated for asthma" and "not controlled on insulin" deny neither.
_DENIABLE = re.compile(
    r"known|(?:\w+ )*(?:history|hx|evidence|signs|use) (?:of|for)|h/o|pmh|prior|previous|past|ever"
    r"|tak|took|us[ei]|receiv|under|diagnosed|drink|show|reveal|demonstrat|report|complain|c/o"
    r"|experienc|suffer|feel|endors|develop|recent"
)
_ONLY_REPORTS = re.compile(
    r"show|reveal|demonstrat|found|note|report|state|seen|here|c[ao]me|return|visit|attend|follow"
    r"|f/u|manage|known|history|hx|h/o|s/p|status|prior|previous|old|presents|complain|den"
)
_SAID_OF_A_THING = re.compile(
    r"show|reveal|demonstrat|confirm|found|identif|detect|disclos|includ|(?:is|are|was|were|s/p)$"
    r"|(?:\w+ )?(?:significant|notable|remarkable|positive|pertinent) for|evidence|prior|previous"
    r"|h/o|.*(?:history|hx) |complain|c/o|present|report"
)
_OF_A_TREATMENT = re.compile(r"receiv|given|t[ao][ko]|us[ei]|prescribed|(?:re)?start|cont|tried")
_HABITS = (
    "alcohol",
    "etoh",
    "tobacco",
    "smok",
    "drug",
    "illicit",
    "cannabis",
    "marijuana",
    "cocaine",
)
_DIAGNOSTIC = re.compile(r"biopsy|scopy|catheterization|centesis|puncture|vaccin")
_BETWEEN_NAME_AND_FIGURE = {
    *(Tag.AUX, Tag.OF_A_VALUE, Tag.CHANGE, Tag.NOW, Tag.TIME, Tag.FILLER, Tag.PREPOSITION),
    *(Tag.THING, Tag.ANALYTE, Tag.BRACKETS),
}
_LEAVES_A_PREPOSITION_OPEN = (Tag.FILLER, Tag.POSSESSIVE, Tag.MODIFIER, Tag.OF_A_VALUE, Tag.NOW)
_AFTER_A_PLUS = (Tag.TERM, Tag.MODIFIER)
_MOST_DESCRIPTORS = 2


@dataclass(frozen=True, slots=True)
class Frame:
    # The sexes for which "he" or "she" can only be the patient.
    sexes: frozenset[str] = frozenset({"female", "male"})
    has_subject: bool = False
    # "kin" is one relative, and "family" all of them.
    subject: Literal["patient", "kin", "family", "other"] = "patient"
    # The other person is only an object: "lives with her sister".
    is_object: bool = False
    # "has", "reason", "did", "history", "taking", "started" or "over". Empty without a verb.
    course: str = ""
    # "one", "list", "next", "never" or "answer".
    denial: str = ""
    # A date after it is that of the diagnosis, and not of an event that is over.
    is_diagnosed: bool = False
    allergy: bool = False
    # It is what the patient came with or was treated for, which a test may yet rule out.
    is_provisional: bool = False
    # "now" is said of the present alone, and "today" is the heading's word for that.
    # A "newer" or "earlier" value is one of several.
    when: Literal["", "now", "today", "newer", "earlier"] = ""
    time: Token | None = None
    until: Token | None = None
    # The time of something else, which may be this one's too.
    nearby_time: Token | None = None
    # It is a question, and says nothing until it has an answer.
    asked: bool = False
    # A disease's bare name may be a test for it: "Labs: HIV, syphilis".
    is_of_tests: bool = False
    unread: bool = False
    # What wasn't read lies inside a verb's object, and ends with that.
    is_confined: bool = False
    signs: frozenset[Tag] = frozenset()
    # Where the words that govern it begin.
    start: int | None = None

    def from_(self, token: Token) -> "Frame":
        return self if self.start is not None else replace(self, start=token.start)

    def as_reported(self) -> "Frame":
        """The date of a visit or a scan is not the day on which what it found began."""
        if self.time is None or self.time.sense != "point":
            return self
        return replace(self, time=replace(self.time, sense="report"))

    @property
    def polarity(self) -> tuple[str, str, bool]:
        return self.denial, self.subject, self.allergy

    def doubted(self, *signs: Tag) -> "Frame":
        is_confined = self.is_confined if self.unread else bool(self.course or self.denial)
        is_confined &= {Tag.NOT, Tag.OVER, Tag.ABSENT}.issuperset(signs)
        return replace(self, unread=True, is_confined=is_confined, signs=self.signs.union(signs))


def is_treatment(token: Token | None) -> bool:
    return token is not None and token.domain in ("medication", "procedure")


def is_diagnostic(token: Token) -> bool:
    return token.concept is not None and bool(_DIAGNOSTIC.search(token.concept.name))


def after_lead(frame: Frame, lead: Tokens, head: Token | None, before: Token | None) -> Frame:
    """`before` is the head of the item before, where no punctuation has come between."""
    previous: Token | None = None
    preposition: Token | None = None
    name: Token | None = None
    descriptors, is_a_value = 0, head is not None and head.tag is Tag.VALUE
    for at, token in enumerate(lead):
        if token.tag is Tag.UNKNOWN and descriptors and token.text.isalpha():
            descriptors -= 1  # "A 33-year-old male athlete"
            continue
        following = lead[at + 1] if at + 1 < len(lead) else head
        after = _after(frame, token, previous, following)
        is_misplaced = name and token.tag not in _BETWEEN_NAME_AND_FIGURE and token.word != "stable"
        is_misplaced = is_misplaced or (is_a_value and token.tag in (Tag.NUMBER, Tag.DOSE))
        is_misplaced = is_misplaced or (token.tag is Tag.OF_A_VALUE and head and not is_a_value)
        is_a_subject = token.tag in (Tag.NUMBER, Tag.DOSE) or token.sense == "article"
        is_misplaced = is_misplaced or (is_a_subject and following and following.tag is Tag.AUX)
        frame = frame.doubted(*signs_in([token])) if after is None or is_misplaced else after
        if token.tag is Tag.PREPOSITION:
            preposition = token
        elif token.tag not in _LEAVES_A_PREPOSITION_OPEN:
            preposition = None
        name = token if token.tag is Tag.ANALYTE else name
        if token.tag is Tag.PATIENT and any(map(str.isdigit, token.text)):
            descriptors = _MOST_DESCRIPTORS
        elif token.tag not in (Tag.PATIENT, Tag.MODIFIER):
            descriptors = 0
        previous = previous if token.tag is Tag.FILLER else token
    if any(token.tag is Tag.THING or _ONLY_REPORTS.match(token.word) for token in lead):
        frame = frame.as_reported()
    if head is None:
        return frame
    is_taken = previous and previous.tag is Tag.VERB and _OF_A_TREATMENT.match(previous.word)
    if is_taken and head.domain == "condition" and not head.word.startswith(_HABITS):
        return frame.doubted()  # "She was given influenza and tetanus"
    if preposition:
        return _after_preposition(frame, preposition.word, head, before) or frame.doubted()
    # "The clinic is diabetes" and "MRI stroke" say nothing, unlike "the diagnosis is stroke".
    last = next((t for t in reversed(lead) if t.tag not in (Tag.FILLER, Tag.AUX)), None)
    is_compound = last and last.tag is Tag.THING and last.sense not in SECTIONS
    return frame.doubted() if head.tag is Tag.TERM and (is_compound or name) else frame


def _after(
    frame: Frame, token: Token, previous: Token | None, following: Token | None
) -> Frame | None:
    """None when the word isn't known, or can't stand here."""
    match token.tag:
        case Tag.FILLER | Tag.PREPOSITION | Tag.ANALYTE:
            return frame
        case Tag.PATIENT | Tag.POSSESSIVE:
            return _with_patient(frame, token, previous)
        case Tag.KIN | Tag.FAMILY | Tag.PERSON:
            return _with_other_person(frame, token, previous)
        case Tag.VERB if token.word == "+" and not (following and following.tag in _AFTER_A_PLUS):
            return None
        case Tag.AUX | Tag.VERB:
            return _with_verb(frame, token, previous)
        case Tag.NOT if token.word == "non" and following and following.tag is Tag.MODIFIER:
            return frame
        case Tag.NOT | Tag.ANSWER if not (frame.denial and previous):
            return _with_denial(frame, token, previous)
        case Tag.SUFFIX if token.word == "use" and frame.denial:
            return frame
        case Tag.OVER if not frame.denial:
            return replace(frame.from_(token), course="over", allergy=False)
        case Tag.ALLERGY:
            return replace(frame.from_(token), allergy=True)
        case Tag.THING:
            return _with_thing(frame, token, following)
        case Tag.TIME:
            is_second = previous is not None and previous.tag is Tag.TIME
            is_end = is_second or (previous and previous.word in ("to", "until", "through"))
            return replace(frame.from_(token), **{"until" if is_end else "time": token})  # type: ignore[arg-type]
        case Tag.NOW:
            course = "" if frame.course == "history" and not frame.denial else frame.course
            return replace(frame, when="now", time=None, nearby_time=None, course=course)
        case Tag.STATE if token.word == "present" and following is None:
            return frame  # A column of a form.
        case Tag.CHANGE:
            return replace(frame, when="newer")
        case Tag.OF_A_VALUE:
            return replace(frame, when="earlier") if token.sense else frame
        case Tag.MODIFIER:
            # A place before an analyte makes it another one: "gastric pH", "right EF".
            is_of_a_value = following is not None and following.tag is Tag.ANALYTE
            return None if token.sense == "site" and is_of_a_value else frame
        case Tag.NUMBER | Tag.DOSE if not (frame.denial or token.word in ("0", "0%")):
            return frame
        case Tag.BRACKETS:
            inner = after_lead(frame, token.inner, None, None)
            return inner if not signs_in(token.inner) else None
    return None


def _with_patient(frame: Frame, token: Token, previous: Token | None) -> Frame | None:
    sex = {"his": "male", "her": "female"}.get(token.word, token.sense)
    if token.tag is Tag.POSSESSIVE:
        return frame if sex in ("", *frame.sexes) else None
    if sex.removesuffix(" noun") not in ("", "noun", *frame.sexes):
        return None
    if sex.endswith("noun") and (
        frame.subject != "patient" or frame.course and not frame.has_subject
    ):
        return None
    is_reported = token.word == "personal" or (previous is not None and previous.sense == "says")
    if frame.subject != "patient" and previous and not is_reported:
        return None
    signs = frame.signs if frame.unread else frame.signs - {Tag.KIN, Tag.FAMILY, Tag.PERSON}
    start = frame.start if frame.subject == "patient" else None
    return replace(frame, subject="patient", has_subject=True, signs=signs, start=start)


def _with_other_person(frame: Frame, token: Token, previous: Token | None) -> Frame:
    sexes = frame.sexes - {token.sense} if token.sense else frozenset[str]()
    if token.tag is Tag.FAMILY:
        sexes = frame.sexes
    elif frame.course == "reason" and previous and previous.tag is not Tag.LINK:
        return replace(frame, sexes=sexes)  # "Brought in by his mother"
    subject: Literal["kin", "family", "other"] = (
        "other"
        if token.tag is Tag.PERSON or frame.subject == "other"
        else "kin"
        if token.tag is Tag.KIN
        else "family"
    )
    is_object = frame.is_object if frame.subject != "patient" else bool(frame.course)
    course = "history" if token.tag is Tag.FAMILY else frame.course
    return replace(
        frame.from_(token),
        sexes=sexes,
        subject=subject,
        is_object=is_object,
        course=course,
        signs=frame.signs | {token.tag},
    )


def _with_verb(frame: Frame, token: Token, previous: Token | None) -> Frame | None:
    is_never_given = frame.denial == "never" and token.word == "treated with"
    if (
        frame.denial
        and token.tag is Tag.VERB
        and not (is_never_given or _DENIABLE.match(token.word))
    ):
        return None
    if token.sense in ("says", "reason") and frame.subject != "patient":
        # "Her mother reports fever" may be about either of them.
        if token.sense == "reason":
            return None
        return replace(frame, subject="other", signs=frame.signs | {Tag.DOUBT})
    if previous and previous.tag is Tag.THING and not _SAID_OF_A_THING.match(token.word):
        return None
    if token.sense == "continues" and frame.signs == {Tag.PLAN}:
        frame = replace(frame, unread=False, signs=frozenset())  # "Plan: continue warfarin"
    course = _COURSES.get(token.sense, token.sense)
    is_under_a_thing = (
        previous is not None and previous.tag is Tag.THING and frame.course == "taking"
    )
    if (
        previous
        and (frame.course in ("history", "over", "reason") or is_under_a_thing)
        and course in ("has", "did")
    ):
        course = frame.course
    elif course == "taking" and previous and frame.course in ("did", "history"):
        course = "did"  # "Was taking"
    elif course == "did" and previous and previous.word in ("is", "being"):
        course = "taking"
    elif token.word == "had" and previous and previous.sense == "has":
        course = "history"
    is_present = course in ("has", "taking") and token.sense not in ("shows", "are")
    if is_present and frame.time and frame.time.sense == "point" and previous is None:
        frame = replace(frame, time=None, nearby_time=frame.time)
    allergy = frame.allergy and course in ("has", "history")
    is_provisional = course == "reason" or token.word == "treated for"
    frame = replace(
        frame, course=course, allergy=allergy, is_of_tests=False, is_provisional=is_provisional
    )
    return frame.from_(token) if course == "history" else frame


def _with_denial(frame: Frame, token: Token, previous: Token | None) -> Frame | None:
    if token.tag is Tag.NOT:
        is_of_what_went_before = previous and previous.tag in (Tag.MODIFIER, Tag.UNKNOWN)
        if token.sense == "next" and token.word != "non" and is_of_what_went_before:
            return None
        return replace(
            frame.from_(token), denial=token.sense or "one", signs=frame.signs | {Tag.NOT}
        )
    if token.sense == "blank":
        return frame.doubted(Tag.ASIDE)
    denial = "answer" if token.sense == "no" else ""
    return replace(frame.from_(token), denial=denial, asked=False, course=frame.course or "history")


def _with_thing(frame: Frame, token: Token, following: Token | None) -> Frame:
    if token.sense == "tests":
        return replace(frame, is_of_tests=True)
    if token.sense == "today":
        return replace(frame, when=frame.when or "now") if frame.denial else frame
    if token.sense not in ("reason", "history", "taking", "over") or frame.course == "over":
        return frame
    is_past = token.sense == "taking" and frame.course == "history"
    frame = replace(
        frame,
        course="over" if is_past else token.sense,
        is_provisional=token.sense == "reason" and "diagnos" not in token.word,
    )
    return frame if token.sense == "reason" else frame.from_(token)


def _after_preposition(frame: Frame, word: str, head: Token, before: Token | None) -> Frame | None:
    """A term that is a preposition's object is seldom asserted."""
    if head.tag is Tag.VALUE:
        if word == "from":
            return replace(frame, when="earlier")
        is_change = word == "to" and frame.when == "earlier"
        return (
            replace(frame, when="newer")
            if is_change
            else frame
            if word in ("of", "at", "to")
            else None
        )
    if word == "on" and is_treatment(head):
        is_past = frame.course in ("did", "over") and before is None or is_diagnostic(head)
        course = (
            frame.course if frame.course == "over" and is_past else "did" if is_past else "taking"
        )
        return replace(frame, course=course, allergy=False)
    if word == "to" and frame.course == "over" and is_treatment(before) and is_treatment(head):
        return replace(frame, course="started")  # "Switched from warfarin to apixaban"
    if word == "for" and head.domain == "condition" and not frame.denial:
        is_treated = before and is_treatment(before) and not is_diagnostic(before)
        if is_treated and frame.course != "over":
            return replace(frame, course="has" if frame.course == "taking" else "history")
        return frame if frame.course == "reason" and before is None else None
    return None
