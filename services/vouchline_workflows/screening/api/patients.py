"""Routes about patients."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Path, Response

from vouchline_contracts.api import Name
from vouchline_sdk.review import Caller
from vouchline_sdk.routes import Context, TokenRoute, may
from vouchline_workflows.screening.api.log import Limit, Offset
from vouchline_workflows.screening.models.api import ErasureView, PairingBody, PairingView
from vouchline_workflows.screening.models.artifacts import Pairing
from vouchline_workflows.screening.models.worklists import DuplicateList, PatientFilter, PatientList
from vouchline_workflows.screening.review.erasures import start_erasure
from vouchline_workflows.screening.review.parts import Screening

WAIT_SECONDS = 60
router = APIRouter(prefix="/v1/patients", route_class=TokenRoute, tags=["patients"])
PatientId = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,96}$")]
Registrar = Annotated[Caller, may("import", "identify")]


@router.get("")
async def list_patients(
    context: Context,
    caller: Annotated[Caller, may("identify")],
    search: Name | None = None,
    offset: Offset = 0,
    limit: Limit = 50,
) -> PatientList:
    """By the beginnings of a name's words, or by a whole record number."""
    return await context.of(Screening).lists.patients(search, offset, limit, caller)


@router.post("/search")
async def search_patients(
    wanted: PatientFilter, context: Context, caller: Annotated[Caller, may("identify")]
) -> PatientList:
    """The same list, with the name in the body, which no proxy logs."""
    return await context.of(Screening).lists.patients(
        wanted.search, wanted.offset, wanted.limit, caller
    )


@router.get("/duplicates")
async def list_duplicates(
    context: Context, caller: Registrar, offset: Offset = 0, limit: Limit = 50
) -> DuplicateList:
    """Pairs of patients who may be one person, the newest first."""
    return await context.of(Screening).duplicates.page(offset, limit, caller.id)


@router.post("/{patient_id}/merge", responses={202: {"model": PairingView}})
async def merge_patient(
    patient_id: PatientId,
    body: PairingBody,
    context: Context,
    caller: Registrar,
    response: Response,
) -> PairingView:
    """Makes this patient part of the other, for good. 202 while that is under way."""
    pairing = Pairing(patient_id=patient_id, other_id=body.other_id, same=True)
    return _answered(await context.of(Screening).duplicates.settle(pairing, caller.id), response)


@router.post("/{patient_id}/keep-apart", responses={202: {"model": PairingView}})
async def keep_patients_apart(
    patient_id: PatientId,
    body: PairingBody,
    context: Context,
    caller: Registrar,
    response: Response,
) -> PairingView:
    """Says that they are two people, so that they aren't listed as duplicates again."""
    pairing = Pairing(patient_id=patient_id, other_id=body.other_id, same=False)
    return _answered(await context.of(Screening).duplicates.settle(pairing, caller.id), response)


def _answered(view: PairingView, response: Response) -> PairingView:
    response.status_code = HTTPStatus.OK if view.done else HTTPStatus.ACCEPTED
    return view


@router.delete("/{patient_id}", responses={202: {"model": ErasureView}})
async def erase_patient(
    patient_id: PatientId,
    context: Context,
    caller: Annotated[Caller, may("delete")],
    response: Response,
) -> ErasureView:
    """Destroys the patient's key, and cancels their open runs. 202 while that is under way."""
    await context.ingress.catch_up()
    duplicates = await context.of(Screening).duplicates.of(patient_id)
    run = await start_erasure(context.pool, context.runs, patient_id, caller.id)
    state = (await context.runs.wait(run, WAIT_SECONDS)).state
    erased = state is not None and state.status == "completed"
    response.status_code = HTTPStatus.OK if erased else HTTPStatus.ACCEPTED
    return ErasureView(
        patient_id=patient_id, run_id=run.run_id, erased=erased, likely_duplicates=duplicates
    )
