"""A later sentence may take back an earlier one without naming it: "It was stopped in May"."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from vouchline_workflows.screening.roles.intake.domain.notes.items import (
    HEADS,
    lacks_its_object,
    signs_in,
)
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.reach import (
    AGAIN,
    names_something_else,
    replaces_a_drug,
)
from vouchline_workflows.screening.roles.intake.domain.notes.statements import Statement
from vouchline_workflows.screening.roles.intake.domain.notes.text import plain
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Tokens

_TURNING = {Tag.NOT, Tag.ABSENT, Tag.OVER, Tag.DOUBT, Tag.WRONG, Tag.ASIDE, Tag.ANSWER}
_OF_ITS_OWN = {Tag.PATIENT, Tag.THING, Tag.POSSESSIVE, Tag.COLON, Tag.FAMILY}
_LONGEST_FRAGMENT = 8
_OF_A_STATEMENT = (Tag.PATIENT, Tag.AUX, Tag.VERB, Tag.NOT, Tag.ANSWER, Tag.VALUE, Tag.DOSE)
_OF_A_NAME = (Tag.NOT, Tag.ABSENT, Tag.DOUBT, Tag.KIN, Tag.PERSON)
_NO_DIAGNOSIS = re.compile(r"prophyla|ppx|screen|prevent|risk|vaccin|immuni[sz]|expos|precaution")
# Another section, a symptom of the disease, or "no known allergies".
_ELSEWHERE = ("section", "today", "reason", "history", "taking", "feature", "any", "drug")
_REMARK = re.compile(r"(?i)(?:status|comments?|note|update|addendum)\b")
_OPENING = r"(?:(?:at least|but|however|and|well|or|later|then|\w+ly)\W+){0,2}"
# A pronoun, unlike the "this" of "this hospital" or the "it" of "it was a pleasure".
_PRONOUN = (
    r"(?:it(?! (?:is|was) (?:\w+ )?(?:pleasure|nice|good|lovely|important|recommended|decided"
    r"|agreed|advis))|(?:this|that|these|which)(?! is an? \d)(?='s|\W*$| (?:is|was|are|were|ha[sd]"
    r"|have|did|does|may|might|can|cannot|could|seems|appears|remains|later|then|out|up|\w+(?:ed|ly)"
    r"|\w+n't)\b))\b"
)
_A_DIAGNOSIS = re.compile(
    r"\b(?:the|this|that|his|her) (?:\w+ )?(?:diagnos[ie]s|label)\b(?! of|:| was made)"
)
_OPENS_ON_IT = re.compile(_OPENING + _PRONOUN)
_POINTS_BACK = re.compile(
    rf"\b{_PRONOUN}|^(?:or|not according|such|at least,? (?:s?he|so|that|according|in|on))\b"
    r"|^so \w+ \w+\W*$"
    r"|\bthat (?:back|last)\b|\b(?:told|said|says|thought) so\b|^(?:in theory|on paper)\b"
    r"|\b(?:so|otherwise)\W*$|^\w+(?:edly|ently|ibly|ably)(?:\W+\w+){0,2}\W*$"
)
_DISSENT = re.compile(
    r"\b(?:doubt(?:s|ed)?|disagree\w*|dispute[sd]?|(?:un)?convinced|s[ck]eptical|overturned"
    r"|not (?:so sure|the case|borne out)|only hearsay)\b"
)
_FARTHEST_REFERENT = 3


@dataclass(frozen=True, slots=True)
class Undoing:
    """Which earlier statements a sentence may undo."""

    concerns: Callable[[Statement], bool]
    # How many sentences back it may reach. None is to the top of the note.
    reach: int | None
    sign: Tag
    # Only the last sentence that it concerns is meant.
    is_of_the_nearest: bool = False


def undoings(text: str, words: Tokens, is_read: bool) -> list[Undoing]:
    tags = {token.tag for token in words}
    has_a_term = Tag.TERM in tags
    found = []
    if any(token.sense == "of a sample" for token in words):
        found.append(Undoing(_is_a_value, 30, Tag.DOUBT))
    elif Tag.WRONG in tags:
        # Without a term of its own, nothing shows what it corrects.
        is_open = not has_a_term and words[0].word not in ("this", "it", "that")
        is_open &= any(t.tag is Tag.WRONG and t.word not in ("actually", "in fact") for t in words)
        found.append(Undoing(lambda _: True, None if is_open else 1, Tag.WRONG))
    if Tag.OVER in tags and not has_a_term:
        is_of_all = any(
            token.sense == "taking" or token.word in ("all", "both", "them") for token in words
        )
        found.append(Undoing(_is_a_drug, None if is_of_all else 1, Tag.OVER))
    if any(map(replaces_a_drug, words)):
        found.append(Undoing(_is_a_drug, 1, Tag.OVER))
    if tags.isdisjoint({*HEADS, Tag.ANALYTE}):
        if any(token.word.startswith(("normali", "recovered")) for token in words):
            found.append(Undoing(_is_a_value, 1, Tag.DOUBT))
        if Tag.COLON in tags and words[-1].tag is Tag.DOUBT and words[0].tag is Tag.UNKNOWN:
            found.append(Undoing(lambda _: True, 1, Tag.DOUBT))  # "Certainty: suspected"
        if Tag.NUMBER in tags and not tags.isdisjoint({Tag.CHANGE, Tag.NOW}):
            found.append(Undoing(_is_a_value, 3, Tag.DOUBT))
        if _REMARK.match(words[0].text) and Tag.COLON in tags and not is_read:
            found.append(Undoing(lambda _: True, 1, Tag.DOUBT))
    if any(token.word in ("normal", "negative") for token in words):
        found.append(Undoing(_is_a_working_diagnosis, 1, Tag.DOUBT))
    # In "It is well controlled", only the pronoun wasn't read.
    may_say_more = Tag.UNKNOWN in tags or signs_in(words[1:])
    if (may_say_more and not is_read) or words[-1].word == "otherwise":
        found += _remarks(plain(text), words)
    return found


def _remarks(text: str, words: Tokens) -> Iterator[Undoing]:
    """A sentence about an earlier one may say anything of it in the words that we can't read."""
    tags = {token.tag for token in words}
    has_its_own = not tags.isdisjoint({*HEADS, Tag.ANALYTE})
    is_against = not tags.isdisjoint({Tag.ABSENT, Tag.WRONG}) or "ruled out" in text
    if _A_DIAGNOSIS.search(text) and (is_against or Tag.UNKNOWN in tags or Tag.NOT in tags):
        yield Undoing(_is_a_disease, _FARTHEST_REFERENT, Tag.DOUBT, is_of_the_nearest=True)
    points_back = _OPENS_ON_IT.match(text) or (not has_its_own and _POINTS_BACK.search(text))
    objects = words[0].tag is Tag.BUT and Tag.PATIENT not in tags
    corrects = words[-1].word == "instead" and Tag.PATIENT not in tags
    if points_back and is_against:
        yield Undoing(lambda _: True, _FARTHEST_REFERENT, Tag.DOUBT, is_of_the_nearest=True)
    elif points_back or corrects or (not has_its_own and (objects or _DISSENT.search(text))):
        # What follows a symptom describes it: "It spreads to the jaw".
        yield Undoing(lambda statement: statement.head.sense != "symptom", 1, Tag.DOUBT)


