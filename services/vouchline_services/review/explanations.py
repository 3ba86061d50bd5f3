"""Puts audited events into plain words: a run's story, or a sentence for each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from functools import partial

from vouchline_contracts import events
from vouchline_contracts.audit_api import Happening
from vouchline_contracts.chain import Link
from vouchline_contracts.envelope import Event, MalformedEvent, decode
from vouchline_shared.prose import some_of

_REFUSALS: dict[events.RefusalReason, str] = {
    "malformed": "it was no event",
    "poison": "handling it kept failing",
    "unknown_run": "there is no such run",
    "unknown_step": "the run has no such step",
    "unknown_review": "the run had asked nobody for that",
    "not_failed": "the run had not failed",
    "conflicting_id": "its id had been used for something else",
    "wrong_role": "that role has no say in this",
    "run_exists": "the run had been started otherwise",
    "run_over": "the run was over",
    "stale_attempt": "that attempt had been replaced",
    "conflicting_result": "the attempt had delivered something else",
    "outdated_review": "it was about something that the run no longer showed",
    "already_decided": "someone had decided already",
    "not_offered": "the step was taken, finished or not yet due",
    "own_work": "nobody verifies their own work",
    "too_late": "a decision was being carried out",
}
_ENDINGS = {
    "approved": "The run ended approved, because a person approved it.",
    "rejected": "The run ended rejected, because a person rejected it.",
    "cancelled": "The run was cancelled.",
    "completed": "The run completed.",
    "blocked": "The run is blocked: a check found faults, which no approval can lift.",
    "failed": "The run failed, because one of its steps did.",
}
_READS = {
    "run": "a screening",
    "screening_log": "the screening log",
    "import": "an import's receipts",
    "list": "a list",
    "source": "a source",
    "handover": "a handover",
}
_DOWNLOADS: dict[events.Download, str] = {
    "outputs": "the run's outputs",
    "output": "one of the run's outputs",
    "previews": "the figures of the run's gates",
    "attachment": "an attachment from the patient's record",
    "screening_log": "the screening log",
    "referrals": "the referrals",
    "audit": "an export of the audit",
}
# These would only repeat another event of the story, or bury it.
_NOT_IN_A_STORY = (
    events.RunStarted
    | events.StepOffered
    | events.ClaimRequested
    | events.LeaseGranted
    | events.StepAlive
    | events.StepSetAside
    | events.ReviewDecided
    | events.LiteratureJudged
)
_listed = partial(some_of, most=5)


def person_in(data: events.Payload) -> str | None:
    fields = ("requester", "reviewer", "reader", "worker")
    return next(filter(None, (getattr(data, field, None) for field in fields)), None)


def people_in(links: Sequence[Link]) -> set[str]:
    return {person for _, event in events_in(links) if (person := person_in(event.data))}


def explain(links: Sequence[Link], names: Mapping[str, str]) -> list[Happening]:
    emitters = {link.message.digest: link.message.emitter for link in links}
    story = []
    doubts = _Doubts()
    for link, event in sorted(events_in(links), key=lambda each: each[1].time):
        overruled = doubts.note(event.data)
        if isinstance(event.data, events.StepCompleted | events.StepFailed):
            texts = [*_tool_uses(link.message.emitter, event.data.tools)]
        elif isinstance(event.data, _NOT_IN_A_STORY):
            continue
        else:
            causer = emitters.get(event.causedigest or "", "a role")
            texts = [sentence(event.data, link.message.emitter, names, causer=causer) + overruled]
        when = {"time": event.time, "version": event.runversion, "position": link.position}
        story += [Happening.model_validate(when | {"text": text}) for text in texts]
    return story


class _Doubts:
    """Follows what checks left to a person, to say where a person overruled one."""

    def __init__(self) -> None:
        self._told: dict[tuple[str, int], str] = {}
        self._open: dict[str, str] = {}
        self._overruled: dict[str, str] = {}

    def note(self, data: events.Payload) -> str:
        """Gives what to add to the event's sentence."""
        match data:
            case events.StepCompleted():
                self._told.setdefault((data.step, data.attempt), _doubted(data))
            case events.ResultAccepted():
                self._forget([data.step])
                if data.gate == "needs_review":
                    told = self._told.get((data.step, data.attempt), "")
                    self._open[data.step] = f"the check at {data.step}{told}"
            case events.RunRevised():
                self._forget(data.outdated)
            case events.ReviewAccepted(approved=True) if data.step in self._open:
                self._overruled[data.step] = self._open.pop(data.step)
                return f" That overruled {self._overruled[data.step]}."
            case events.RunFinished(status="approved") if self._overruled:
                return f" A person overruled {_listed([*self._overruled.values()])}."
        return ""

    def _forget(self, steps: Sequence[str]) -> None:
        for step in steps:
            self._open.pop(step, None)
            self._overruled.pop(step, None)


