"""Counts what went unread, by why and by what it could speak of."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import datetime
from typing import get_args

from vouchline_clinical.fhir.times import UNDATED
from vouchline_contracts.views.unread import EVERY_TOPIC, Topic, Unread, UnreadEntry, UnreadKind

Topics = tuple[Topic, ...]


@dataclass
class _Part:
    count: int = 0
    types: set[str] = field(default_factory=set)
    entries: dict[Hashable, UnreadEntry] = field(default_factory=dict)


class Tally:
    def __init__(self) -> None:
        self._parts: dict[tuple[UnreadKind, Topics], _Part] = defaultdict(_Part)

    def add(
        self,
        kind: UnreadKind,
        topics: Topics,
        resource_type: str = "",
        entry: UnreadEntry | None = None,
        same: Hashable = None,
    ) -> None:
        """Entries with one `same` are listed once."""
        part = self._parts[kind, tuple(each for each in EVERY_TOPIC if each in topics)]
        part.count += 1
        part.types.add(resource_type)
        if entry:
            key = same or entry.evidence
            part.entries[key] = _joined(part.entries.get(key, entry), entry)

    def parts(self) -> tuple[Unread, ...]:
        order = get_args(UnreadKind)
        return tuple(
            Unread(
                kind=kind,
                count=part.count,
                resource_types=tuple(sorted(part.types - {""})),
                topics=topics,
                entries=tuple(sorted(part.entries.values(), key=_age, reverse=True)),
            )
            for (kind, topics), part in sorted(
                self._parts.items(), key=lambda each: (order.index(each[0][0]), each[0][1])
            )
        )


def _joined(one: UnreadEntry, other: UnreadEntry) -> UnreadEntry:
    """The later one, which then stands for both."""
    times = {
        "written_by": _later(one.written_by, other.written_by),
        "ended_by": _later(one.ended_by, other.ended_by),
    }
    return max(one, other, key=_age).model_copy(update=times)


def _later(one: datetime | None, other: datetime | None) -> datetime | None:
    return one and other and max(one, other)


def _age(entry: UnreadEntry) -> datetime:
    return entry.written_by or UNDATED
