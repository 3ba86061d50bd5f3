"""Brings what arrives into what is stored from the same source, resource by resource."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from vouchline_clinical.inputs.arrivals import Arrival
from vouchline_clinical.inputs.fhir_entries import SHARED
from vouchline_clinical.inputs.identity import death_in
from vouchline_clinical.inputs.versions import is_later, last_updated, latest_date, seems_later
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.model import Json, content_digest
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_workflows.screening.models.artifacts import Changes
from vouchline_workflows.screening.roles.intake.gaps import Gaps, as_first, doubts_of
from vouchline_workflows.screening.roles.intake.history import History
from vouchline_workflows.screening.roles.intake.references import likeness, rekeyed, target, type_of

Mode = Literal["merge", "replace", "fetch"]
DEATH_KEPT = (
    "The stored record says that the patient has died, and nothing shows this one to be later,"
    ' so that stands. To correct it, import "deceasedBoolean": false and replace the record.'
)
OLDER_NOTE = "This is an earlier version of the stored note, which is kept."
NOT_REPLACED = "It holds only changes, so it was merged and replaced nothing."
PATIENT_DELETED = (
    "The source has deleted this patient. Their record is kept as leads only, until you erase them."
)
UNORDERED = (
    "a {} has the id of a stored one and another name, and nothing shows which is later;"
    " import it with its export's manifest, or with meta.lastUpdated"
)
_MOST_REMEMBERED = 400


@dataclass(frozen=True)
class Merged:
    record: PatientRecord
    history: History
    changes: Changes | None = None
    notices: tuple[str, ...] = ()


def merged(held: PatientRecord | None, history: History, arrival: Arrival, mode: Mode) -> Merged:
    """The record is `held` itself if nothing has changed."""
    record, at = arrival.record, arrival.exported_at
    if held is None:
        is_complete = arrival.looks_complete
        first = History(
            arrivals=(_digest(record),),
            seen={} if at is None else dict.fromkeys(record.resources, at),
            complete=arrival.types if is_complete else None,
            complete_at=at if is_complete else None,
            deleted={} if at is None else dict.fromkeys(arrival.deleted, (at, "")),
            doubts=() if mode == "fetch" else tuple(sorted(doubts_of(arrival, arrival.left_open))),
        )
        return Merged(as_first(arrival), first)
    if not history.arrivals:
        history = history.model_copy(update={"arrivals": (_digest(held),)})
    if held.note is not None:
        return _merged_note(held, history, record, mode)
    return _Merge(held, history, arrival, mode).result()


def less_deleted(result: Merged, deleted_at: Mapping[str, float]) -> Merged:
    """Carries out deletions that arrived before the older export that added their resources."""
    for at in sorted({*deleted_at.values()}):
        keys = [key for key, when in deleted_at.items() if when == at]
        keys = [key for key in keys if 0 < written_at(result.record, result.history, key) < at]
        deletion = Arrival(PatientRecord(source_id=""), (), True, at, tuple(keys))
        after = merged(result.record, result.history, deletion, "merge")
        counts, gone = result.changes or Changes(), (after.changes or Changes()).removed
        changes = {"added": max(counts.added - gone, 0), "older": counts.older + gone}
        result = replace(
            after, changes=counts.model_copy(update=changes), notices=result.notices + after.notices
        )
    return result


def written_at(record: PatientRecord, history: History, key: str) -> float:
    """When the source is last known to have had it so. 0 if that isn't known."""
    return max(history.seen.get(key, 0), last_updated(record.resources[key]) or 0)


def _merged_note(held: PatientRecord, history: History, new: PatientRecord, mode: Mode) -> Merged:
    if new == held:
        return Merged(held, history)
    if mode == "merge" and new.note != held.note and _digest(new) in history.arrivals:
        return Merged(held, history, None, (OLDER_NOTE,))
    earlier = history.arrivals[-_MOST_REMEMBERED:] if mode == "merge" else ()
    return Merged(new, History(arrivals=(*earlier, _digest(new))), Changes(updated=1))


