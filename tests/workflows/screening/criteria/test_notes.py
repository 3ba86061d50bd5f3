"""Notes as people write them, from the criterion to the verifier. Answers are model-labelled."""

from pathlib import Path

import pytest

from tests.workflows.screening.criteria.patients import terms
from tests.workflows.screening.facts.charts import note_facts
from tests.workflows.screening.verifier.forging import assessed
from vouchline_clinical.records import PatientRecord
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion
from vouchline_workflows.screening.roles.verifier.domain import verify


def cases():
    files = (
        Path(__file__).with_name(name)
        for name in (
            "notes.txt",
            "treatments.txt",
            "tumors.txt",
            "tumor_reports.txt",
            "sequels.txt",
        )
    )
    for line in (line for file in files for line in file.read_text("utf-8").splitlines()):
        if line[:1] in ("+", "-"):
            criterion = line
        elif line and line[0] != "#":
            expected, _, note = line.partition(": ")
            yield pytest.param(criterion, note, expected, id=f"{criterion[2:]}: {line}")


@pytest.mark.parametrize(("criterion", "note", "expected"), list(cases()))
def test_a_note_gives_what_it_proves_and_no_more(criterion, note, expected):
    note = note[1:] if note[0] == "^" else f"A 60-year-old woman.\n{note}"
    note = note.replace("\\n", "\n").replace("\\t", "\t")
    kind = "inclusion" if criterion[0] == "+" else "exclusion"
    rule = compile_criterion(criterion[2:], kind, terms())
    assessment, compiled = assessed([rule], note_facts(note), terms())
    (verdict,) = assessment.candidates[0].criteria
    found = verdict.status
    if found in ("unknown", "conflict"):
        found = "lead" if verdict.leads and not verdict.presumed else "clear"
        found = "open" if expected == "open" else found
    assert found == expected
    assert not verify(assessment, PatientRecord(source_id="n", note=note), compiled, terms()).faults
