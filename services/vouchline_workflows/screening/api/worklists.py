"""Routes for the queue and for cohorts."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Path, Query

from vouchline_sdk.review import Caller
from vouchline_sdk.routes import Context, TokenRoute, may
from vouchline_workflows.screening.models.worklists import (
    CohortBody,
    CohortView,
    CohortWorkList,
    SignedOff,
    SignOffBody,
    WorkFilter,
    WorkList,
)
from vouchline_workflows.screening.review.parts import Screening

router = APIRouter(prefix="/v1", route_class=TokenRoute, tags=["worklists"])
# A requester reads the runs whose thread it knows. Only a reviewer may list them.
Reviewer = Annotated[Caller, may("read_runs", "decide")]
CohortId = Annotated[str, Path(pattern=r"^\w{1,64}$")]
Filter = Annotated[WorkFilter, Query()]


@router.get("/screenings")
async def list_screenings(wanted: Filter, context: Context, caller: Reviewer) -> WorkList:
    """Each patient's latest screenings. `shelf=to_review` is the review queue."""
    return await context.of(Screening).lists.work(wanted, caller)


@router.post("/screenings/search")
async def search_screenings(wanted: WorkFilter, context: Context, caller: Reviewer) -> WorkList:
    """The same list, with the filters in the body, which no proxy logs."""
    return await list_screenings(wanted, context, caller)


@router.post("/cohorts", status_code=HTTPStatus.ACCEPTED, dependencies=[may("screen")])
async def start_cohort(body: CohortBody, context: Context, caller: Reviewer) -> CohortView:
    """The same request gives the same cohort, and screens only those who need it."""
    (trial_id,) = await context.of(Screening).screenings.trials((body.trial,))
    cohort_id = await context.of(Screening).cohorts.start(
        body.model_copy(update={"trial": trial_id}), caller
    )
    return await context.of(Screening).cohorts.view(cohort_id, caller)


@router.get("/cohorts")
async def list_cohorts(context: Context, caller: Reviewer) -> list[CohortView]:
    return await context.of(Screening).cohorts.all(caller)


@router.get("/cohorts/{cohort_id}")
async def show_cohort(
    cohort_id: CohortId, context: Context, caller: Reviewer, funnel: bool = True
) -> CohortView:
    """It is done when `pending` is 0."""
    return await context.of(Screening).cohorts.view(cohort_id, caller, with_funnel=funnel)


@router.get("/cohorts/{cohort_id}/patients")
async def show_worklist(
    cohort_id: CohortId, wanted: Filter, context: Context, caller: Reviewer
) -> CohortWorkList:
    """The most promising first."""
    return await context.of(Screening).cohorts.worklist(cohort_id, wanted, caller)


@router.post("/cohorts/{cohort_id}/patients/search")
async def search_worklist(
    cohort_id: CohortId, wanted: WorkFilter, context: Context, caller: Reviewer
) -> CohortWorkList:
    """The same list, with the filters in the body, which no proxy logs."""
    return await show_worklist(cohort_id, wanted, context, caller)


@router.post("/cohorts/{cohort_id}/sign-off")
async def sign_off(
    cohort_id: CohortId, body: SignOffBody, context: Context, caller: Reviewer
) -> SignedOff:
    """Accepts the ruled-out screenings that pass `filter` and aren't someone else's."""
    return SignedOff(
        signed_off=await context.of(Screening).cohorts.sign_off(cohort_id, body, caller)
    )


@router.post("/cohorts/{cohort_id}/close", dependencies=[may("steer")])
async def close_cohort(cohort_id: CohortId, context: Context, caller: Reviewer) -> CohortView:
    """Cancels the screenings that nobody has decided, and stops following changes."""
    await context.of(Screening).cohorts.close(cohort_id, caller)
    return await context.of(Screening).cohorts.view(cohort_id, caller)
