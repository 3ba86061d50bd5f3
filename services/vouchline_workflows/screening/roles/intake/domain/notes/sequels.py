"""What the rest of a note may say of a statement without naming its subject again.

A dose, a grade or a total describes the present, so any later words may replace it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from vouchline_workflows.screening.roles.intake.domain.notes.discourse import Sentence
from vouchline_workflows.screening.roles.intake.domain.notes.headings import labels_a_section
from vouchline_workflows.screening.roles.intake.domain.notes.items import signs_in
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens, flat

# The nouns that stand for a treatment that was named before.
_A_DRUG = re.compile(
    r"(?i)\d ?m?c?g\b(?!/[dm]?l)"
    r"|\b(?:dos(?:e|es|age|ing)|pills?|tab(?:let)?s?|steroids?|taper\w*)\b"
)
_A_COURSE = re.compile(r"(?i)\b(?:cycles?|infusions?|regimens?|\w+-line|c\d+ ?d\d+|treated)\b")
_A_GRADE = re.compile(r"(?i)\b(?:grade \d|better|worse\w*|improv\w+|resolv\w+|gone|skin clear)\b")
_A_RESULT = re.compile(r"(?i)\b(?:positive|pos|(?<!non-)reactive|detectable|detected|repeat)\b")
_A_STAY = re.compile(r"(?i)\b(?:(?:re)?admi(?:tted|ssion)|hospitali[sz]ed|inpatient)\b")
_A_NEW_DOSE = re.compile(r"(?i)\bto [\d.]+ ?m?c?g\b(?!/[dm]?l)")
_SHORTEST_DRUG = 6


@dataclass(frozen=True, slots=True)
class Sequel:
    # The sentences just after it name nothing of their own, and weren't all read.
    is_unread: bool = False
    # Anywhere further down, with no name to show what it is said of.
    has_a_dose: bool = False
    has_a_course: bool = False
    has_a_grade: bool = False
    has_a_result: bool = False
    has_a_stay: bool = False
    # Something that happened lately, in words that weren't read.
    has_news: bool = False
    # A treatment that was given, or words that weren't read and may tell of one.
    may_be_treated: bool = False


def sequels(sentences: Sequence[Sentence]) -> list[Sequel]:
    """One for each sentence."""
    found = [Sequel()]
    for sentence in reversed(sentences[1:]):
        later, text, words = found[-1], sentence.passage.text, list(flat(sentence.tokens))
        named = {_subject(token) for token in words} - {""}
        if any(_is_an_unknown_drug(*pair) for pair in pairwise(words)):
            named.add("unknown drug")
        is_apart = sentence.opens_a_paragraph or labels_a_section(sentence.tokens)
        is_unread = not named and (later.is_unread or not sentence.is_read)
        is_planned = Tag.PLAN in signs_in(words) | sentence.frame.signs
        has_a_course = not ("medication" in named or is_planned) and _A_COURSE.search(text)
        has_a_dose = named.isdisjoint({"medication", "unknown drug"}) and _A_DRUG.search(text)
        is_open = not (sentence.is_read or is_planned)
        is_dated = any(t.tag in (Tag.TIME, Tag.NOW, Tag.OVER) or t.word == "never" for t in words)
        is_given = any(
            each.head.domain in ("medication", "procedure") and each.frame.course == "did"
            for each in sentence.statements
        )
        found.append(
            Sequel(
                not is_apart and (is_unread or _runs_on(words)),
                later.has_a_dose or bool(has_a_dose or _A_NEW_DOSE.search(text)),
                later.has_a_course or bool(has_a_course),
                later.has_a_grade or bool((is_open or not named) and _A_GRADE.search(text)),
                later.has_a_result or bool(not named and _A_RESULT.search(text)),
                later.has_a_stay or bool(_A_STAY.search(text)),
                later.has_news or (is_open and is_dated and not named),
                later.may_be_treated or is_open or is_given,
            )
        )
    return found[::-1][: len(sentences)]


def _subject(token: Token) -> str:
    """A symptom, a scan or "the steroid" may belong to what went before."""
    if token.tag in (Tag.VALUE, Tag.ANALYTE):
        return "value"
    is_own = token.domain != "procedure" and token.sense != "symptom"
    is_graded = token.details is not None and "graded" in dict(token.details.said)
    return token.domain if (is_own or is_graded) and not token.word.startswith("steroid") else ""


def _is_an_unknown_drug(name: Token, after: Token) -> bool:
    return name.tag is Tag.UNKNOWN and len(name.text) >= _SHORTEST_DRUG and after.text[:1].isdigit()


def _runs_on(words: Tokens) -> bool:
    return bool(words) and words[0].tag is Tag.PREPOSITION and words[0].text.islower()
