"""Tells a label that only sorts or names what follows it from one that limits it."""

import re

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import FindingTest, MeasurementTest, Rule
from vouchline_workflows.screening.accounting.pieces import Kind, Piece
from vouchline_workflows.screening.accounting.word_lists import DESCRIPTIVE, word_set

_OF_ANY_LIST = word_set(
    """
    criteria criterion condition conditions disease diseases disorders findings features items
    listed requirements meet meets meeting met fulfill fulfil fulfilling satisfy characteristics
    medical inclusion exclusion key main general study trial enrollment eligibility eligible entry
    protocol qualified participate participation order enrolled this types situations
    """
)
# Above a name that fits any organ, these say which is meant.
_TOPICS = word_set(
    """
    cardiovascular cardiac hepatic renal pulmonary hematologic hematopoietic neurologic endocrine
    gastrointestinal immunologic metabolic psychiatric chemotherapy radiotherapy surgery biologic
    menopausal
    """
)
FITS_ANY_ORGAN = word_set(
    """
    infection surgery neoplasm cancer pain bleeding injury edema inflammation fracture ulcer abscess
    thrombosis embolism aneurysm ischemia radiotherapy
    """
)
_HEADINGS = (
    _TOPICS
    | _OF_ANY_LIST
    | word_set("other prior concurrent patient history surgical medication therapy treatment")
)
_DESCRIPTIVE = DESCRIPTIVE | _TOPICS | {"clinically", "ultrasound"}
_GRADE = re.compile(r"(?:un|poorly.|inadequately )?controlled|severe|moderate|mild")
_NAMED_FOR_A_VALUE = re.compile(r"diabetes|mellitus|(?:hyper|hypo)\w+|\w+(?:emia|penia)")


def is_a_grade(piece: Piece) -> bool:
    return _GRADE.fullmatch(piece.words) is not None


def labels_a_value(piece: Piece) -> bool:
    """As "anemia (hemoglobin < 10)" and "liver and renal function: ALT < 90" are labelled."""
    if not _describes(piece):
        return False
    for item in piece.item.group.items[piece.item.at :]:
        if item.head:
            return False
        if item.groups:
            return any(each.subject == "measurement" for each in item.groups[0].all_pieces)
    return False


def only_labels(piece: Piece, test: Rule) -> bool:
    """Whether a word before the colon or the bracket under which the test stands is idle."""
    if piece.kind in (Kind.HISTORY, Kind.CURRENT, Kind.WINDOW):
        return False
    if piece.kind is Kind.UNREAD and piece.words in _OF_ANY_LIST:
        return True
    if not isinstance(test, FindingTest):
        return _describes(piece) or piece.words in _HEADINGS
    return (
        all(_HEADINGS.issuperset(each.words.split()) for each in piece.item.pieces)
        and any(group.link is Kind.COLON for group in piece.item.groups)
        and not (piece.words in _TOPICS and test.name in FITS_ANY_ORGAN)
    )


def may_gloss_the_denial(test: Rule, own: Piece, terms: Terms) -> bool:
    """In "no anemia (hemoglobin over 10)", the value is asked for, and not denied."""
    if own.denied_by is None or own.denied_by.item.group is own.item.group:
        return False
    analyte = terms.analyte(test.analyte) if isinstance(test, MeasurementTest) else None
    if not isinstance(test, MeasurementTest) or analyte is None or analyte.kind == "ordinal":
        return False
    is_relative = test.unit in ("ULN", "LLN")
    lowest, highest = (1, 1) if is_relative else (analyte.normal_low, analyte.normal_high)
    low, high = test.range.low, test.range.high
    is_high = low is not None and highest is not None and low >= highest
    is_low = high is not None and lowest is not None and high <= lowest
    return not (is_high or is_low) or (test.unit, high is None) in (("ULN", False), ("LLN", True))


def _describes(piece: Piece) -> bool:
    is_named_for_one = _NAMED_FOR_A_VALUE.fullmatch(piece.words) is not None
    return is_named_for_one or is_a_grade(piece) or _DESCRIPTIVE.issuperset(piece.words.split())
