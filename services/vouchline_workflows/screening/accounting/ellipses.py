"""Finds a name that may be only half of one, with the other half in a neighbour's."""

import re
from itertools import pairwise

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.accounting.claims import Claim
from vouchline_workflows.screening.accounting.labels import FITS_ANY_ORGAN
from vouchline_workflows.screening.accounting.pieces import Kind, Piece

_AT_A_SITE = re.compile(" (?:of|to|in|on) ")
_COURSES = ("decompensated", "persistent", "permanent", "paroxysmal", "advanced", "metastatic")
_HARM_FROM_A_DRUG = re.compile("abuse|misuse|depend|addict|toxic|overdos|resist|allerg|intoleran")


def sharing_words_with(claim: Claim, own: Piece, terms: Terms) -> Piece | None:
    """The neighbour in "bleeding or clotting disorder", or in "brain infarct or bleeding"."""
    if not claim.is_a_finding:
        return None
    if partner := _combined_with(own) or _among_treatments(own):
        return partner
    if getattr(claim.test, "qualifiers", ()):
        return None
    lender = _lending_its_end(claim, own, terms) or _lending_its_start(claim, own, terms)
    return lender or _lending_its_course(own)


def _combined_with(own: Piece) -> Piece | None:
    """The other half of "sacubitril/valsartan", which is one drug and not a choice of two."""
    item = own.item
    for first, second in pairwise(item.group.items[max(0, item.at - 1) : item.at + 2]):
        if [joiner.words for joiner in second.joiners] != ["/"] or not (
            first.pieces and second.pieces
        ):
            continue
        halves = first.pieces[-1], second.pieces[0]
        if own in halves and all(map(_may_be_an_ingredient, halves)):
            other = halves[0] if own is halves[1] else halves[1]
            return other if own.subject == "treatment" and other.concepts != own.concepts else None
    return None


def _among_treatments(own: Piece) -> Piece | None:
    """In "chemotherapy, immunosuppression or steroids", the disease's name means a treatment."""
    item = own.item
    around = [each.head for each in item.group.items[max(0, item.at - 1) : item.at + 2]]
    subjects = [head and head.subject for head in around]
    is_between = subjects == ["treatment", "condition", "treatment"] and item.pieces == [own]
    return around[0] if is_between else None


def _may_be_an_ingredient(piece: Piece) -> bool:
    is_a_class = piece.words.endswith(("therapy", "s", "tion", "ery")) or " " in piece.words
    return piece.subject in ("treatment", None) and len(piece.words) > 5 and not is_a_class


def _lending_its_end(claim: Claim, own: Piece, terms: Terms) -> Piece | None:
    if own.item.all_pieces[-1] is not own or terms.named(own.words) is None:
        return None
    for later in own.item.group.items[own.item.at + 1 :]:
        name = later.head
        if name is None or name is not later.pieces[0]:
            return None
        start, _, end = name.words.rpartition(" ")
        if not start:
            continue
        whole = terms.named(f"{own.words} {end}")
        is_another = whole is not None and whole.id not in own.concepts
        # "Asthma or diabetes medication"
        is_treated = (own.subject, name.subject) == ("condition", "treatment")
        is_treated = is_treated and terms.named(start, "condition") is not None
        is_another |= own.subject == "treatment" and _HARM_FROM_A_DRUG.match(end) is not None
        # "Surgery or radiotherapy of the pelvis"
        is_another |= _is_vague(claim) and _AT_A_SITE.search(name.words) is not None
        return name if later.conjunction == "or" and (is_another or is_treated) else None
    return None


def _lending_its_start(claim: Claim, own: Piece, terms: Terms) -> Piece | None:
    if own is not own.item.pieces[0] or " " in own.words:
        return None
    for earlier in reversed(own.item.group.items[: own.item.at]):
        name = earlier.head
        if name is None or name.kind is not Kind.NAME or name is not earlier.all_pieces[-1]:
            return None
        start = name.words.rpartition(" ")[0]
        if not start:
            continue
        whole = terms.named(f"{start} {own.words}")
        if whole is not None:
            return None if whole.id in own.concepts else name
        return name if _is_vague(claim) and terms.named(f"{start} disease") else None
    return None


def _lending_its_course(own: Piece) -> Piece | None:
    """As "decompensated cirrhosis" may to "or heart failure", though it is one name."""
    item = own.item
    name = item.group.items[item.at - 1].head if item.at and own is item.pieces[0] else None
    if name is None or item.conjunction != "or" or item.is_joined_by(Kind.COMMA, Kind.SEMICOLON):
        return None
    course = name.words.partition(" ")[0]
    can_be_chronic = course == "acute" and own.words.endswith(("itis", "failure", "infection"))
    return name if (course in _COURSES or can_be_chronic) and course not in own.words else None


def _is_vague(claim: Claim) -> bool:
    return getattr(claim.test, "name", "") in FITS_ANY_ORGAN
