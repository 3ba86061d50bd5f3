"""Honest assessments of made-up criteria, and ways to spoil them."""

from dataclasses import dataclass

from vouchline_clinical.records import PatientRecord
from vouchline_contracts.views import rules
from vouchline_contracts.views.assessments import Verdict, recommend
from vouchline_contracts.views.trials import Duration, Trial
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.roles.eligibility.domain import assess_criteria, assess_trial

TRIAL = Trial(trial_id="PROBE")
HALF_A_YEAR = Duration(amount=6, unit="months")
FINDING_TESTS = {
    "condition": rules.ConditionTest,
    "medication": rules.MedicationTest,
    "procedure": rules.ProcedureTest,
    "allergy": rules.AllergyTest,
}
TIMINGS = ({"timing": "ever"}, {"timing": "current"}, {"timing": "active"}, {"within": HALF_A_YEAR})
SAMPLE = 8


@dataclass
class Forgery:
    assessment: Assessment
    record: PatientRecord
    criteria: dict

    @property
    def cites_prose(self):
        verdicts = self.assessment.candidates[0].criteria
        return any(evidence.span for verdict in verdicts for evidence in verdict.evidence)


def criterion(rule, kind="inclusion", **fields):
    fields = {"text": "A criterion", "corrected": True} | fields
    return rules.Criterion(kind=kind, understood="whole", rule=rule, **fields)


def assessed(criteria, facts, terms):
    """The real assessor's assessment of a trial with these criteria, and that trial compiled."""
    compiled = rules.CompiledCriteria(
        trial_id=TRIAL.trial_id,
        trial_version=TRIAL.version,
        compiler="probe",
        terminology=terms.version,
        criteria=tuple(criteria),
    )
    candidates = (assess_trial(TRIAL, compiled, facts, terms),)
    assessment = Assessment(
        patient_id="p", as_of=facts.as_of, terminology=terms.version, candidates=candidates
    )
    return assessment, {TRIAL.trial_id: compiled}


def with_candidate(assessment, **changes):
    candidate = assessment.candidates[0].model_copy(update=changes)
    return assessment.model_copy(update={"candidates": (candidate,)})


def with_verdict(assessment, status, *evidence, **fields):
    """Replaces the first verdict, and recommends to match, so that only the verdict is at fault."""
    first, *others = assessment.candidates[0].criteria
    verdict = Verdict(kind=first.kind, text=first.text, status=status, evidence=evidence, **fields)
    verdicts = (verdict, *others)
    return with_candidate(assessment, criteria=verdicts, recommendation=recommend(verdicts))


def finding_probes(finding):
    test = FINDING_TESTS[finding.domain]
    for concept in finding.concepts:
        yield from (test(concept=concept, name="", **timing) for timing in TIMINGS)


def measurement_probes(measurement, terms):
    analyte, value = terms.analyte(measurement.analyte), measurement.value
    named = {"analyte": analyte.id, "name": ""}
    if measurement.result:
        yield rules.ResultTest(**named, result="positive")
    if value and analyte.kind != "qualitative":
        bound = value.high if value.low is None else value.low
        for allowed in (Interval(low=bound), Interval(low=bound + abs(bound) / 20, low_open=True)):
            yield rules.MeasurementTest(**named, range=allowed, unit=analyte.unit)
        yield rules.MeasurementTest(**named, range=allowed, unit=analyte.unit, within=HALF_A_YEAR)
        yield rules.MeasurementTest(**named, range=Interval(high=1), unit="ULN")


def person_probes():
    yield rules.SexTest(sex="female")
    yield from (rules.AgeTest(range=Interval(low=years)) for years in (18, 40, 65))
    yield rules.AgeTest(range=Interval(high=24), unit="months")


def probes(facts, terms):
    found = list(person_probes())
    for finding in facts.findings:
        for test in finding_probes(finding):
            found += [test, test.model_copy(update={"qualifiers": finding.qualifiers})]
            found += [test.model_copy(update={"for_at_least": HALF_A_YEAR})]
            if finding.subject == "relative" and finding.domain == "condition":
                found.append(test.model_copy(update={"subject": "relative"}))
    for measurement in facts.measurements:
        found += measurement_probes(measurement, terms)
    if penicillin := terms.named("penicillin", "medication"):
        found.append(rules.AllergyTest(concept=penicillin.id, name=""))
    return map(criterion, dict.fromkeys(found))


