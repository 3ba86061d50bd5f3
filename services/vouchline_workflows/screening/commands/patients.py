"""Commands that merge, erase and look up patients."""

from urllib.parse import quote

from vouchline_sdk.cli import Api, as_json, harmless, print_json, print_result, say
from vouchline_shared.errors import VouchlineError
from vouchline_shared.prose import counted
from vouchline_workflows.screening.models.api import ErasureView, PairingView
from vouchline_workflows.screening.models.worklists import (
    DUPLICATE_BECAUSE,
    CodedPatients,
    Duplicate,
    DuplicateList,
    PatientLine,
)


def duplicates() -> None:
    api = Api()
    found: list[Duplicate] = []
    path = "/v1/patients/duplicates"
    while page := api.get(DuplicateList, path, offset=len(found), limit=200).duplicates:
        found += page
    if as_json():
        print_json(DuplicateList(total=len(found), duplicates=tuple(found)))
        return
    for each in found:
        print(f"{DUPLICATE_BECAUSE[each.why]}:", *map(_described, each.patients), sep="\n  ")
    advice = " Settle each with `patients merge` or `patients keep-apart`." if found else ""
    say(f"{counted(len(found), 'pair')}.{advice}")


def merge(patient: str, other: str, /) -> None:
    """:param other: The patient who stays."""
    _settle(patient, other, "merge", "Merged {patient_id} into {other_id}.")


def keep_apart(patient: str, other: str, /) -> None:
    _settle(patient, other, "keep-apart", "{patient_id} and {other_id} stay two patients.")


def erase(patient: str, /) -> None:
    path = f"/v1/patients/{quote(patient, safe='')}"
    erasure = ErasureView.model_validate(Api().call("DELETE", path))
    if not erasure.erased:
        raise VouchlineError("The erasure is stored, but isn't done yet. Is intake running?")
    print_result(erasure, f"Erased {erasure.patient_id}. Replace your backups of the keys.")
    if others := ", ".join(erasure.likely_duplicates):
        say(f"These may be the same person, and are not erased: {others}.")


def look_up(record_number: str, /) -> int:
    body = {"record_number": record_number}
    found = Api().post(CodedPatients, "/v1/audit/patients", body)
    lines = (
        each.patient_id + f"  formerly also {', '.join(each.merged)}" * bool(each.merged)
        for each in found.patients
    )
    print_result(found, *lines)
    if not found.patients:
        say("No patient has this record number. An erased patient's is no longer known.")
    return 0 if found.patients else 1


def _settle(patient: str, other: str, action: str, done: str) -> None:
    path = f"/v1/patients/{quote(patient, safe='')}/{action}"
    view = Api().post(PairingView, path, {"other_id": other})
    if not view.done:
        raise VouchlineError("The request is stored, but isn't done yet. Is intake running?")
    print_result(view, done.format(**dict(view)))


def _described(line: PatientLine) -> str:
    traits = dict(line.identity).values() if line.identity else ()
    return harmless("  ".join(filter(None, (line.patient_id, line.source_id, *traits))))
