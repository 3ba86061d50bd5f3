"""Findings from medication, Immunization and Procedure resources."""

from collections.abc import Iterator

from vouchline_clinical.facts import Finding
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import Coded, read_coded
from vouchline_clinical.fhir.medications import MEDICATION_TYPES, DrugUse, read_use
from vouchline_clinical.fhir.shapes import at
from vouchline_clinical.fhir.statuses import entered, stands, was_known
from vouchline_clinical.fhir.times import UNDATED, Timed, between, read_time
from vouchline_contracts.views.rules import Amount
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.intake.domain import courses
from vouchline_workflows.screening.roles.intake.domain.diagnoses import display_of
from vouchline_workflows.screening.roles.intake.domain.doses import ordered_dose
from vouchline_workflows.screening.roles.intake.domain.entries import (
    Hint,
    comment_leads,
    comments,
    is_disputed,
    is_read,
    leads_in,
)
from vouchline_workflows.screening.roles.intake.domain.reading import Fact, Reading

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


def read_medications(reading: Reading) -> Iterator[Fact]:
    for resource in reading.chart.of_type(*MEDICATION_TYPES):
        if use := read_use(resource, reading.as_of):
            yield from _medication(reading, resource, use)


def _medication(reading: Reading, resource: Resource, use: DrugUse) -> Iterator[Fact]:
    drug = reading.drug(resource)
    if drug is None or reading.quarantines(drug.quote):
        return
    names = [name for name in map(reading.trusted, drug.names) if name]
    if any(map(is_placeholder, names)):
        return
    stated = entered(resource).seen_at(reading.as_of)
    visit = Timed() if use.period or stated else reading.chart.visit(resource)
    if visit.seen_at(reading.as_of).begins_after(reading.as_of):
        return
    concepts = [concept for name in names for concept in reading.concepts("medication", name)]
    display = next((name.quote for name in names if name.displays), None)
    display = display or (names[0].quote if names else "Unknown drug")
    time = use.period.written or stated.written
    recorded = reading.so_far(stated.start or use.period.start)
    evidence = resource.cite(drug.path, drug.quote, time, f"{display} ({use.basis})")
    yield from comment_leads(reading, resource, stated or use.period)
    is_aside = courses.is_no_therapy(resource, display)
    if is_aside or not concepts or not all(is_read(reading, "medication", name) for name in names):
        every = Coded(
            tuple(coding for name in names for coding in name.codings),
            tuple(text for name in names for text in name.displays),
        )
        hint: Hint | None = "aside" if is_aside else None
        leads = list(leads_in(reading, every, evidence, recorded, ("medication",), hint))
        if leads:
            yield from leads
            return
    notes = "; ".join(text for _, text in comments(reading, resource))
    use = courses.settled(use, resource, display, notes, reading.as_of)
    # An order for use as needed doesn't show that a dose was ever taken.
    is_unsure = use.basis == "ordered" and courses.is_as_needed(resource, display)
    is_unsure |= use.basis == "planned" or is_disputed(reading, resource, tuple(concepts))
    dose = ordered_dose(courses.dosages_of(resource), display) if use.basis != "given" else None
    began = reading.so_far(use.period.start)
    yield Finding(
        domain="medication",
        concepts=tuple(dict.fromkeys(concepts)),
        display=courses.with_local_route(resource, display),
        assertion="absent" if use.denied else "uncertain" if is_unsure else "present",
        current=use.current,
        expires=courses.runs_until(use, resource, display, reading.as_of),
        amounts=(Amount(of="daily_dose", range=Interval(low=dose, high=dose)),) if dose else (),
        # A new order may only renew an old dose.
        dose_set=between(UNDATED, began.latest) if dose and began else None,
        onset=None if use.denied else began,
        ended=reading.so_far(use.period.end),
        recorded=recorded,
        basis=use.basis,
        evidence=evidence,
    )


def read_immunizations(reading: Reading) -> Iterator[Finding]:
    for resource in reading.chart.of_type("Immunization"):
        given = read_time(resource.content, "occurrence").seen_at(reading.as_of)
        coded = reading.trusted(read_coded(at(resource.content, "vaccineCode")))
        if coded and not is_placeholder(coded) and _took_place(reading, resource, given):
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


def read_procedures(reading: Reading) -> Iterator[Fact]:
    for resource in reading.chart.of_type("Procedure"):
        done = read_time(resource.content, "performed", birth=reading.birth).seen_at(reading.as_of)
        coded = reading.trusted(read_coded(at(resource.content, "code")))
        if coded and not is_placeholder(coded) and _took_place(reading, resource, done):
            concepts = reading.concepts("procedure", coded)
            evidence = resource.cite("/code", coded.quote, done.written)
            yield from comment_leads(reading, resource, done)
            is_sound = is_read(reading, "procedure", coded)
            if not concepts or not is_sound or is_disputed(reading, resource, concepts):
                when = reading.so_far(done.start or done.end)
                leads = list(leads_in(reading, coded, evidence, when, ("procedure", "medication")))
                if leads:
                    yield from leads
                    continue
            planned = resource.status == "preparation"
            running = done.ends_after(reading.as_of) or resource.status == "in-progress"
            yield Finding(
                domain="procedure",
                concepts=concepts,
                display=display_of(coded),
                coded=coded.code_display is not None,
                assertion="present"
                if resource.status in ("completed", "in-progress")
                else "uncertain",
                current=running and not done.ended_by(reading.as_of),
                expires=done.end_to_come(reading.as_of),
                onset=reading.so_far(done.start or done.end),
                ended=reading.so_far(done.end),
                recorded=reading.so_far(done.start or done.end),
                basis="planned" if planned else None,
                evidence=evidence,
            )


def is_placeholder(coded: Coded) -> bool:
    """Summaries fill an empty list with an entry that says so."""
    says_so = coded.quote.lower().startswith(("no known", "no information", "no history"))
    return says_so or not coded.codes.isdisjoint(_NOTHING_TO_LIST)


def _took_place(reading: Reading, resource: Resource, when: Timed) -> bool:
    happened = when or reading.chart.visit(resource).seen_at(reading.as_of)
    filed = entered(resource).seen_at(reading.as_of)
    return stands(resource) and was_known(happened, filed, reading.as_of)
