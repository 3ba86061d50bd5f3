"""The queue of screenings, and the register of patients."""

from typing import Annotated
from uuid import uuid4

from fastapi import APIRouter, Response

from vouchline_contracts.api import ScreeningBody
from vouchline_sdk.pages import PAGE_SIZE, AnyPage, PageRequest, PageRoute, checked, needs, redirect
from vouchline_workflows.screening.api.log import Offset
from vouchline_workflows.screening.models.worklists import WorkFilter
from vouchline_workflows.screening.review.parts import Screening

router = APIRouter(route_class=PageRoute)
Reviewer = Annotated[PageRequest, needs("read_runs", "decide")]
Identifier = Annotated[PageRequest, needs("identify")]
FILTERS = ("trial", "recommendation", "owner")


@router.get("/")
async def home(page: AnyPage) -> Response:
    if page.may("read_runs", "decide"):
        return redirect("/queue")
    return redirect("/audit" if page.may("read_audit") else "/trials")


@router.get("/queue")
async def queue(page: Reviewer) -> Response:
    wanted = work_filter(page, "to_review")
    return page.render(
        "queue.html",
        wanted=wanted,
        work=await page.of(Screening).lists.work(wanted, page.caller),
        shelves=await page.of(Screening).lists.shelves(wanted, page.caller),
        reviewers=await page.context.tokens.reviewers(),
    )


@router.post("/queue")
async def filter_queue(page: Reviewer) -> Response:
    return page.to_search_results(*FILTERS)


@router.get("/patients")
async def patients(page: Identifier, offset: Offset = 0) -> Response:
    found = await page.of(Screening).lists.patients(
        page.search or None, offset, PAGE_SIZE, page.caller
    )
    duplicates = await page.of(Screening).duplicates.count() if page.may("import") else None
    return page.render("patients.html", found=found, offset=offset, duplicates=duplicates)


@router.post("/patients")
async def search_patients(page: Identifier) -> Response:
    return page.to_search_results()


@router.post("/screenings")
async def screen(page: Annotated[PageRequest, needs("screen", "read_runs")]) -> Response:
    trials = page.caller.scope.trials or ""
    body = checked(ScreeningBody, patient_id=page.field("patient_id"), trials=trials)
    body = await page.of(Screening).scopes.limit(page.caller.scope, body)
    run = await page.of(Screening).screenings.start(
        f"screening-{uuid4().hex[:12]}", body, page.caller.id
    )
    return redirect(f"/runs/{(await page.context.runs.wait(run, 2)).run_id}")


def work_filter(page: PageRequest, default_shelf: str) -> WorkFilter:
    names = (*FILTERS, "patient_id", "one_away", "criterion", "verdict", "offset")
    return checked(
        WorkFilter,
        **{name: page.asked(name) for name in names},
        shelf=page.asked("shelf") or default_shelf,
        search=page.search,
        names=page.may("identify"),
        limit=PAGE_SIZE,
    )
