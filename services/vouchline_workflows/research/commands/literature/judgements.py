"""Screening and confirming from a terminal or a script."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from vouchline_contracts.api import RunView
from vouchline_contracts.model import Json, Model
from vouchline_sdk.cli import (
    Api,
    Positive,
    Whole,
    as_json,
    harmless,
    print_json,
    print_result,
    quoted,
    run_path,
    say,
)
from vouchline_shared.errors import InputError
from vouchline_shared.prose import counted
from vouchline_workflows.research.commands.printing import held_by, progress_of
from vouchline_workflows.research.literature.api_models import (
    DisagreementsView,
    EvidenceTable,
    PairsView,
    RecordShelf,
    RecordsView,
    RecordView,
)
from vouchline_workflows.research.literature.evidence import Bearing

M = TypeVar("M", bound=Model)
_A_PAGE = 1000
_STATES = {None: "doubtful", True: "merged", False: "kept apart"}


def records(thread: str, /, *, shelf: RecordShelf = "undecided", top: Positive = 25) -> None:
    """
    :param shelf: Default: undecided.
    :param top: How many to print (25).
    """
    listed = _records(thread, shelf, top)
    if as_json():
        return print_json(listed)
    for each in listed.records:
        print(harmless(_line(each)))
    say(progress_of(listed.counts))


def duplicates(thread: str, /) -> None:
    found = _get(PairsView, "pairs", thread)
    if as_json():
        return print_json(found)
    for each in found.pairs:
        lines = (f"{_STATES[each.same]}: {each.why}", _line(each.record), _line(each.other))
        print(harmless("\n  ".join(lines)))


def evidence(thread: str, /) -> None:
    table = _table(thread)
    print_result(table, *_lines(table))


def disagreements(thread: str, /) -> None:
    found = _get(DisagreementsView, "disagreements", thread)
    if as_json():
        return print_json(found)
    for each in found.disagreements:
        lines = [f"{each.id}  {each.about}"]
        lines += (f"{number}. {side.summary}" for number, side in enumerate(each.sides, 1))
        lines.append(f"Resolved by {each.resolution.summary}" if each.resolution else "Open")
        print(harmless("\n  ".join(lines)))
    if not found.disagreements:
        say("No two people have judged the same thing differently.")


def resolve(thread: str, disagreement: str, side: Whole, /) -> None:
    """:param side: Its number in the list."""
    body = {"disagreement": disagreement, "side": side}
    run = Api().call("POST", f"/v1/literature/resolutions/{quoted(thread)}", body)
    _report(run, "Recorded the resolution.")


def include(thread: str, records: list[str], /, *, after_reading: bool = False) -> None:
    """:param after_reading: Undo the exclusion of a report."""
    verdict: Json = {"excluded": False} if after_reading else {"verdict": "include"}
    _judge(thread, _on_records(after_reading, records, verdict))


def exclude(
    thread: str, /, *records: str, rest: bool = False, reason: str = "", after_reading: bool = False
) -> None:
    """
    :param rest: All that are undecided.
    :param after_reading: A report that passed screening.
    """
    if bool(records) == rest or (rest and after_reading):
        raise InputError("Name the records, or give --rest for all that aren't screened yet.")
    keys = records or [e.key for e in _records(thread, "undecided", None).records]
    verdict: Json = {"excluded": True} if after_reading else {"verdict": "exclude"}
    _judge(thread, _on_records(after_reading, keys, verdict | {"reason": reason}))


def merge(thread: str, record: str, other: str, /) -> None:
    _judge(thread, [{"on": "pair", "record": record, "other": other, "same": True}])


def separate(thread: str, record: str, other: str, /) -> None:
    _judge(thread, [{"on": "pair", "record": record, "other": other, "same": False}])


def confirm(thread: str, rows: list[str], /, *, direction: Bearing | None = None) -> None:
    """:param direction: Default: as proposed."""
    _judge(thread, _on_rows(thread, rows, direction))


def discard(thread: str, rows: list[str], /) -> None:
    _judge(thread, _on_rows(thread, rows, "discard"))


def quote(
    thread: str, record: str, direction: Bearing, words: str, /, *, claim: Positive = 1
) -> None:
    """
    :param words: The passage, word for word.
    :param claim: Its number (1).
    """
    claims = _table(thread).claims
    if claim > len(claims):
        raise InputError(f"This review has {counted(len(claims), 'claim')}.")
    about = {"record": record, "claim": claims[claim - 1].key}
    _judge(thread, [about | {"on": "passage", "quote": words, "direction": direction}])


def _on_records(after_reading: bool, keys: Sequence[str], verdict: Json) -> list[Json]:
    on = "report" if after_reading else "record"
    return [{"on": on, "record": key} | verdict for key in keys]


def _on_rows(thread: str, named: list[str], direction: str | None) -> list[Json]:
    table = _table(thread)
    rows, keys = {e.id: e for e in table.evidence}, {e.assertion.text: e.key for e in table.claims}
    if unknown := {*named} - rows.keys():
        raise InputError(f"The evidence table has no row {min(unknown)}.")
    return [
        {"on": "passage", "record": row.record, "claim": keys[row.claim], "quote": row.quote}
        | {"direction": direction or row.direction}
        for row in (rows[each] for each in named)
    ]


def _judge(thread: str, calls: Sequence[Json]) -> None:
    if calls:
        path = f"/v1/literature/judgements/{quoted(thread)}"
        run = Api().call("POST", path, {"judgements": calls})
    else:
        run = Api().call("GET", run_path(thread))
    _report(run, f"Recorded {counted(len(calls), 'decision')}.")


def _report(run: Json, done: str) -> None:
    print_result(run, done)
    for line in held_by(RunView.model_validate(run)):
        say(line)


def _get(model: type[M], part: str, thread: str, **asked: str | int) -> M:
    return Api().get(model, f"/v1/literature/{part}/{quoted(thread)}", **asked)


def _table(thread: str) -> EvidenceTable:
    return _get(EvidenceTable, "evidence", thread)


def _records(thread: str, shelf: str, most: int | None) -> RecordsView:
    found: list[RecordView] = []
    while True:
        limit = _A_PAGE if most is None else min(most - len(found), _A_PAGE)
        page = _get(RecordsView, "records", thread, shelf=shelf, offset=len(found), limit=limit)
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
