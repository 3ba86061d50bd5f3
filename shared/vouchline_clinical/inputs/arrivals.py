"""One item of an import: a whole record, or changes to one that is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from vouchline_clinical.inputs.charts import Chart, Lookups, finder, sort_by_patient
from vouchline_clinical.inputs.exports import NAME_BY_ID, deletions_in, said_by_bundle
from vouchline_clinical.inputs.fhir_entries import SHARED, Entry, entries_of, key_in, warnings_of
from vouchline_clinical.inputs.outcomes import RECORD_TYPES
from vouchline_clinical.inputs.patients import indexed, parse_patient, withheld
from vouchline_clinical.inputs.versions import instant
from vouchline_clinical.records import Gap, PatientRecord
from vouchline_contracts.model import Json
from vouchline_shared.errors import InputError
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.shapes import mapping


@dataclass(frozen=True)
class Arrival:
    # Without a Patient, its aliases lead to "" where they mean the patient.
    record: PatientRecord
    # How resources that came without their Patient refer to it, the surest first.
    owner: Lookups = ()
    # It holds only changes, so what it lacks says nothing.
    is_delta: bool = False
    exported_at: float | None = None
    # Keys of resources.
    deleted: tuple[str, ...] = ()
    # The resource types that were asked for. Empty for all.
    types: tuple[str, ...] = ()
    # Those of which it holds only some: the recent ones, or those that passed a filter.
    narrowed: tuple[str, ...] = RECORD_TYPES
    # What belongs to nobody, such as a Medication, and other stored charts may refer to.
    shared: tuple[Entry, ...] = ()
    # Keys of resources that the source has since filed under another patient.
    refiled: tuple[str, ...] = ()
    # Of the item that closes an export of changes: the types of what it lost of unknown patients.
    lost: tuple[str, ...] | None = None

    @property
    def says_who(self) -> bool:
        return self.record.patient is not None or self.record.note is not None

    @property
    def looks_complete(self) -> bool:
        return not self.is_delta and len(self.record.resources) > 1

    @property
    def left_open(self) -> set[Gap]:
        """What a record lacks that is made of this alone."""
        asked = self.types or RECORD_TYPES
        return {
            Gap(kind="withheld" if name in asked else "not_offered", resource_type=name)
            for name in (RECORD_TYPES if self.record.note is None else ())
            if name in self.narrowed or name not in asked
        }


def parse_arrival(content: Json) -> Arrival:
    """As `parse_patient`, with `delta`, `types`, `filtered` and `exported_at`, or no Patient."""
    bundle = mapping(content.get("bundle"))
    limits.check_nesting(bundle)
    said = said_by_bundle(bundle) | {k: v for k, v in content.items() if v is not None}
    exported_at = instant(said.get("exported_at"))
    if "exported_at" in said and exported_at is None:
        raise InputError('"exported_at" should be a time, such as "2026-03-01T02:00:00Z"')
    if is_closing(content):
        lost = _types(said, "lost")
        if not {*lost} <= {*RECORD_TYPES}:
            raise InputError(f'"lost" should list only these: {", ".join(RECORD_TYPES)}')
        return Arrival(PatientRecord(source_id=""), (), True, exported_at, lost=lost)
    types, is_delta = _types(said, "types"), bool(said.get("delta"))
    narrowed = (_types(said, "filtered") or RECORD_TYPES) if is_delta else ()
    keys = [key_in(address) for address in deletions_in(bundle)]
    if None in keys:
        raise InputError(NAME_BY_ID)
    deleted = tuple(filter(None, keys))
    entries = list(entries_of(bundle))
    has_patient = any(entry.type == "Patient" for entry in entries)
    shared = [each for each in entries if each.type in SHARED and "id" in each.resource]
    is_change = deleted or shared or any(entry.owner for entry in entries)
    if has_patient or "note" in said or not is_change:
        arrival = Arrival(
            parse_patient(content), (), is_delta, exported_at, deleted, types, narrowed
        )
    else:
        record, owner = _without_patient(entries)
        narrowed = narrowed if owner and (types or is_delta) else RECORD_TYPES
        arrival = Arrival(record, owner, True, exported_at, deleted, types, narrowed)
    own = arrival.record.resources
    # A document is one patient's. A whole record's drugs may be numbered for that file alone.
    unused = (each for each in shared if each.key not in own or each.type != "Binary")
    is_partial = arrival.is_delta or len(own) == 1
    return replace(arrival, shared=tuple(unused)) if is_partial else arrival


def is_closing(content: Json) -> bool:
    """It holds no record, and only says what an export of changes has lost, if anything."""
    return "lost" in content and content.keys() <= {"lost", "exported_at"}


def standing_alone(content: Json) -> Json:
    """Just the note or the bundle, which then says itself what its export left open."""
    if "note" in content:
        return {"note": content["note"]}
    warnings = [
        {"resource": each.resource | {gap.kind: True}}
        for gap in sorted(parse_arrival(content).left_open, key=lambda gap: gap.resource_type)
        for each in warnings_of({gap.resource_type}, [])
    ]
    return {"bundle": content["bundle"] | {"entry": content["bundle"]["entry"] + warnings}}


def referred_to(held: PatientRecord, shared: Sequence[Entry]) -> PatientRecord:
    """Those of `shared` that a stored record links to, with what they link to in turn."""
    chart = Chart([Entry(each) for each in held.resources.values()])
    chart.add_shared(finder(shared))
    resources, aliases = indexed(Chart(chart.entries[len(held.resources) :], chart.links))
    return PatientRecord(source_id="", resources=resources, aliases=aliases)


def _types(said: Json, name: str) -> tuple[str, ...]:
    types = said.get(name, [])
    if not isinstance(types, list) or not all(isinstance(each, str) for each in types):
        raise InputError(f'"{name}" should list resource types, such as "Observation"')
    return tuple(types)


def _without_patient(entries: list[Entry]) -> tuple[PatientRecord, Lookups]:
    _, strays = sort_by_patient(entries)
    owned, nobodys = [], []
    for each in strays:
        if each.type and each.owner and (lookups := each.lookups(each.owner, "Patient")):
            owned.append((each, lookups))
        elif not each.lacking:
            nobodys.append(each.type)
    owners = [lookups for _, lookups in owned]
    if (nobodys and not owners) or len({owner_named(each) for each in owners}) > 1:
        raise InputError(
            "the bundle holds no Patient, and its resources don't all name the same one;"
            " send one patient at a time, or import the file"
        )
    chart = Chart([entry for entry, _ in owned])
    to_patient = {str(mapping(entry.owner).get("reference", "")): "" for entry in chart.entries}
    chart.add_shared(finder(entries))
    resources, aliases = indexed(chart)
    record = PatientRecord(
        source_id="",
        resources=resources,
        aliases=aliases | {address: key for address, key in to_patient.items() if address},
        left_out=len(nobodys),
        unattributed=tuple(sorted(nobodys)),
        gaps=withheld(strays),
    )
    return record, max(owners, key=lambda lookups: "*" in lookups[-1], default=())


def owner_named(lookups: Lookups) -> str:
    """Equal for the ways in which one export refers to one patient."""
    return lookups[-1].removeprefix("*/").replace("Patient/urn:uuid:", "Patient/")
