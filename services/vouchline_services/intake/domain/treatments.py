"""Findings from medication, Immunization and Procedure resources."""

from collections.abc import Iterator

from vouchline_contracts.facts import Finding
from vouchline_services.intake.domain.diagnoses import display_of
from vouchline_services.intake.domain.reading import Reading
from vouchline_shared.clinical.fhir.chart import Resource
from vouchline_shared.clinical.fhir.codes import Coded, read_coded
from vouchline_shared.clinical.fhir.medications import (
    MEDICATION_TYPES,
    DrugUse,
    read_drug,
    read_use,
)
from vouchline_shared.clinical.fhir.shapes import at
from vouchline_shared.clinical.fhir.statuses import entered, stands, was_known
from vouchline_shared.clinical.fhir.times import Timed, read_time

_NOTHING_TO_LIST = {
    "787481004",
    "787480003",
    "no-known-medications",
    "no-medication-info",
    "no-known-procedures",
    "no-procedure-info",
    "no-known-immunizations",
    "no-immunization-info",
}


def read_medications(reading: Reading) -> Iterator[Finding]:
    for resource in reading.chart.of_type(*MEDICATION_TYPES):
        use = read_use(resource, reading.as_of)
        if use and (finding := _medication(reading, resource, use)):
            yield finding


def _medication(reading: Reading, resource: Resource, use: DrugUse) -> Finding | None:
    drug = read_drug(reading.chart, resource)
    if drug is None or reading.quarantines(drug.quote):
        return None
    names = [name for name in map(reading.trusted, drug.names) if name]
    if any(map(_is_placeholder, names)):
        return None
    stated = entered(resource)
    if not (use.period or stated) and reading.chart.visit(resource).begins_after(reading.as_of):
        return None
    concepts = [concept for name in names for concept in reading.concepts("medication", name)]
    display = next((name.quote for name in names if name.displays), None)
    display = display or (names[0].quote if names else "Unknown drug")
    time = use.period.written or stated.written
    return Finding(
        domain="medication",
        concepts=tuple(dict.fromkeys(concepts)),
        display=display,
        assertion="absent" if use.denied else "uncertain" if use.basis == "planned" else "present",
        current=use.current,
        onset=None if use.denied else reading.so_far(use.period.start),
        ended=reading.so_far(use.period.end),
        recorded=reading.so_far(stated.start or use.period.start),
        basis=use.basis,
        evidence=resource.cite(drug.path, drug.quote, time, f"{display} ({use.basis})"),
    )


def read_immunizations(reading: Reading) -> Iterator[Finding]:
    for resource in reading.chart.of_type("Immunization"):
        given = read_time(resource.content, "occurrence")
        coded = reading.trusted(read_coded(at(resource.content, "vaccineCode")))
        if coded and not _is_placeholder(coded) and _took_place(reading, resource, given):
            when = given.until(reading.as_of)
            yield Finding(
                domain="medication",
                concepts=reading.concepts("medication", coded)
                or reading.named("vaccine", "medication"),
                display=display_of(coded),
                current=False,
                onset=when,
                ended=when,
                recorded=when,
                basis="given",
                evidence=resource.cite("/vaccineCode", coded.quote, given.written, "Immunization"),
            )


def read_procedures(reading: Reading) -> Iterator[Finding]:
    for resource in reading.chart.of_type("Procedure"):
        done = read_time(resource.content, "performed", birth=reading.birth)
        coded = reading.trusted(read_coded(at(resource.content, "code")))
        if coded and not _is_placeholder(coded) and _took_place(reading, resource, done):
            planned = resource.status == "preparation"
            running = done.ends_after(reading.as_of) or resource.status == "in-progress"
            yield Finding(
                domain="procedure",
                concepts=reading.concepts("procedure", coded),
                display=display_of(coded),
                coded=coded.code_display is not None,
                assertion="present"
                if resource.status in ("completed", "in-progress")
                else "uncertain",
                current=running and not done.ended_by(reading.as_of),
                onset=reading.so_far(done.start or done.end),
                ended=reading.so_far(done.end),
                recorded=reading.so_far(done.start or done.end),
                basis="planned" if planned else None,
                evidence=resource.cite("/code", coded.quote, done.written),
            )


def _is_placeholder(coded: Coded) -> bool:
    """Summaries fill an empty list with an entry that says so."""
    says_so = coded.quote.lower().startswith(("no known", "no information", "no history"))
    return says_so or not coded.codes.isdisjoint(_NOTHING_TO_LIST)


def _took_place(reading: Reading, resource: Resource, when: Timed) -> bool:
    happened = when or reading.chart.visit(resource)
    return stands(resource) and was_known(happened, entered(resource), reading.as_of)
