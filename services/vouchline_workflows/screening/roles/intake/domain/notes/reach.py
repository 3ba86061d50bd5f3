"""How far words that weren't read can reach. In a list, most only name one more thing."""

import re

from vouchline_workflows.screening.roles.intake.domain.notes.describing import MAY_CANCEL
from vouchline_workflows.screening.roles.intake.domain.notes.frames import Frame, is_diagnostic
from vouchline_workflows.screening.roles.intake.domain.notes.items import (
    LISTING,
    SUBORDINATING,
    Item,
    signs_in,
)
from vouchline_workflows.screening.roles.intake.domain.notes.joins import is_answered_no
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Token, Tokens, flat

_OF_A_NOUN_PHRASE = {
    *(Tag.UNKNOWN, Tag.MODIFIER, Tag.SUFFIX, Tag.FILLER, Tag.THING, Tag.NUMBER, Tag.DOSE),
    *(Tag.TIME, Tag.OF_A_VALUE, Tag.ANALYTE),
}
_MEDICAL_NOUN = re.compile(
    r".{3}(?:itis|[oa]sis|[ae]mia|oma|pathy|algia|plasia|trophy|uria|penia|rrho?ea|plegia|lepsy|ism"
    r"|ectomy|[os]tomy|plasty|scopy|pexy|mab|nib|pril|olol|statin|sartan|[ai]zole|[aeiy]cin|[azp]ine"
    r"|[as]one|[azm]ide|vir|pam|tin|xaban|fen)s?$|(?:repair|palsy|deficiency|failure|injury)$"
)
_ADJECTIVE = re.compile(r".{3}(?:ic|al|ous|ive|ar|ary|ory|oid|'s)$")
_MOST_UNKNOWN_WORDS = 3
AGAIN = frozenset({"again", "another", "second", "further", "recurred", "recurrence"})


def is_noun_phrase(tokens: Tokens) -> bool:
    unknown = [token for token in flat(tokens) if token.tag is Tag.UNKNOWN]
    is_short = len(unknown) <= _MOST_UNKNOWN_WORDS and all(t.text[0].isalpha() for t in unknown)
    return is_short and all(token.tag in _OF_A_NOUN_PHRASE for token in flat(tokens))


def names_something_else(tokens: Tokens) -> bool:
    """Whether it is another entry of a list: a disease, a drug, or a test with its figure."""
    words = [token for token in tokens if token.tag is not Tag.FILLER]
    if not (words and is_noun_phrase(words)):
        return False
    is_figure = words[0].text[:1].isupper() and any(t.tag is Tag.NUMBER for t in words[1:])
    has_a_dose = any(token.tag is Tag.DOSE for token in words[2:])
    unknown = [token for token in words if token.tag is Tag.UNKNOWN]
    is_medical = any(t.tag is Tag.SUFFIX or t.sense == "feature" for t in words)
    is_medical |= any(_MEDICAL_NOUN.search(token.word) for token in unknown)
    is_medical |= bool(unknown) and all(t.sense and t.word not in MAY_CANCEL for t in unknown)
    return is_figure or has_a_dose or is_medical


def only_describes(lead: Tokens) -> bool:
    """Whether the unknown words before a term are adjectives, which reach no other item."""
    unknown = (token.word for token in lead if token.tag is Tag.UNKNOWN)
    is_adjective = (_ADJECTIVE.search(word) or _MEDICAL_NOUN.search(word) for word in unknown)
    return all(is_adjective) and is_noun_phrase([t for t in lead if t.tag is not Tag.VERB])


def may_be_one_name(item: Item, head: Token, frame: Frame) -> bool:
    """As in "cancer surgery", "stroke/TIA", and "Diabetes: Asthma:" with its answer left out."""
    before = item.before
    if before is None or before.head is None or Tag.VALUE in (head.tag, before.head.tag):
        return False
    if (
        item.is_a_clause
        or item.has(Tag.PREPOSITION)
        or "metastatic" in f"{before.head.word} {head.word}"
    ):
        return False
    are_drugs = head.domain == before.head.domain == "medication"
    if item.link is Tag.SLASH:
        is_denied = frame.denial or is_answered_no(item)
        return head.domain == "condition" and not (is_denied or signs_in(item.tail))
    if item.link is Tag.COLON:
        is_a_specimen = is_diagnostic(before.head) or before.head.word.endswith("ectomy")
        return not (are_drugs or (before.head.domain == "procedure" and is_a_specimen))
    is_parted = item.has(Tag.MODIFIER) or any(t.tag is not Tag.SUFFIX for t in before.tail)
    return item.link is None and not (are_drugs or is_parted)


