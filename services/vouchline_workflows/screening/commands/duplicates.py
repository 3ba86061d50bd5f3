"""Commands for patients who may be one person."""

from argparse import Namespace
from urllib.parse import quote

from vouchline_services.cli.client import Api
from vouchline_services.cli.output import counted, harmless, print_json, say
from vouchline_shared.errors import VouchlineError
from vouchline_workflows.screening.models.api import PairingView
from vouchline_workflows.screening.models.worklists import (
    DUPLICATE_BECAUSE,
    Duplicate,
    DuplicateList,
    PatientLine,
)


def show(options: Namespace) -> None:
    api = Api()
    found: list[Duplicate] = []
    while page := DuplicateList.model_validate(
        api.call("GET", "/v1/patients/duplicates", offset=len(found), limit=200)
    ).duplicates:
        found += page
    if options.json:
        print_json(DuplicateList(total=len(found), duplicates=tuple(found)))
        return
    for each in found:
        print(f"{DUPLICATE_BECAUSE[each.why]}:", *map(_described, each.patients), sep="\n  ")
    advice = " Settle each with `patients merge` or `patients keep-apart`." if found else ""
    say(f"{counted(len(found), 'pair')}.{advice}")


def merge(options: Namespace) -> None:
    _settle(options, "merge", "Merged {patient_id} into {other_id}.")


def keep_apart(options: Namespace) -> None:
    _settle(options, "keep-apart", "{patient_id} and {other_id} stay two patients.")


def _settle(options: Namespace, action: str, done: str) -> None:
    path = f"/v1/patients/{quote(options.patient, safe='')}/{action}"
    view = PairingView.model_validate(Api().call("POST", path, {"other_id": options.other}))
    if not view.done:
        raise VouchlineError("The request is stored, but isn't done yet. Is intake running?")
    if options.json:
        print_json(view)
    else:
        print(done.format(**dict(view)))


def _described(line: PatientLine) -> str:
    traits = dict(line.identity).values() if line.identity else ()
    return harmless("  ".join(filter(None, (line.patient_id, line.source_id, *traits))))
