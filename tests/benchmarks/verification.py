"""How often the verifier blocks an honest assessment, and how many planted faults it catches.

Every public FHIR record and note goes through the real pipeline against real trials, and against
probes: criteria made from the patient's own facts, which put each fact before the verifier.
Patients whose source id has an odd CRC-32 are held out: the verifier wasn't tuned on them.
"""

import argparse
import json
import random
import time
import zlib
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from itertools import chain

from tests.benchmarks.ranking import is_held_out
from tests.support.data import DATA
from tests.workflows.screening.verifier.forging import assessed, planted_faults, probes
from vouchline_clinical.inputs import Item, read_patients, read_trials
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_clinical.terms.loading import load_terms
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.roles.catalog.domain import compile_trial
from vouchline_workflows.screening.roles.eligibility.domain import assess_trial
from vouchline_workflows.screening.roles.intake.domain import extract_facts
from vouchline_workflows.screening.roles.verifier.domain import verify

TODAY = datetime(2026, 6, 15, 12, tzinfo=UTC)
TRIALS_PER_PATIENT = 100
NOTES = ("relevance/sigir/patients.jsonl", "relevance/trec_2021/patients.jsonl")


def records():
    paths = [*sorted((DATA / "fhir").iterdir()), *(DATA / name for name in NOTES)]
    for result in chain.from_iterable(read_patients([path]) for path in paths):
        if isinstance(result, Item):
            yield parse_patient(result.content)
    with (DATA / "labelled" / "physician_criteria.jsonl").open(encoding="utf-8") as cases:
        notes = dict.fromkeys(json.loads(line)["note"] for line in cases)
    yield from (parse_patient({"note": note}) for note in notes)


def run_time(record, choose):
    """Just after some entry of the record, so that values are fresh and later entries exist."""
    fields = ("effectiveDateTime", "authoredOn", "onsetDateTime")
    days = [
        resource[field][:10]
        for resource in record.resources.values()
        for field in fields
        if len(resource.get(field, "")) >= 10
    ]
    if not days:
        return TODAY
    day = max(choose.choices(days, k=3))
    return datetime.fromisoformat(day).replace(tzinfo=UTC) + timedelta(
        hours=choose.randint(12, 900)
    )


def described(verdict, record):
    """Without the words of a note that the other benchmarks hold out."""
    if record.note and is_held_out(record.note):
        return "in a held-out note"
    return verdict.status, verdict.rule, [(each.source, each.quote) for each in verdict.evidence]


def count_honest(tally, assessment, record, compiled, terms, show):
    started = time.process_time()
    verification = verify(assessment, record, compiled, terms)
    tally["cpu_seconds"] += time.process_time() - started
    tally["assessments"] += 1
    tally["blocked"] += bool(verification.faults)
    tally["citations"] += verification.citations_checked
    verdicts = {each.trial_id: each.criteria for each in assessment.candidates}
    tally["decided_verdicts"] += sum(v.status != "unknown" for v in chain(*verdicts.values()))
    for fault in verification.faults if show else ():
        print("BLOCKED", record.source_id, assessment.as_of, fault.check, fault.trial_id)
        if fault.criterion is not None:
            print("   ", described(verdicts[fault.trial_id][fault.criterion], record))


def measure(share=1, held_out=True, show=False) -> dict:
    terms = load_terms()
    studies = read_trials([DATA / "trials" / "studies.jsonl.gz"])
    trials = [parse_trial(item.content) for item in studies][::share]
    compiled = {trial.trial_id: compile_trial(trial, terms) for trial in trials}
    parts = defaultdict(lambda: defaultdict(Counter))
    for record in records():
        seed = zlib.crc32(record.source_id.encode())
        if (seed % 2 and not held_out) or (seed // 2 % share and not record.note):
            continue
        part, choose = parts["held_out" if seed % 2 else "tuned"], random.Random(seed)
        facts = extract_facts(record, run_time(record, choose), terms)
        candidates = [
            assess_trial(trial, compiled[trial.trial_id], facts, terms)
            for trial in choose.sample(trials, min(len(trials), TRIALS_PER_PATIENT))
        ]
        assessment = Assessment(
            patient_id="p", as_of=facts.as_of, terminology=terms.version, candidates=candidates
        )
        count_honest(part["real_trials"], assessment, record, compiled, terms, show)
        probed, criteria = assessed(list(probes(facts, terms)), facts, terms)
        count_honest(part["probes"], probed, record, criteria, terms, show)
        for kind, forgery in planted_faults(record, facts, terms, choose):
            kind = f"{kind} ({'prose' if forgery.cites_prose else 'coded'})"
            caught = bool(
                verify(forgery.assessment, forgery.record, forgery.criteria, terms).faults
            )
            part["planted"][kind] += 1
            part["caught"][kind] += caught
            if show and not caught:
                print(
                    "MISSED", kind, described(forgery.assessment.candidates[0].criteria[0], record)
                )
    return {name: summary(part) for name, part in parts.items()}


def summary(part):
    honest = {
        name: {key: round(value, 1) for key, value in part[name].items()}
        for name in ("real_trials", "probes")
    }
    planted = {
        kind: {"planted": count, "caught": part["caught"][kind]}
        for kind, count in sorted(part["planted"].items())
    }
    return {**honest, "planted_faults": planted}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--share", type=int, default=1, help="use one in so many records and trials"
    )
    parser.add_argument("--tuned-only", action="store_true", help="leave the held-out part alone")
    parser.add_argument("--show", action="store_true", help="print each block and each miss")
    options = parser.parse_args()
    print(json.dumps(measure(options.share, not options.tuned_only, options.show), indent=2))
