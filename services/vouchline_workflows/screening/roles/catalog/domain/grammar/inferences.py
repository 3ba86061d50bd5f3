"""What else in a record settles a condition: its own judgement, or the value that defines it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, product

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import Rule
from vouchline_workflows.screening.accounting.word_lists import GRADES
from vouchline_workflows.screening.roles.catalog.domain.algebra import with_spans
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import (
    Finding,
    Frame,
    Remarked,
    atoms,
    words_of,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    Amount,
    Bound,
    is_disease,
    span_of,
    written,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.values import value_test

_OF_NOW = ("active", "ongoing", "current")
_SCALE = ("mild", "moderate", "severe")
_BETWEEN_CHOICES = re.compile(r",? (?:or|to|and ?/ ?or) | ?/ ?|-to-")
# Across one of these, a grade may be another item's: "severe anemia or gout".
_SETS_APART = re.compile(
    r"[,;:(/]|\b(?:or|and|such as|includ\w+|like|with|in|for|who)\b", re.IGNORECASE
)
# "Severe cardiac, hepatic or renal disease" has one noun, and so one grade.
_ORGANS = re.compile(
    r"(?:[ ,/]|\b(?:or|and|\w+(?:iac|tic|lic|gic|tric|nal|cal|ular|ary|ory|crine)|liver|kidney"
    r"|heart|lung|alcohol|drug|vision|hearing|acute|chronic)\b)*",
    re.IGNORECASE,
)
# Bounds within every usual definition, for either sex.
_DEFINED_BY = {
    "obesity": ("bmi", Bound(low=Amount(30, "kg/m2"))),
    "morbid obesity": ("bmi", Bound(low=Amount(40, "kg/m2"))),
    "overweight": ("bmi", Bound(Amount(25, "kg/m2"), Amount(30, "kg/m2"), high_open=True)),
    "anemia": ("hemoglobin", Bound(high=Amount(11, "g/dL"), high_open=True)),
    "thrombocytopenia": ("platelets", Bound(high=Amount(100, "10^9/L"), high_open=True)),
    "neutropenia": ("anc", Bound(high=Amount(1, "10^9/L"), high_open=True)),
    "hyperkalemia": ("potassium", Bound(low=Amount(5.5, "mmol/L"), low_open=True)),
    "hypokalemia": ("potassium", Bound(high=Amount(3.3, "mmol/L"), high_open=True)),
    "hyponatremia": ("sodium", Bound(high=Amount(130, "mmol/L"), high_open=True)),
}


def as_recorded(judged: Remarked, frame: Frame) -> list[Finding]:
    """Plain asthma leaves "severe asthma" open, but a record of severe asthma settles it."""
    finding = judged.part
    if judged.effect != "narrows" or not (
        isinstance(finding, Finding) and is_disease(finding.name)
    ):
        return []
    frame = finding.frame.inside(frame)
    if frame.role is not None:
        return []
    # Control and severity change, so an old entry doesn't speak for today.
    frame = frame if frame.window else frame.inside(Frame("active"))
    frame = frame.inside(Frame(spans=span_of(judged.remark.tokens)))
    choices = (_choices(written([token]).lower(), frame) for token in judged.remark.tokens)
    return [
        replace(finding, frame=frame, kinds=(*finding.kinds, *chain(*grades)))
        for grades in product(*choices)
    ]


def is_its_own_grade(judged: Remarked) -> bool:
    """Whether the words surely grade this name, so that the graded tests leave nothing out."""
    last, name = judged.remark.tokens[-1], words_of(next(atoms(judged.part)))
    end = next((token.start for token in name if token.concept), 0)
    is_before = name[0].offset == last.offset and last.end <= end
    between = last.source[last.end : end]
    return is_before and (not _SETS_APART.search(between) or bool(_ORGANS.fullmatch(between)))


def _choices(words: str, frame: Frame) -> list[tuple[str, ...]]:
    """Each set of recorded words that would do. There are none if a word is no grade."""
    choices = _BETWEEN_CHOICES.split(words)
    if len(choices) > 1:
        is_a_range = "to" in re.split("[ -]", words) and set(choices) == {"mild", "severe"}
        choices = list(_SCALE) if is_a_range else ", ".join(choices).split(", ")
    said = [re.split(",? and |, ", choice) for choice in choices]
    idle = _OF_NOW if frame.timing == "active" else ()
    grades = [[GRADES.get(w.replace("-", " ")) for w in each if w not in idle] for each in said]
    return [tuple(filter(None, each)) for each in grades] if all(map(all, grades)) else []


def by_value(finding: Finding, frame: Frame, terms: Terms) -> Iterator[Rule]:
    """Only for a condition that is demanded: one value should not rule anyone out."""
    concept = finding.name.concept
    is_plain = not finding.kinds and replace(frame, timing=None) == Frame()
    if concept and is_plain and concept.name in _DEFINED_BY:
        name, bound = _DEFINED_BY[concept.name]
        if (analyte := terms.analyte(name)) and (test := value_test(analyte, bound, Frame())):
            yield with_spans(test, [finding.name.span])