def _doubted(data: events.StepCompleted) -> str:
    commit = f", on commit {data.commit[:12]}" if data.commit else ""
    return f" ({_listed(data.doubts)}{commit})" if data.doubts else ""


def events_in(links: Sequence[Link]) -> Iterator[tuple[Link, Event[events.Payload]]]:
    for link in links:
        try:
            event = decode(link.message.body)
        except MalformedEvent:
            continue
        # Anyone can write something that looks like a decision. Only the coordinator's are.
        if isinstance(event.data, events.Decision):
            speaks_for_itself = link.message.emitter == "coordinator"
        else:
            by_worker = isinstance(event.data, events.StepReport)
            speaks_for_itself = by_worker or link.message.emitter == "review"
        if speaks_for_itself:
            yield link, event


def sentence(
    data: events.Payload,
    emitter: str,
    names: Mapping[str, str],
    *,
    causer: str = "a role",
    workflow: str | None = None,
    pause: events.ReviewRequested | events.ReviewAccepted | None = None,
) -> str:
    """`pause` is another event about the pause that a decision answers, which names its step."""
    person = person_in(data)
    who = names.get(person, person) if person else emitter
    return (
        _of_a_decision(data, who, workflow, pause)
        or _of_a_notice(data, who)
        or _of_a_token(data, who)
        or _of_a_step(data, who)
        or _of_a_run(data, who, causer)
    )


def _of_a_decision(
    data: events.Payload,
    who: str,
    workflow: str | None,
    pause: events.ReviewRequested | events.ReviewAccepted | None,
) -> str:
    match data:
        case events.ReviewRequested(question=True):
            return f"{data.step} has a question for a person, showing {data.digest[:8]}."
        case events.ReviewRequested():
            return f"The run paused for a person at {data.step}, showing {data.digest[:8]}."
        case events.ReviewDecided():
            run = f"the {workflow.replace('_', ' ')} run" if workflow else "the run"
            what = f"approve {run}" if data.approved else f"reject {run}"
            if data.approved and isinstance(pause, events.ReviewRequested) and pause.question:
                what = f"answer the question of {run}"
            gate = pause.step if pause else f"its pause {data.review_id.rpartition('-')[2]}"
            return f"{who} decided to {what} at {gate}, having seen {data.digest[:8]}."
        case events.ReviewAccepted():
            return f"{who} {'approved' if data.approved else 'rejected'} it at {data.step}."
    return ""


def _of_a_notice(data: events.Payload, who: str) -> str:
    match data:
        case events.RequestRefused():
            return f"A request over NATS was turned away: {data.code.replace('_', ' ')}."
        case events.PatientDataRead():
            count = len(data.patients)
            whose = "one patient's" if count == 1 else f"{count:,} patients'"
            return f"{who} read {whose} data in {_READS[data.what]}."
        case events.PatientLookedUp():
            return (
                f"{who} looked up a record number, and found {_listed(data.patients) or 'nobody'}."
            )
        case events.PairingRequested(patients=(one, other), same=True):
            return f"{who} asked to merge the patient {one} into {other}."
        case events.PairingRequested(patients=(one, other)):
            return f"{who} said that the patients {one} and {other} are two people."
        case events.ErasureRequested():
            whom = f"the patient {_listed(data.patients)}" if data.patients else "the run's data"
            return f"{who} asked to erase {whom}."
        case events.FileDownloaded():
            which = f", whose SHA-256 begins {data.sha256[:16]}" if data.sha256 else ""
            return f"{who} downloaded {_DOWNLOADS[data.what]}{which}."
        case events.LiteratureJudged():
            records = defaultdict(list)
            for each in data.judged:
                records[each.verdict.replace("_", " ")].append(" and ".join(each.records))
            said = "; ".join(f"{verdict}: {_listed(keys)}" for verdict, keys in records.items())
            did = "resolved a disagreement" if data.resolves else "judged the review's records"
            return f"{who} {did} ({said})."
        case events.PageAcknowledged():
            return f"{who} acknowledged the page {data.digest[:8]}."
        case events.NoteLeft():
            what = f"a message for {data.to}" if data.to else "a checkpoint"
            return f"{who} left {what}: {data.digest[:8]}."
    return ""


