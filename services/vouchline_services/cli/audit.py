"""`audit …` and `explain`."""

import re
from pathlib import Path

from vouchline_contracts.audit_api import AuditPage, Explanation, Parked
from vouchline_contracts.chain import FAULTS, AuditVerdict
from vouchline_contracts.chain_export import is_exported_line, verify_export
from vouchline_contracts.model import PATIENT_ID, Json
from vouchline_deploy.credentials import Credentials
from vouchline_services.cli.client import Api
from vouchline_services.cli.output import as_json, harmless, print_json, say
from vouchline_services.cli.values import DayOrMoment, Moment, Positive
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import text_of
from vouchline_shared.inputs.streams import Stream, decode
from vouchline_shared.paths import home_dir
from vouchline_shared.prose import counted


def verify(export: Path | None = None, /, *, key: Path | None = None) -> int:
    """
    :param export: A whole export, to check offline.
    :param key: The audit's public key (secrets/audit.pub).
    """
    if export:
        verdict = _verify_file(export, key)
    else:
        verdict = Api().get(AuditVerdict, "/v1/audit/verification")
    if as_json():
        print_json(verdict)
    elif verdict.fault:
        print(f"The chain is broken at event {verdict.first_bad}: {FAULTS[verdict.fault]}.")
    else:
        print(f"The chain of {counted(verdict.events, 'event')} holds. Its head is {verdict.head}.")
    if verdict.ok and verdict.events and not verdict.anchored:
        say("No anchor was found, so events cut off the end could have gone unnoticed.")
    return 0 if verdict.ok else 1


def export(thread: str | None = None, /) -> None:
    Api().save("/v1/audit/events", thread_id=thread)


def search(
    *,
    thread: str | None = None,
    type: str | None = None,
    person: str | None = None,
    patient: str | None = None,
    since: DayOrMoment | None = None,
    until: Moment | None = None,
    before: Positive | None = None,
    limit: Positive | None = None,
) -> None:
    """
    :param thread: A thread, or a run's id.
    :param type: Such as review.accepted, approvals or downloads.
    :param person: A name or an id.
    :param patient: A coded id.
    :param before: A position in the audit.
    :param limit: How many to print (50).
    """
    if patient and not re.fullmatch(PATIENT_ID, patient.strip().lower()):
        # It may be a record number, which must stay out of the address.
        raise InputError("That is no coded id. `audit lookup` finds the one for a record number.")
    query: Json = {"type": type, "person": person, "before": before, "limit": limit}
    query |= {"since": since and since.isoformat(), "until": until and until.isoformat()}
    query |= {"thread_id": thread, "patient_id": patient}
    page = Api().get(AuditPage, "/v1/audit/search", **query)
    if as_json():
        print_json(page)
        return
    for each in page.events:
        when = f"{each.position:>8}  {each.logged_at:%Y-%m-%d %H:%M:%S}"
        what = f"{each.role:<11}  {each.type:<20}  {each.run_id or '':<9.9}"
        print(harmless(f"{when}  {what}  {each.text}"))
    for note in page.notes:
        say(harmless(note))
    if page.next:
        say(f"For older events, add --before {page.next}.")


def parked() -> None:
    messages = Api().call("GET", "/v1/audit/parked")
    if as_json():
        print_json({"parked": messages})
        return
    for each in map(Parked.model_validate, messages):
        print(f"{each.position:>8}  {each.logged_at:%Y-%m-%d %H:%M}  {each.reason}  {each.subject}")
    if not messages:
        say("No message is parked.")


def explain(thread: str, /) -> None:
    explanation = Api().get(Explanation, "/v1/audit/explanation", thread_id=thread)
    if as_json():
        print_json(explanation)
        return
    for each in explanation.happenings:
        version = f"v{each.version}" if each.version else ""
        print(harmless(f"{each.time:%Y-%m-%d %H:%M:%S} {version:>4}  {each.text}"))
    if versions := ", ".join(f"{name} {version}" for name, version in explanation.versions.items()):
        print(harmless(f"Versions used: {versions}."))


def _verify_file(path: Path, key_file: Path | None) -> AuditVerdict:
    """The key must come from elsewhere: whoever could change the export could change one in it."""
    key_file = key_file or Credentials(home_dir() / "secrets").audit_public_key
    try:
        key = text_of(key_file.read_bytes()).strip()
        if not re.fullmatch(r"[0-9a-fA-F]{64}", key):
            raise InputError(f"{key_file} is not the audit's public key, secrets/audit.pub.")
        with path.open("rb") as file:
            if not any(map(is_exported_line, decode(Stream(file.read))[1])):
                raise InputError(f"{path} holds no line of `audit export`: one JSON object a line.")
            file.seek(0)
            return verify_export(decode(Stream(file.read))[1], key)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from None
