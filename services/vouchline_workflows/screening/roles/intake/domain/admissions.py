"""Findings from stays in hospital."""

from collections.abc import Iterator, Sequence

from vouchline_clinical.facts import Finding
from vouchline_clinical.fhir.codes import read_coded
from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.fhir.times import read_period
from vouchline_workflows.screening.roles.intake.domain.diagnoses import display_of, read_diagnosis
from vouchline_workflows.screening.roles.intake.domain.reading import Fact, Reading

_INPATIENT = ("IMP", "ACUTE")


def read_admissions(reading: Reading, coded: Sequence[Fact]) -> Iterator[Finding]:
    """A stay's reason may be a first guess, so it counts only if it is also a diagnosis."""
    findings = (each for each in coded if isinstance(each, Finding) and each.subject == "patient")
    diagnosed = {concept for f in findings if f.assertion == "present" for concept in f.concepts}
    for stay in reading.chart.of_type("Encounter"):
        if stay.status != "finished" or string(stay.content, "class", "code") not in _INPATIENT:
            continue
        period = read_period(at(stay.content, "period")).seen_at(reading.as_of)
        if period.start is None or period.begins_after(reading.as_of):
            continue
        for path, reason in members(stay.content, "reasonCode"):
            name = reading.trusted(read_coded(reason))
            said = read_diagnosis(reading, name)
            is_plain = said.is_read and said.assertion == "present" and said.subject == "patient"
            is_a = reading.terms.is_a
            is_known = any(is_a(a, b) or is_a(b, a) for a in said.concepts for b in diagnosed)
            if (
                is_plain
                and is_known
                and not said.past
                and stay.key not in reading.chart.unconfirmed
            ):
                yield Finding(
                    concepts=said.concepts,
                    display=display_of(name),
                    current=False,
                    onset=reading.so_far(period.start),
                    ended=reading.so_far(period.end),
                    qualifiers=("hospitalized",),
                    prominence="mentioned",
                    evidence=stay.cite(path, name.quote, period.written, "Admission"),
                )
