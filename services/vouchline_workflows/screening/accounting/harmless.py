"""Says whether a word changes nothing for a test: it is idle there, or the test says the same."""

import re
from collections.abc import Collection
from enum import Enum, auto

from vouchline_clinical.terms.words import normal_word
from vouchline_contracts.views import rules
from vouchline_contracts.views.rules import FindingTest
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.accounting.claims import Claim
from vouchline_workflows.screening.accounting.figures import is_as_long
from vouchline_workflows.screening.accounting.labels import is_a_grade, labels_a_value, only_labels
from vouchline_workflows.screening.accounting.pieces import Item, Kind, Piece
from vouchline_workflows.screening.accounting.places import words_around
from vouchline_workflows.screening.accounting.word_lists import GRADES


class Place(Enum):
    """Where a word stands, seen from the test."""

    BESIDE = auto()
    # Before the colon, the bracket or the "such as" under which the test stands.
    LABEL = auto()
    # In another item of its list.
    EARLIER = auto()
    LATER = auto()


NAIVE = ("naive", "naïve")
_ELSEWHERE = (Place.EARLIER, Place.LATER)
_GRADES = ("mild", "moderate", "severe")
_OF_A_DISEASE = ("disease", "diseases", "disorder", "disorders", "syndrome", "virus", "illness")
_OF_A_PLACE = ("origin", "region", "area")
_SAID_BY_A_BOUND = ("elevated", "increased", "high", "decreased", "reduced", "low", "abnormal")
_INFECTION = re.compile("hepatitis|tubercul|COVID|syphilis")
_CANCER = re.compile("cancer|malignan|tumo|neoplas|oma")
_HABITS = (" use", " use disorder", " abuse", "smoking", "tobacco", "dependence")
_PAST_USE = ("used", "took", "taken", "received", "receipt", "expos", "recipient", "never", *NAIVE)


def is_harmless(
    piece: Piece, place: Place, claim: Claim, holds: bool, company: Collection[Piece]
) -> bool:
    if piece.subject:
        return False
    if place is not Place.BESIDE and labels_a_value(piece):
        return True
    if place is Place.LABEL and only_labels(piece, claim.test):
        return True
    if piece.kind is Kind.OF_A_VALUE:
        is_described = claim.is_a_value or _is_beside(piece, "measurement")
        return is_described or _says(claim.test, piece.words)
    if piece.kind is Kind.INCLUSIVE:
        ends = getattr(claim.test, "range", Interval())
        is_of_a_bound = any(each.kind is Kind.VALUE for each in words_around(piece.item))
        return is_of_a_bound and (place in _ELSEWHERE or not (ends.low_open or ends.high_open))
    if piece.kind is Kind.PEOPLE:
        return _only_says_who(piece, claim) or (place in _ELSEWHERE and claim.is_reproductive)
    if piece.kind is Kind.NARROWS and place is Place.BESIDE and is_a_grade(piece):
        # In "poorly controlled diabetes with HbA1c > 9%", the value says how poorly.
        values = (each for each in company if each.subject == "measurement")
        if any(each.kind is Kind.VALUE and each.item is piece.item for each in values):
            return True
    if isinstance(claim.test, FindingTest):
        return _to_a_finding(piece, place, claim, claim.test, holds)
    return _to_a_value(piece, place, claim, holds)


def _to_a_value(piece: Piece, place: Place, claim: Claim, holds: bool) -> bool:
    """Or to an age or a sex, of which no word of time says anything."""
    test, words = claim.test, piece.words
    within = getattr(test, "within", None)
    is_of_a_value = _is_beside(piece, "measurement")
    match piece.kind:
        case Kind.HISTORY if claim.is_a_value and place is Place.BESIDE:
            # The latest value can show that it was ever so, but not that it never was.
            return holds or bool(within) or words.startswith(("had", "prior to", "before"))
        case Kind.HISTORY | Kind.CURRENT | Kind.FAMILY | Kind.TISSUE:
            return True
        case Kind.WINDOW | Kind.WASHOUT if claim.is_a_value:
            return is_as_long(words, within) or (place in _ELSEWHERE and not is_of_a_value)
        case Kind.WINDOW | Kind.WASHOUT | Kind.LASTING:
            return not (claim.is_a_value and is_of_a_value)
        case Kind.OF_A_TREATMENT:
            is_of_a_scale = words == "on" and claim.is_a_value
            return is_of_a_scale or place is Place.EARLIER or _is_beside(piece, "treatment")
        case Kind.ALLERGY:
            return place in _ELSEWHERE and _is_beside(piece, "treatment")
        case Kind.POSITIVE | Kind.NEGATIVE:
            return place is not Place.BESIDE or is_of_a_value or isinstance(test, rules.ResultTest)
        case Kind.CAVEAT:
            return words == "only" and not claim.is_a_value
    if words in _SAID_BY_A_BOUND and place is Place.BESIDE and claim.values:
        return any(piece.end + 1 == name.start for name in claim.names)
    return piece.kind in (Kind.NARROWS, Kind.UNREAD) and _says(test, words)