class _Merge:
    def __init__(self, held: PatientRecord, history: History, arrival: Arrival, mode: Mode) -> None:
        self._held, self._history, self._at = held, history, arrival.exported_at
        self._replaces = mode == "fetch" or (mode == "replace" and not arrival.is_delta)
        self._is_fetch = mode == "fetch"
        self._notices = [NOT_REPLACED] if mode == "replace" and arrival.is_delta else []
        self._digest = _digest(arrival.record)
        # Not so for deletions, or for a Medication that comes without its order.
        self._has_own = arrival.says_who or bool(arrival.owner)
        self._unconfirmed = set(held.unconfirmed)
        self._new = new = self._aligned(arrival.record)
        self._arrival = replace(arrival, record=new)
        self._resources = dict(held.resources)
        self._seen, self._deleted = dict(history.seen), dict(history.deleted)
        self._counts: Counter[str] = Counter()

    def result(self) -> Merged:
        for key, resource in self._new.resources.items():
            self._take(key, resource)
        for key in self._arrival.deleted:
            self._delete(key)
        for key in self._resources.keys() & self._arrival.refiled:
            self._deleted[key] = (self._at, content_digest(self._resources[key]))
            self._unconfirmed.add(key)
        is_older = self._is_older()
        if is_older and not self._replaces:
            # As if it had come first, and the complete one had lacked them.
            added = self._resources.keys() - self._held.resources.keys()
            self._unconfirmed |= {key for key in added if _covers(self._history.complete, key)}
        else:
            self._unconfirmed -= self._new.resources.keys() - self._deleted.keys()
        if self._replaces or self._arrival.looks_complete:
            for key in self._lacking:
                self._miss(key, is_older)
        gaps = Gaps(
            self._history,
            self._arrival,
            self._replaces,
            self._is_fetch,
            self._is_repeat,
            self._has_own,
        )
        record, history = self._record(gaps), self._next_history(gaps)
        return Merged(record, history, Changes(**self._counts), tuple(self._notices))

    def _aligned(self, new: PatientRecord) -> PatientRecord:
        """Under the stored keys where it is the same resource, and under others where it isn't."""
        held = self._held
        aliases = {at: key or held.patient for at, key in new.aliases.items()}
        new = new.model_copy(update={"aliases": aliases, "patient": held.patient})
        if self._replaces:
            return new
        unnamed = {key for key, each in new.resources.items() if "id" not in each}
        spare: dict[str, list[str]] = {}
        for key, each in held.resources.items() if unnamed else ():
            if "id" not in each and key != held.patient and not _is_stored(new, held, key):
                spare.setdefault(likeness(held, key), []).append(key)
        renamed, alike = {}, set()
        for key, each in new.resources.items():
            old = held.resources.get(key)
            if key == held.patient or _is_stored(new, held, key):
                continue
            if key in unnamed and spare and (keys := spare.get(likeness(new, key))):
                renamed[key] = keys.pop(0)
                alike.add(renamed[key])
            elif old and is_later(each, old) is None and are_unrelated(new, held, key):
                if not self._has_own:
                    # Under another key, nothing would refer to it.
                    if self._at in (None, written_at(held, self._history, key)):
                        raise InputError(UNORDERED.format(type_of(key)))
                    continue
                renamed[key] = f"{key}~{content_digest(sorted(_names(new, key)))[:8]}"
                # It may as well be a correction, so the stored one no longer decides.
                self._unconfirmed |= {key} if "id" in each and _covers((), key) else set()
        # Files that number their entries afresh may have given a stored key to something else.
        for key in (alike & new.resources.keys()) - renamed.keys():
            renamed[key] = f"{key}~{content_digest(new.resources[key])[:8]}"
        new = rekeyed(new, renamed, held)
        same = {key: held.resources[key] for key in alike}
        return new.model_copy(update={"resources": new.resources | same})

    def _take(self, key: str, new: Json) -> None:
        old = self._resources.get(key)
        if not (self._replaces or self._outlives_deletion(key, new)):
            taken = None
        elif old is None:
            taken = new
        elif new == old:
            taken = old
        elif key == self._held.patient:
            taken = self._patient(key, new, old)
        else:
            is_newer = self._replaces or self._is_later(key, new, old)
            taken = new if is_newer or (is_newer is None and self._seems_later(new, old)) else None
        if taken is None:
            self._counts["older"] += 1
            return
        if taken != old:
            self._counts["added" if old is None else "updated"] += 1
            self._resources[key] = taken
        self._deleted.pop(key, None)
        if self._at is not None:
            self._seen[key] = max(self._at, self._seen.get(key, self._at))

    def _patient(self, key: str, new: Json, old: Json) -> Json | None:
        """Only a version that is known to be later takes a field away, a death above all."""
        is_newer, died = self._is_later(key, new, old), death_in(old)
        if is_later(new, old) or (is_newer and self._is_fetch):
            return new
        # A later export may hold a mere stub of the Patient, so it must say that they are alive.
        may_correct = is_newer or (self._replaces and is_newer is None and not self._is_repeat)
        is_corrected = may_correct and new.get("deceasedBoolean") is False
        keeps_death = bool(died) and not death_in(new) and not is_corrected
        if keeps_death:
            self._notices.append(DEATH_KEPT)
        if self._replaces:
            taken = new
        elif is_newer or (is_newer is None and self._seems_later(new, old)):
            taken = old | new
        elif death_in(new) and is_later(new, old) is None and not _vital_fields(old):
            taken = old
        else:
            return None
        if keeps_death or _vital_fields(new):
            rest = {name: each for name, each in taken.items() if name not in _vital_fields(taken)}
            taken = rest | (died if keeps_death else _vital_fields(new))
        return None if taken == old and keeps_death else taken

    def _is_later(self, key: str, new: Json, old: Json) -> bool | None:
        """By what the resources or their exports say of their own time."""
        if (by_meta := is_later(new, old)) is not None:
            return by_meta
        seen, written = self._seen.get(key), last_updated(old)
        if self._at is not None and self._at < max(seen or 0, written or 0):
            return False
        if seen is not None and max(self._at or 0, last_updated(new) or 0) > seen:
            return True
        # The server's answer is the latest that there is.
        return self._is_fetch or None

    def _seems_later(self, new: Json, old: Json) -> bool:
        if self._is_repeat:
            return False
        if self._goes_further:
            return True
        by_content = seems_later(new, old)
        return not self._stops_short if by_content is None else by_content

    def _outlives_deletion(self, key: str, new: Json) -> bool:
        if key not in self._deleted:
            return True
        deleted_at, last_version = self._deleted[key]
        written = self._at or last_updated(new)
        if deleted_at is not None and written is not None:
            return written > deleted_at
        return not self._is_repeat and content_digest(new) != last_version

    def _delete(self, key: str) -> None:
        if key == self._held.patient:
            self._notices.append(PATIENT_DELETED)
            self._unconfirmed |= {each for each in self._resources if _covers((), each)}
            return
        if (old := self._resources.get(key)) is None:
            # The export that adds it may be yet to come.
            deleted_at, last_version = self._deleted.get(key, (None, ""))
            if self._at is not None and self._at > (deleted_at or 0):
                self._deleted[key] = (self._at, last_version)
            return
        if self._at is not None and self._at < max(self._seen.get(key, 0), last_updated(old) or 0):
            self._counts["older"] += 1
            return
        self._deleted[key] = (self._at, content_digest(self._resources.pop(key)))
        self._counts["removed"] += 1

    def _miss(self, key: str, is_older: bool) -> None:
        new, kind = self._new, type_of(key)
        if kind in new.unavailable or (kind in SHARED and (self._is_partial or not self._replaces)):
            return
        if self._replaces and not any(gap.resource_type == kind for gap in new.gaps):
            self._counts["removed"] += self._resources.pop(key, None) is not None
            return
        is_covered = _covers(self._arrival.types, key)
        since = written_at(self._held, self._history, key)
        if is_covered and not is_older and not (self._at is not None and self._at < since):
            self._counts["lacking"] += 1
            self._unconfirmed.add(key)

    def _is_older(self) -> bool:
        """Than the last complete export."""
        complete_at = self._history.complete_at
        if self._at is not None and complete_at is not None and self._at != complete_at:
            return self._at < complete_at
        if self._history.complete is None or self._arrival.is_delta or self._counts["updated"]:
            return False
        # An undated Patient who isn't dead shows nothing about the rest.
        has_lost = self._counts["older"] > (DEATH_KEPT in self._notices and not self._is_repeat)
        return has_lost and not self._goes_further

    @cached_property
    def _is_repeat(self) -> bool:
        """Exactly this has arrived before, so whatever has changed since is later."""
        return self._digest in self._history.arrivals

    @cached_property
    def _is_partial(self) -> bool:
        return bool(self._new.unavailable or self._new.gaps)

    @cached_property
    def _lacking(self) -> list[str]:
        own = {self._held.patient, *self._arrival.deleted}
        return [k for k in self._held.resources if k not in self._new.resources and k not in own]

    @cached_property
    def _goes_further(self) -> bool:
        """It holds something later than all that is stored."""
        orders = (latest_date, last_updated)
        return any(_latest(self._new, by) > _latest(self._held, by) > 0 for by in orders)

    @cached_property
    def _stops_short(self) -> bool:
        """It is the stored record as that stood on some earlier day."""
        held, new = self._held, self._new
        lacking = [key for key in {*self._lacking} - {*held.unconfirmed} if _covers((), key)]
        first = min((latest_date(held.resources[key]) or 0 for key in lacking), default=0)
        is_within = new.resources.keys() <= held.resources.keys()
        return self._arrival.looks_complete and is_within and first > _latest(new, latest_date)

    def _record(self, gaps: Gaps) -> PatientRecord:
        held, new, resources = self._held, self._new, self._resources
        unconfirmed = tuple(sorted((self._unconfirmed & resources.keys()) - {held.patient}))
        fields = gaps.fields(held) | {
            "resources": resources,
            "unconfirmed": unconfirmed,
            "synthetic": new.synthetic or (held.synthetic and not self._replaces),
        }
        if all(value == getattr(held, name) for name, value in fields.items()):
            return held
        aliases = {at: key for at, key in (held.aliases | new.aliases).items() if key in resources}
        return held.model_copy(update=fields | {"aliases": aliases})

    def _next_history(self, gaps: Gaps) -> History:
        before = self._history
        arrivals = () if self._replaces else before.arrivals[-_MOST_REMEMBERED:]
        is_whole = self._replaces or self._arrival.looks_complete
        is_latest = is_whole and (self._at is None or self._at >= (before.complete_at or 0))
        return History(
            arrivals=tuple(dict.fromkeys((*arrivals, self._digest))),
            seen={key: at for key, at in self._seen.items() if key in self._resources},
            complete=self._arrival.types if is_latest else before.complete,
            complete_at=(self._at if is_latest else None) or before.complete_at,
            deleted=self._deleted,
            doubts=gaps.doubts,
            losses=gaps.losses,
        )


