"""Reads patients from files: FHIR bundles, Bulk Data exports and plain-text notes."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from vouchline_clinical.inputs.archives import is_record_name
from vouchline_clinical.inputs.charts import sort_by_patient
from vouchline_clinical.inputs.exports import (
    NAME_BY_ID,
    deletion_entries,
    deletions_in,
    is_export_log,
    said_by_bundle,
    said_by_log,
)
from vouchline_clinical.inputs.fhir_entries import SHARED, entries_of, key_in, warnings_of
from vouchline_clinical.inputs.files import (
    Document,
    File,
    OnBytes,
    at_least_one,
    list_files,
    read_files,
)
from vouchline_clinical.inputs.inventory import Inventory
from vouchline_clinical.inputs.json_values import is_json, read_json
from vouchline_clinical.inputs.paging import Pages
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.resource_pool import Deltas, ResourcePool
from vouchline_clinical.inputs.strays import Strays, cause_of
from vouchline_contracts.model import Json
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.items import Item, Rejection
from vouchline_shared.inputs.shapes import mapping

# A server answers in pages, so the rest of such a bundle's patient may lie in another file.
_PARTIAL_BUNDLES = ("searchset", "history", "batch-response", "transaction-response")
_NOTE_SUFFIXES = ("", ".txt", ".text", ".md", ".note")
_DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xml", ".yaml", ".yml")
_OTHER_FORMATS = {
    r"<(\?xml|!doctype|!--|html|\w+\s+xmlns|clinical_study)": "XML or HTML",
    r"[{\[`][\s\S]*\bresourceType\b": "FHIR, but not valid JSON",
    r"(MSH|FHS|BHS)\|": "an HL7 v2 message",
}
_EXPECTED = "expected FHIR R4 as JSON or NDJSON, or a plain-text note (.txt)"


def read_patients(
    paths: Sequence[Path | File], on_bytes: OnBytes | None = None
) -> Iterator[Item | Rejection]:
    """Each item is one that `parse_patient` accepts. Raises InputError if there's nothing to read.

    Patients whose resources may be spread over several files come last, once all are read.
    """
    return at_least_one(_patients(list_files(paths), on_bytes, "none"), paths, "patients")


def read_arrivals(
    paths: Sequence[Path | File], on_bytes: OnBytes | None = None, *, has_source: bool = False
) -> Iterator[Item | Rejection]:
    """For `parse_arrival`: the patients, then changes to those who aren't there, then deletions."""
    deltas: Deltas = "all" if has_source else "evident"
    return at_least_one(_patients(list_files(paths), on_bytes, deltas), paths, "patients")


def _patients(
    files: Sequence[File], on_bytes: OnBytes | None, deltas: Deltas
) -> Iterator[Item | Rejection]:
    try:
        with closing(ResourcePool(deltas)) as pool:
            pages, inventory = Pages(), Inventory()
            reader = partial(_read, pool, pages, inventory)
            for found in read_files(files, reader, on_bytes, inventory.add_empty):
                if isinstance(found, Rejection):
                    pool.note_damage(found.where)
                yield found
            for cut in pages.cuts():
                owners: list[Json] = (
                    [{"reference": f"Patient/{cut.patient}"}] if cut.patient else []
                )
                pool.add(cut.file, cut.file, [*warnings_of({*cut.types}, owners)], {})
            for rejection, types in inventory.shortfalls():
                pool.note_lacking(rejection.where, types)
                yield rejection
            yield from pool.patients()
    except sqlite3.OperationalError as error:
        raise VouchlineError(
            f"can't sort the export by patient ({error}); set TMPDIR to a folder with room for it"
        ) from error


def _read(
    pool: ResourcePool, pages: Pages, inventory: Inventory, document: Document
) -> Iterator[Item | Rejection]:
    if not is_json(document):
        yield _note(document)
        return
    for record in read_json(document, on_damage=pool.note_damaged_line):
        if isinstance(record, Rejection):
            yield record
        else:
            pages.add(document.origin.where, record.content)
            inventory.add(document.origin.where, record.content)
            yield from _json_record(pool, document.origin.where, record)


def _json_record(pool: ResourcePool, file: str, record: Item) -> Iterator[Item | Rejection]:
    where, content = record.where, record.content
    if "resourceType" in content:
        yield from _fhir(pool, file, where, content)
    elif "resourceType" in (bundle := mapping(content.get("bundle"))):
        yield from _fhir(pool, file, where, bundle)
    elif "note" in content:
        source_id = str(content.get("source_id") or content.get("id") or "")
        yield _checked_note(where, {"note": content["note"], "source_id": source_id})
    elif "protocolSection" in content or "studies" in content:
        yield Rejection(where, "this is a trial, not a patient; import it as a trial")
    elif is_export_log(content):
        pool.describe_export(file, said_by_log(content))
    else:
        yield Rejection(where, 'this is not a FHIR resource: it has no "resourceType"')


def _fhir(pool: ResourcePool, file: str, where: str, resource: Json) -> Iterator[Item | Rejection]:
    entries, asked = list(entries_of(resource)), list(deletions_in(resource))
    if len(deletions := [*filter(key_in, asked)]) < len(asked):
        yield Rejection(where, f"left out {len(asked) - len(deletions)} DELETE: {NAME_BY_ID}")
    is_bundle = resource["resourceType"] == "Bundle"
    said = said_by_bundle(resource) if is_bundle else {}
    whole = is_bundle and resource.get("type") not in _PARTIAL_BUNDLES
    if not whole or not any(entry.type == "Patient" for entry in entries):
        pool.add(file, where, entries, said)
        pool.add_deletions(file, where, deletions, said)
        return
    charts, others = sort_by_patient(entries)
    pool.expect_patients_beside(file, [chart.entries[0] for chart in charts])
    if said.get("delta") or all(len(chart.entries) == 1 for chart in charts):
        used = {id(entry) for chart in charts for entry in chart.entries}
        unused = [each for each in entries if each.type in SHARED and id(each) not in used]
        pool.add(file, where, unused, said | {"delta": True} if unused else {})
    for number, chart in enumerate(charts, 1):
        place = where if len(charts) == 1 else f"{where}, patient {number}"
        bundle = chart.as_bundle(resource.get("meta"))
        if len(charts) == 1:
            bundle["entry"] += deletion_entries(deletions)
        yield Item(place, {"bundle": bundle} | said)
    if len(charts) > 1:
        pool.add_deletions(file, where, deletions, said)
    strays = Strays()
    for entry in others:
        strays.add(file, where, entry.type, cause_of(entry))
    yield from strays.rejections()


def _note(document: Document) -> Item | Rejection:
    origin = document.origin
    name = origin.plain_name
    for pattern, description in _OTHER_FORMATS.items():
        if re.match(pattern, document.head, re.IGNORECASE):
            raise InputError(f"this is {description}; {_EXPECTED}")
    suffix = name.suffix.lower()
    if suffix in _DATA_SUFFIXES or not (origin.named or suffix in _NOTE_SUFFIXES):
        raise InputError(f"this {suffix} file is not a patient's record; {_EXPECTED}")
    if not is_record_name(name.name):
        raise InputError(
            "its name marks this as a licence, README or log; if it's a note, rename it"
        )
    text = document.whole("the note", limits.NOTE_BYTES).strip()
    return _checked_note(
        origin.where, {"note": text, "source_id": str(name).removesuffix(name.suffix)}
    )


def _checked_note(where: str, content: Json) -> Item | Rejection:
    try:
        parse_patient(content)
    except InputError as error:
        return Rejection(where, str(error))
    return Item(where, content)
