"""Finds lines that may begin another section, though their words don't tell of which kind."""

import re

from vouchline_contracts.views.rules import CriterionKind
from vouchline_workflows.screening.roles.catalog.domain.layout import headings
from vouchline_workflows.screening.roles.catalog.domain.layout.outline import Node
from vouchline_workflows.screening.roles.catalog.domain.layout.page_breaks import NamesMedicine

_LONGEST_HEADING = 14
_ENDS_OR_MEASURES = re.compile(r"[.;,]$|[\d<>≤≥=]")
_LEADS_ON = re.compile(r"(?:\bif(?: you| they)?(?: are| have)?|…|\.\.\.)$|^wh.*\?$", re.IGNORECASE)
# What a criterion says, or the lead-in to a part of the same section.
_DEMANDS = re.compile(
    r"\b(?:must|should|adequate|acceptable|normal|required?|defined?|confirmed|documented|diagnos\w+"
    r"|able|ability|willing\w*|consent|meets?|meeting|history|laboratory)\b",
    re.IGNORECASE,
)
_ASKS = re.compile(r"(?:Who|Why) ")
_POINTS_AHEAD = re.compile(r"\b(?:these|below|following)\b", re.IGNORECASE)
_OPENS_WITH_A_DENIAL = re.compile(r"not? ", re.IGNORECASE)


def may_be_a_heading(node: Node, kind: CriterionKind, names_medicine: NamesMedicine) -> bool:
    """`kind` is that of the section in which it stands."""
    text = node.text
    if (node.is_listed and not node.stands_out) or not text or headings.cohort_named(text):
        return False
    is_label = len(text.split()) <= _LONGEST_HEADING and not _ENDS_OR_MEASURES.search(text)
    if node.is_listed:
        # It is numbered as the section's own heading is.
        return is_label and (bool(node.children) or not names_medicine(text))
    if ":" in text[:-1]:
        return False
    speaks, denies = headings.speaks_of_eligibility(text), headings.denies(text)
    leads = node.leads_a_list or bool(_LEADS_ON.search(text))
    is_label &= not text[0].islower()
    asks = bool(_ASKS.match(text))
    is_about_taking_part = speaks or asks or headings.has_only_a_headings_words(text)
    if kind == "inclusion" and denies and is_about_taking_part:
        # But "No participation in another trial" is a criterion.
        is_a_criterion = _OPENS_WITH_A_DENIAL.match(text) and not (node.children or node.stands_out)
        return leads or asks or (is_label and not is_a_criterion and not names_medicine(text))
    keeps_the_kind = headings.only_admits(text) if kind == "inclusion" else denies
    is_familiar = headings.is_topic(text) or headings.is_about_everyone(text)
    if is_familiar or (speaks and keeps_the_kind) or (_DEMANDS.search(text) and not denies):
        return False
    if _ENDS_OR_MEASURES.search(text) or names_medicine(text):
        return False
    if leads:
        # A list that kept its bullets is read with its lead-in, as one criterion.
        is_loose = not (node.children and node.leads_a_list)
        return speaks or (is_loose and kind == "inclusion")
    is_set_off = node.stands_out or bool(node.children or _POINTS_AHEAD.search(text))
    return is_label and (is_set_off or (speaks and len(text.split()) <= 3))
