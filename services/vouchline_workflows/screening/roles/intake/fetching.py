"""Takes patients in from the site's FHIR server: by id, as a Group, or from a bulk export."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from vouchline_clinical import sources
from vouchline_clinical.fhir.shapes import at
from vouchline_clinical.inputs import Item, read_patients
from vouchline_clinical.inputs.files import File, file_from
from vouchline_clinical.inputs.identity import linked_ids
from vouchline_clinical.inputs.scratch import ScratchFiles
from vouchline_contracts.model import Json
from vouchline_sdk.roles import Attempt, Done, Service, StepFailure
from vouchline_sdk.storage import load_queries
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_workflows.screening.models.artifacts import PatientFetch, Receipt, Receipts
from vouchline_workflows.screening.tools import (
    EXPORT_FHIR,
    LIST_FHIR_GROUP,
    READ_FHIR_RECORD,
    Exported,
    Fetched,
    SourceId,
)

SQL = load_queries(__file__)
TakeIn = Callable[[str, Attempt, Json, set[str]], Awaitable[Receipt]]
# After this many in a row it is the server that fails, and not a record.
MOST_FAILURES = 5
MOST_LINKS = 5
_OF_THE_SETUP = ("unauthorized", "sign_in_", "untrusted_certificate")


class Fetcher:
    def __init__(self, service: Service, take_in: TakeIn) -> None:
        self._pool = service.pool
        self._keys = service.keys
        self._take_in = take_in
        self._server = sources.FhirServer.from_environment()

    async def fetch_patients(self, attempt: Attempt) -> Done:
        if self._server is None:
            raise StepFailure("no_fhir_server_configured", retryable=False)
        wanted = await attempt.read(PatientFetch)
        read = self._exported if wanted.bulk else self._one_by_one
        seen: set[str] = set()
        take_in = partial(self._take_in, str(self._server.base), attempt)
        receipts = []
        async for each in read(attempt, self._server, wanted):
            receipt = each if isinstance(each, Receipt) else await take_in(each, seen)
            # Once the successor is in, the patients whom it replaced are merged into it.
            for patient in () if isinstance(each, Receipt) else each.get("replaces", ()):
                old = await take_in({"bundle": patient}, seen)
                if old.outcome == "imported":
                    receipt = old.model_copy(update={"unavailable": receipt.unavailable})
            receipts.append(receipt)
        return Done(await attempt.write(Receipts(items=tuple(receipts))))

    async def _one_by_one(
        self, attempt: Attempt, server: sources.FhirServer, wanted: PatientFetch
    ) -> AsyncIterator[Json | Receipt]:
        async def read(patient: SourceId) -> Fetched:
            return Fetched(content=await _following_links(server, patient.id))

        failures = 0
        for source_id in wanted.ids or await _members(attempt, server, wanted.group or ""):
            try:
                fetched = await attempt.tools.call(READ_FHIR_RECORD, read, SourceId(id=source_id))
            except SourceUnavailable as failure:
                failures += failure.retryable
                if failures == MOST_FAILURES or failure.code.startswith(_OF_THE_SETUP):
                    raise
                yield _not_given(failure)
            else:
                failures = 0
                yield fetched.content

    async def _exported(
        self, attempt: Attempt, server: sources.FhirServer, wanted: PatientFetch
    ) -> AsyncIterator[Json | Receipt]:
        report, scratch = sources.ExportReport(()), ScratchFiles()

        async def export(wanted: PatientFetch) -> Exported:
            nonlocal report
            job = await self._job(attempt.run_id, server, wanted.group)
            try:
                report = await sources.download_export(server, job, Path(folder), scratch.open)
            except SourceUnavailable as failure:
                if failure.code in ("export_expired", "export_failed") or not failure.retryable:
                    await self._end_job(attempt.run_id, server, job)
                raise
            await self._end_job(attempt.run_id, server, job)
            return Exported(unavailable=tuple(sorted(report.everyone.unavailable)))

        with tempfile.TemporaryDirectory(prefix="vouchline-export-") as folder:
            await attempt.tools.call(EXPORT_FHIR, export, wanted)
            files = await asyncio.to_thread(_files_in, Path(folder), scratch)
            items = read_patients(files) if files else iter(())
            while item := await asyncio.to_thread(next, items, None):
                if isinstance(item, Item):
                    yield await _completed(attempt, server, report, item.content)
                else:
                    yield Receipt(outcome="rejected", why=item.why)
        for _ in report.left_out:
            yield Receipt(
                outcome="rejected", why="the server reported that it couldn't export them"
            )

    async def _job(self, run_id: str, server: sources.FhirServer, group: str | None) -> str:
        key = await self._keys.get(self._pool, run_id)
        if sealed := await self._pool.fetchval(SQL["find_job"], run_id):
            return key.decrypt(sealed, "export").decode()
        job = await sources.start_export(server, group)
        await self._pool.execute(SQL["add_job"], run_id, key.encrypt(job.encode(), "export"))
        return job

    async def _end_job(self, run_id: str, server: sources.FhirServer, job: str) -> None:
        await self._pool.execute(SQL["drop_job"], run_id)
        await sources.release_export(server, job)


async def _members(attempt: Attempt, server: sources.FhirServer, group_id: str) -> Sequence[str]:
    async def read(group: SourceId) -> PatientFetch:
        return PatientFetch(ids=tuple(await sources.group_members(server, group.id)))

    return (await attempt.tools.call(LIST_FHIR_GROUP, read, SourceId(id=group_id))).ids


async def _following_links(server: sources.FhirServer, source_id: str) -> Json:
    """The record of the patient or their successor, and the Patients that it `replaces`."""
    replaced: list[Json] = []
    while True:
        try:
            return (await sources.read_record(server, source_id)).as_content() | {
                "replaces": replaced
            }
        except SourceUnavailable as failure:
            if failure.code != "patient_merged" or len(replaced) == MOST_LINKS:
                raise
            replaced.insert(0, await server.read("Patient", source_id))
            if len(successors := linked_ids(replaced[0], "replaced-by")) != 1:
                raise
            (source_id,) = successors


async def _completed(
    attempt: Attempt, server: sources.FhirServer, report: sources.ExportReport, content: Json
) -> Json | Receipt:
    async def read(_: SourceId) -> Fetched:
        return Fetched(content=await report.completed(server, content))

    patient = SourceId(id=str(at(content, "bundle", "entry", 0, "resource", "id")))
    try:
        return (await attempt.tools.call(READ_FHIR_RECORD, read, patient)).content
    except SourceUnavailable as failure:
        return _not_given(failure)


def _not_given(failure: SourceUnavailable) -> Receipt:
    return Receipt(outcome="rejected", why=f"the server didn't give it ({failure.code})")


def _files_in(folder: Path, scratch: ScratchFiles) -> list[File]:
    paths = sorted(folder.iterdir())
    return [
        file_from(each.name, each.stat().st_size, partial(scratch.open, each)) for each in paths
    ]
