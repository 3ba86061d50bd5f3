"""Patients who may be one person, for someone to merge or to keep apart."""

from typing import Annotated

from fastapi import APIRouter, Response

from vouchline_sdk.pages import PAGE_SIZE, PageRequest, PageRoute, checked, needs, redirect
from vouchline_sdk.review import Refusal
from vouchline_workflows.screening.api.log import Offset
from vouchline_workflows.screening.models.artifacts import Pairing
from vouchline_workflows.screening.models.worklists import DUPLICATE_BECAUSE
from vouchline_workflows.screening.review.parts import Screening

router = APIRouter(prefix="/patients/duplicates", route_class=PageRoute)
Registrar = Annotated[PageRequest, needs("import", "identify")]


@router.get("")
async def duplicates(page: Registrar, offset: Offset = 0) -> Response:
    return await _page(page, offset)


@router.post("")
async def settle(page: Registrar) -> Response:
    try:
        fields = {name: page.field(name) for name in Pairing.model_fields}
        view = await page.of(Screening).duplicates.settle(
            checked(Pairing, **fields), page.caller.id
        )
    except Refusal as refusal:
        return await _page(page, 0, refusal)
    outcome = ("merged" if view.same else "apart") if view.done else "waiting"
    return redirect(f"/patients/duplicates?done={outcome}")


async def _page(page: PageRequest, offset: int, problem: Refusal | None = None) -> Response:
    found = await page.of(Screening).duplicates.page(offset, PAGE_SIZE, page.caller.id)
    return page.render(
        "patient_duplicates.html", problem, found=found, offset=offset, because=DUPLICATE_BECAUSE
    )
