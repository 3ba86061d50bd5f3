"""Bringing patients and trials in: from uploaded files, the registry, or the FHIR server."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from vouchline_clinical import inputs
from vouchline_clinical.inputs.files import File, file_from
from vouchline_clinical.sources.settings import FhirAddress
from vouchline_contracts.model import Json
from vouchline_contracts.workflows import Workflow
from vouchline_sdk.pages import AnyPage, PageRequest, PageRoute, checked, needs, redirect
from vouchline_sdk.review import Refusal, invalid
from vouchline_sdk.routes import EXPECTED, as_refusal
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.api.imports import RunId
from vouchline_workflows.screening.graphs import PATIENT_IMPORT, TRIAL_IMPORT
from vouchline_workflows.screening.import_batches import Tally, import_all
from vouchline_workflows.screening.models.api import ImportOptions, ImportView
from vouchline_workflows.screening.models.worklists import FetchBody, SyncBody
from vouchline_workflows.screening.review.imports import Imports

router = APIRouter(prefix="/import", route_class=PageRoute)
Importer = Annotated[PageRequest, needs("import")]
Publisher = Annotated[PageRequest, needs("publish")]


@router.get("")
async def import_page(page: AnyPage) -> Response:
    page.caller.require("publish" if page.may("publish") else "import")
    return _forms(page)


@router.post("/patients")
async def upload_patients(page: Importer) -> Response:
    return await _upload(page, PATIENT_IMPORT, "patient")


@router.post("/trials")
async def upload_trials(page: Publisher) -> Response:
    return await _upload(page, TRIAL_IMPORT, "trial")


@router.post("/registry")
async def start_sync(page: Publisher) -> Response:
    try:
        body = checked(
            SyncBody,
            conditions=[
                each.strip() for each in re.findall(r"[^;\s][^;]*", page.field("conditions"))
            ],
            ids=_ids(page),
            location=page.field("location"),
            include_closed=bool(page.field("include_closed")),
        )
        run = await page.of(Imports).sync(body, page.caller.id)
    except Refusal as refusal:
        return _forms(page, refusal)
    return redirect(f"/import/registry/{run.run_id}")


@router.get("/registry/{sync_id}")
async def sync_page(sync_id: RunId, page: Publisher) -> Response:
    sync = await page.of(Imports).sync_view(sync_id, 1, page.caller.id)
    return page.render("imported.html", noun="trial", run=sync, tally=sync, import_id=None)


@router.post("/fhir")
async def start_fetch(page: Importer) -> Response:
    try:
        group, bulk = page.field("group"), bool(page.field("bulk"))
        body = checked(FetchBody, ids=_ids(page, "patients"), group=group, bulk=bulk)
        run = await page.of(Imports).fetch(body, page.caller.id)
    except Refusal as refusal:
        return _forms(page, refusal)
    return redirect(page.with_query(f"/import/fhir/{run.run_id}", group=body.group))


@router.get("/fhir/{import_id}")
async def fetch_page(import_id: RunId, page: Importer) -> Response:
    fetch = await page.of(Imports).view(import_id, 1, page.caller.id, named=page.caller.identifies)
    tally = Tally.of_fetch(fetch.receipts)
    return page.render("imported.html", noun="patient", run=fetch, tally=tally, import_id=import_id)


def _forms(page: PageRequest, problem: Refusal | None = None) -> Response:
    return page.render("import.html", problem, has_server=bool(FhirAddress().url))


def _ids(page: PageRequest, name: str = "ids") -> list[str]:
    return re.findall(r"[^\s,;]+", page.field(name))


async def _upload(page: PageRequest, workflow: Workflow, noun: str) -> Response:
    uploads = [f for f in page.form.getlist("files") if isinstance(f, UploadFile) and f.filename]
    if not uploads:
        return _forms(page, invalid("no_file", "Choose a file first."))
    imports, requester, loop = page.of(Imports), page.caller.id, asyncio.get_running_loop()
    try:
        how = checked(
            ImportOptions, source=page.field("source"), replace=bool(page.field("replace"))
        )
    except Refusal as refusal:
        return _forms(page, refusal)

    async def take_in(items: Sequence[Json]) -> ImportView:
        try:
            run = await imports.start(workflow, items, requester, **dict(how))
        except Refusal as refusal:
            raise InputError(refusal.detail) from None
        return await imports.finished(run.run_id, requester, named=page.caller.identifies)

    def send(items: Sequence[Json]) -> ImportView:
        return asyncio.run_coroutine_threadsafe(take_in(items), loop).result()

    def read_and_send() -> None:
        files = _as_files(uploads)
        if workflow is PATIENT_IMPORT:
            import_all(inputs.read_arrivals(files, has_source=bool(how.source)), send, tally)
        else:
            import_all(inputs.read_trials(files), send, tally)

    tally, stopped = Tally(), None
    try:
        # Its own thread: the loop's pool must stay free for the work that this one waits on.
        await run_in_threadpool(read_and_send)
    except EXPECTED as error:
        if not (tally.read or tally.in_doubt):
            raise
        stopped = f"{as_refusal(error).detail} {tally.interrupted_in_words}"
    return page.render(
        "imported.html", noun=noun, run=None, tally=tally, import_id=None, stopped=stopped
    )


def _as_files(uploads: Sequence[UploadFile]) -> list[File]:
    """As if from one folder, so that the files of a bulk export are read together."""
    files: dict[str, File] = {}
    for upload in uploads:
        name = re.sub(r"[^\w .()-]", "_", upload.filename or "").lstrip(".")[-60:] or "file"
        while name in files:
            name = f"_{name}"
        files[name] = file_from(name, upload.size or 0, partial(attrgetter("file"), upload))
    return list(files.values())
