"""Routes that prove, export and explain the audit."""

import contextlib
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from vouchline_contracts.audit_api import AuditFilter, AuditPage, Explanation, Parked
from vouchline_contracts.chain import AuditVerdict
from vouchline_contracts.events import FileDownloaded
from vouchline_services.review.context import AppContext
from vouchline_services.review.explanations import explain, people_in
from vouchline_services.review.http.guard import Context, TokenRoute, may
from vouchline_services.review.runs import KnownRun
from vouchline_services.review.tokens import Caller
from vouchline_shared.artifacts import Missing
from vouchline_shared.refusals import conflict, not_found

router = APIRouter(prefix="/v1/audit", route_class=TokenRoute, tags=["audit"])


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


@router.get("/verification", dependencies=[may("read_audit")])
async def verify_audit(context: Context) -> AuditVerdict:
    return await context.audit.verify()


@router.get("/events", response_class=JsonLines, status_code=200)
async def export_audit(
    context: Context, caller: Annotated[Caller, may("download")], thread_id: str | None = None
) -> JsonLines:
    """Every event, or one run's, as one JSON object a line."""
    run = None if thread_id is None else await _find(context, thread_id, caller)
    await context.runs.tell(FileDownloaded(reader=caller.id, what="audit"), run)
    return JsonLines(
        context.audit.export(run.run_id if run else None, await context.audit.bounds())
    )


@router.get("/search", dependencies=[may("read_audit")])
async def search_audit(wanted: Annotated[AuditFilter, Query()], context: Context) -> AuditPage:
    return await context.audit_search.search(wanted)


@router.get("/parked", dependencies=[may("read_audit")])
async def list_parked(context: Context) -> list[Parked]:
    """The latest 1,000 messages that the coordinator could do nothing with."""
    return await context.audit.parked()


@router.get("/explanation")
async def explain_run(
    thread_id: str, context: Context, caller: Annotated[Caller, may()]
) -> Explanation:
    """Why the run stands as it does. For those who may read the run, or the audit."""
    reads_runs = "read_runs" in caller.permissions
    caller.require("read_runs" if reads_runs else "read_audit")
    run = await _find(context, thread_id, caller)
    await context.check_scope(run, caller.scope)
    links = await context.audit.of_run(run.run_id)
    happenings = explain(links, await context.tokens.names(people_in(links)))
    versions = {}
    if reads_runs and not run.pruned:
        # An erased patient's run can still be explained.
        with contextlib.suppress(Missing):
            view = await context.views.run(thread_id, run, caller)
            made_with = view.model_dump(include={"compiler", "reader", "terminology"})
            versions = {name: version for name, version in made_with.items() if version}
            versions |= {each.trial_id: each.trial_version for each in view.candidates}
    return Explanation(
        thread_id=thread_id, run_id=run.run_id, happenings=tuple(happenings), versions=versions
    )


async def _find(context: AppContext, thread_id: str, caller: Caller) -> KnownRun:
    """Those who search the audit see runs by their ids, and so may name them that way."""
    run_ids = [context.runs.id_of(thread_id)]
    if "read_audit" in caller.permissions:
        run_ids = await context.audit_search.runs_called(thread_id)
    if len(run_ids) > 1:
        raise conflict("ambiguous_run", "Several runs have an id that begins so. Give more of it.")
    if run_ids and (run := await context.runs.find(run_ids[0])):
        return run
    raise not_found("unknown_thread", "No run has this thread_id.")
