"""What screening adds to the review service."""

from pathlib import Path

from markupsafe import Markup

from vouchline_contracts.api import ScreeningRequested
from vouchline_contracts.topology import REQUESTER
from vouchline_contracts.views.rule_text import describe
from vouchline_sdk.pages import PageRequest
from vouchline_sdk.review import (
    AppContext,
    Extension,
    KnownRun,
    MenuItem,
    NatsRequest,
    StackSettings,
)
from vouchline_sdk.storage import load_queries, retry_while_unavailable
from vouchline_workflows.screening import graphs
from vouchline_workflows.screening.api import ROUTERS
from vouchline_workflows.screening.models.assessments import in_reading_order
from vouchline_workflows.screening.pages import PAGES
from vouchline_workflows.screening.plugin import SCREENING_SUBJECT
from vouchline_workflows.screening.review import demo, hooks
from vouchline_workflows.screening.review.coded_ids import merged_ids
from vouchline_workflows.screening.review.imports import Imports
from vouchline_workflows.screening.review.parts import Screening

SQL = load_queries(__file__)
_SYNTHETIC = Markup(
    "This installation holds invented patients or trials."
    ' Each is marked <span class="tag synthetic">Synthetic</span>'
)


async def _start(context: AppContext) -> None:
    screening, service = context.of(Screening), context.service
    await retry_while_unavailable(screening.scheduler.freshness.notice_new_terms)
    service.in_background(screening.scheduler.keep_feeding())
    service.in_background(screening.scheduler.keep_looking_for_outdated())
    service.before_scrape.append(screening.lists.measure_waiting)
    if context.demo or StackSettings().synthetic_data:
        await demo.load(context.of(Imports))


async def _screen(context: AppContext, request: ScreeningRequested) -> KnownRun:
    thread_id = request.data.thread_id or request.id
    screenings = context.of(Screening).screenings
    return await screenings.start(thread_id, request.data, REQUESTER, request.traceparent)


async def _banner(context: AppContext) -> str:
    return _SYNTHETIC if await context.pool.fetchval(SQL["holds_synthetic_data"]) else ""


def _may_screen_everyone(page: PageRequest) -> bool:
    return page.may("screen", "decide") and not page.caller.scope.limits_anything


EXTENSION = Extension(
    workflows={
        graphs.SCREENING.name: hooks.ScreeningHooks,
        graphs.PROTOCOL.name: hooks.ProtocolHooks,
        graphs.ERASURE.name: hooks.ErasureHooks,
        graphs.PATIENT_IMPORT.name: hooks.PatientImportHooks,
        graphs.PATIENT_FETCH.name: hooks.PatientImportHooks,
        graphs.PAIRING.name: hooks.DataChangeHooks,
        graphs.TRIAL_IMPORT.name: hooks.DataChangeHooks,
        graphs.TRIAL_SYNC.name: hooks.DataChangeHooks,
    },
    routes=ROUTERS,
    pages=PAGES,
    templates=Path(__file__).parent / "pages" / "templates",
    filters={
        "may_screen_everyone": _may_screen_everyone,
        "english": describe,
        "in_reading_order": in_reading_order,
    },
    words={
        "needs_visit": "Needs a visit",
        "stale": "Too old",
        "ambiguous": "Unclear",
        "not_understood": "Read it yourself",
        "unchanged": "Unchanged since decided",
        "stuck": "Blocked or failed",
    },
    menu=[
        MenuItem("Queue", "/queue", lambda page: page.may("read_runs", "decide")),
        MenuItem("Cohorts", "/cohorts", lambda page: page.may("read_runs", "decide")),
        MenuItem("Trials", "/trials", lambda page: page.may("read_runs")),
        MenuItem("Patients", "/patients", lambda page: page.may("identify")),
        MenuItem("Import", "/import", lambda page: page.may("import") or page.may("publish")),
        MenuItem("Screening log", "/log", lambda page: page.may("download")),
    ],
    requests={SCREENING_SUBJECT: NatsRequest(ScreeningRequested, _screen)},
    start=_start,
    banner=_banner,
    merged_ids=merged_ids,
)
