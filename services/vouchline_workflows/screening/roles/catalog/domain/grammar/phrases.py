"""Reads one item of a list: the thing it names, and what the words around that do to it."""

from dataclasses import dataclass, field, replace
from typing import Literal

from vouchline_workflows.screening.accounting.word_lists import DESCRIPTIVE
from vouchline_workflows.screening.roles.catalog.domain.grammar.naming import (
    AFTER_A_SITE,
    names_a_site,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import Frame, Role
from vouchline_workflows.screening.roles.catalog.domain.grammar.times import duration_of
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    EMPTY,
    JOINERS,
    NORMAL,
    Bound,
    Tag,
    Token,
    Tokens,
    has,
    is_disease,
)
from vouchline_workflows.screening.roles.catalog.domain.word_sets import word_set

_ROLES: dict[Tag, Role] = {Tag.USE: "use", Tag.ALLERGY: "allergy", Tag.FAMILY: "family"}
_FRAMING = {*_ROLES, Tag.HISTORY, Tag.CURRENT, Tag.WINDOW, Tag.LASTING, Tag.TISSUE}
_END_A_NAME = (Tag.CONCEPT, Tag.USE, Tag.NOISE)
_IGNORED = {*EMPTY, *JOINERS, Tag.NOISE, Tag.COLON, Tag.PRESSURE, Tag.FOLLOWING, Tag.MUST}
_BEFORE_A_DRUG = (Tag.CURRENT, Tag.USE, Tag.KIND, Tag.OF, Tag.ARTICLE)
_GENERIC_NOUNS = word_set(
    "disease diseases disorder disorders condition conditions syndrome illness virus"
)
# They narrow which value counts. Any other unknown word may make it another analyte: "urine".
_OF_A_SAMPLE = word_set("fasting morning early repeat repeated office clinic trough")
_OF_A_TEST = word_set("status test tests testing score scores scale index screen serology rate")
_ALSO_KINDS = word_set("total functional")
_OF_A_PRODUCT = word_set("based containing")
_OPEN_A_TAIL = ("requir", "need", "after", "since", "before", "prior to", "post", "resistant")
_OTHER_PEOPLE = ("relative", "parent", "mother", "father", "sibling", "family", "donor")
_ADVERBS = word_set("sufficient likely unresponsive secondary enough amenable greater")


@dataclass
class Phrase:
    tokens: Tokens
    name: Token | None = None
    analyte: Token | None = None
    bound: Bound | None = None
    result: str | None = None
    # A result that stands before the name, and so reaches on along the list: "negative for".
    leading_result: str | None = None
    people: list[Token] = field(default_factory=list)
    frame: Frame = Frame()
    # The part of the frame that stands after the name, and so may reach back along the list.
    trailing: Frame = Frame()
    kinds: list[Token] = field(default_factory=list)
    qualifiers: list[Token] = field(default_factory=list)
    # Unknown words before the name.
    adjectives: list[Token] = field(default_factory=list)
    # Unknown words after it, from "that", "due to" or "requiring" on.
    tail: Tokens = ()
    # Words of its neighbours that may apply to it too.
    borrowed: list[Tokens] = field(default_factory=list)
    brackets: list[Token] = field(default_factory=list)
    # "known or suspected": more than the name says.
    widened_by: Token | None = None
    is_negated: bool = False
    is_opaque: bool = False
    # The name is only part of something else, as in "insulin pump".
    is_compound: bool = False

    @property
    def has_head(self) -> bool:
        return bool(self.name or self.analyte or self.people)

    @property
    def has_own_lead(self) -> bool:
        """Whether it starts afresh, and so takes nothing from the items before it."""
        for token in self.tokens:
            if token.tag in (Tag.HISTORY, Tag.CURRENT, Tag.HAVE, Tag.PERSON, *_ROLES):
                return True
            if token.word in ("known", "presence", "evidence", "diagnosis"):
                return True
            if token.tag not in EMPTY:
                return False
        return False


