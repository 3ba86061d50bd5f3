"""A run as a research coordinator reads it in a terminal."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator

from rich import box
from rich.table import Table
from rich.text import Text

from vouchline_contracts.api import RunView
from vouchline_contracts.assessments import Candidate, Verdict
from vouchline_contracts.records import Evidence
from vouchline_services.cli.output import console, counted, harmless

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
# In the order of their weight for the reader.
_STYLES = {"against": "bold red", "conflict": "bold magenta", "for": "green", "open": ""}


def print_table(run: RunView, *, brief: bool) -> None:
    """The summary comes last, since that is what stays on the screen."""
    out = console()
    for candidate in () if brief else run.candidates:
        out.print(_heading(candidate))
        out.print(_criteria(candidate))
    out.print(_about(run))
    if run.candidates:
        out.print(_summary(run))
    for line in _conclusion(run):
        out.print(harmless(line), soft_wrap=True)


def _heading(candidate: Candidate) -> Text:
    facts = [candidate.trial_status.replace("_", " ").lower(), *candidate.retrieved_because]
    return Text.assemble(
        (f"{candidate.trial_id}  ", "bold"),
        _RECOMMENDATIONS[candidate.recommendation],
        "  SYNTHETIC" if candidate.synthetic else "",
        f"\n{harmless(candidate.title)}\n",
        (harmless("; ".join(facts)), "dim"),
    )


def _criteria(candidate: Candidate) -> Table:
    table = Table(box=box.SIMPLE_HEAD, expand=True, pad_edge=False)
    table.add_column("Kind", no_wrap=True)
    table.add_column("Criterion", ratio=5, overflow="fold")
    table.add_column("Verdict", width=18)
    table.add_column("Evidence", ratio=4, overflow="fold")
    for verdict in sorted(candidate.criteria, key=lambda each: list(_STYLES).index(_bearing(each))):
        text = verdict.text + (f" (cohort: {verdict.cohort})" if verdict.cohort else "")
        citations = [_citation(each) for each in verdict.evidence[:CITATIONS_SHOWN]]
        if more := len(verdict.evidence[CITATIONS_SHOWN:]):
            citations.append(Text(f"and {more} more", "dim"))
        table.add_row(verdict.kind, harmless(text), _verdict(verdict), Text("\n").join(citations))
    return table


def _bearing(verdict: Verdict) -> str:
    if verdict.status in ("unknown", "conflict"):
        return "open" if verdict.status == "unknown" else "conflict"
    return "for" if (verdict.status == "met") == (verdict.kind == "inclusion") else "against"


def _verdict(verdict: Verdict) -> Text:
    bearing = _bearing(verdict)
    remarks = [_REASONS[verdict.reason]] if verdict.reason else []
    if bearing == "against" and verdict.by == "rules" and not verdict.cohort:
        remarks.append("RULES OUT")
    if verdict.by == "model":
        remarks.append("model's proposal")
    words = verdict.status.replace("_", " ") + (": " if remarks else "") + ", ".join(remarks)
    return Text(words, _STYLES[bearing])


def _citation(evidence: Evidence) -> Text:
    quote = " ".join(evidence.quote.split())
    said = f"{evidence.label}: {quote}" if evidence.label not in (None, quote) else quote
    day = f", {evidence.effective_time[:10]}" if evidence.effective_time else ""
    source = Text(harmless(evidence.source), "dim")
    source.truncate(SOURCE_CHARACTERS, overflow="ellipsis")
    return Text.assemble(harmless(said + day), "\n", source)


def _about(run: RunView) -> Text:
    about = Text(f"Run {harmless(run.thread_id)}", "bold")
    if run.source_id:
        about.append(f": patient {harmless(run.source_id)}")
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
    for heading in ("For", "Against", "Open"):
        table.add_column(heading, justify="right")
    for candidate in run.candidates:
        counts = Counter(map(_bearing, candidate.criteria))
        numbers = (counts["for"], counts["against"], counts["open"] + counts["conflict"])
        recommendation = Text(*_RECOMMENDATIONS[candidate.recommendation])
        title = harmless(candidate.title)
        table.add_row(candidate.trial_id, title, recommendation, *map(str, numbers))
    return table


def _conclusion(run: RunView) -> Iterator[str]:
    yield from run.notices
    if run.ranking and run.ranking not in ("hybrid", "named trials only"):
        yield f"Ranking was {run.ranking}."
    if run.recovery_events:
        yield f"Recovered: {', '.join(run.recovery_events)}."
    program, thread = os.environ.get("VOUCHLINE_PROGRAM", "vouchline"), shlex.quote(run.thread_id)
    by = f" by {run.review.reviewer}" if run.review and run.review.reviewer else ""
    match run.status:
        case "paused_for_human_review":
            checked = run.verification.citations_checked if run.verification else 0
            yield f"The verifier confirmed {counted(checked, 'citation')}. A person now decides:"
            yield f"  {program} review {thread} --approve    (or --reject)"
            yield "This is pre-screening support, not a medical decision."
        case "approved" if run.referrals:
            yield f"Approved{by}. Referred to {', '.join(r.trial_id for r in run.referrals)}."
        case "approved":
            yield f"Approved{by}. No referral was made: no trial was a candidate or was named."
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
            yield f"  {program} retry {thread} --delivered    (or --not-delivered, to send again)"
        case "failed":
            failures = (f"{step.name} ({step.failure})" for step in run.steps if step.failure)
            yield f"Failed at {', '.join(failures)}. To try again: {program} retry {thread}"
        case _:
            yield f"The run is {run.status}."