def planted_faults(record, facts, terms, choose):
    """Pairs of a kind of fault and an assessment that has it."""
    yield from _misread_findings(record, facts, terms, choose)
    criteria = list(probes(facts, terms))
    judged = zip(criteria, assess_criteria(criteria, facts, terms), strict=True)
    decided = [pair for pair in judged if pair[1].status in ("met", "not_met")]
    for probe, verdict in _some(decided, choose):
        honest, compiled = assessed([probe], facts, terms)
        other = choose.choice(decided)[1].evidence[0]
        for kind, assessment, snapshot in _spoiled(honest, verdict, record):
            yield kind, Forgery(assessment, snapshot, compiled)
        if not _is_related(other, verdict.evidence[0], facts, terms):
            forged = with_verdict(honest, verdict.status, other)
            yield "evidence of something else", Forgery(forged, record, compiled)


def _some(items, choose):
    return choose.sample(items, min(len(items), SAMPLE))


def _misread_findings(record, facts, terms, choose):
    """Real quotes passed off as meeting a test that, by intake's reading, they don't meet."""
    unusual = [f for f in facts.findings if f.subject != "patient" or f.assertion != "present"]
    for finding in [*_some(unusual, choose), *_some(list(facts.findings), choose)]:
        if not finding.concepts:
            continue
        alone = facts.model_copy(update={"findings": (finding,), "no_known_allergies": ()})
        test = choose.choice(list(finding_probes(finding)))
        honest, compiled = assessed([criterion(test)], alone, terms)
        verdict = honest.candidates[0].criteria[0]
        kind = {"absent": "a denial", "uncertain": "a suspicion or plan"}.get(finding.assertion)
        kind = "a relative's" if finding.subject == "relative" else kind
        if kind or verdict.reason in ("no_record", "stale"):
            forged = with_verdict(honest, "met", finding.evidence)
            yield kind or "ended or outside the window", Forgery(forged, record, compiled)


def _spoiled(honest, verdict, record):
    first, *rest = verdict.evidence

    def citing(**changes):
        return with_verdict(honest, verdict.status, first.model_copy(update=changes), *rest)

    opposite = "met" if verdict.status == "not_met" else "not_met"
    ruled_out = honest.candidates[0].recommendation == "not_eligible"
    recommendation = "candidate" if ruled_out else "not_eligible"
    yield "verdict reversed", with_verdict(honest, opposite, *verdict.evidence), record
    yield "no evidence", with_verdict(honest, verdict.status), record
    yield "one-sided conflict", with_verdict(honest, "conflict", *verdict.evidence), record
    yield "source invented", citing(source="Observation/invented"), record
    yield "quote altered", citing(quote=first.quote + "0"), record
    yield "other version", citing(version="0"), record
    yield "criterion dropped", with_candidate(honest, criteria=()), record
    yield "wrong recommendation", with_candidate(honest, recommendation=recommendation), record
    if first.source in record.resources and first.source != record.patient:
        for kind, changes in {
            "another patient's": {"patient": {"reference": "Patient/someone-else"}},
            "voided": {"status": "entered-in-error"},
            "not yet available": {
                "issued": "2999-01-01",
                **dict.fromkeys(("recordedDate", "recorded", "authoredOn", "dateAsserted", "date")),
            },
        }.items():
            changed = (
                record.resources[first.source] | changes | {"meta": {"versionId": first.version}}
            )
            resources = record.resources | {first.source: changed}
            yield kind, honest, record.model_copy(update={"resources": resources})


def _is_related(one, other, facts, terms):
    def topics(evidence):
        found = {c for f in facts.findings if f.evidence == evidence for c in f.concepts}
        found |= {m.analyte for m in facts.measurements if evidence in (m.evidence, *m.inputs)}
        return found or {"person"}

    if one.span and other.span and one.span[0] < other.span[1] and other.span[0] < one.span[1]:
        return True
    pairs = [(a, b) for a in topics(one) for b in topics(other)]
    return any(terms.is_a(a, b) or terms.is_a(b, a) for a, b in pairs)