def read_phrase(tokens: Tokens) -> Phrase:
    phrase = Phrase(tokens)
    for at, token in enumerate(tokens):
        following = tokens[at + 1] if at + 1 < len(tokens) else None
        is_complete = bool(phrase.name or (phrase.analyte and (phrase.bound or phrase.result)))
        if _take_known(phrase, token, following, is_complete):
            continue
        is_of_people = phrase.people and not (phrase.adjectives or phrase.analyte)
        if is_complete or (is_of_people and token.tag not in (Tag.WORD, Tag.WITH)):
            _take_tail(phrase, tokens, at)
            break
        if token.tag in (Tag.WORD, Tag.LIMIT, Tag.NUMBER) and not phrase.analyte:
            phrase.adjectives.append(token)
        elif token.sense == "or known":
            # A suspicion on record leaves the test open. Any other arises at a visit.
            phrase.widened_by = replace(token, tag=Tag.VISIT, sense="")
        elif _is_a_need_of_a_drug(token, tokens[at + 1 :]) and not phrase.adjectives:
            # Whoever takes it needs it. Whether anyone else does is the investigator's to say.
            phrase.widened_by = replace(token, tag=Tag.VISIT, sense="")
        elif not _only_leads_in(phrase, token, at):
            phrase.is_opaque = True
    _settle(phrase)
    return phrase


def _is_a_need_of_a_drug(token: Token, rest: Tokens) -> bool:
    name = next((each for each in rest if each.tag not in _BEFORE_A_DRUG), None)
    return token.tag is Tag.DOUBT and token.word.startswith(("requir", "need")) and _is_a_drug(name)


def _only_leads_in(phrase: Phrase, token: Token, at: int) -> bool:
    """As "with" does in "patients with asthma", and "to" in "allergy to A or to B"."""
    if token.tag is Tag.WITH:
        return not (phrase.adjectives or phrase.analyte or phrase.bound)
    return at == 0 and token.word == "to"


def _take_known(phrase: Phrase, token: Token, following: Token | None, is_after: bool) -> bool:
    if token.tag in (Tag.OF, Tag.HAVE, Tag.WHO) and phrase.adjectives and not is_after:
        if phrase.analyte and token.tag is not Tag.WHO:
            return True
        # "Complications of diabetes" is not diabetes, but "daily use of insulin" is use of it.
        before = phrase.tokens[phrase.tokens.index(token) - 1]
        return token.tag is Tag.OF and before.word in ("use", "history", "diagnosis", "intake")
    if token.word == "on" and phrase.bound and not phrase.has_head:
        return True  # "A score of 12 on the MMSE"
    if frame := _frame_of(token):
        phrase.is_opaque |= _clash(frame, phrase.frame)
        phrase.frame = _with_frame(phrase.frame, frame)
        phrase.trailing = frame.inside(phrase.trailing) if is_after else phrase.trailing
        if token.tag is Tag.QUALIFIER:
            phrase.qualifiers.append(token)
        return True
    match token.tag:
        case Tag.CONCEPT:
            return _take_concept(phrase, token)
        case Tag.BOUND:
            return _take_bound(phrase, token, following)
        case Tag.LIMIT if token.word == "normal" and phrase.analyte and not phrase.bound:
            phrase.bound = replace(NORMAL, span=token.span)
        case Tag.RESULT if phrase.result is None:
            phrase.result = token.sense
            phrase.leading_result = None if phrase.has_head else token.sense
        case Tag.SEX | Tag.AGES | Tag.LIFE_STAGE:
            phrase.is_opaque |= token.tag is Tag.AGES and bool(phrase.adjectives) and not is_after
            phrase.people.append(token)
        case Tag.GROUP:
            phrase.brackets.append(token)
        case Tag.KIND if not phrase.name or following is None:
            phrase.kinds.append(token)
        case Tag.SITE:
            phrase.kinds.append(token)
        case Tag.QUALIFIER if not phrase.name:
            phrase.qualifiers.append(token)
        case Tag.NON if following and _can_be_lacked(following):
            phrase.is_negated = True
        case Tag.NON if not is_after:
            phrase.adjectives.append(token)
            phrase.is_opaque |= bool(following and following.concept)
        case Tag.PREPOSITION if following and following.tag in (Tag.SEX, Tag.LASTING):
            pass
        case Tag.WORD if is_after and token.word in _GENERIC_NOUNS:
            pass
        case Tag.WORD if token.word in AFTER_A_SITE and _ends_in_a_site(phrase.name, token):
            pass
        case Tag.WORD if token.word == "duration" and has(phrase.tokens, Tag.BOUND, Tag.LASTING):
            pass
        case Tag.WORD if token.word in _OF_A_PRODUCT and _is_a_drug(phrase.name):
            pass
        case Tag.MUST if token.sense == "not":
            phrase.is_opaque = True
        case Tag.DOUBT if (
            token.word in ("naive", "naïve") and phrase.name and not phrase.is_negated
        ):
            phrase.is_negated, phrase.frame = True, replace(phrase.frame, timing="ever")
        case Tag.WORD if token.word == "outside" and phrase.analyte and not phrase.bound:
            phrase.is_negated = True
        case _:
            return token.tag in _IGNORED
    return True


