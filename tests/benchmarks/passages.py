"""How often an unknown verdict shows the answering passage among its first three."""

import json
from pathlib import Path

from tests.workflows.screening.model.samples import document
from vouchline_clinical.terms.loading import load_terms
from vouchline_workflows.screening.commands.eval_cases import assess_case


def main():
    terms = load_terms()
    for chart in map(json.loads, Path(__file__).with_suffix(".jsonl").read_text().splitlines()):
        notes = [
            document(text, id=day, date=f"{day}T10:00:00Z", subject={"reference": "Patient/p"})
            for day, text in chart["notes"].items()
        ]
        patient = {"resourceType": "Patient", "id": "p", "birthDate": "1958-01-01"}
        bundle = {"resourceType": "Bundle", "entry": [{"resource": r} for r in (patient, *notes)]}
        found = []
        for kind, text, answers in chart["criteria"]:
            case = {"id": 1, "kind": kind, "criterion": text, "as_of": "2026-06-15T12:00:00Z"}
            verdict = assess_case(case | {"bundle": bundle}, terms).verdict
            if verdict.status == "unknown":
                shown = (verdict.leads or verdict.evidence)[:3]
                found.append(any(words in each.quote for each in shown for words in answers))
        print(f"{chart['chart']}: {sum(found)} of {len(found)}")


if __name__ == "__main__":
    main()
