"""The screening log as CSV, and its referrals as FHIR ResearchSubject resources."""

import csv
import io
import re
from collections.abc import AsyncIterator, Sequence
from uuid import NAMESPACE_URL, uuid5

import orjson

from vouchline_contracts.model import Json
from vouchline_contracts.views.assessments import Referral
from vouchline_shared.spreadsheet_cells import as_text
from vouchline_workflows.screening.models.api import LogLine
from vouchline_workflows.screening.models.artifacts import TrialResult

COLUMNS = (
    *("patient_id", "trial_id", "decided_at", "as_of", "decision", "recommendation", "referred"),
    *("ruled_out_by", "overridden_criteria", "reviewer", "comment", "synthetic", "thread_id"),
)
_TEST_DATA = {"system": "http://terminology.hl7.org/CodeSystem/v3-ActReason", "code": "HTEST"}


async def as_csv(lines: AsyncIterator[LogLine], trial: str | None) -> AsyncIterator[bytes]:
    """A row for each trial of each decision."""
    # Without the byte-order mark, Excel doesn't read it as UTF-8.
    yield b"\xef\xbb\xbf" + _csv_row(COLUMNS)
    async for line in lines:
        results = [each for each in line.results if _is_wanted(each.trial_id, trial)]
        yield b"".join(_csv_row(_cells(line, result)) for result in results or (None,))


async def as_bundle(lines: AsyncIterator[LogLine], trial: str | None) -> AsyncIterator[bytes]:
    """A subject for each patient and trial, which a later decision may have found ineligible."""
    entries: dict[tuple[str, str], Json] = {}
    async for line in lines:
        patient_id = line.merged_into or line.patient_id
        for result in line.results if line.outcome == "approved" else ():
            entry = entries.get((patient_id, result.trial_id))
            if entry and result.recommendation != "needs_information":
                is_out = result.recommendation == "not_eligible"
                entry["resource"]["status"] = "ineligible" if is_out else "candidate"
        for referral in line.referrals:
            if _is_wanted(referral.trial_id, trial):
                entry = entries.setdefault((patient_id, referral.trial_id), _entry(line, referral))
                entry["resource"]["status"] = "candidate"
    # FHIR allows no empty array.
    listed = {"entry": [*entries.values()]} if entries else {}
    yield orjson.dumps({"resourceType": "Bundle", "type": "collection"} | listed)


def _is_wanted(trial_id: str, wanted: str | None) -> bool:
    return not wanted or trial_id in (wanted, wanted.upper())


def _cells(line: LogLine, result: TrialResult | None) -> Sequence[str]:
    referred = result and any(each.trial_id == result.trial_id for each in line.referrals)
    return (
        line.patient_id,
        result.trial_id if result else "",
        line.decided_at.isoformat(timespec="seconds"),
        line.as_of.isoformat(timespec="seconds"),
        line.outcome,
        result.recommendation if result else "",
        "yes" if referred else "no",
        " | ".join(result.ruled_out_by) if result else "",
        str(result.overridden if result else 0),
        line.reviewer_name,
        line.comment,
        "yes" if line.synthetic else "no",
        line.thread_id or "",
    )


def _csv_row(cells: Sequence[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(as_text(cell.replace("\0", "")) for cell in cells)
    return text.getvalue().encode()


def _entry(line: LogLine, referral: Referral) -> Json:
    subject_id = uuid5(NAMESPACE_URL, f"vouchline:{line.patient_id}/{referral.trial_id}")
    resource = {"resourceType": "ResearchSubject", "id": str(subject_id)}
    return {"fullUrl": subject_id.urn, "resource": resource | _subject(line, referral)}


def _subject(line: LogLine, referral: Referral) -> Json:
    study: Json = {"value": referral.trial_id}
    if re.fullmatch(r"NCT[0-9]{8}", referral.trial_id):
        study["system"] = "http://clinicaltrials.gov"
    coded = {"system": "urn:vouchline:patient", "value": line.patient_id}
    known_as = {"value": line.source_id} if line.source_id else coded
    individual: Json = {"type": "Patient", "identifier": known_as}
    if re.fullmatch(r"[A-Za-z0-9.-]{1,64}", line.source_id):
        individual = {"reference": f"Patient/{line.source_id}"}
    return ({"meta": {"security": [_TEST_DATA]}} if line.synthetic else {}) | {
        "identifier": [coded],
        "status": "candidate",
        "period": {"start": line.decided_at.isoformat(timespec="seconds")},
        "study": {"type": "ResearchStudy", "identifier": study},
        "individual": individual,
    }