def _can_be_lacked(name: Token) -> bool:
    """A non-diabetic has no diabetes, but a non-opioid is just another drug."""
    return (is_disease(name) or name.is_analyte) and " " not in name.word


def _ends_in_a_site(name: Token | None, next_word: Token) -> bool:
    """The terminology takes "radiotherapy to the pelvic" and leaves "region"."""
    is_next = name is not None and name.end + 1 == next_word.start
    return is_next and name is not None and names_a_site(name.word.split()[-1])


def _is_a_drug(name: Token | None) -> bool:
    return name is not None and name.concept is not None and name.concept.domain == "medication"


def _is_past(token: Token) -> bool:
    return token.tag is Tag.HISTORY or token.sense == "past"


def _frame_of(token: Token) -> Frame | None:
    if token.tag not in _FRAMING and token.sense != "past":
        return None
    timing: Literal["ever", "active"] | None = (
        "ever" if _is_past(token) else "active" if token.tag is Tag.CURRENT else None
    )
    return Frame(
        timing,
        "anyone" if token.sense == "or own" else _ROLES.get(token.tag),
        token.duration if token.tag is Tag.WINDOW else None,
        token.duration if token.tag is Tag.LASTING else None,
        token.tag is Tag.TISSUE,
        (token.span,),
    )


def _clash(new: Frame, old: Frame) -> bool:
    # "Allergy to sulfa drugs" has a word of use in it, but "use of or allergy to" means both.
    roles_clash = old.role == "use" and new.role == "family"
    return roles_clash or bool(new.window and old.window) or bool(new.lasting and old.lasting)


def _with_frame(old: Frame, new: Frame) -> Frame:
    frame = old.inside(new)
    if new.role == "allergy":
        frame = replace(frame, role="allergy")
    return replace(frame, timing="active") if new.timing == "active" else frame


def _take_concept(phrase: Phrase, token: Token) -> bool:
    if token.is_analyte:
        if phrase.analyte:
            return False
        phrase.analyte = token
        return True
    if phrase.name:
        if phrase.name.end + 1 < token.start:
            return False
        phrase.adjectives.append(phrase.name)
        phrase.is_opaque |= phrase.is_negated
    phrase.name = token
    return True


def _take_bound(phrase: Phrase, token: Token, following: Token | None) -> bool:
    bound = token.bound
    if bound is None or phrase.bound:
        return False
    if phrase.name and not phrase.analyte and not (following and following.is_analyte):
        # "Diabetes > 5 years"
        lasting = duration_of(bound.low) if bound.low and not bound.high else None
        phrase.frame = replace(phrase.frame, lasting=phrase.frame.lasting or lasting)
        return lasting is not None
    phrase.bound = bound
    return True


