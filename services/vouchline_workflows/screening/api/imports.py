"""Routes that take in patients and trials."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Path, Query

from vouchline_sdk.review import Caller
from vouchline_sdk.routes import Context, TokenRoute, may
from vouchline_workflows.screening.graphs import PATIENT_IMPORT, TRIAL_IMPORT
from vouchline_workflows.screening.models.api import ImportBody, ImportView, PatientImportBody
from vouchline_workflows.screening.models.worklists import FetchBody, SyncBody, SyncView
from vouchline_workflows.screening.review.imports import Imports

router = APIRouter(prefix="/v1/imports", route_class=TokenRoute, tags=["imports"])
Importer = Annotated[Caller, may("import")]
Publisher = Annotated[Caller, may("publish")]
RunId = Annotated[str, Path(pattern=r"^\w+$")]
Wait = Annotated[float, Query(ge=0, le=60, description="Seconds to wait for its end.")]


@router.post("/trials", status_code=HTTPStatus.ACCEPTED)
async def import_trials(body: ImportBody, context: Context, caller: Publisher) -> ImportView:
    """Each item is a study in the registry's API v2 shape, or a site protocol."""
    run = await context.of(Imports).start(TRIAL_IMPORT, body.items, caller.id)
    return ImportView(import_id=run.run_id, status="running")


@router.post("/patients", status_code=HTTPStatus.ACCEPTED)
async def import_patients(
    body: PatientImportBody, context: Context, caller: Importer
) -> ImportView:
    """Each item is `{"bundle": …}` of one patient, or `{"note": …, "source_id": …}`.

    A bundle is merged into the stored record. One without a Patient, or with `"delta": true` beside
    it, holds only changes.
    """
    run = await context.of(Imports).start(
        PATIENT_IMPORT, body.items, caller.id, source=body.source, replace=body.replace
    )
    return ImportView(import_id=run.run_id, status="running")


@router.post("/fhir", status_code=HTTPStatus.ACCEPTED)
async def fetch_patients(body: FetchBody, context: Context, caller: Importer) -> ImportView:
    """Imports patients from the site's FHIR server."""
    run = await context.of(Imports).fetch(body, caller.id)
    return ImportView(import_id=run.run_id, status="running")


@router.post("/registry", status_code=HTTPStatus.ACCEPTED)
async def sync_trials(body: SyncBody, context: Context, caller: Publisher) -> SyncView:
    """Imports from ClinicalTrials.gov what has changed since the same was last asked."""
    run = await context.of(Imports).sync(body, caller.id)
    return SyncView(sync_id=run.run_id, status="running")


@router.get("/registry/{sync_id}")
async def show_sync(
    sync_id: RunId, context: Context, caller: Publisher, wait: Wait = 0
) -> SyncView:
    return await context.of(Imports).sync_view(sync_id, wait, caller.id)


@router.get("/{import_id}")
async def show_import(
    import_id: RunId, context: Context, caller: Annotated[Caller, may()], wait: Wait = 0
) -> ImportView:
    """Once the status is `completed`, the items are usable and each has a receipt."""
    return await context.of(Imports).view(import_id, wait, caller.id, named=caller.identifies)