def _digest(record: PatientRecord) -> str:
    return content_digest(record.note or record.resources)[:16]


def _vital_fields(patient: Json) -> Json:
    return {name: each for name, each in patient.items() if name.startswith("deceased")}


def _covers(types: tuple[str, ...] | None, key: str) -> bool:
    """Whether a complete export of these types would hold the resource, if it still existed."""
    kind = type_of(key)
    return types is not None and kind not in SHARED and (not types or kind in types)


def _latest(record: PatientRecord, by: Callable[[Json], float | None]) -> float:
    return max(filter(None, map(by, record.resources.values())), default=0)


def _is_stored(new: PatientRecord, held: PatientRecord, key: str) -> bool:
    resource = new.resources.get(key)
    if resource != held.resources.get(key):
        return False
    return "medicationReference" not in (resource or {}) or _names(new, key) == _names(held, key)


def _names(record: PatientRecord, key: str) -> set[str]:
    """Its codes and their words, or its drug's."""
    resource = record.resources[key]
    if address := string(mapping(resource.get("medicationReference")).get("reference")):
        resource = record.resources.get(target(record, address), {})
    concept = mapping(resource.get("code") or resource.get("medicationCodeableConcept"))
    codings = mappings(concept.get("coding"))
    found = [concept.get("text"), *(c.get(name) for c in codings for name in ("code", "display"))]
    return {string(each).casefold() for each in found} - {""}


def are_unrelated(new: PatientRecord, held: PatientRecord, key: str) -> bool:
    """A stroke and a diabetes that are both "Condition/1" are not versions of each other."""
    names, other_names = _names(new, key), _names(held, key)
    return bool(names and other_names) and names.isdisjoint(other_names)
