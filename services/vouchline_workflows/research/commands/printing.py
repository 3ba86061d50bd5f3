"""Research in a terminal."""

import shlex
from collections.abc import Iterator

from vouchline_contracts.api import RunView
from vouchline_contracts.views.literature import Sifted
from vouchline_sdk.cli import harmless, program
from vouchline_shared.prose import counted
from vouchline_workflows.research.models.artifacts import GATES

_AT_A_GATE = "A person now decides. To correct an input instead, run the file again."
_AWAITING = {
    "approve_strategy": "A person now approves the strategy. To change it, run the file again.",
    "screen": "Screen under Projects in the pages (`{program} sign-in`), or begin with"
    " `{program} literature records {thread}`. Then:",
    "confirm": "Confirm the evidence in the pages, or begin with"
    " `{program} literature evidence {thread}`. Then:",
}


def print_research(run: RunView) -> None:
    for line in (f"Run {run.thread_id}", *_review(run), *_gates(run), *_conclusion(run)):
        print(harmless(line))


def _review(run: RunView) -> Iterator[str]:
    if not (review := run.literature):
        return
    yield review.question
    if review.awaiting == "approve_strategy" and (strategy := review.strategy):
        yield from (f"  {each.name}: {', '.join(each.terms)}" for each in strategy.concepts)
        yield from (f"  Include: {each}" for each in strategy.include)
        yield from (f"  Exclude: {each}" for each in strategy.exclude)
        for query in strategy.queries:
            yield f"{query.database}: {query.text}"
            yield from (f"  {name}={value}" for name, value in query.parameters.items())
            yield from (f"  {each}" for each in query.notes)
    if review.awaiting in ("data_gate", "screen"):
        yield from (f"  {each.source}: {counted(each.parsed, 'record')}" for each in review.sources)
    if review.screening:
        yield progress_of(review.screening)
    yield from held_by(run)
    yield from (f"- {e.claim.assertion.text} {e.balance.text}" for e in review.answers)


def held_by(run: RunView) -> Iterator[str]:
    if run.literature and (waiting := run.literature.disagreements):
        command = f"{program()} literature disagreements {shlex.quote(run.thread_id)}"
        yield f"A person must resolve {counted(waiting, 'disagreement')}: {command}"


def how_to_unblock(run: RunView) -> str:
    """After its data gate, a review rests on judgements, which the file doesn't hold."""
    blocked = {name for name, gate in run.gates.items() if gate.status == "blocked"}
    if not run.literature or blocked.isdisjoint(("method", "conclusion")):
        return "Correct the input, and run the file again."
    command, thread = program(), shlex.quote(run.thread_id)
    return (
        "Correct the evidence, and approve it again:\n"
        f"  {command} literature exclude {thread} RECORD --after-reading --reason WHY\n"
        f"  {command} literature evidence {thread}    (to confirm or discard a passage)\n"
        f"  {command} review {thread} --approve"
        + ("\nTo change a claim instead, run the file again." if "conclusion" in blocked else "")
    )


def progress_of(counts: Sifted) -> str:
    decided = (
        f"{counts.include:,} included, {counts.exclude:,} excluded, {counts.undecided:,} to go"
    )
    decided += f", {counts.disputed:,} disputed" if counts.disputed else ""
    pairs = f", {counted(counts.open_pairs, 'doubtful pair')}" if counts.open_pairs else ""
    return f"Screening: {decided}; {counted(counts.merged, 'duplicate')} merged{pairs}."


def _gates(run: RunView) -> Iterator[str]:
    for name in GATES:
        gate = run.gates.get(name)
        by = f", decided by {gate.decided_by}" if gate and gate.decided_by else ""
        status = gate.status.replace("_", " ") if gate else "not reached"
        yield f"{name.capitalize()} gate: {status}{by}"
        for each in gate.findings if gate and gate.status != "passed" else ():
            if each.status != "passed":
                message = each.message.replace("\n", "\n    ")
                yield f"  {each.check} ({each.status.replace('_', ' ')}): {message}"
    if run.study and run.study.contrast:
        yield f"Contrast: {run.study.contrast}"
    if run.study and run.study.outputs:
        yield from (f"- {each.text}" for each in run.study.claims)


def _conclusion(run: RunView) -> Iterator[str]:
    thread = shlex.quote(run.thread_id)
    if run.status == "paused_for_human_review":
        awaiting = _AWAITING.get(run.literature.awaiting or "") if run.literature else None
        yield (awaiting or _AT_A_GATE).format(program=program(), thread=thread)
        if run.study and run.study.patient_data:
            yield f"  The figures are under Projects in the pages (`{program()} sign-in`)."
        elif run.study:
            yield f"  {program()} studies preview {thread}    (its figures)"
        yield f"  {program()} review {thread} --approve    (or --reject)"
    elif run.status == "blocked":
        yield f"Blocked, so nothing was written. {how_to_unblock(run)}"
    elif run.status == "failed":
        failures = ", ".join(f"{each.name} ({each.failure})" for each in run.steps if each.failure)
        yield f"Failed at {failures}. To try again: {program()} retry {thread}"
    else:
        yield f"The run is {run.status}."