def _take_tail(phrase: Phrase, tokens: Tokens, at: int) -> None:
    first, before = tokens[at], tokens[at - 1]
    is_participle = first.word.endswith(("ing", "ed", "ly", "able")) or first.word in _ADVERBS
    is_attached = before.end == first.start - 1 and first.source[before.end] == "-"
    is_noun = first.tag in (Tag.WORD, Tag.CONCEPT) and (is_attached or not is_participle)
    # "Stroke risk" and "surgery planned" aren't the thing itself either.
    is_noun |= first.tag is Tag.DOUBT and not (
        first.word.startswith(_OPEN_A_TAIL) or first.word.endswith("required")
    )
    if is_noun and (before.tag is Tag.SEX or (phrase.name and before.tag in _END_A_NAME)):
        phrase.is_opaque = phrase.is_compound = True
    if first.tag in (Tag.WORD, Tag.SLASH) and before.bound and _lacks_a_unit(before.bound):
        phrase.is_opaque |= not is_participle and first.word not in _GENERIC_NOUNS
    while tokens[at - 1].tag in (Tag.WHO, Tag.OF, Tag.HAVE, Tag.COMMA, Tag.ARTICLE):
        at -= 1
    phrase.tail = tokens[at:]
    if has(phrase.tail, Tag.WINDOW, Tag.HISTORY):
        phrase.frame = phrase.frame.inside(Frame(timing="ever"))


def _lacks_a_unit(bound: Bound) -> bool:
    return all(end is None or end.unit is None for end in (bound.low, bound.high))


def _settle(phrase: Phrase) -> None:
    """Decides what can be decided only when the whole item has been read."""
    if phrase.name and phrase.bound and not phrase.analyte:
        # A grade or a dose: "grade 2 neuropathy".
        phrase.adjectives += [token for token in phrase.tokens if token.tag is Tag.BOUND]
        phrase.bound = None
    if phrase.analyte and not phrase.name:
        if [token.word for token in phrase.tokens if _is_past(token)] == ["had"]:
            # A protocol written in the past tense.
            phrase.frame = replace(phrase.frame, timing=None)
        words, phrase.kinds = [*phrase.adjectives, *phrase.kinds], []
        if not phrase.bound and (normal := [token for token in words if token.word == "normal"]):
            phrase.bound = replace(NORMAL, span=normal[0].span)
        phrase.adjectives = [token for token in words if token.word not in DESCRIPTIVE]
        phrase.is_opaque |= any(token.word not in _OF_A_SAMPLE for token in phrase.adjectives)
    if phrase.name and not phrase.analyte:
        # Beside a measurement these only describe it, but "total gastrectomy" is one kind.
        phrase.kinds += [token for token in phrase.tokens if token.word in _ALSO_KINDS]
    says_positive = phrase.name is not None and "positiv" in phrase.name.word
    if phrase.name and not (phrase.result or phrase.analyte or says_positive):
        # "HIV status" and "pain score" don't say that the patient has either.
        phrase.adjectives += [token for token in phrase.tokens if token.word in _OF_A_TEST]
    if phrase.name and not phrase.people:
        # Someone with "back pain only" lacks something else.
        phrase.qualifiers += [token for token in phrase.tokens if token.word == "only"]
    if phrase.frame.window:
        phrase.qualifiers = [token for token in phrase.qualifiers if token.sense != "past"]
    if has(phrase.tail[:1], Tag.PREPOSITION) and any(
        token.word.removesuffix("s") in _OTHER_PEOPLE for token in phrase.tail
    ):
        phrase.is_opaque = True
    if phrase.name and phrase.result and not phrase.analyte:
        said = [token for token in phrase.tokens if token.tag is Tag.RESULT]
        if said[0].word == "wild type" or any(
            t.end <= said[0].start < phrase.name.start for t in phrase.adjectives
        ):
            # In "Ph-negative leukemia", the result is not the disease's.
            phrase.adjectives += said
            phrase.leading_result = None
        else:
            phrase.is_negated ^= phrase.result == "negative"
        phrase.result = None
    if not (phrase.has_head or phrase.bound or phrase.brackets):
        phrase.is_opaque = True
    if phrase.adjectives and not (phrase.name or phrase.analyte):
        phrase.is_opaque = True


def frame_in(tokens: Tokens) -> Frame:
    """What a label says of everything under it: "use within 30 days of any of the following"."""
    frame = Frame()
    for token in tokens:
        frame = _with_frame(frame, _frame_of(token) or Frame())
    return frame
