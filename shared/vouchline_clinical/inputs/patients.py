"""Makes one patient's record of a FHIR bundle or a note. No message quotes patient data."""

import re

from pydantic import TypeAdapter, ValidationError

from vouchline_clinical.inputs.charts import Chart, sort_by_patient
from vouchline_clinical.inputs.fhir_entries import Entry, entries_of, warnings_of
from vouchline_clinical.inputs.identity import is_marked_synthetic, traits_of
from vouchline_clinical.inputs.note_headers import heads_several
from vouchline_clinical.inputs.paging import Pages
from vouchline_clinical.inputs.tables import delimiter_of_extract
from vouchline_clinical.inputs.versions import is_later
from vouchline_clinical.records import Gap, PatientRecord, sorted_gaps
from vouchline_contracts.model import Json, content_digest
from vouchline_shared.errors import InputError
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.shapes import mapping, string

__all__ = ["identity_traits", "indexed", "parse_patient", "withheld"]
_GAPS = TypeAdapter(list[Gap])


def parse_patient(content: Json) -> PatientRecord:
    """Takes `{"bundle": ...}`, or `{"note": ...}` with an optional `source_id` and `synthetic`.

    `unavailable` lists the resource types that the source failed to give, and `gaps` what
    else it may lack.
    """
    limits.check_nesting(content.get("bundle") or content)
    bundle, note = content.get("bundle"), content.get("note")
    if (bundle is None) == (note is None):
        raise InputError("give either a FHIR bundle or a note")
    record = _from_note(note, content) if bundle is None else _from_bundle(mapping(bundle))
    unavailable = content.get("unavailable") or []
    if not isinstance(unavailable, list | tuple) or not all(map(_is_type, unavailable)):
        raise InputError('"unavailable" should list resource types, such as "Observation"')
    synthetic = record.synthetic or content.get("synthetic") is True
    gaps = sorted_gaps([*record.gaps, *_listed(content.get("gaps"))])
    return record.model_copy(
        update={"synthetic": synthetic, "unavailable": tuple(sorted(unavailable)), "gaps": gaps}
    )


def identity_traits(record: PatientRecord) -> dict[str, str]:
    """What tells apart two people whom their sources both call "Patient/1".

    The keys are `identifier:<system>`, `name`, `birth_date` and `sex`, where the record has them.
    A note has none of these, so its one trait, `note`, is the digest of its text.
    """
    if record.patient is None:
        return {"note": content_digest(record.note)}
    return traits_of(record.resources[record.patient])


def withheld(entries: list[Entry]) -> tuple[Gap, ...]:
    """What the source's warnings among these entries say may be missing."""
    return sorted_gaps(
        [
            Gap(
                kind="not_offered" if each.resource.get("not_offered") else "withheld",
                resource_type=k,
            )
            for each in entries
            for k in each.lacking
        ]
    )


def _is_type(name: object) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(r"[A-Z][A-Za-z]{1,40}", name))


def _listed(gaps: object) -> list[Gap]:
    try:
        return _GAPS.validate_python(gaps or [])
    except ValidationError:
        raise InputError('each of "gaps" should have a known "kind" and "resource_type"') from None


def _from_note(note: object, content: Json) -> PatientRecord:
    if not isinstance(note, str):
        raise InputError("the note should be text")
    if not note.strip():
        raise InputError("the note is empty")
    if len(note) > limits.NOTE_BYTES:
        raise limits.too_large("the note", limits.NOTE_BYTES)
    if delimiter := delimiter_of_extract(note):
        raise InputError(
            f"this is a table of several patients, parted by {delimiter}, and not one patient's"
            ' note; give each patient a file, or a line of JSON with "id" and "note"'
        )
    if heads_several(note):
        raise InputError(
            "this holds the notes of several patients, by the names or record numbers that head"
            ' them; give each patient a file, or a line of JSON with "id" and "note"'
        )
    source_id = string(content.get("source_id")) or f"note-{content_digest(note)[:16]}"
    return PatientRecord(source_id=source_id, note=note)


def _from_bundle(bundle: Json) -> PatientRecord:
    if bundle.get("resourceType") not in ("Bundle", "Patient"):
        raise InputError('this is not a FHIR bundle: its "resourceType" should be "Bundle"')
    charts, strays = sort_by_patient(list(entries_of(bundle)))
    if not charts:
        raise InputError("the bundle holds no Patient resource")
    if len(charts) > 1:
        raise InputError(
            f"the bundle holds {len(charts)} patients; send one at a time, or import the file"
        )
    patient = charts[0].entries[0]
    resources, aliases = indexed(charts[0])
    pages = Pages()
    pages.add("", bundle)
    cut = [warning for each in pages.cuts() for warning in warnings_of({*each.types}, [])]
    return PatientRecord(
        source_id=patient.key.partition("/")[2],
        patient=patient.key,
        resources=resources,
        aliases=aliases,
        synthetic=is_marked_synthetic(bundle) or is_marked_synthetic(patient.resource),
        left_out=sum(not each.lacking for each in strays),
        gaps=withheld([*charts[0].entries, *cut, *(each for each in strays if not each.owner)]),
        unattributed=tuple(charts[0].unattributed),
    )


def indexed(chart: Chart) -> tuple[dict[str, Json], dict[str, str]]:
    """A record's resources and aliases."""
    resources: dict[str, Json] = {}
    keys: dict[int, str] = {}
    entries = [entry for entry in chart.entries if not entry.lacking]
    for entry in entries:
        keys[id(entry)] = _store(entry, resources)
    named = [*((entry.full_url, entry) for entry in entries), *chart.links.items()]
    aliases = {address: keys[id(entry)] for address, entry in named}
    return resources, {address: key for address, key in aliases.items() if address not in ("", key)}


def _store(entry: Entry, resources: dict[str, Json]) -> str:
    """Keeps the latest version. Different resources that merely share an id are all kept."""
    held = resources.setdefault(entry.key, entry.resource)
    if held == entry.resource:
        return entry.key
    later = is_later(entry.resource, held)
    if later is None and entry.type == "Patient":
        resources[entry.key] = _reconciled(held, entry.resource)
    elif later is None:
        key = f"{entry.key}~{content_digest(entry.resource)[:8]}"
        resources[key] = entry.resource
        return key
    elif later:
        resources[entry.key] = entry.resource
    return entry.key


def _reconciled(one: Json, other: Json) -> Json:
    """Two copies of a Patient, neither known to be later. A disputed sex must rule nobody out."""
    both = one | other
    if "gender" in one and one["gender"] != both["gender"]:
        both["gender"] = "unknown"
    return both
