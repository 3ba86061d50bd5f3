"""A patient's handover, a ward's, and the records behind them."""

from collections import Counter, defaultdict
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from vouchline_clinical.outline import marked_lines
from vouchline_clinical.sources.settings import FhirAddress
from vouchline_sdk.pages import (
    PAGE_SIZE,
    Decider,
    PageRequest,
    PageRoute,
    Reader,
    RunId,
    checked,
    needs,
    redirect,
)
from vouchline_sdk.review import Refusal, invalid
from vouchline_sdk.routes import Position
from vouchline_workflows.handover.api import settled
from vouchline_workflows.handover.models.api import (
    MOST_ON_A_WARD,
    HandoverBody,
    WardBody,
    ward_path,
)
from vouchline_workflows.handover.models.summary import NEWS, OUT_OF_RANGE, PageSection, Summary
from vouchline_workflows.handover.models.words import Words, local_time
from vouchline_workflows.handover.pages.trends import trends_of, uncharted
from vouchline_workflows.handover.review.handovers import Handovers

router = APIRouter(prefix="/handovers", route_class=PageRoute)
Asker = Annotated[PageRequest, needs("read_runs", "screen")]


@router.get("")
async def handovers_page(page: Reader) -> Response:
    return await _form(page)


@router.post("")
async def make(page: Asker) -> Response:
    handovers = page.of(Handovers)
    asked: dict[str, object] = {name: page.field(name) for name in ("cutoff", "timezone", "hours")}
    asked |= {name: bool(page.field(name)) for name in ("whole_stay", "live")}
    patient = {name: page.field(name) for name in ("patient_id", "patient", "encounter")}
    try:
        if ward := page.field("ward"):
            if any(patient.values()):
                raise invalid("invalid_request", "Give a ward or a patient, not both.")
            body = checked(WardBody, ward=ward, **asked)
            runs, gone_since = await handovers.start_ward(body, page.caller)
            return redirect(ward_path([each.run_id for each in runs], gone_since))
        if not (patient["patient_id"] or patient["patient"]):
            raise invalid("invalid_request", "Give a ward or a patient.")
        _, run = await handovers.start(checked(HandoverBody, **patient, **asked), page.caller)
        (run,) = await settled(page.context, [run])
        if run.status != "completed":
            await handovers.view(run, page.caller)
    except Refusal as refusal:
        return await _form(page, refusal)
    return redirect(f"/handovers/{run.run_id}")


@router.get("/ward")
async def ward_page(
    page: Reader,
    run: Annotated[
        list[Annotated[str, Field(pattern=r"^\w{1,64}$")]],
        Query(min_length=1, max_length=MOST_ON_A_WARD),
    ],
    out_of_scope: Position = 0,
) -> Response:
    handovers = page.of(Handovers)
    runs = await settled(page.context, [await handovers.find(each, page.caller) for each in run])
    return _page(page, "ward.html", ward=await handovers.ward(runs, page.caller, out_of_scope))


@router.get("/{run_id}")
async def handover_page(run_id: RunId, page: Reader) -> Response:
    (run,) = await settled(page.context, [await page.of(Handovers).find(run_id, page.caller)])
    return _page(page, "handover.html", view=await page.of(Handovers).view(run, page.caller))


@router.post("/{run_id}")
async def acknowledge(run_id: RunId, page: Decider) -> Response:
    handovers = page.of(Handovers)
    await handovers.acknowledge(await handovers.find(run_id, page.caller), page.caller)
    return redirect(page.with_query())


@router.get("/{run_id}/source")
async def source_page(
    run_id: RunId,
    section: PageSection,
    item: Position,
    page: Annotated[PageRequest, needs("read_runs", "identify")],
) -> Response:
    handovers = page.of(Handovers)
    run = await handovers.find(run_id, page.caller)
    source = await handovers.source(run, section, item, page.caller)
    lines = [line for line, _ in marked_lines(source.resource, "")]
    return _page(page, "handover_source.html", source=source, lines=lines, run_id=run_id)


async def _form(page: PageRequest, problem: Refusal | None = None) -> Response:
    recent = await page.of(Handovers).recent(page.caller, PAGE_SIZE)
    has_server = bool(FhirAddress().url)
    return page.render("handovers.html", problem, recent=recent, has_server=has_server)


def _page(page: PageRequest, template: str, **values: object) -> Response:
    wanted = page.asked("lang") or page.request.headers.get("Accept-Language", "")
    words = Words("zh" if wanted.lower().startswith("zh") else "en")
    helpers = {
        "trends_of": trends_of,
        "uncharted": uncharted,
        "by_reason": partial(_by_reason, words),
        "local": local_time,
        "out_of_range": OUT_OF_RANGE,
        "notable": OUT_OF_RANGE | NEWS,
    }
    language = "zh-Hans" if words.language == "zh" else "en"
    return page.render(template, None, say=words, language=language, **helpers, **values)


def _by_reason(words: Words, summary: Summary) -> dict[str, list[str]]:
    """Each reason once, with what it is about."""
    about: dict[str, Counter[str]] = defaultdict(Counter)
    for each in summary.to_confirm:
        name = each.display or words.label(each.section or each.source_record_id or "")
        about[each.reason][name] += 1
    return {
        reason: [name if count == 1 else f"{name} ×{count}" for name, count in names.items()]
        for reason, names in about.items()
    }
