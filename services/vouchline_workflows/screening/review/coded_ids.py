"""Finds the coded ids under which the audit knows a patient."""

from vouchline_clinical.keyed_hashes import hide_search_terms
from vouchline_clinical.names import as_number
from vouchline_contracts.events import PatientLookedUp
from vouchline_sdk.review import AppContext, Caller
from vouchline_sdk.storage import load_queries
from vouchline_workflows.screening.models.worklists import CodedPatient, CodedPatients

SQL = load_queries(__file__)


async def look_up(context: AppContext, record_number: str, caller: Caller) -> CodedPatients:
    keys = hide_search_terms(context.keys, [as_number(record_number)])
    found = tuple(CodedPatient(**row) for row in await context.pool.fetch(SQL["with_number"], keys))
    named = tuple(each.patient_id for each in found)
    await context.runs.tell(PatientLookedUp(reader=caller.id, patients=named))
    return CodedPatients(patients=found)


async def merged_ids(context: AppContext, patient_id: str) -> list[str]:
    rows = await context.pool.fetch(SQL["same_patient"], patient_id)
    return [each for (each,) in rows if each != patient_id]
