"""`vouchline eval retrieval`: the steps of a screening, run in one process, as a TREC run."""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from vouchline_clinical.facts import PatientFacts
from vouchline_clinical.inputs import Item, Rejection, read_trials
from vouchline_clinical.inputs.files import at_least_one, list_files, read_files
from vouchline_clinical.inputs.json_values import read_json
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_clinical.records import PatientRecord
from vouchline_clinical.site_terms import configured_terms
from vouchline_contracts.views.assessments import Candidate
from vouchline_contracts.views.rules import CompiledCriteria
from vouchline_contracts.views.trials import Trial
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.roles.catalog.domain import compile_trial
from vouchline_workflows.screening.roles.eligibility.domain import assess_trial, order_candidates
from vouchline_workflows.screening.roles.intake.domain import build_profile, extract_facts
from vouchline_workflows.screening.roles.retrieval.embedder import configured_embedder
from vouchline_workflows.screening.roles.retrieval.evaluation import temporary_index
from vouchline_workflows.screening.roles.retrieval.index import Hit

__all__ = ["trec_run"]

log = logging.getLogger(__name__)

_DEPTH = 100


def trec_run(trials: Path, patients: Path) -> Iterator[str]:
    """Lines of `id Q0 trial rank score tag`. Both files are checked before the first line."""
    records = _read_patients(patients)
    catalogue = _read_catalogue(trials)
    terms = configured_terms()
    now = datetime.now(UTC)

    @lru_cache(maxsize=5000)
    def compiled(trial_id: str) -> CompiledCriteria:
        return compile_trial(catalogue[trial_id], terms)

    def assessed(hit: Hit, facts: PatientFacts) -> Candidate:
        trial = catalogue[hit.trial_id]
        return assess_trial(trial, compiled(hit.trial_id), facts, terms, hit.because)

    with temporary_index(catalogue.values(), terms, configured_embedder()) as index:
        for number, (patient_id, record) in enumerate(records.items(), 1):
            facts = extract_facts(record, now, terms)
            profile = build_profile(facts, terms)
            ranking = index.search(profile, _DEPTH, include_closed=True, include_synthetic=True)
            if not ranking.hits:
                log.warning(
                    "No trials for patient number %d of the file: %s", number, ranking.method
                )
            tag = "vouchline-" + ranking.method.partition(":")[0]
            ordered = order_candidates([assessed(hit, facts) for hit in ranking.hits])
            # Evaluation tools sort by score and ignore the rank, so the score follows the rank.
            for place, candidate in enumerate(ordered):
                trial_id = candidate.trial_id.replace(" ", "_")
                yield f"{patient_id} Q0 {trial_id} {place + 1} {_DEPTH - place} {tag}"


def _read_patients(path: Path) -> dict[str, PatientRecord]:
    records: dict[str, PatientRecord] = {}
    for line in at_least_one(read_files(list_files([path]), read_json, None), [path], "patients"):
        if isinstance(line, Rejection):
            raise InputError(f'{line.where}: {line.why}; each line is {{"id": ..., "note": ...}}')
        try:
            patient_id = _patient_id(line)
            if patient_id in records:
                raise InputError('an earlier patient has the same "id"')
            if line.content.get("note") is None:
                raise InputError('"note" is missing')
            records[patient_id] = parse_patient({"note": line.content["note"]})
        except InputError as error:
            raise InputError(f"{line.where}: {error}") from None
    return records


def _patient_id(line: Item) -> str:
    given = line.content.get("id")
    if given is None:
        raise InputError('"id" is missing')
    if type(given) not in (str, int) or len(str(given).split()) != 1:
        raise InputError(
            '"id" should be one word or a whole number, as spaces part a run\'s columns'
        )
    return str(given).strip()


def _read_catalogue(path: Path) -> dict[str, Trial]:
    """As in an import, a bad record is reported and the rest are used."""
    catalogue: dict[str, Trial] = {}
    rejections: list[Rejection] = []
    for record in read_trials([path]):
        if isinstance(record, Rejection):
            rejections.append(record)
        else:
            trial = parse_trial(record.content)
            catalogue[trial.trial_id] = trial
    if not catalogue:
        raise InputError(f"{rejections[0].where}: {rejections[0].why}")
    for rejection in rejections:
        log.warning("Left out %s: %s", rejection.where, rejection.why)
    return catalogue
