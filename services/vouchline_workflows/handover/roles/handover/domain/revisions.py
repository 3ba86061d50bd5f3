"""Which version of a record was known at the cutoff."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from vouchline_clinical.facts import Moment
from vouchline_clinical.fhir.chart import Chart, Resource
from vouchline_clinical.fhir.shapes import at, string
from vouchline_clinical.fhir.statuses import verification
from vouchline_clinical.fhir.times import UNDATED, Timed, read_moment, read_time
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.model import Json, canonical_json
from vouchline_workflows.handover.models.api import zone_named
from vouchline_workflows.handover.models.summary import Flag, Reading, Version, Window
from vouchline_workflows.handover.roles.handover.domain.stays import overlaps
from vouchline_workflows.handover.roles.handover.domain.window import encounter_of, is_stored_after

_ENTRY_TIMES = ("issued", "authoredOn", "recordedDate")
_EVENT_TIMES = (
    *(("effectiveDateTime",), ("effectiveInstant",)),
    *(("effectivePeriod", "start"), ("effectivePeriod", "end")),
)
# What sources write for "unknown" and "no end".
_PLACEHOLDERS = ("0001-", "9999-")
REVISED = ("corrected", "amended", "appended")
# "later": it was first entered after the cutoff. "lost": what it said before then is gone.
# "unclear": its time is too vague, or too garbled, to say.
State = Literal["known", "later", "lost", "unclear"]
# When a version says that it was entered.
Stated = Callable[[Resource], Timed]


@dataclass(frozen=True)
class AtCutoff:
    """A record as of the cutoff. Unless it was known, its content must not be shown."""

    resource: Resource
    fetched_at: datetime
    state: State
    available: Timed
    flags: tuple[Flag, ...] = ()

    def flagged(self, *flags: Flag) -> "AtCutoff":
        return replace(self, flags=(*self.flags, *flags))


@dataclass(frozen=True)
class _Dated:
    resource: Resource
    fetched_at: datetime
    stated: Timed
    stored: Timed
    number: int | None

    @property
    def order(self) -> tuple[datetime, int, datetime, bool]:
        stored, stated = (_last(each) or UNDATED for each in (self.stored, self.stated))
        return stored, self.number or 0, stated, self.resource.status in REVISED


class Source:
    def __init__(self, reading: Reading, window: Window, stay: Timed) -> None:
        self.stay = stay
        self.reading = reading
        self.window = window
        self.zone = zone_named(window.timezone)
        latest = {key: versions[-1].resource for key, versions in reading.versions.items()}
        self.chart = Chart(PatientRecord(source_id="", resources=latest, aliases=reading.aliases))

    def time(self, resource: Resource, name: str) -> Timed:
        return read_time(resource.content, name, self.zone)

    def is_by_cutoff(self, moment: Moment | None) -> bool:
        return moment is not None and moment.latest <= self.window.cutoff

    def is_in_window(self, time: Timed) -> bool:
        return bool(time) and overlaps(time, self.window)

    def is_before_the_stay(self, time: Timed) -> bool:
        """With a day's allowance for the emergency department."""
        admitted = self.stay.start.earliest if self.stay.start else self.window.start
        return time.ended_by(admitted - timedelta(days=1))

    def history(self, key: str) -> list[tuple[Resource, Timed]]:
        """The versions that were stored by the cutoff, with when. The oldest comes first."""
        dated = [self._dated(key, each, lambda _: Timed()) for each in self.reading.versions[key]]
        dated.sort(key=lambda each: each.order)
        return [(e.resource, e.stored) for e in dated if self.is_by_cutoff(e.stored.start)]

    def is_restamped(self, resource: Resource) -> bool:
        return is_stored_after(resource.content, self.window) and not self.reading.loaded_later

    def is_elsewhere(self, content: Json) -> bool:
        named = encounter_of(self.reading.aliases, content)
        return named is not None and named not in self.reading.encounters

    def as_known(self, kind: str, stated: Stated) -> Iterator[AtCutoff]:
        for key, versions in self.reading.versions.items():
            if key.partition("/")[0] == kind:
                yield from self._of_one(key, versions, stated)

    def _of_one(self, key: str, versions: Sequence[Version], stated: Stated) -> Iterator[AtCutoff]:
        dated = [self._dated(key, each, stated) for each in versions]
        if len(dated) > 1:
            dated.sort(key=lambda each: (each.order, canonical_json(each.resource.content)))
        latest = [each.resource for each in dated if each.order == dated[-1].order]
        # What has since turned out to be an error, or another encounter's, is not shown again.
        if any(e.status == "entered-in-error" or verification(e) == "void" for e in latest):
            return
        elsewhere = [
            each
            for each in latest
            if each.type != "AllergyIntolerance" and self.is_elsewhere(each.content)
        ]
        if len(elsewhere) == len(latest):
            return
        dated = [each for each in dated if each.resource not in elsewhere]
        times = [self._available(key, dated, each) for each in dated]
        known = [
            (each, time)
            for each, time in zip(dated, times, strict=True)
            if time is not None and (not time or self.is_by_cutoff(time.start))
            if not self._is_garbled(each)
        ]
        if not known:
            first = dated[0]
            state: State = "later" if self._began_later(key, first) else "lost"
            straddles = times[0] and not times[0].begins_after(self.window.cutoff)
            if state == "later" and (straddles or self._is_garbled(first)):
                state = "unclear"
            yield AtCutoff(first.resource, first.fetched_at, state, times[0] or Timed())
            return
        copies = [(each, time) for each, time in known if each.order == known[-1][0].order]
        for each, time in copies:
            flags: list[Flag] = ["conflicting_copies"] if copies[1:] or elsewhere else []
            flags += self._changes_since(key, each, dated)
            if self._is_first(key, each) and self.is_restamped(each.resource):
                flags.append("stored_later")
            yield AtCutoff(each.resource, each.fetched_at, "known", time, tuple(flags))

    def _is_garbled(self, version: _Dated) -> bool:
        """A time that can't be read isn't a missing one: it may be after the cutoff."""
        if self.is_by_cutoff(version.stored.start):
            return False
        paths = [*((name,) for name in _ENTRY_TIMES), *(() if version.stated else _EVENT_TIMES)]
        return any(is_garbled(at(version.resource.content, *path)) for path in paths)

    def _dated(self, key: str, version: Version, stated: Stated) -> _Dated:
        resource = Resource(key, version.resource)
        stored = read_time(version.resource.get("meta"), "lastUpdated", self.zone)
        written = string(version.resource, "meta", "versionId") or ""
        number = int(written) if written.isdecimal() and len(written) < 30 else None
        return _Dated(resource, version.fetched_at, stated(resource), stored, number)

    def _available(self, key: str, dated: Sequence[_Dated], version: _Dated) -> Timed | None:
        """Empty when nothing says, and nothing suggests a late entry. None when something does."""
        earlier = [each for each in dated if each.order < version.order]
        if earlier:
            before, own = _last(earlier[-1].stated), _last(version.stated)
            states_its_own = own is not None and (before is None or own > before)
            return version.stated if states_its_own else version.stored or None
        if self._is_first(key, version):
            return version.stated or (Timed() if self.reading.loaded_later else version.stored)
        # FHIR lets `issued` stay as it is only when an update doesn't matter clinically.
        is_result = version.resource.type in ("Observation", "DiagnosticReport")
        if is_result and version.stated and version.resource.status not in REVISED:
            return version.stated
        times = filter(None, (version.stated, version.stored))
        return max(times, key=lambda each: _last(each) or UNDATED, default=None)

    def _is_first(self, key: str, version: _Dated) -> bool:
        if version.number == 1 or key in self.reading.whole_histories:
            return True
        if version.resource.status in REVISED or version.number is not None and version.stored:
            return False
        # With no number, only a later stamp tells of a change to what has a time of its own.
        is_restamped = version.stored and not self.is_by_cutoff(version.stored.start)
        return self.reading.loaded_later or not is_restamped

    def _began_later(self, key: str, first: _Dated) -> bool:
        if first.resource.status in REVISED:
            return False
        if first.stated:
            return not self.is_by_cutoff(first.stated.start)
        return self._is_first(key, first)

    def _changes_since(self, key: str, shown: _Dated, dated: Sequence[_Dated]) -> list[Flag]:
        later = [each for each in dated if each.order > shown.order]
        if not later:
            is_restamped = shown.stored and not self.is_by_cutoff(shown.stored.start)
            return ["revised_since"] if is_restamped and not self._is_first(key, shown) else []
        skips = shown.number and later[0].number and later[0].number > shown.number + 1
        # What was read after the cutoff was still the latest then.
        is_sure = key in self.reading.whole_histories or (
            self.window.cutoff <= shown.fetched_at < later[0].fetched_at
        )
        return ["revised_since", "history_gap"] if skips and not is_sure else ["revised_since"]


def is_garbled(time: object) -> bool:
    text = "" if time is None else str(time).strip()
    return bool(text) and not text.startswith(_PLACEHOLDERS) and read_moment(time) is None


def _last(time: Timed) -> datetime | None:
    return time.start.latest if time.start else None
