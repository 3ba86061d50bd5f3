"""What else in a record settles a condition: its own judgement, or the value that defines it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import Rule
from vouchline_workflows.screening.roles.catalog.domain.algebra import with_spans
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import (
    Finding,
    Frame,
    Remarked,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    Amount,
    Bound,
    is_disease,
    span_of,
    written,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.values import value_test

# "Significant" and "serious" are the investigator's to judge. A clinician records these.
_RECORDED = ("severe", "moderate", "mild", "uncontrolled", "symptomatic", "untreated", "unstable")
_BETWEEN_CHOICES = re.compile(r" (?:or|to|and/or) | ?/ ?|-to-")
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


def as_recorded(judged: Remarked, frame: Frame) -> Iterator[Finding]:
    """Plain asthma leaves "severe asthma" open, but a record of severe asthma settles it."""
    finding = judged.part
    if judged.effect != "narrows" or not (
        isinstance(finding, Finding) and is_disease(finding.name)
    ):
        return
    words = _BETWEEN_CHOICES.split(written(judged.remark.tokens).lower())
    frame = finding.frame.inside(frame)
    if frame.role is None and all(word in _RECORDED for word in words):
        # Control and severity change, so an old entry doesn't speak for today.
        frame = frame if frame.window else frame.inside(Frame("active"))
        frame = frame.inside(Frame(spans=span_of(judged.remark.tokens)))
        yield from (replace(finding, frame=frame, kinds=(*finding.kinds, word)) for word in words)


def by_value(finding: Finding, frame: Frame, terms: Terms) -> Iterator[Rule]:
    """Only for a condition that is demanded: one value should not rule anyone out."""
    concept = finding.name.concept
    is_plain = not finding.kinds and replace(frame, timing=None) == Frame()
    if concept and is_plain and concept.name in _DEFINED_BY:
        name, bound = _DEFINED_BY[concept.name]
        if (analyte := terms.analyte(name)) and (test := value_test(analyte, bound, Frame())):
            yield with_spans(test, [finding.name.span])
