"""Our engine, with trivial handlers in place of five roles' and orders in place of HTTP.

The coordinator and the audit are the real services. Each role here is a process with its own
credentials, so the state travels in the kinds of artifact that it may read and write.
"""

import sys
from datetime import UTC, datetime

from tests.benchmarks.contenders.rounds import stepped, take_orders
from vouchline_clinical.facts import PatientProfile, Problem
from vouchline_contracts.api import ResumeBody
from vouchline_contracts.artifacts import Thread
from vouchline_contracts.topology import AUDIT_INPUT
from vouchline_contracts.views.assessments import Fault, Verification
from vouchline_contracts.workflows import Step, Workflow
from vouchline_shared import bus
from vouchline_shared.artifacts import kind_of
from vouchline_shared.service import run_service
from vouchline_shared.work.attempt import Done
from vouchline_shared.work.worker import work
from vouchline_workflows.screening.models.artifacts import LogEntry, Shortlist, Upload
from vouchline_workflows.screening.models.assessments import Assessment

SLOTS = 16
PATIENCE_SECONDS = 600
NOW = datetime.now(UTC)
_DECIDED = {
    "patient_id": "p",
    "outcome": "approved",
    "as_of": NOW,
    "decided_at": NOW,
    "reviewer_name": "",
}
# By role: the kind that it reads, how to find the state in that, and how to hand it on.
ROLES = {
    "intake": (
        Upload,
        lambda it: it.items[0]["state"],
        lambda state: PatientProfile(problems=(Problem(name=state),)),
    ),
    "retrieval": (
        PatientProfile,
        lambda it: it.problems[0].name,
        lambda state: Shortlist(trials=(), top=0, method=state),
    ),
    "eligibility": (
        Shortlist,
        lambda it: it.method,
        lambda state: Assessment(patient_id="p", as_of=NOW, terminology=state, candidates=()),
    ),
    "verifier": (
        Assessment,
        lambda it: it.terminology,
        lambda state: Verification(
            citations_checked=0, faults=(Fault(check="", trial_id="", message=state),)
        ),
    ),
    "governance": (
        Verification,
        lambda it: it.faults[0].message,
        lambda state: LogEntry(assessed=(), referrals=(), comment=state, **_DECIDED),
    ),
}


def workflow():
    steps = []
    for role, (read, _, handed_on) in ROLES.items():
        if role == "governance":
            shown = {"reads": ("verification",), "delivers": ("decision",), "human": True}
            steps.append(Step(name="human_review", role="review", needs=("verifier",), **shown))
        kinds = {"reads": (kind_of(read),), "delivers": (kind_of(type(handed_on(""))),)}
        steps.append(Step(name=role, role=role, needs=[each.name for each in steps[-1:]], **kinds))
    return Workflow(name="bench", steps=steps)


async def take_steps(service):
    read, state_in, handed_on = ROLES[service.role]

    async def step(attempt):
        return Done(await attempt.write(handed_on(stepped(state_in(await attempt.read(read))))))

    await work(service, {service.role: step}, slots=SLOTS)


async def front_door(service):
    """The review service's own parts, without its HTTP server."""
    from vouchline_services.review.context import AppContext
    from vouchline_services.review.extension import Hooks
    from vouchline_services.review.runs import NewRun
    from vouchline_services.review.tokens import Caller

    client = await bus.connect(service.settings)
    context, graph, caller = (
        AppContext(service, client),
        workflow(),
        Caller("bench", "Bench", frozenset()),
    )
    context.workflows[graph.name] = Hooks
    service.in_background(context.outbox.keep_sweeping())
    service.in_background(context.outcomes.keep_relaying())

    async def start(name, state):
        documents = (Thread(thread_id=name), Upload(items=({"state": state},)))
        run = await context.runs.start(
            NewRun(context.runs.id_of(name), graph, documents, caller.id, state.encode())
        )
        run = await context.runs.wait(run, PATIENCE_SECONDS)
        assert run.status == "paused_for_human_review"
        return run

    async def resume(run):
        await context.decisions.record(run, ResumeBody(approved=True), caller)
        run = await context.runs.wait(run, PATIENCE_SECONDS, lambda run: run.is_over)
        assert (run.status, run.state.recovery_events) == ("approved", ())

    await take_orders(start, resume, lambda: bus.drained(client, AUDIT_INPUT))
    service.stopping.set()


role = sys.argv[1]
sys.exit(run_service(role, front_door if role == "review" else take_steps))
