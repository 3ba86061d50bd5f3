"""Extracts facts from every public record: coverage, speed, size and sound citations."""

import hashlib
import json
import statistics
import time
from collections import Counter
from datetime import UTC, datetime

from tests.support.data import DATA
from vouchline_clinical.inputs import Item, read_patients
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.records import PatientRecord
from vouchline_clinical.terms.loading import load_terms
from vouchline_workflows.screening.roles.intake.domain import build_profile, extract_facts
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Citation, Snapshot

# Later than MIMIC's shifted dates, so that everything in every record is read.
AS_OF = datetime(2215, 1, 1, tzinfo=UTC)


def records_in(folder):
    for item in read_patients([folder]):
        if isinstance(item, Item) and "bundle" in item.content:
            yield parse_patient(item.content)


def citations(facts):
    single = (facts.birth, facts.sex, facts.death, *facts.other_births, *facts.other_sexes)
    for fact in (*single, *facts.findings, *facts.no_known_allergies, *facts.measurements):
        if fact:
            yield from getattr(fact, "inputs", ()) or [fact.evidence]


def measure_folder(folder, terms):
    milliseconds, kilobytes, counts = [], [], Counter()
    for record in records_in(folder):
        started = time.process_time()
        facts = extract_facts(record, AS_OF, terms)
        milliseconds.append(1000 * (time.process_time() - started))
        kilobytes.append(len(facts.model_dump_json(exclude_defaults=True)) / 1000)
        snapshot = Snapshot(record, AS_OF)
        sound = [isinstance(snapshot.find(cited), Citation) for cited in citations(facts)]
        counts.update(
            findings=len(facts.findings),
            findings_with_a_concept=sum(bool(finding.concepts) for finding in facts.findings),
            measurements=len(facts.measurements),
            citations=len(sound),
            citations_refused=sound.count(False),
            quarantined=facts.quarantined_passages,
        )
    return {
        "patients": len(milliseconds),
        **counts,
        "median_cpu_ms": round(statistics.median(milliseconds or [0]), 1),
        "most_cpu_ms": round(max(milliseconds, default=0), 1),
        "median_kb": round(statistics.median(kilobytes or [0]), 1),
    }


def measure_notes(terms):
    """Notes whose digest ends in an odd digit were held out while the rules were written."""
    counts = {"tuned_on": Counter(), "held_out": Counter()}
    for path in sorted((DATA / "relevance").glob("*/patients.jsonl")):
        for line in path.read_text().splitlines():
            note = json.loads(line)["note"]
            record = PatientRecord(source_id="note", note=note)
            facts = extract_facts(record, AS_OF, terms)
            snapshot = Snapshot(record, AS_OF)
            sound = [isinstance(snapshot.find(cited), Citation) for cited in citations(facts)]
            is_odd = int(hashlib.sha256(note.strip().encode()).hexdigest()[-1], 16) % 2
            counts["held_out" if is_odd else "tuned_on"].update(
                notes=1,
                with_age=int(facts.birth is not None),
                with_sex=int(facts.sex is not None),
                with_a_problem=int(bool(build_profile(facts, terms).problems)),
                citations=len(sound),
                citations_refused=sound.count(False),
                quarantined=facts.quarantined_passages,
            )
    return {part: dict(found) for part, found in counts.items()}


def measure():
    terms = load_terms()
    folders = sorted(path for path in (DATA / "fhir").iterdir() if path.is_dir())
    records = {folder.name: measure_folder(folder, terms) for folder in folders}
    return {"records": records, "notes": measure_notes(terms)}


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
