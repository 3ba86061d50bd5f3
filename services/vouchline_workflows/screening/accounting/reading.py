"""One test, in one way of deciding the criterion, and whether that accounts for a given word."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from vouchline_contracts.views import rules
from vouchline_workflows.screening.accounting.claims import Claim
from vouchline_workflows.screening.accounting.figures import is_looser
from vouchline_workflows.screening.accounting.harmless import NAIVE, Place, is_harmless
from vouchline_workflows.screening.accounting.pieces import Item, Kind, Piece
from vouchline_workflows.screening.accounting.places import (
    is_excepted,
    is_set_off,
    result_for,
    words_around,
)
from vouchline_workflows.screening.accounting.wording import BOTH

# The outline has taken account of these.
LOGIC = (Kind.LEAD, Kind.PERSON, Kind.LINK, Kind.NOT, Kind.MUST, Kind.EXCLUDED, Kind.FOLLOWING)
LIFTS = (Kind.CAVEAT, Kind.ALLOWED, Kind.IF)
# "Or any medication", "or over 65 years"
_ITEMS_BY_THEMSELVES = (Kind.OF_A_TREATMENT, Kind.LASTING, Kind.WINDOW)
_BOUNDS = (Kind.FIGURE, Kind.VALUE)
# A tail with one of these does more than narrow: "aspirin for the study", "gout of a parent".
_NOT_HERE_AND_NOW = re.compile(
    "study|trial|throughout|plan|schedul|intend|prefer|risk|suspect|relati|famil|parent|mother"
    "|father|sibling|partner|spouse|donor|offspring|eligib|inclusion"
)


@dataclass
class Reading:
    claim: Claim
    # The test's name or value, from which the text is searched.
    own: Piece
    # What the test must be for the criterion to be `outcome`, and whether that rules out.
    holds: bool
    outcome: bool
    rules_out: bool
    # What this test, and those that must hold together with it, have read.
    company: frozenset[Piece]

    def has_its_sign(self) -> bool:
        """Whether the rule affirms or denies the test as the text does."""
        own, test = self.own, self.claim.test
        if own.is_condition and own.kind is Kind.NAME:
            return not self.rules_out or any(not piece.is_condition for piece in self.company)
        is_denied = own.denied_by is not None or any(p.words in NAIVE for p in own.item.pieces)
        if isinstance(test, rules.SexTest):
            is_denied ^= own.concepts != {""} and test.sex not in own.concepts
        elif isinstance(test, rules.FindingTest) and not self.claim.is_implied:
            is_denied ^= result_for(own) is Kind.NEGATIVE
        is_a_result = isinstance(test, rules.ResultTest) and not self.claim.is_implied
        if is_a_result and result_for(own) is not Kind[getattr(test, "result", "").upper()]:
            return False
        if is_excepted(own):
            return (self.holds ^ is_denied) != self.rules_out
        return self.holds == self.outcome ^ own.item.group.is_reversed ^ is_denied

    def unaccounted(self, pieces: Iterable[Piece], place: Place = Place.BESIDE) -> Iterator[Piece]:
        """Of pieces that reach the test, those that could change what it means."""
        return (piece for piece in pieces if not self._accounts_for(piece, place))

    def is_harmless(self, piece: Piece, place: Place = Place.BESIDE) -> bool:
        return is_harmless(piece, place, self.claim, self.holds, self.company)

    def _accounts_for(self, piece: Piece, place: Place) -> bool:
        own = self.own
        if piece.words == "undergoing" and self.rules_out and not self.holds:
            return own.subject != "treatment"  # It may be still to come.
        if piece in self.company or piece.kind in LOGIC or self.is_harmless(piece, place):
            return True
        if self._restates_performance(piece):
            return True
        if piece.is_condition or own.is_condition:
            return self._is_spared(piece)
        if piece.kind is Kind.ALLOWED:
            is_everyone = own.subject == "sex" and own.concepts == {""}
            is_the_only_way = is_everyone or piece.item.pieces[0].words == "only"
            says_who = own.subject in ("age", "sex") or piece.words.endswith("included")
            return says_who and (not self.rules_out or is_the_only_way)
        if piece.kind is Kind.WIDENS:
            return self.holds
        # When a phrase must be false, one false part of it is enough.
        is_enough = not self._truth_around(piece, piece.item)
        if piece.subject:
            return is_enough or self._shares_with(piece)
        is_a_tail = piece.narrows_from is not None and piece.narrows_from.start > own.start
        if is_a_tail and piece.kind not in LIFTS and not _NOT_HERE_AND_NOW.match(piece.words):
            return is_enough
        return piece.kind is Kind.NARROWS and not self.holds

    def _restates_performance(self, piece: Piece) -> bool:
        """ "ECOG ≤ 2 (Karnofsky ≥ 60%)" says one thing on two scales, so either may let one in."""
        is_an_aside = piece.item.group.is_bracketed != self.own.item.group.is_bracketed
        scales = piece.concepts | self.own.concepts
        return is_an_aside and not self.rules_out and scales == {"ecog", "karnofsky"}

    def _truth_around(self, other: Piece, item: Item) -> bool:
        """What a phrase that holds both the test and this piece must be."""
        is_denied = self.own.denied_by is not None and self.own.denied_by is other.denied_by
        return self.outcome ^ item.group.is_reversed ^ is_denied

    def _shares_with(self, piece: Piece) -> bool:
        """The other name in "ALT or AST > 80", or the other value in "BMI < 18 or > 35"."""
        items = {each.item for each in (*self.claim.names, *self.claim.values)}
        if any(joiner.words == BOTH for joiner in piece.item.joiners):
            return False
        return piece.subject == "measurement" and len(items) > 1 and piece.item in items

    def _is_spared(self, piece: Piece) -> bool:
        """Whether it doesn't matter here who comes under a condition."""
        own = self.own
        if own.is_condition or piece.kind is Kind.IF:
            return piece.subject is not None or piece.kind is Kind.IF
        is_enough = piece.item is own.item and not self._truth_around(piece, own.item)
        if piece.subject and is_enough and not self.rules_out:
            return True
        if not self._other_bounds:
            return not self.rules_out and (piece.start < own.start or piece.subject == "sex")
        if piece.subject and self._knows_who():
            return True
        return piece.kind is not Kind.CAVEAT and all(map(self._implies, self._other_bounds))

    def _knows_who(self) -> bool:
        return any(piece.is_condition for piece in self.company)

    @cached_property
    def _other_bounds(self) -> list[Piece]:
        """Those that the same measurement has in its sentence."""
        others, is_its_name = [], False
        for piece in words_around(self.own.item) if self.claim.values else ():
            if piece.subject in ("measurement", "age"):
                is_its_name = bool(piece.concepts & self.claim.values[0].concepts)
            if is_its_name and piece.kind in _BOUNDS and piece not in self.claim.values:
                others.append(piece)
        return others

    def _implies(self, bound: Piece) -> bool:
        own = self.claim.values[0]
        return bound in self.company or is_looser(bound.words, own.words, self.holds)

    def is_for_others(self, pieces: list[Piece]) -> bool:
        """Whether they give another bound for some: "≤ 5 x ULN if the liver is involved"."""
        is_conditional = any(piece.is_condition for piece in pieces)
        return is_conditional and any(piece in self._other_bounds for piece in pieces)

    def unaccounted_for_others(self, pieces: list[Piece]) -> Iterator[Piece]:
        """The test must settle the other bound as well, or be joined to a test of who is meant."""
        for piece in pieces:
            if piece.kind in _BOUNDS:
                if not (self._implies(piece) or self._knows_who()):
                    yield piece
            elif piece.kind is not Kind.ALLOWED and not piece.concepts & self.own.concepts:
                yield from self.unaccounted([piece])

    def missing_from(self, other: Item) -> Piece | None:
        """What another item asks for, unless the test's company has read it."""
        named = [piece for piece in other.all_pieces if piece.subject and not is_excepted(piece)]
        if named:
            return next((piece for piece in named if piece not in self.company), None)
        first = other.all_pieces[0]
        may_label = first.item.group.link is Kind.COMMA and first.start < self.own.start
        for piece in other.all_pieces:
            is_idle = self.is_harmless(piece, Place.LABEL if may_label else Place.BESIDE)
            if piece.kind not in LOGIC and (piece.kind in _ITEMS_BY_THEMSELVES or not is_idle):
                return piece
        return None

    def can_do_without(self, missing: Piece, item: Item, other: Item) -> bool:
        """Whether the test's item settles their list without the other: one of "A or B" is true."""
        own, is_earlier = self.own, other.at < item.at
        if item.group.link in (Kind.LINE, Kind.STOP):
            is_denied = own.denied_by is not None and own.denied_by not in item.all_pieces
            return self._parts(other, self.outcome ^ item.group.is_reversed ^ is_denied, missing)
        if own.is_condition and self.rules_out and missing.subject == "measurement":
            return True  # The value in its company is searched for what that needs.
        if own.is_condition and not self.rules_out and not is_earlier:
            return own.item.pieces[0].words in ("if", "for")
        if missing.is_condition and is_earlier and _binds_what_follows(missing.item, item):
            return not self.rules_out
        if not self.rules_out and result_for(own) is Kind.NEGATIVE:
            return False  # "Negative for HIV or hepatitis" asks for both.
        between = item.group.items[min(item.at, other.at) + 1 : max(item.at, other.at) + 1]
        joints = (between[0] if is_earlier else other, *filter(is_set_off, between))
        truth = self._truth_around(missing, item)
        return any(self._parts(joint, truth, missing) for joint in joints)

    def _parts(self, joint: Item, truth: bool, missing: Piece) -> bool:
        if joint.conjunction != "list":
            return joint.conjunction == ("or" if truth else "and")
        # Diseases that are listed as demands are seldom all demanded.
        is_lacked = isinstance(self.claim.test, rules.ConditionTest) and not self.holds
        is_a_choice = is_lacked and missing.subject in ("condition", None)
        is_a_pair = len(joint.group.items) == 2 and joint.is_joined_by(Kind.AND)
        return self.rules_out and (is_a_pair or not is_a_choice)


def _binds_what_follows(conditional: Item, later: Item) -> bool:
    """As "if diabetic" and "diabetics must" do, but not the "for women" after a value."""
    if conditional.has(Kind.MUST):
        return not later.has(Kind.PERSON)
    return not conditional.has(Kind.VALUE)
