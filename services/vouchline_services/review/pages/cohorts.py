"""Cohorts: starting one, its funnel and worklist, and signing off those who are ruled out."""

from typing import Annotated

from fastapi import APIRouter, Response

from vouchline_contracts.api import OUTDATED_BECAUSE
from vouchline_contracts.workbench import CohortBody, SignOffBody
from vouchline_services.review.http import worklist_routes
from vouchline_services.review.http.worklist_routes import CohortId
from vouchline_services.review.pages.guard import PageRoute
from vouchline_services.review.pages.lists import FILTERS, Reviewer, work_filter
from vouchline_services.review.pages.visit import Visit, checked, needs, redirect
from vouchline_services.review.refusals import Refusal, forbidden, invalid

router = APIRouter(prefix="/cohorts", route_class=PageRoute)


@router.get("")
async def cohorts_page(visit: Reviewer) -> Response:
    return await _list(visit)


@router.post("")
async def start_cohort(visit: Annotated[Visit, needs("read_runs", "decide", "screen")]) -> Response:
    day = visit.field("as_of")
    try:
        body = checked(
            CohortBody,
            trial=visit.field("trial"),
            name=visit.field("name"),
            # To the end of that day, so that its own results count.
            as_of=f"{day}T23:59:59Z" if day and "T" not in day else day,
            patients=await _imported_patients(visit) if visit.field("import_id") else "",
        )
        cohort = await worklist_routes.start_cohort(body, visit.desk, visit.caller)
    except Refusal as refusal:
        return await _list(visit, refusal)
    return redirect(f"/cohorts/{cohort.cohort_id}")


@router.get("/{cohort_id}")
async def cohort_page(cohort_id: CohortId, visit: Reviewer) -> Response:
    return await _show(visit, cohort_id)


@router.post("/{cohort_id}")
async def filter_or_sign_off(cohort_id: CohortId, visit: Reviewer) -> Response:
    """One address, so that a sign-off has the page's filter, and a refusal keeps it."""
    if "digest" in visit.form:
        return await _sign_off(visit, cohort_id)
    return visit.to_search_results(*FILTERS)


@router.get("/{cohort_id}/progress")
async def progress(cohort_id: CohortId, visit: Reviewer) -> Response:
    cohort = await visit.desk.cohorts.view(cohort_id, visit.caller)
    return visit.page("cohort_progress.html", cohort=cohort)


@router.post("/{cohort_id}/close")
async def close(
    cohort_id: CohortId, visit: Annotated[Visit, needs("read_runs", "decide", "steer")]
) -> Response:
    await visit.desk.cohorts.close(cohort_id, visit.caller)
    return redirect(f"/cohorts/{cohort_id}")


async def _sign_off(visit: Visit, cohort_id: str) -> Response:
    try:
        body = checked(
            SignOffBody,
            digest=visit.field("digest"),
            comment=visit.field("comment"),
            filter=work_filter(visit, "all"),
        )
        await visit.desk.cohorts.sign_off(cohort_id, body, visit.caller)
    except Refusal as refusal:
        return await _show(visit, cohort_id, refusal)
    return redirect(f"/cohorts/{cohort_id}?shelf=decided")


async def _list(visit: Visit, problem: Refusal | None = None) -> Response:
    cohorts = await visit.desk.cohorts.all(visit.caller)
    trials = await visit.desk.protocols.search(None, 0, 200, visit.caller.scope)
    return visit.page("cohorts.html", problem, cohorts=cohorts, trials=trials)


async def _show(visit: Visit, cohort_id: str, problem: Refusal | None = None) -> Response:
    desk, wanted = visit.desk, work_filter(visit, "all")
    return visit.page(
        "cohort.html",
        problem,
        cohort=await desk.cohorts.view(cohort_id, visit.caller, with_funnel=True),
        causes=OUTDATED_BECAUSE,
        wanted=wanted,
        work=await desk.cohorts.worklist(cohort_id, wanted, visit.caller),
        shelves=await desk.lists.shelves(wanted, visit.caller, cohort_id),
        reviewers=await desk.tokens.reviewers(),
    )


async def _imported_patients(visit: Visit) -> list[str]:
    if visit.caller.scope.limits_anything:
        raise forbidden("out_of_scope", "A limited token can't screen the patients of an import.")
    done = await visit.desk.imports.view(visit.field("import_id"), 0, visit.caller.id)
    if patients := [each.id for each in done.receipts if each.id]:
        return patients
    raise invalid("no_patients", "That import brought no patient.")
