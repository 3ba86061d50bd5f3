"""Screening and confirming from a terminal or a script."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from vouchline_contracts.api import RunView
from vouchline_contracts.model import Json
from vouchline_services.cli.client import Api, quoted, run_path
from vouchline_services.cli.output import counted, harmless, print_json, say
from vouchline_shared.errors import InputError
from vouchline_workflows.research.commands.printing import held_by, progress_of
from vouchline_workflows.research.literature.api_models import (
    DisagreementsView,
    EvidenceTable,
    PairsView,
    RecordsView,
    RecordView,
)

_A_PAGE = 1000
_STATES = {None: "doubtful", True: "merged", False: "kept apart"}


def records(options: Namespace) -> None:
    listed = _records(options.thread, options.shelf, options.top)
    if options.json:
        return print_json(listed)
    for each in listed.records:
        print(harmless(_line(each)))
    say(progress_of(listed.counts))


def duplicates(options: Namespace) -> None:
    found = PairsView.model_validate(_get("pairs", options.thread))
    if options.json:
        return print_json(found)
    for each in found.pairs:
        lines = (f"{_STATES[each.same]}: {each.why}", _line(each.record), _line(each.other))
        print(harmless("\n  ".join(lines)))


def evidence(options: Namespace) -> None:
    table = _table(options.thread)
    print_json(table) if options.json else print(harmless("\n".join(_lines(table))))


def disagreements(options: Namespace) -> None:
    found = DisagreementsView.model_validate(_get("disagreements", options.thread))
    if options.json:
        return print_json(found)
    for each in found.disagreements:
        lines = [f"{each.id}  {each.about}"]
        lines += (f"{number}. {side.summary}" for number, side in enumerate(each.sides, 1))
        lines.append(f"Resolved by {each.resolution.summary}" if each.resolution else "Open")
        print(harmless("\n  ".join(lines)))
    if not found.disagreements:
        say("No two people have judged the same thing differently.")


def resolve(options: Namespace) -> None:
    body = {"disagreement": options.disagreement, "side": options.side}
    run = Api().call("POST", f"/v1/literature/resolutions/{quoted(options.thread)}", body)
    _report(options, run, "Recorded the resolution.")


def include(options: Namespace) -> None:
    verdict = {"excluded": False} if options.after_reading else {"verdict": "include"}
    _judge(options, _on_records(options, options.records, verdict))


def exclude(options: Namespace) -> None:
    if bool(options.records) == options.rest or (options.rest and options.after_reading):
        raise InputError("Name the records, or give --rest for all that aren't screened yet.")
    keys = options.records or [e.key for e in _records(options.thread, "undecided", None).records]
    verdict = {"excluded": True} if options.after_reading else {"verdict": "exclude"}
    _judge(options, _on_records(options, keys, verdict | {"reason": options.reason}))


def merge(options: Namespace) -> None:
    _judge(options, [_on_pair(options) | {"same": True}])


def separate(options: Namespace) -> None:
    _judge(options, [_on_pair(options) | {"same": False}])


def confirm(options: Namespace) -> None:
    _judge(options, _on_rows(options, options.direction))


def discard(options: Namespace) -> None:
    _judge(options, _on_rows(options, "discard"))


def quote(options: Namespace) -> None:
    claims = _table(options.thread).claims
    if options.claim > len(claims):
        raise InputError(f"This review has {counted(len(claims), 'claim')}.")
    about = {"record": options.record, "claim": claims[options.claim - 1].key}
    _judge(
        options, [about | {"on": "passage", "quote": options.words, "direction": options.direction}]
    )


def _on_records(options: Namespace, keys: Sequence[str], verdict: Json) -> list[Json]:
    on = "report" if options.after_reading else "record"
    return [{"on": on, "record": key} | verdict for key in keys]


def _on_pair(options: Namespace) -> Json:
    return {"on": "pair", "record": options.record, "other": options.other}


def _on_rows(options: Namespace, direction: str | None) -> list[Json]:
    table = _table(options.thread)
    rows, keys = {e.id: e for e in table.evidence}, {e.assertion.text: e.key for e in table.claims}
    if unknown := {*options.rows} - rows.keys():
        raise InputError(f"The evidence table has no row {min(unknown)}.")
    return [
        {"on": "passage", "record": row.record, "claim": keys[row.claim], "quote": row.quote}
        | {"direction": direction or row.direction}
        for row in (rows[each] for each in options.rows)
    ]


def _judge(options: Namespace, calls: Sequence[Json]) -> None:
    if calls:
        path = f"/v1/literature/judgements/{quoted(options.thread)}"
        run = Api().call("POST", path, {"judgements": calls})
    else:
        run = Api().call("GET", run_path(options.thread))
    _report(options, run, f"Recorded {counted(len(calls), 'decision')}.")


def _report(options: Namespace, run: Json, done: str) -> None:
    print_json(run) if options.json else print(done)
    for line in held_by(RunView.model_validate(run)):
        say(line)


def _get(part: str, thread: str, **asked: str | int) -> object:
    return Api().call("GET", f"/v1/literature/{part}/{quoted(thread)}", None, **asked)


def _table(thread: str) -> EvidenceTable:
    return EvidenceTable.model_validate(_get("evidence", thread))


def _records(thread: str, shelf: str, most: int | None) -> RecordsView:
    found: list[RecordView] = []
    while True:
        limit = _A_PAGE if most is None else min(most - len(found), _A_PAGE)
        answer = _get("records", thread, shelf=shelf, offset=len(found), limit=limit)
        page = RecordsView.model_validate(answer)
        found += page.records
        if len(page.records) < limit or len(found) == most:
            return RecordsView(counts=page.counts, records=tuple(found))


def _line(record: RecordView) -> str:
    return f"{record.key}  {record.work.short}. {record.work.title}"


def _lines(table: EvidenceTable) -> Iterator[str]:
    names = {each.record: each.work.short for each in table.reports}
    for each in table.reports:
        standing = f"excluded: {each.excluded}" if each.excluded else each.extent or "not retrieved"
        name = f"{each.record}  {each.work.short} ({standing.replace('_', ' ')})"
        yield f"{name}. {each.citation.message}"
    disputes = [each for each in table.disagreements if not each.resolution]
    for number, claim in enumerate(table.claims, 1):
        yield f"\n{number}. {claim.assertion.text}"
        for row in (each for each in table.evidence if each.claim == claim.assertion.text):
            by = f"confirmed by {row.confirmed_by}" if row.confirmed_by else "machine proposal"
            yield f"  {row.id}  {row.direction} ({by}): {names[row.record]}, {row.place}"
            yield f"    “{row.quote}”"
    for dispute in disputes:
        yield f"\nDisputed ({dispute.id}): {dispute.about}"
        yield from (f"  {side.summary}" for side in dispute.sides)