def _is_a_disease(statement: Statement) -> bool:
    return statement.head.domain == "condition" and statement.head.sense != "symptom"


def _is_a_value(statement: Statement) -> bool:
    return statement.head.tag is Tag.VALUE


def _is_a_drug(statement: Statement) -> bool:
    return statement.head.domain == "medication" and not statement.frame.allergy


def _is_a_working_diagnosis(statement: Statement) -> bool:
    return statement.frame.is_provisional and statement.head.sense != "symptom"


def takes_back(words: Tokens) -> bool:
    """Whether it may turn all of the sentence before it."""
    tags, first = {token.tag for token in words}, words[0]
    opens_on_it = first.word in ("this", "it", "that", "they")
    if not (opens_on_it or tags.isdisjoint({*HEADS, Tag.ANALYTE})):
        return False
    if first.tag is Tag.NOT and first.word != "not" and Tag.UNKNOWN in tags:
        return False  # "No murmurs"
    is_another = Tag.TIME in tags and any(token.word in AGAIN for token in words)
    only_counts = [(t.tag, t.sense) for t in words[-2:]] == [(Tag.VERB, "shows"), (Tag.NUMBER, "")]
    ends_on_not = [token.tag for token in words[-2:]] == [Tag.AUX, Tag.NOT]
    if is_another or only_counts or ends_on_not or lacks_its_object(words):
        return True
    is_a_fragment = tags.isdisjoint(_OF_ITS_OWN) and len(words) <= _LONGEST_FRAGMENT
    refers_back = opens_on_it or is_a_fragment or Tag.IT in tags or _REMARK.match(first.text)
    says_whose = len(words) < 4 and not tags.isdisjoint({Tag.KIN, Tag.PERSON})
    return bool(refers_back) and (bool(signs_in(words) & _TURNING) or says_whose)


def turns_a_bare_name(above: Tokens, words: Tokens) -> bool:
    """As "- ruled out by CTPA" and "Relation: Mother" do, under a disease's bare name."""
    if above[-1].text == "." or any(token.tag in _OF_A_STATEMENT for token in above):
        return False
    if any(t.domain == "condition" or t.sense in _ELSEWHERE or t.tag is Tag.FAMILY for t in words):
        return False
    return any(t.tag in _OF_A_NAME or _NO_DIAGNOSIS.match(t.word) for t in words)


def may_run_on(above: str, words: Tokens) -> bool:
    """Whether an unread line may be the rest of the one above it."""
    is_unfinished = above[0].isupper() and above[-1] not in ".!"
    is_only_words = all(token.tag not in (*HEADS, Tag.ANALYTE) for token in words)
    is_an_entry = names_something_else(words)
    return is_unfinished and is_only_words and words[0].text[:1].islower() and not is_an_entry
