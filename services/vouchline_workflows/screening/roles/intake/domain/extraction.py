"""Gathers the facts from every part of a record."""

from datetime import datetime, timedelta

from vouchline_clinical.documents import documents
from vouchline_clinical.facts import (
    Birth,
    Death,
    Finding,
    Lead,
    Measurement,
    NoKnownAllergies,
    PatientFacts,
    RecordedSex,
)
from vouchline_clinical.fhir.chart import Chart
from vouchline_clinical.fhir.times import start_of
from vouchline_clinical.records import PatientRecord
from vouchline_clinical.stems import stems_in
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import DETAILS
from vouchline_workflows.screening.roles.intake.domain import (
    compaction,
    conditions,
    demographics,
    treatments,
)
from vouchline_workflows.screening.roles.intake.domain.admissions import read_admissions
from vouchline_workflows.screening.roles.intake.domain.derived import derive
from vouchline_workflows.screening.roles.intake.domain.notes.reader import NoteFact, NoteReader
from vouchline_workflows.screening.roles.intake.domain.observations import read_observations
from vouchline_workflows.screening.roles.intake.domain.profile import unnamed_diagnoses
from vouchline_workflows.screening.roles.intake.domain.reading import Reading
from vouchline_workflows.screening.roles.intake.domain.social_history import implied_smoking
from vouchline_workflows.screening.roles.intake.domain.staging import STAGE, settle_stages
from vouchline_workflows.screening.roles.intake.domain.tumors import (
    settle_traits,
    with_spread_as_current,
)
from vouchline_workflows.screening.roles.intake.domain.unconfirmed import as_leads
from vouchline_workflows.screening.roles.intake.domain.unread.parts import unread_parts
from vouchline_workflows.screening.roles.intake.domain.unread.searching import search_the_rest

# Notes round ages, and are copied forward.
_AGE_SLACK = timedelta(days=366)


def extract_facts(record: PatientRecord, as_of: datetime, terms: Terms) -> PatientFacts:
    """What the record says of the patient, as far as it could be known at `as_of`."""
    chart = Chart(record)
    patient = chart.patient
    birth = demographics.read_birth(patient, as_of) if patient else None
    reading = Reading(chart, as_of, terms, birth.when if birth else None)
    coded = [
        *conditions.read_conditions(reading),
        *conditions.read_family_history(reading),
        *conditions.read_allergies(reading),
        *treatments.read_medications(reading),
        *treatments.read_immunizations(reading),
        *treatments.read_procedures(reading),
        *read_observations(reading),
    ]
    unconfirmed = [fact for fact in coded if fact.evidence.source in chart.unconfirmed]
    coded = [fact for fact in coded if fact.evidence.source not in chart.unconfirmed]
    coded += list(read_admissions(reading, coded))
    sexes = demographics.read_sexes(patient) if patient else []
    reader = NoteReader(reading, sexes[0].sex if sexes else None)
    for label in unnamed_diagnoses(coded):
        reader.read_label(label)
    notes = list(documents(chart, record.note, reading.as_of))
    written = [
        fact
        for note in notes
        for fact in (reader.read(note) if note.is_confirmed else as_leads(reader.read(note)))
    ]
    births = [fact for fact in (birth, *written) if isinstance(fact, Birth)]
    sexes += [fact for fact in written if isinstance(fact, RecordedSex)]
    every = [*coded, *written, *as_leads(unconfirmed), *search_the_rest(reading)]
    stages = [f for f in every if isinstance(f, Measurement) and f.analyte == STAGE]
    every = [f for f in every if not (isinstance(f, Measurement) and f.analyte == STAGE)]
    every += settle_stages(reading, stages, [f for f in every if isinstance(f, Finding)], notes)
    every += [_as_lead(f) for f in coded if isinstance(f, Finding) and not f.concepts]
    measurements = compaction.thin_measurements(f for f in every if isinstance(f, Measurement))
    noted_death = _first_death(written)
    death = demographics.read_death(patient, as_of) if patient else noted_death
    traits = settle_traits(reading, every, notes)
    written = with_spread_as_current(reading, written, traits)
    facts = PatientFacts(
        as_of=as_of,
        terminology=terms.version,
        birth=births[0] if births else None,
        sex=sexes[0] if sexes else None,
        other_births=tuple(other for other in births if _disagree(births[0], other)),
        other_sexes=tuple(other for other in sexes if other.sex != sexes[0].sex)[:1],
        death=death,
        findings=_findings(
            reading,
            [fact for fact in coded if isinstance(fact, Finding)],
            [fact for fact in written if isinstance(fact, Finding)],
        ),
        no_known_allergies=_latest_per_scope(
            [fact for fact in every if isinstance(fact, NoKnownAllergies)]
        ),
        measurements=tuple(measurements),
        traits=traits,
        leads=tuple(compaction.thin_leads(fact for fact in every if isinstance(fact, Lead))),
        phrases=tuple(reader.complaint.phrases),
        quarantined_passages=len(reading.quarantined),
        unread=unread_parts(reading, record, None if death else noted_death),
    )
    measurements = compaction.thin_measurements([*measurements, *derive(facts)])
    return facts.model_copy(update={"measurements": tuple(measurements)})


def _as_lead(unnamed: Finding) -> Lead:
    """No test finds an entry that has no concept, but a criterion may share its words."""
    words = stems_in(unnamed.display)
    return Lead(words=words, hint="aside", recorded=unnamed.recorded, evidence=unnamed.evidence)


def _first_death(written: list[NoteFact]) -> Death | None:
    return next((fact for fact in written if isinstance(fact, Death)), None)


def _disagree(one: Birth, other: Birth) -> bool:
    gap = max(one.when.earliest - other.when.latest, other.when.earliest - one.when.latest)
    return gap > _AGE_SLACK


def _findings(
    reading: Reading, coded: list[Finding], written: list[Finding]
) -> tuple[Finding, ...]:
    """A note that repeats a coded entry adds nothing: the entry has the dates and the status."""
    known = {(f.domain, f.subject, f.assertion, concept) for f in coded for concept in f.concepts}
    ended = _last_ended(coded)
    findings = coded + [
        f
        for f in written
        if not any((f.domain, f.subject, f.assertion, concept) in known for concept in f.concepts)
        or f.amounts
        or f.dose_set
        or not DETAILS.isdisjoint(f.qualifiers)
        or (f.current and all(_is_resumed(f, ended.get(concept)) for concept in f.concepts))
    ]
    findings += list(implied_smoking(reading, findings))
    pregnancy = reading.named("pregnancy")
    findings = compaction.settle_statuses(findings, reading.named("smoking") + pregnancy)
    findings = compaction.end_old_pregnancies(
        findings,
        lambda concept: any(reading.terms.is_a(concept, parent) for parent in pregnancy),
        reading.as_of,
    )
    return tuple(compaction.thin_findings(findings))


def _last_ended(coded: list[Finding]) -> dict[str, datetime]:
    """When each concept's last episode ended, for those whose episodes all have a known end."""
    open_ended = {concept for f in coded if f.ended is None for concept in f.concepts}
    ends = sorted((f.ended.latest, concept) for f in coded if f.ended for concept in f.concepts)
    return {concept: end for end, concept in ends if concept not in open_ended}


def _is_resumed(finding: Finding, ended: datetime | None) -> bool:
    return ended is not None and compaction.last_stated(finding) > ended


def _latest_per_scope(statements: list[NoKnownAllergies]) -> tuple[NoKnownAllergies, ...]:
    return tuple(
        max(group, key=lambda statement: start_of(statement.recorded))
        for group in compaction.grouped(statements, lambda statement: statement.scope)
    )
