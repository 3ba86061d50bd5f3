"""What a citation points at, from the snapshot that its run was assessed on."""

from vouchline_contracts.assessments import Assessment
from vouchline_contracts.events import PatientDataRead
from vouchline_contracts.records import NOTE_SOURCE, Evidence, PatientRecord
from vouchline_contracts.workbench import SourceView
from vouchline_services.review.refusals import not_found
from vouchline_services.review.runs import KnownRun, Runs
from vouchline_shared.artifacts import Artifacts
from vouchline_shared.clinical.fhir.attachments import attachment_text


class Sources:
    def __init__(self, artifacts: Artifacts, runs: Runs) -> None:
        self._artifacts = artifacts
        self._runs = runs

    async def cited(
        self, run: KnownRun, trial_id: str, criterion: int, citation: int, reader: str
    ) -> SourceView:
        """Only what is cited can be opened, and never the whole record."""
        named = run.state.artifacts if run.state else {}
        nothing = not_found("unknown_citation", "This run has no such citation.")
        if "verification" not in named:
            raise nothing
        assessment = await self._artifacts.get(Assessment, named["assessment"])
        candidates = {each.trial_id: each for each in assessment.candidates}
        try:
            evidence = candidates[trial_id].criteria[criterion].evidence[citation]
        except LookupError:
            raise nothing from None
        record = await self._artifacts.get(PatientRecord, named["record"])
        read = PatientDataRead(reader=reader, what="source", patients=(assessment.patient_id,))
        await self._runs.tell(read, run)
        resource = record.resources.get(evidence.source)
        return SourceView(evidence=evidence, resource=resource, text=_quoted_text(record, evidence))


def _quoted_text(record: PatientRecord, evidence: Evidence) -> str | None:
    if evidence.span is None:
        return None
    if evidence.source == NOTE_SOURCE:
        return record.note
    found: object = record.resources.get(evidence.source)
    for part in evidence.path.split("/")[1:]:
        if isinstance(found, list) and part.isdecimal() and int(part) < len(found):
            found = found[int(part)]
        else:
            name = part.replace("~1", "/").replace("~0", "~")
            found = found.get(name) if isinstance(found, dict) else None
    return found if isinstance(found, str) else attachment_text(found)
