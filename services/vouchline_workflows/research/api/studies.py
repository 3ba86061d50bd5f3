"""Routes that start research, and hand over what it has delivered."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter

from vouchline_contracts.api import Accepted, RunView
from vouchline_contracts.events import FileDownloaded
from vouchline_sdk.review import Caller
from vouchline_sdk.routes import Context, TokenRoute, find_run, may
from vouchline_workflows.research.models.api import StudyBody
from vouchline_workflows.research.models.artifacts import Delivery, Previews
from vouchline_workflows.research.review.gates import delivery_of
from vouchline_workflows.research.review.studies import Studies

Researcher = Annotated[Caller, may("research", "read_runs")]
router = APIRouter(prefix="/v1", route_class=TokenRoute, tags=["research"])


@router.post("/studies", status_code=HTTPStatus.ACCEPTED)
async def run_study(body: StudyBody, context: Context, caller: Researcher) -> RunView:
    """Starts the contract's run, or revises the one that is open."""
    thread_id, run = await context.of(Studies).submit(body, caller)
    return await context.views.run(thread_id, run, caller)


@router.get("/deliveries/{thread_id:any}")
async def show_delivery(
    thread_id: str, context: Context, caller: Annotated[Caller, may("download")]
) -> Delivery:
    """The outputs of research that has passed every gate."""
    run = await find_run(context, thread_id, caller)
    delivery = await delivery_of(run, context.artifacts)
    await context.runs.tell(FileDownloaded(reader=caller.id, what="outputs"), run)
    return delivery


@router.get("/previews/{thread_id:any}")
async def show_previews(
    thread_id: str, context: Context, caller: Annotated[Caller, may("download")]
) -> Previews:
    """The figures and rows that a study's gates show. Not for patient data."""
    run = await find_run(context, thread_id, caller)
    previews = await context.of(Studies).previews_to_keep(run, caller)
    await context.runs.tell(FileDownloaded(reader=caller.id, what="previews"), run)
    return previews


@router.delete("/studies/{thread_id:any}")
async def erase_study(
    thread_id: str, context: Context, caller: Annotated[Caller, may("delete")]
) -> Accepted:
    """Destroys the key of a study of patient data."""
    await context.projects.erase(await find_run(context, thread_id, caller), caller)
    return Accepted()
