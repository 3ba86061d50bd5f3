"""`audit …` and `explain`."""

import json
import re
from argparse import Namespace
from pathlib import Path

from vouchline_contracts.audit_api import AuditPage, Explanation, Parked
from vouchline_contracts.chain import FAULTS, AuditVerdict
from vouchline_contracts.chain_export import is_exported_line, verify_export
from vouchline_contracts.model import PATIENT_ID
from vouchline_deploy.credentials import Credentials
from vouchline_services.cli.client import Api
from vouchline_services.cli.output import counted, harmless, print_json, say
from vouchline_shared.errors import InputError
from vouchline_shared.paths import home_dir
from vouchline_workflows.screening.models.worklists import CodedPatients


def verify(options: Namespace) -> int:
    if options.file:
        verdict = _verify_file(options.file, options.key)
    else:
        verdict = AuditVerdict.model_validate(Api().call("GET", "/v1/audit/verification"))
    if options.json:
        print_json(verdict)
    elif verdict.fault:
        print(f"The chain is broken at event {verdict.first_bad}: {FAULTS[verdict.fault]}.")
    else:
        print(f"The chain of {counted(verdict.events, 'event')} holds. Its head is {verdict.head}.")
    if verdict.ok and verdict.events and not verdict.anchored:
        say("No anchor was found, so events cut off the end could have gone unnoticed.")
    return 0 if verdict.ok else 1


def export(options: Namespace) -> None:
    Api().save("/v1/audit/events", thread_id=options.thread)


def search(options: Namespace) -> None:
    if options.patient and not re.fullmatch(PATIENT_ID, options.patient.strip().lower()):
        # It may be a record number, which must stay out of the address.
        raise InputError("That is no coded id. `audit lookup` finds the one for a record number.")
    names = ("type", "person", "before", "limit")
    query = {name: getattr(options, name) for name in names}
    query |= {
        name: time.isoformat() for name in ("since", "until") if (time := getattr(options, name))
    }
    query |= {"thread_id": options.thread, "patient_id": options.patient}
    page = AuditPage.model_validate(Api().call("GET", "/v1/audit/search", **query))
    if options.json:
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


def look_up(options: Namespace) -> int:
    body = {"record_number": options.record_number}
    found = CodedPatients.model_validate(Api().call("POST", "/v1/audit/patients", body))
    if options.json:
        print_json(found)
    else:
        for each in found.patients:
            print(
                each.patient_id + (f"  formerly also {', '.join(each.merged)}" * bool(each.merged))
            )
    if not found.patients:
        say("No patient has this record number. An erased patient's is no longer known.")
    return 0 if found.patients else 1


def parked(options: Namespace) -> None:
    messages = Api().call("GET", "/v1/audit/parked")
    if options.json:
        print_json({"parked": messages})
        return
    for each in map(Parked.model_validate, messages):
        print(f"{each.position:>8}  {each.logged_at:%Y-%m-%d %H:%M}  {each.reason}  {each.subject}")
    if not messages:
        say("No message is parked.")


def explain(options: Namespace) -> None:
    answer = Api().call("GET", "/v1/audit/explanation", thread_id=options.thread)
    explanation = Explanation.model_validate(answer)
    if options.json:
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
        key = key_file.read_text("utf-8-sig", "replace").strip()
        if not re.fullmatch(r"[0-9a-fA-F]{64}", key):
            raise InputError(f"{key_file} is not the audit's public key, secrets/audit.pub.")
        with path.open("rb") as file:
            encoding = json.detect_encoding(file.read(4))
        with path.open(encoding=encoding, errors="replace") as lines:
            if not any(map(is_exported_line, lines)):
                raise InputError(f"{path} holds no line of `audit export`: one JSON object a line.")
            lines.seek(0)
            return verify_export(lines, key)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from None
