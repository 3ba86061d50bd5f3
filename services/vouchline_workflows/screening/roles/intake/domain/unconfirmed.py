"""What a later file lacked may have been withdrawn at the source, so it proves nothing."""

from collections.abc import Iterable, Iterator

from vouchline_clinical.facts import Finding, Lead, Measurement
from vouchline_clinical.stems import stems_in
from vouchline_workflows.screening.roles.intake.domain.entries import Hint


def as_leads(facts: Iterable[object]) -> Iterator[Lead]:
    for fact in facts:
        match fact:
            case Lead():
                yield fact
            case Measurement():
                yield Lead(concepts=(fact.analyte,), recorded=fact.when, evidence=fact.evidence)
            case Finding():
                yield Lead(
                    concepts=fact.concepts,
                    words=() if fact.concepts else stems_in(fact.display),
                    hint=_hint(fact),
                    recorded=fact.recorded or fact.onset,
                    prominence=fact.prominence,
                    evidence=fact.evidence,
                )


def _hint(finding: Finding) -> Hint:
    if finding.subject == "relative" or finding.domain == "allergy":
        return "aside"
    return "absent" if finding.assertion == "absent" else "present"
