"""Reads FHIR resources from files as they are: every version, and with or without a Patient."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from vouchline_clinical.inputs.exports import is_export_log
from vouchline_clinical.inputs.fhir_entries import Entry, entries_of
from vouchline_clinical.inputs.files import Document, list_files, read_files
from vouchline_clinical.inputs.json_values import is_json, read_json
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.items import Item, Rejection
from vouchline_shared.inputs.shapes import mapping


def read_entries(paths: Sequence[Path]) -> Iterator[Entry | Item | Rejection]:
    """An `Item` is a bundle's own fields, such as its tags, without its entries."""
    for record in read_files(list_files(paths), _read, None):
        if isinstance(record, Rejection):
            yield record
            continue
        content = record.content
        resource = content if "resourceType" in content else mapping(content.get("bundle"))
        if "resourceType" in resource:
            if resource["resourceType"] == "Bundle":
                yield Item(record.where, resource | {"entry": []})
            yield from entries_of(resource)
        elif not is_export_log(content):
            yield Rejection(record.where, 'this is not a FHIR resource: it has no "resourceType"')


def _read(document: Document) -> Iterator[Item | Rejection]:
    if not is_json(document):
        raise InputError("expected FHIR R4 as JSON or NDJSON")
    yield from read_json(document)
