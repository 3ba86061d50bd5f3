"""One criterion against one record, as the stack would assess it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from vouchline_clinical.facts import PatientFacts
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.records import PatientRecord
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.model import Json
from vouchline_contracts.views.assessments import Verdict
from vouchline_contracts.views.rules import CompiledCriteria
from vouchline_contracts.views.trials import Trial
from vouchline_sdk.cli import moment
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion
from vouchline_workflows.screening.roles.eligibility.domain import assess_trial
from vouchline_workflows.screening.roles.eligibility.open_verdicts import OpenVerdicts
from vouchline_workflows.screening.roles.intake.domain import extract_facts


@dataclass(frozen=True)
class Assessed:
    record: PatientRecord
    facts: PatientFacts
    criteria: dict[str, CompiledCriteria]
    assessment: Assessment

    @property
    def verdict(self) -> Verdict:
        return self.assessment.candidates[0].criteria[0]


def assess_case(case: Json, terms: Terms) -> Assessed:
    """Reads the criterion, its kind, the time and the record. No other key is looked at."""
    text, kind = case.get("criterion"), str(case.get("kind")).strip().lower()
    if case.get("id") is None:
        raise InputError('"id" is missing')
    if not isinstance(text, str):
        raise InputError('"criterion" should be text')
    if kind not in ("inclusion", "exclusion"):
        raise InputError('"kind" should be "inclusion" or "exclusion"')
    try:
        as_of = moment(str(case["as_of"])) if case.get("as_of") else datetime.now(UTC)
    except ValueError as error:
        raise InputError(f'"as_of": {error}') from None
    record = parse_patient({"bundle": case.get("bundle"), "note": case.get("note")})
    criterion = compile_criterion(text, "inclusion" if kind == "inclusion" else "exclusion", terms)
    facts = extract_facts(record, as_of, terms)
    compiled = CompiledCriteria(
        trial_id="case", trial_version="", compiler="", terminology="", criteria=(criterion,)
    )
    candidate = assess_trial(Trial(trial_id="case"), compiled, facts, terms)
    candidate = OpenVerdicts(record, facts, terms).explained(candidate, compiled)
    assessment = Assessment(
        patient_id="case",
        as_of=as_of,
        terminology=terms.version,
        unread=facts.unread,
        candidates=(candidate,),
    )
    return Assessed(record, facts, {"case": compiled}, assessment)