def _to_a_finding(piece: Piece, place: Place, claim: Claim, test: FindingTest, holds: bool) -> bool:
    words, is_a_condition = piece.words, isinstance(test, rules.ConditionTest)
    match piece.kind:
        case Kind.HISTORY:
            return holds or test.timing == "ever" or place in _ELSEWHERE or claim.is_reproductive
        case Kind.CURRENT:
            return not holds or place is Place.LATER or _is_current(piece, place, claim, test)
        case Kind.WINDOW | Kind.WASHOUT:
            return is_as_long(words, test.within) or _needs_no_window(place, test, holds)
        case Kind.LASTING:
            return not holds or is_as_long(words, test.for_at_least)
        case Kind.FAMILY:
            return getattr(test, "subject", "") == "relative" or "personal" in words
        case Kind.TISSUE:
            return not holds or getattr(test, "tissue_proven", True)
        case Kind.OF_A_TREATMENT:
            is_used = not is_a_condition or test.name.endswith(_HABITS)
            is_of_a_value = place is Place.EARLIER and _is_beside(piece, "measurement")
            return is_used or is_of_a_value or _is_beside(piece, "treatment")
        case Kind.ALLERGY:
            is_apart = place in _ELSEWHERE and not isinstance(test, rules.MedicationTest)
            is_of_a_drug = is_apart and _is_beside(piece, "treatment")
            return is_of_a_drug or isinstance(test, rules.AllergyTest)
        case Kind.POSITIVE | Kind.NEGATIVE:
            return True  # The test's sign is checked against it.
    return piece.kind in (Kind.NARROWS, Kind.UNREAD) and _is_said_already(piece, place, test)


def _is_current(piece: Piece, place: Place, claim: Claim, test: FindingTest) -> bool:
    if test.within:
        return True
    if piece.words.startswith("active") and isinstance(test, rules.ConditionTest):
        return test.timing == "active"
    has_own_time = place is not Place.BESIDE and any(n.item.has(Kind.HISTORY) for n in claim.names)
    # A current implant is one that was ever put in.
    leaves_a_mark = isinstance(test, rules.ProcedureTest) and piece.words != "undergoing"
    return test.timing != "ever" or has_own_time or leaves_a_mark


def _needs_no_window(place: Place, test: FindingTest, holds: bool) -> bool:
    """What is so today is so in any window, and what never was is in none."""
    if not holds:
        return place is Place.LATER or (test.timing != "current" and not test.within)
    is_taken = test.timing == "current" and isinstance(test, rules.MedicationTest)
    return (test.timing == "active" or is_taken) and not test.within


def _is_said_already(piece: Piece, place: Place, test: FindingTest) -> bool:
    words, item = piece.words, piece.item
    if words in NAIVE:
        return test.timing == "ever" and place is Place.BESIDE
    if words in ("other", "another"):
        # As in "cirrhosis or other liver disease". Another cancer is not the one under study.
        closes_a_list = item.at > 0 and item.group.items[item.at - 1].has(Kind.NAME)
        closes_a_list |= bool(test.excepting)
        return closes_a_list and place is Place.BESIDE and not _CANCER.search(test.name)
    if words in _GRADES and test.qualifiers:
        # A test of severe asthma reads all of "moderate or severe asthma".
        return any(each.words in _GRADES and _says(test, each.words) for each in item.pieces)
    is_after_its_name = item.head is not None and item.head.start < piece.start
    is_after_a_disease = is_after_its_name and _is_beside(piece, "condition")
    return (
        (words.startswith("recent") and test.within is not None)
        or (words == "systemic" and test.name in rules.MEANT_AS_SYSTEMIC)
        or (is_after_its_name and words in _OF_A_PLACE)
        or (is_after_a_disease and words in _OF_A_DISEASE)
        or (is_after_a_disease and words == "infection" and bool(_INFECTION.search(test.name)))
        or _says(test, GRADES.get(words.replace("-", " "), words))
    )


def lacks_grounds(claim: Claim, holds: bool, item: Item) -> bool:
    """Whether the test says something that no word around its item does."""
    test = claim.test
    if not isinstance(test, FindingTest):
        return False
    pieces = words_around(item)
    kinds = {piece.kind for piece in pieces}
    if isinstance(test, rules.AllergyTest):
        return Kind.ALLERGY not in kinds
    if isinstance(test, rules.ConditionTest) and test.subject == "relative":
        return Kind.FAMILY not in kinds
    if test.within:
        windows = (piece for piece in pieces if piece.kind in (Kind.WINDOW, Kind.WASHOUT))
        return not any(is_as_long(window.words, test.within) for window in windows)
    if not holds or test.timing != "ever" or isinstance(test, rules.ProcedureTest):
        return False
    is_past_use = claim.is_past or any(piece.words.startswith(_PAST_USE) for piece in pieces)
    return not (is_past_use or kinds & {Kind.HISTORY, Kind.FAMILY, Kind.LASTING})


def _is_beside(piece: Piece, subject: str) -> bool:
    return any(each.subject == subject for each in piece.item.pieces)


def _says(test: rules.Rule | FindingTest, words: str) -> bool:
    said = " ".join([getattr(test, "name", ""), *getattr(test, "qualifiers", ())])
    own = set(map(normal_word, re.findall(r"\w+", said)))
    return own.issuperset(map(normal_word, re.findall(r"\w+|\S", words)))


def _only_says_who(piece: Piece, claim: Claim) -> bool:
    """As "women" does beside a pregnancy, and "children" beside the ages that define them."""
    if piece.words in ("sex", "gender"):
        return isinstance(claim.test, rules.SexTest | rules.AgeTest)
    if piece.words.startswith(("female", "wom")):
        return claim.is_reproductive
    is_of_ages = not piece.words.startswith(("male", "man", "men"))
    return is_of_ages and any(each.subject == "age" for each in piece.item.group.all_pieces)
