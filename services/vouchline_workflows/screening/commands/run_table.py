"""A run as a research coordinator reads it in a terminal."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping

from rich import box
from rich.table import Table
from rich.text import Text

from vouchline_contracts.api import RunView
from vouchline_contracts.views.assessments import Candidate, Verdict
from vouchline_contracts.views.values import Evidence
from vouchline_sdk.cli import console, harmless, program
from vouchline_shared.prose import counted
from vouchline_workflows.screening.commands.rule_list import print_rules, print_target
from vouchline_workflows.screening.models.api import OUTDATED_BECAUSE
from vouchline_workflows.screening.models.assessments import in_reading_order

CITATIONS_SHOWN = 3
SOURCE_CHARACTERS = 32
_RECOMMENDATIONS = {
    "candidate": ("Candidate", "bold green"),
    "needs_information": ("Needs information", "bold yellow"),
    "not_eligible": ("Not eligible", "bold red"),
}
_REASONS = {
    "no_record": "no record",
    "stale": "too old",
    "ambiguous": "unclear",
    "needs_visit": "needs a visit",
    "not_understood": "read it yourself",
    "source_unavailable": "source unavailable",
}
_STYLES = {"against": "bold red", "conflict": "bold magenta", "for": "green"}


def print_table(run: RunView, *, brief: bool) -> None:
    """The summary comes last, since that is what stays on the screen."""
    out = console()
    for candidate in () if brief else run.candidates:
        out.print(_heading(candidate))
        out.print(_criteria(candidate, run.plain_quotes))
    if run.proposal and not brief:
        proposed = run.proposal.criteria
        print_target(run.proposal.target)
        corrected = [position for position, each in enumerate(proposed) if each.corrected]
        drafted = [position for position, each in enumerate(proposed) if each.drafted_by]
        print_rules([each.criterion for each in proposed], corrected, drafted)
    out.print(_about(run))
    if run.candidates:
        out.print(_summary(run))
    for line in _conclusion(run):
        out.print(harmless(line), soft_wrap=True)


def _heading(candidate: Candidate) -> Text:
    facts = [candidate.trial_status.replace("_", " ").lower(), *candidate.retrieved_because]
    return Text.assemble(
        (f"{candidate.trial_id}  ", "bold"),
        _RECOMMENDATIONS[candidate.outcome],
        "  SYNTHETIC" if candidate.synthetic else "",
        f"\n{harmless(candidate.title)}\n",
        (harmless("; ".join(facts)), "dim"),
        *(f"\n{harmless(each.in_english)}" for each in candidate.signs),
    )


def _criteria(candidate: Candidate, plain: Mapping[str, str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, expand=True, pad_edge=False)
    table.add_column("#", justify="right", no_wrap=True)
    table.add_column("Kind", no_wrap=True)
    table.add_column("Criterion", ratio=5, overflow="fold")
    table.add_column("Verdict", width=18)
    table.add_column("Evidence", ratio=4, overflow="fold")
    for position, verdict in in_reading_order(candidate.criteria):
        text = verdict.text + (f" (cohort: {verdict.cohort})" if verdict.cohort else "")
        citations = _first([_citation(each, plain) for _, each in verdict.evidence_besides_leads])
        citations += _first(
            [
                Text.assemble((f"Lead {number}, not proof: ", "yellow"), _citation(each, plain))
                for number, each in enumerate(verdict.leads, 1)
            ]
        )
        if verdict.would_settle:
            citations.append(Text(harmless(f"Would settle it: {verdict.would_settle}"), "dim"))
        if verdict.expires:
            citations.append(Text(f"May lapse on {verdict.expires:%Y-%m-%d}", "dim"))
        if override := verdict.override:
            said = f"Overridden to {override.status.replace('_', ' ')}: {override.reason}"
            citations.append(Text(harmless(override.reason if override.presumed else said), "bold"))
        cells = (harmless(text), _verdict(verdict), Text("\n").join(citations))
        table.add_row(str(position + 1), verdict.kind, *cells)
    return table


def _verdict(verdict: Verdict) -> Text:
    remarks = [_REASONS[verdict.reason]] if verdict.reason else []
    if verdict.rules_out:
        remarks.append("RULES OUT")
    if verdict.by == "model":
        remarks.append("model's proposal")
    status = "presumed clear" if verdict.presumed else verdict.status.replace("_", " ")
    words = status + (": " if remarks else "") + ", ".join(remarks)
    return Text(words, _STYLES.get(verdict.bearing, ""))


def _first(citations: list[Text]) -> list[Text]:
    more = len(citations[CITATIONS_SHOWN:])
    return citations[:CITATIONS_SHOWN] + [Text(f"and {more} more", "dim")] * bool(more)


def _citation(evidence: Evidence, plain: Mapping[str, str]) -> Text:
    quote = " ".join(plain.get(evidence.quote, evidence.quote).split())
    before, after = evidence.label_around(quote)
    day = f", {evidence.effective_time[:10]}" if evidence.effective_time else ""
    source = Text(harmless(evidence.source), "dim")
    source.truncate(SOURCE_CHARACTERS, overflow="ellipsis")
    return Text.assemble(harmless(before + quote + after + day), "\n", source)


def _about(run: RunView) -> Text:
    about = Text(f"Run {harmless(run.thread_id)}", "bold")
    if known_as := run.source_id or run.patient_id:
        about.append(f": patient {harmless(known_as)}")
    if run.synthetic:
        about.append(" (SYNTHETIC)")
    if run.as_of:
        about.append(f", as of {run.as_of:%Y-%m-%d %H:%M %Z}")
    return about


def _summary(run: RunView) -> Table:
    table = Table(box=box.SIMPLE_HEAD, expand=True, pad_edge=False)
    table.add_column("Trial", no_wrap=True)
    table.add_column("Title", ratio=1, no_wrap=True)
    table.add_column("Recommendation", no_wrap=True)
    for heading in ("For", "Against", "Open", "Presumed"):
        table.add_column(heading, justify="right")
    for candidate in run.candidates:
        counts = Counter(each.as_reviewed().bearing for each in candidate.criteria)
        still_open = counts["open"] + counts["conflict"]
        numbers = (counts["for"], counts["against"], still_open, counts["presumed"])
        recommendation = Text(*_RECOMMENDATIONS[candidate.outcome])
        title = harmless(candidate.title)
        table.add_row(candidate.trial_id, title, recommendation, *map(str, numbers))
    return table


def _standing(run: RunView) -> Iterator[str]:
    if run.supersedes and run.candidates:
        yield f"Since {run.supersedes}, {'this has' if run.changes else 'nothing has'} changed."
    for change in run.changes:
        before = f"{change.before or 'absent'} {'; '.join(change.quotes_before)}".strip()
        after = f"{change.after or 'absent'} {'; '.join(change.quotes_after)}".strip()
        yield f"  {change.trial_id}, {change.text}: was {before}; now {after}"
    for decision, trial_ids in run.decisions_with_trials:
        said = f': "{decision.comment}"' if decision.comment else "."
        where = decision.thread_id or "a run beyond your trials"
        yield f"{', '.join(trial_ids)}: {decision.in_english}, in {where}{said}"
    yield from dict.fromkeys(each.message for each in run.holds)
    if (earlier := run.earlier_decision) and (earlier.stands or earlier.overrides):
        word = "approved" if earlier.approved else "rejected"
        yield f"{earlier.reviewer} {word} {earlier.thread_id or 'an earlier screening'}."
        for each in earlier.overrides:
            yield f"  Its override isn't applied here. {each.text}: {each.status}, {each.reason}"
        if earlier.stands:
            yield "  The outcome hasn't changed since, so that decision stands."
    if run.outdated and run.proposal:
        yield "OUTDATED. The protocol has changed since this draft. Start from its current version."
    elif run.outdated:
        yield f"OUTDATED. {OUTDATED_BECAUSE[run.outdated]}"
    if run.superseded_by:
        yield f"See the new screening: {program()} show {shlex.quote(run.superseded_by)}"


def _unread(run: RunView) -> Iterator[str]:
    cleared = run.review.cleared if run.review else ()
    for place, part in enumerate(run.unread):
        standing = "It was cleared." if place in cleared else part.bearing_in_words
        listed = f" Entries to open: {len(part.entries)}." if part.entries else ""
        yield f"  Unread part {place + 1}: {part.in_words}. {standing}{listed}"
    held_up = any(each.unread for candidate in run.candidates for each in candidate.criteria)
    if held_up and run.status == "paused_for_human_review":
        thread = shlex.quote(run.thread_id)
        yield f"  To open one: {program()} unread {thread} PART [--entry N]"
        yield "  If it holds nothing in the way, add --clear PART to your review."


def _conclusion(run: RunView) -> Iterator[str]:
    yield from run.proposal.notices if run.proposal else run.notices
    yield from _unread(run)
    if run.ranking and run.ranking.startswith("unranked"):
        yield f"The search found nothing:{run.ranking.partition(':')[2]}."
    elif run.ranking and run.ranking not in ("hybrid", "named trials only"):
        yield f"Ranking was {run.ranking}."
    if run.recovery_events:
        yield f"Recovered: {', '.join(run.recovery_events)}."
    thread = shlex.quote(run.thread_id)
    yield from _standing(run)
    by = f" by {run.review.reviewer}" if run.review and run.review.reviewer else ""
    match run.status:
        case "paused_for_human_review" if run.outdated:
            yield "It can't be approved."
        case "paused_for_human_review" if run.proposal and not run.proposal.can_be_approved:
            yield "This draft can't be approved:"
            yield from run.proposal.problems
            yield from (
                f"{c.criterion.text}: {c.problem}" for c in run.proposal.criteria if c.problem
            )
        case "paused_for_human_review" if run.proposal:
            for each in run.proposal.undone:
                yield f'This undoes a correction of "{each.text}": {each.in_english}'
            yield from run.proposal.questions
            yield f"Approving makes these rules a new version of {run.proposal.trial.trial_id}:"
            yield f"  {program()} review {thread} --approve    (or --reject)"
        case "approved" | "rejected" if run.proposal:
            yield f"The new version of {run.proposal.trial.trial_id} was {run.status}{by}."
        case "paused_for_human_review":
            checked = run.verification.citations_checked if run.verification else 0
            yield f"The verifier confirmed {counted(checked, 'citation')}. A person now decides:"
            yield f"  {program()} review {thread} --approve    (or --reject)"
            if any(not each.is_final for each in run.holds):
                yield "To refer to a trial that is held back, add --refer TRIAL."
            yield "This is pre-screening support, not a medical decision."
        case "approved" if run.referrals:
            yield f"Approved{by}. Referred to {', '.join(r.trial_id for r in run.referrals)}."
        case "approved" if run.holds:
            yield f"Approved{by}. No referral was made."
        case "approved":
            yield f"Approved{by}. No referral was made: no trial was named, or is a candidate."
        case "rejected":
            yield f"Rejected{by}. No referral was made."
        case "blocked":
            yield "Blocked: the verifier found faults in this assessment. It can't be approved."
            for fault in run.verification.faults if run.verification else ():
                place = "" if fault.criterion is None else f", criterion {fault.criterion + 1}"
                yield f"  {fault.trial_id}{place}: {fault.message}"
        case "failed" if (run.steps[-1].name, run.steps[-1].status) == (
            "send_referrals",
            "unknown",
        ):
            yield f"Approved{by}, but the referrals may not have arrived. Ask the receiver:"
            yield f"  {program()} retry {thread} --delivered    (or --not-delivered, to send again)"
        case "failed" if run.steps[-1].failure == "patient_has_died":
            yield f"Approved{by}, but the referrals were not sent: the patient has died since."
        case "failed":
            failures = (f"{step.name} ({step.failure})" for step in run.steps if step.failure)
            yield f"Failed at {', '.join(failures)}. To try again: {program()} retry {thread}"
        case _:
            yield f"The run is {run.status}."
