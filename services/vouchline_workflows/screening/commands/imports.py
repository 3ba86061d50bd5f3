"""Commands that bring trials and patients in: from files here, or from a live source."""

import signal
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from vouchline_clinical.inputs import Item, Rejection, read_arrivals, read_trials, total_bytes
from vouchline_contracts.model import Json
from vouchline_sdk.cli import WAIT_SECONDS, Api, as_json, harmless, print_json, progress_bar, say
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_shared.prose import counted
from vouchline_workflows.screening.import_batches import Tally, import_all
from vouchline_workflows.screening.models.api import ImportOptions, ImportView
from vouchline_workflows.screening.models.worklists import SyncView

LISTED = 20

Reader = Callable[[Sequence[Path], Callable[[int], None]], Iterator[Item | Rejection]]
_REGISTRY_REFUSED = (
    " If the registry keeps refusing this machine, download the studies as JSON from"
    " clinicaltrials.gov in a browser, and give the file to `vouchline trials import`."
)


def trials(paths: list[Path], /) -> int:
    return _import("trial", read_trials, {}, paths)


def patients(paths: list[Path], /, *, source: str | None = None, replace: bool = False) -> int:
    """
    :param source: The system that the files' ids belong to.
    :param replace: Drop stored resources that the files lack.
    """
    try:
        how = ImportOptions(source=source and source.strip(), replace=replace)
    except ValidationError:
        raise InputError("--source should be a name of 1 to 256 characters, on one line.") from None
    read = partial(read_arrivals, has_source=bool(how.source))
    return _import("patient", read, how.model_dump(exclude_defaults=True), paths)


def fetch(*ids: str, group: str | None = None, bulk: bool = False) -> int:
    """
    :param ids: As the server knows the patients.
    :param group: The members of this Group on the FHIR server.
    :param bulk: By a Bulk Data export: the Group's, or everyone's.
    """
    return _report(fetched(Api(), ids, group, bulk), "patient")


def sync(
    *,
    condition: list[str] | None = None,
    id: list[str] | None = None,
    location: str | None = None,
    include_closed: bool = False,
    full: bool = False,
) -> int:
    """
    :param id: An NCT number.
    :param location: Such as a city or a country.
    :param include_closed: Also trials that aren't recruiting.
    :param full: Read everything again, not only changes.
    """
    api = Api()
    body: Json = {"conditions": condition or [], "ids": id or []}
    body |= {"location": location, "include_closed": include_closed, "full": full}
    view = api.post(SyncView, "/v1/imports/registry", body)
    with progress_bar("Syncing trials") as show:
        while view.status == "running":
            view = api.get(SyncView, f"/v1/imports/registry/{view.sync_id}", wait=1)
            show(view.read, view.total, f"{view.read:,} read")
    if view.status != "completed":
        raise VouchlineError(
            f"The sync stopped: {view.failure or view.status}. The {counted(view.read, 'trial')}"
            " read so far are kept, and the same command goes on from there."
            + (_REGISTRY_REFUSED if view.failure == "forbidden" else "")
        )
    rejected = [Rejection(each.where, each.why) for each in view.rejected]
    status = _report(Tally(view.imported, view.unchanged, rejected), "trial")
    return status if rejected else 0


def fetched(api: Api, ids: Sequence[str], group: str | None, bulk: bool) -> Tally:
    with progress_bar("Fetching patients"):
        done = _finished(api, "fhir", {"ids": ids, "group": group, "bulk": bulk})
    if done.status != "completed":
        why = done.failure or done.status
        raise VouchlineError(f"The fetch stopped: {why}. What came before that is kept.")
    return Tally.of_fetch(done.receipts, ids)


def say_what_is_missing(tally: Tally) -> None:
    lines = [f"Rejected {each.where}: {each.why}" for each in tally.rejected]
    lines += [
        f"{key}: the server failed to give {', '.join(types)}"
        for key, types in tally.unavailable.items()
    ]
    lines += [f"{each.where}: {each.why}" for each in tally.remarks]
    lines += [f"{trial_id}: {question}" for trial_id, question in tally.questions.items()]
    for line in lines[:LISTED]:
        say(line)
    if len(lines) > LISTED:
        say(f"... and {len(lines) - LISTED:,} more, which --json lists.")


def _import(noun: str, read: Reader, how: Json, paths: Sequence[Path]) -> int:
    size, api, tally = total_bytes(paths), Api(), Tally()
    bytes_read = 0

    def count_bytes(number: int) -> None:
        nonlocal bytes_read
        bytes_read += number

    # So that `kill`, too, lets it say what was stored.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with progress_bar(f"Importing {noun}s") as show:
            import_all(
                read(paths, count_bytes),
                partial(send, api, f"{noun}s", **how),
                tally,
                lambda: show(min(bytes_read, size - 1), size, f"{tally.read:,} read"),
            )
            show(size, size, f"{tally.read:,} read")
    except (KeyboardInterrupt, VouchlineError, OSError) as error:
        if tally.read or tally.in_doubt or isinstance(error, KeyboardInterrupt):
            _report(tally, noun, is_cut_short=True)
            say(tally.interrupted_in_words)
        raise
    return _report(tally, noun)


def send(api: Api, kind: str, items: Sequence[Json], **how: object) -> ImportView:
    return _finished(api, kind, {"items": items} | how)


def _finished(api: Api, kind: str, body: object) -> ImportView:
    view = api.post(ImportView, f"/v1/imports/{kind}", body)
    while view.status == "running":
        view = api.get(ImportView, f"/v1/imports/{view.import_id}", wait=WAIT_SECONDS)
    return view


def _report(tally: Tally, noun: str, *, is_cut_short: bool = False) -> int:
    say_what_is_missing(tally)
    if tally.duplicates:
        say("`patients duplicates` lists the likely duplicates, and `patients merge` joins two.")
    if as_json():
        result: Json = {name: getattr(tally, name) for name in ("read", "imported", "unchanged")}
        result["rejected"] = tally.rejected
        if tally.questions:
            result["questions"] = tally.questions
        if noun == "patient":
            result["patients"] = [_patient(tally, *each) for each in tally.patients.items()]
            result["notices"] = tally.remarks
        print_json(
            result | ({"interrupted": True, "in_doubt": tally.in_doubt} if is_cut_short else {})
        )
    else:
        for patient_id, source_id in tally.patients.items():
            print(f"{patient_id}  {harmless(source_id)}")
        print(
            f"Read {counted(tally.read, noun)}: {tally.imported:,} imported,"
            f" {tally.unchanged:,} unchanged, {len(tally.rejected):,} rejected."
        )
        if tally.merged_in_words:
            print(tally.merged_in_words)
    return 0 if tally.imported or tally.unchanged else 2


def _patient(tally: Tally, patient_id: str, source_id: str) -> Json:
    more = {
        "unavailable": tally.unavailable.get(source_id),
        "changes": dict(tally.changes.get(patient_id, {})),
        "likely_duplicates": tally.duplicates.get(patient_id),
    }
    return {"patient_id": patient_id, "source_id": source_id} | {k: v for k, v in more.items() if v}
