"""The tool with which roles read a patient's record."""

from vouchline_clinical.records import PatientRecord
from vouchline_contracts.tools import Digests, Tool

READ_RECORD = Tool(
    name="read_record",
    description="Reads the snapshot of one patient's record.",
    input=Digests,
    output=PatientRecord,
    roles=("intake", "eligibility", "verifier", "handover"),
    permission="record:read",
    risk="medium",
    timeout_seconds=120,
)
