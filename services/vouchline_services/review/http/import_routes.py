"""Routes that take in patients and trials."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Path, Query

from vouchline_contracts.api import ImportBody, ImportView
from vouchline_contracts.builtin_workflows import PATIENT_IMPORT, TRIAL_IMPORT
from vouchline_services.review.http.guard import TheDesk, TokenRoute, may
from vouchline_services.review.tokens import Caller

router = APIRouter(prefix="/v1/imports", route_class=TokenRoute, tags=["imports"])
Importer = Annotated[Caller, may("import")]
Publisher = Annotated[Caller, may("publish")]


@router.post("/trials", status_code=HTTPStatus.ACCEPTED)
async def import_trials(body: ImportBody, desk: TheDesk, caller: Publisher) -> ImportView:
    """Each item is a study in the registry's API v2 shape, or a site protocol."""
    run = await desk.imports.start(TRIAL_IMPORT, body.items, caller.id)
    return ImportView(import_id=run.run_id, status="running")


@router.post("/patients", status_code=HTTPStatus.ACCEPTED)
async def import_patients(body: ImportBody, desk: TheDesk, caller: Importer) -> ImportView:
    """Each item is `{"bundle": …}` with one patient, or `{"note": …, "source_id": …}`."""
    run = await desk.imports.start(PATIENT_IMPORT, body.items, caller.id)
    return ImportView(import_id=run.run_id, status="running")


@router.get("/{import_id}")
async def show_import(
    import_id: Annotated[str, Path(pattern=r"^\w+$")],
    desk: TheDesk,
    caller: Annotated[Caller, may()],
    wait: Annotated[float, Query(ge=0, le=60, description="Seconds to wait for its end.")] = 0,
) -> ImportView:
    """Once the status is `completed`, the items are usable and each has a receipt."""
    return await desk.imports.view(import_id, wait, caller.id)