def lead_reaches_back(item: Item, start: Frame) -> bool:
    """For unread words before a term: "diabetes, later reclassified as prediabetes"."""
    if item.link is Tag.COMMA:
        return not is_noun_phrase(item.lead) or any(t.word.endswith("ly") for t in item.lead)
    if item.link is None:
        is_its_reason = item.lead[0].word == "for" and start.course == "taking"
        return not (start.has_subject and (item.is_a_clause or is_its_reason))
    return item.link in (Tag.DASH, Tag.COLON, Tag.WHO, Tag.BUT)


def reaches_back(item: Item, frame: Frame, last: Token) -> bool:
    """For an item without a term, which is no tail of `last` that we can read."""
    lead, link = item.lead, item.link
    is_a_visit = frame.course == "reason" and frame.has_subject and frame.subject == "patient"
    if item.lacks_its_object:
        return True
    if item.has(Tag.ANALYTE) or (is_a_visit and item.is_a_clause and not frame.unread):
        return False
    is_an_answer = link in (Tag.COLON, Tag.DASH) and not (item.is_a_clause or item.is_a_label)
    if is_an_answer or item.has(Tag.CHANGE):
        return is_an_answer or not names_something_else(lead)
    lacks = link in SUBORDINATING and lead[0].word in ("no", "without") and is_noun_phrase(lead[1:])
    lacks |= any(token.sense == "feature" for token in lead)  # "Stroke, no deficits"
    if signs_in(lead) - ({Tag.NOT} if lacks else set()):
        leads_on = item.after is not None and item.after.link in (Tag.LINK, Tag.COLON)
        return not (link is Tag.LOOSE_LINK or leads_on)
    if not any(token.tag in (Tag.UNKNOWN, Tag.NUMBER) for token in flat(lead)):
        return (frame.unread and item.has(Tag.STATE)) or lead[-1].sense == "tests"
    if lead[0].word == "+":
        return True
    if link in (*SUBORDINATING, Tag.AND, Tag.SEMICOLON) or names_something_else(lead):
        return False
    if lead[0].tag is Tag.PATIENT and last.tag is Tag.VALUE:
        return False
    is_mid_list = any(later.link in (Tag.AND, Tag.OR) for later in item.ahead())
    is_mid_list |= lead[0].text.isupper() and frame.course == "history" and item.after is not None
    is_listed = link in LISTING and bool(frame.denial or (is_mid_list and frame.course))
    return not (is_listed and is_noun_phrase(lead))


def replaces_a_drug(token: Token) -> bool:
    return token.sense == "started" and token.word.endswith((" to", " by", " with"))


def dates_a_value(item: Item, last: Token) -> bool:
    """As "after surgery in 2015" and "prior to this illness" do, in ways that we can't read."""
    if last.tag is not Tag.VALUE or item.is_of_a_value:
        return False
    if item.link not in SUBORDINATING:
        return item.joiner is not None and item.joiner.word == "while"
    return any(token.tag is Tag.TIME or token.sense == "earlier" for token in flat(item.tokens))


def adds_a_date(item: Item) -> bool:
    """As the second part of "MI in 2015 and again in May" does."""
    is_of_its_own = item.is_a_label or item.has(Tag.THING, Tag.STATE, Tag.OVER, Tag.PREPOSITION)
    is_bare = item.link in (*LISTING, Tag.SEMICOLON) and not is_of_its_own
    is_again = any(token.word in AGAIN for token in item.lead)
    return item.head is None and item.has(Tag.TIME) and (is_bare or is_again)


def reaches_on(item: Item, start: Frame) -> bool:
    """For an item without a term, whose words weren't all read."""
    if item.after is None or item.after.link not in (*LISTING, Tag.SEMICOLON):
        return True
    words = [token for token in item.lead if token.tag not in (Tag.VERB, Tag.AUX, Tag.PATIENT)]
    if item.is_a_clause and not (item.has(Tag.VERB, Tag.AUX) and start.course):
        return True
    is_listed = bool(start.course or start.denial or start.allergy) and is_noun_phrase(words)
    is_alone = sum(token.tag is Tag.UNKNOWN for token in words) == 1
    return not (names_something_else(words) or (is_listed and (item.link in LISTING or is_alone)))
