"""Makes a line of the page from a record, and the form of the record that may be opened."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from vouchline_clinical.fhir.chart import source_version
from vouchline_clinical.fhir.shapes import at, members, number, string, written
from vouchline_clinical.fhir.times import UNDATED, Timed, read_time
from vouchline_contracts.model import Json
from vouchline_workflows.handover.models.summary import Flag, Item, Point
from vouchline_workflows.handover.roles.handover.domain.revisions import AtCutoff, Source
from vouchline_workflows.handover.roles.handover.domain.window import encounter_of

# All that is shown of a record whose content came after the cutoff.
_HEADING = (
    *("resourceType", "id", "subject", "patient", "encounter", "context", "category"),
    *("effectiveDateTime", "effectiveInstant", "issued", "authoredOn", "recordedDate"),
)
_ZONED = re.compile(r".*(?:Z|[+-]\d\d:?\d\d)", re.IGNORECASE)
_LONGEST_NUMBER = 12


@dataclass(frozen=True)
class Line:
    item: Item
    record: Json
    when: Timed

    @property
    def order(self) -> tuple[object, ...]:
        start = self.when.start or self.when.end
        when = start.earliest if start else UNDATED
        # Orders that are over stand together, apart from those that run.
        return not self.item.ended_time, when, self.item.display, self.item.source_record_id

    def flagged(self, *flags: Flag) -> "Line":
        return self.saying(flags=(*self.item.flags, *flags))

    def saying(self, **fields: object) -> "Line":
        return Line(self.item.model_copy(update=fields), self.record, self.when)


def line_of(
    source: Source,
    then: AtCutoff,
    when: Timed,
    display: str,
    value: str | None = None,
    *,
    notes: Iterable[str | None] = (),
    points: Iterable[Point] = (),
    record: Json | None = None,
) -> Line:
    """`record` is what may be shown of it, if not all."""
    record = _without_later_remarks(source, record or then.resource.content)
    flags = [*then.flags, *_of_time(when), *_of_time(then.available)]
    if not when and then.resource.type != "AllergyIntolerance":
        flags.append("undated")
    item = Item(
        source_system=source.reading.system,
        source_record_id=then.resource.key,
        source_version=string(then.resource.content, "meta", "versionId") or source_version(record),
        effective_time=when.written,
        available_time=then.available.written,
        fetched_at=then.fetched_at,
        display=display or "Unnamed",
        value=value,
        flags=tuple(dict.fromkeys(flags)),
        note="; ".join(dict.fromkeys(filter(None, notes))) or None,
        points=tuple(points),
    )
    return Line(item, record, when)


def withheld(source: Source, then: AtCutoff, when: Timed, display: str, why: Flag) -> Line:
    content = then.resource.content
    record = {name: content[name] for name in _HEADING if name in content}
    return line_of(source, then.flagged(why), when, display, record=record)


def _without_later_remarks(source: Source, record: Json) -> Json:
    def is_later(node: Json, name: str) -> bool:
        return read_time(node, name, source.zone).begins_after(source.window.cutoff)

    notes = [each for _, each in members(record, "note")]
    in_time = [each for each in notes if not is_later(each, "time")]
    if in_time == notes and not is_later(record, "lastOccurrence"):
        return record
    # The narrative may repeat them.
    later = ("text", "note", "lastOccurrence")
    kept = {name: each for name, each in record.items() if name not in later}
    return kept | {"note": in_time} if in_time else kept


def remarks_in(source: Source, record: Json) -> list[str | None]:
    """The texts of its notes, without those written after the cutoff."""
    notes = members(_without_later_remarks(source, record), "note")
    return [string(each, "text") for _, each in notes]


def without_undated_remarks(record: Json) -> Json:
    """For a version that was stored after the cutoff, when such a note may have been added."""
    dated = [each for _, each in members(record, "note") if read_time(each, "time")]
    rest = {name: each for name, each in record.items() if name not in ("text", "note")}
    return rest | {"note": dated} if dated else rest


def why_withheld(then: AtCutoff) -> Flag:
    if then.state == "unclear":
        return "time_unclear"
    return "pending" if then.state == "later" else "history_unavailable"


def placed(source: Source, then: AtCutoff) -> AtCutoff:
    is_placed = encounter_of(source.reading.aliases, then.resource.content)
    return then if is_placed else then.flagged("no_encounter")


def quantity_text(node: object) -> str | None:
    # One that is no number, such as "4,1" or ">10", is still what the source said.
    if (amount := number(node, "value")) is None and not string(node, "value"):
        return None
    digits = written(at(node, "value")).strip()
    # Such as 49.999998807907104, from a source that kept 50 in too few bits.
    if amount is not None and len(digits) > _LONGEST_NUMBER and abs(amount) < 1e7:
        digits = f"{amount:.7g}"
    # UCUM's unit of a plain number, such as an INR.
    unit = None if unit_of(node) == "1" else unit_of(node)
    return " ".join(filter(None, ((string(node, "comparator") or "") + digits, unit)))


def unit_of(node: object) -> str | None:
    return string(node, "unit") or string(node, "code")


def _of_time(time: Timed) -> Iterator[Flag]:
    if time.start and time.start.earliest != time.start.latest:
        yield "imprecise_time"
    elif time.written and not _ZONED.fullmatch(time.written.strip()):
        yield "no_time_zone"