def _of_a_token(data: events.Payload, who: str) -> str:
    match data:
        case events.TokenCreated():
            limits = f", for some {' and '.join(data.limited_to)}" if data.limited_to else ""
            without = f", without {', '.join(data.without)}" if data.without else ""
            return f"{who} created the {data.role} token {data.token_id}{limits}{without}."
        case events.TokenRevoked():
            return f"{who} revoked the token {data.token_id}."
    return ""


def _of_a_step(data: events.Payload, who: str) -> str:
    if not isinstance(data, events.OfAttempt):
        return ""
    attempt = f"attempt {data.attempt} of {data.step}"
    match data:
        case events.ClaimRequested():
            return f"{who} asked to be given {attempt}."
        case events.AttemptAssigned():
            to = who if data.worker else data.definition.role
            return f"{data.step} went to {to}, as attempt {data.attempt}."
        case events.StepAlive():
            return f"{who} reported that {attempt} was under way."
        case events.LeaseGranted():
            until = data.until.astimezone(UTC)
            return f"{attempt.capitalize()} was given until {until:%H:%M:%S} UTC to report again."
        case events.StepCompleted():
            left = f", and left a doubt to a person{_doubted(data)}" if data.doubts else ""
            return " ".join([f"{who} delivered {attempt}{left}.", *_tool_uses(who, data.tools)])
        case events.StepFailed():
            failure = f"{who} reported that {attempt} failed: {data.code}."
            return " ".join([failure, *_tool_uses(who, data.tools)])
        case events.StepSetAside():
            return f"The worker gave {attempt} back{', with a question' * data.question}."
        case events.AttemptSetAside():
            return f"{attempt.capitalize()} was set aside, and doesn't count."
        case events.ResultAccepted():
            made = ", ".join(f"{kind} {digest[:8]}" for kind, digest in data.outputs.items())
            gate = f" Its check: {data.gate}." if data.gate else ""
            return f"{attempt.capitalize()} was accepted{made and ': '}{made}.{gate}"
        case events.AttemptFailed(code="outdated"):
            return (
                f"{attempt.capitalize()} failed: outdated."
                " A file that the tasks rest on has changed in HEAD. Run the plan again."
            )
        case events.AttemptFailed():
            doubt = " Whether it took effect is unknown." if data.effect_unknown else ""
            return f"{attempt.capitalize()} failed: {data.code}.{doubt}"
    return ""


def _of_a_run(data: events.Payload, who: str, causer: str) -> str:
    match data:
        case events.RunRequested(workflow=workflow):
            return f"{who} asked for {workflow.name}, version {workflow.version}."
        case events.RunStarted(workflow=workflow):
            earlier = f", in place of {data.supersedes[:9]}" if data.supersedes else ""
            return f"A run of {workflow.name} started{earlier}."
        case events.RevisionRequested(head_moved="at_approval"):
            return f"An approval by {who} was refused: HEAD had moved. The work is verified again."
        case events.RevisionRequested(head_moved="at_merge"):
            return f"{who} found that HEAD had moved and the merge fails. Work goes on from there."
        case events.RevisionRequested():
            return f"{who} handed in a revision."
        case events.RunRevised():
            return f"The run was revised. Outdated: {', '.join(data.outdated) or 'nothing'}."
        case events.StepOffered():
            return f"{data.step} was offered to outside workers."
        case events.RetryScheduled() | events.StepsReopened():
            return f"It was tried again: {data.recovery_event}."
        case events.RetryRequested():
            found = f", having found that the effect was {data.effect}" if data.effect else ""
            return f"{who} asked for a retry{found}."
        case events.CancelRequested():
            return f"{who} asked to cancel the run."
        case events.InputRefused():
            about = f" about attempt {data.attempt} of {data.step}" if data.attempt else ""
            return f"A message from {causer}{about} was refused: {_REFUSALS[data.reason]}."
        case events.RunHalted() | events.RunFinished():
            return _ENDINGS[data.status]
    return ""


def _tool_uses(role: str, uses: Sequence[events.ToolUse]) -> Iterator[str]:
    if allowed := [f"{use.tool} ({use.calls})" for use in uses if not use.refusal]:
        yield f"{role} was allowed {', '.join(allowed)}."
    for use in uses:
        if use.refusal:
            yield f"{role} was refused {use.tool}: {use.refusal.replace('_', ' ')}."
