"""`eval criteria` and `eval retrieval`: the services' own code, run on files."""

from datetime import UTC, datetime
from pathlib import Path

from vouchline_clinical.inputs import Rejection
from vouchline_clinical.inputs.files import at_least_one, list_files, read_files
from vouchline_clinical.inputs.json_values import read_json
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.site_terms import configured_terms
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.model import Json
from vouchline_contracts.views.assessments import Verdict
from vouchline_contracts.views.rules import CompiledCriteria
from vouchline_contracts.views.trials import Trial
from vouchline_sdk.cli import as_json, harmless, moment, print_json, say
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion
from vouchline_workflows.screening.roles.eligibility.domain import assess_trial
from vouchline_workflows.screening.roles.eligibility.open_verdicts import OpenVerdicts
from vouchline_workflows.screening.roles.intake.domain import extract_facts


def criteria(cases: Path, /) -> int:
    """:param cases: One JSON object a line."""
    # A bad case is reported and the others are assessed; the exit status is then 2.
    paths, terms, status = [cases], configured_terms(), 0
    for case in at_least_one(read_files(list_files(paths), read_json, None), paths, "cases"):
        try:
            if isinstance(case, Rejection):
                raise InputError(case.why)
            verdict = assess_case(case.content, terms)
        except InputError as error:
            say(f"Rejected {case.where}: {error}")
            status = 2
            continue
        if as_json():
            shown = verdict.model_dump(
                mode="json", include={"status", "reason", "evidence", "leads", "rule"}
            )
            print_json({"id": case.content["id"]} | shown)
        else:
            quotes = "; ".join(" ".join(each.quote.split()) for each in verdict.evidence)
            print(harmless(f"{case.content['id']}  {verdict.status}  {verdict.reason or quotes}"))
    return status


def retrieval(trials: Path, patients: Path, /) -> None:
    """:param patients: One JSON object a line, with an id and a note."""
    from vouchline_workflows.screening.commands.eval_retrieval import trec_run

    for line in trec_run(trials, patients):
        print(line)


def assess_case(case: Json, terms: Terms) -> Verdict:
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
    return OpenVerdicts(record, facts, terms).explained(candidate, compiled).criteria[0]
