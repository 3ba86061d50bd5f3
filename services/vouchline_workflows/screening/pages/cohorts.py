"""Cohorts: starting one, its funnel and worklist, and signing off those who are ruled out."""

from typing import Annotated

from fastapi import APIRouter, Response

from vouchline_sdk.pages import PageRequest, PageRoute, checked, needs, redirect
from vouchline_sdk.review import Refusal, forbidden, invalid
from vouchline_workflows.screening.api import worklists
from vouchline_workflows.screening.api.worklists import CohortId
from vouchline_workflows.screening.models.api import OUTDATED_BECAUSE
from vouchline_workflows.screening.models.worklists import CohortBody, SignOffBody
from vouchline_workflows.screening.pages.lists import FILTERS, Reviewer, work_filter
from vouchline_workflows.screening.review.imports import Imports
from vouchline_workflows.screening.review.parts import Screening
from vouchline_workflows.screening.review.protocols import Protocols

router = APIRouter(prefix="/cohorts", route_class=PageRoute)


@router.get("")
async def cohorts_page(page: Reviewer) -> Response:
    return await _list(page)


@router.post("")
async def start_cohort(
    page: Annotated[PageRequest, needs("read_runs", "decide", "screen")],
) -> Response:
    day = page.field("as_of")
    try:
        body = checked(
            CohortBody,
            trial=page.field("trial"),
            name=page.field("name"),
            # To the end of that day, so that its own results count.
            as_of=f"{day}T23:59:59Z" if day and "T" not in day else day,
            patients=await _imported_patients(page) if page.field("import_id") else "",
        )
        cohort = await worklists.start_cohort(body, page.context, page.caller)
    except Refusal as refusal:
        return await _list(page, refusal)
    return redirect(f"/cohorts/{cohort.cohort_id}")


@router.get("/{cohort_id}")
async def cohort_page(cohort_id: CohortId, page: Reviewer) -> Response:
    return await _show(page, cohort_id)


@router.post("/{cohort_id}")
async def filter_or_sign_off(cohort_id: CohortId, page: Reviewer) -> Response:
    """One address, so that a sign-off has the page's filter, and a refusal keeps it."""
    if "digest" in page.form:
        return await _sign_off(page, cohort_id)
    return page.to_search_results(*FILTERS)


@router.get("/{cohort_id}/progress")
async def progress(cohort_id: CohortId, page: Reviewer) -> Response:
    cohort = await page.of(Screening).cohorts.view(cohort_id, page.caller)
    return page.render("cohort_progress.html", cohort=cohort)


@router.post("/{cohort_id}/close")
async def close(
    cohort_id: CohortId, page: Annotated[PageRequest, needs("read_runs", "decide", "steer")]
) -> Response:
    await page.of(Screening).cohorts.close(cohort_id, page.caller)
    return redirect(f"/cohorts/{cohort_id}")


async def _sign_off(page: PageRequest, cohort_id: str) -> Response:
    try:
        body = checked(
            SignOffBody,
            digest=page.field("digest"),
            comment=page.field("comment"),
            filter=work_filter(page, "all"),
        )
        await page.of(Screening).cohorts.sign_off(cohort_id, body, page.caller)
    except Refusal as refusal:
        return await _show(page, cohort_id, refusal)
    return redirect(f"/cohorts/{cohort_id}?shelf=decided")


async def _list(page: PageRequest, problem: Refusal | None = None) -> Response:
    cohorts = await page.of(Screening).cohorts.all(page.caller)
    trials = await page.of(Protocols).search(None, 0, 200, page.caller.scope)
    return page.render("cohorts.html", problem, cohorts=cohorts, trials=trials)


async def _show(page: PageRequest, cohort_id: str, problem: Refusal | None = None) -> Response:
    context, wanted = page.context, work_filter(page, "all")
    return page.render(
        "cohort.html",
        problem,
        cohort=await context.of(Screening).cohorts.view(cohort_id, page.caller, with_funnel=True),
        causes=OUTDATED_BECAUSE,
        wanted=wanted,
        work=await context.of(Screening).cohorts.worklist(cohort_id, wanted, page.caller),
        shelves=await context.of(Screening).lists.shelves(wanted, page.caller, cohort_id),
        reviewers=await context.tokens.reviewers(),
    )


async def _imported_patients(page: PageRequest) -> list[str]:
    if page.caller.scope.limits_anything:
        raise forbidden("out_of_scope", "A limited token can't screen the patients of an import.")
    done = await page.of(Imports).view(page.field("import_id"), 0, page.caller.id)
    if patients := [each.id for each in done.receipts if each.id]:
        return patients
    raise invalid("no_patients", "That import brought no patient.")
