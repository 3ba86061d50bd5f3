"""Questions about a place in the outline. None of them depends on the rule."""

import re
from collections.abc import Iterator
from itertools import pairwise

from vouchline_workflows.screening.accounting.pieces import Group, Item, Kind, Piece

_RESULTS = (Kind.POSITIVE, Kind.NEGATIVE)
_START_AFRESH = (Kind.LEAD, Kind.PERSON, Kind.HISTORY, Kind.FAMILY, Kind.MUST, Kind.NOT)
_VERBS_OF_USE = ("use", "taking", "on", "receiving")
_AT_ANY_TIME = re.compile("history|prior|previous|ever|any time|lifetime")
_NOT_A_NOUN = ("ing", "ed", "ly", "ble", "cannot", "these", "them", "this", "same")


def words_around(item: Item) -> list[Piece]:
    """The words of its sentence, and of the lead-ins above that."""
    own, *above = (each.group for each in item.outwards() if each.group.link is Kind.COMMA)
    lead_ins = (p for each in above for p in each.all_pieces if _sentence_of(p) is each)
    return [*lead_ins, *own.all_pieces]


def _sentence_of(piece: Piece) -> Group:
    return next(item.group for item in piece.item.outwards() if item.group.link is Kind.COMMA)


def result_for(own: Piece) -> Kind | None:
    """Its own result, or one that opens or closes its list: "negative for A and B"."""
    item = own.item
    results = [piece for piece in item.pieces if piece.kind in _RESULTS]
    if own.subject != "measurement":
        # In "HER2-negative breast cancer", the result is not the disease's.
        markers = [piece.end for piece in item.pieces if piece.subject == "measurement"]
        results = [
            piece for piece in results if not any(0 <= piece.start - end <= 1 for end in markers)
        ]
    results.sort(key=lambda piece: abs(piece.start - own.end))
    for earlier in reversed(item.group.items[: item.at]):
        head = earlier.head or own
        results += (p for p in earlier.pieces if p.kind in _RESULTS and p.start < head.start)
    for later in item.group.items[item.at + 1 :]:
        results += (piece for piece in later.pieces[-1:] if piece.kind in _RESULTS)
    return results[0].kind if results else None


def describes_a_finding(own: Piece) -> bool:
    """In "a stroke less than 6 weeks old" and "minor surgery", it is not the patient's age."""
    if own.subject != "age" or not own.words.endswith(("old", "minor")):
        return False
    at = own.item.pieces.index(own)
    beside = own.item.pieces[at + 1 : at + 2] if own.words == "minor" else own.item.pieces[:at][-1:]
    return any(piece.subject in ("condition", "treatment") for piece in beside)


def is_excepted(piece: Piece) -> bool:
    return any(item.group.link is Kind.EXCEPT for item in piece.item.outwards())


def is_an_exception(group: Group) -> bool:
    """As "except gout", "(not gout)" and "gout is allowed" are."""
    first = group.items[0]
    if group.link is Kind.EXCEPT or any(item.has(Kind.ALLOWED) for item in group.items):
        return True
    if not first.pieces:
        return bool(first.groups) and is_an_exception(first.groups[0])
    return group.link is Kind.OPEN and first.pieces[0].words == "not"


def follows_a_label(group: Group) -> bool:
    """Whether it stands after a colon that no "of the following" explains."""
    return group.link is Kind.COLON and not (group.host and group.host.has(Kind.FOLLOWING))


def phrases(group: Group) -> Iterator[Item]:
    """Its items that have words, however deep the lines and sentences that hold them."""
    for item in group.items:
        if item.pieces:
            yield item
        else:
            for inner in item.groups:
                yield from phrases(inner)


def ends_open(item: Item) -> bool:
    """Whether it ends in a colon with nothing under it, and so may govern the lines after it."""
    while item.groups:
        item = item.groups[-1].items[-1]
    return item.group.link is Kind.COLON and not item.pieces


def is_dated(item: Item) -> bool:
    """Whether it has a window of its own, or says outright that any time counts."""
    words = (piece.words for piece in item.pieces if piece.kind is Kind.HISTORY)
    return item.has(Kind.WINDOW) or any(map(_AT_ANY_TIME.search, words))


def starts_afresh(item: Item) -> bool:
    return any(p.kind in _START_AFRESH or p.words in _VERBS_OF_USE for p in item.pieces[:1])


def tail_of(item: Item) -> list[Piece]:
    """The words after its name, or from the "on" of "other agents on the ulcer"."""
    head = item.head
    for before, piece in pairwise(item.pieces if head else ()):
        follows_a_noun = before.kind in (Kind.UNREAD, Kind.OF_A_TREATMENT) and piece.words != "with"
        if before is head or (follows_a_noun and (piece.kind is Kind.LINK or piece.words == "on")):
            return item.pieces[item.pieces.index(piece) :]
    return [] if head else item.pieces


def is_a_new_statement(later: Item) -> bool:
    """Whether it says nothing of the items before it. "Or any other disease that..." does."""
    if later.has(Kind.PERSON) and later.conjunction != "or" and not later.has(Kind.MUST):
        return False  # "Asthma; patients with mild disease can join"
    if later.has(Kind.NOT) and later.head is None and not later.is_joined_by(Kind.AND, Kind.OR):
        return False  # "ALT under 90, not applicable in liver disease"
    return starts_afresh(later) and not any(p.words in ("other", "another") for p in later.pieces)


def leaves_behind(item: Item, earlier: Item) -> bool:
    """Whether it takes no "severe" from an earlier item, as "or a history of stroke" takes none."""
    said = [p for p in item.pieces[:2] if p.kind is not Kind.LEAD or p.words.startswith("ha")]
    if not said or not starts_afresh(item) or said[0].subject or said[0].kind is Kind.CURRENT:
        return False
    return is_set_off(item) or not (said[0].kind is Kind.HISTORY and earlier.has(Kind.HISTORY))


def is_set_off(item: Item) -> bool:
    """A comma or a semicolon binds more loosely than a bare "and" or "or"."""
    return item.is_joined_by(Kind.COMMA, Kind.SEMICOLON)


def has_only_nouns(item: Item) -> bool:
    return all(
        piece.kind is Kind.OF_A_TREATMENT
        or (
            piece.kind is Kind.UNREAD
            and piece.words[0].isalpha()
            and not piece.words.endswith(_NOT_A_NOUN)
        )
        for piece in item.all_pieces
    )


def is_a_value_by_itself(item: Item) -> bool:
    """Whether it is like "RBC > 3", whatever that is, with no words that could reach further."""
    if not item.has(Kind.FIGURE, Kind.VALUE) or item.has(Kind.LINK, Kind.CAVEAT, Kind.ALLOWED):
        return False
    may_open_a_scope = item.at == 0 and item.head is not None and item.has(Kind.UNREAD)
    return not (may_open_a_scope or item.has(Kind.IF))


def plans_a_pregnancy(item: Item) -> bool:
    """As the middle of "pregnant, planning a pregnancy, or breastfeeding" does."""
    is_named = any(piece.words.startswith(("pregnan", "conceiv")) for piece in item.pieces)
    return is_named and item.at > 0 and item.head is None


def asks_for_a_precaution(sentence: Item) -> bool:
    """Whether it is about the contraception or the test that goes with a bar on pregnancy."""
    words = " ".join(piece.words for piece in sentence.all_pieces)
    is_about_it = re.search("contracept|birth control|bearing|pregnancy test|negative", words)
    return bool(is_about_it) and not any(p.kind is Kind.ALLOWED for p in sentence.all_pieces)
