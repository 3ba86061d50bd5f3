"""Reads trials from files, in whichever form the registry or a site wrote them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from vouchline_clinical.inputs.files import (
    Document,
    File,
    OnBytes,
    at_least_one,
    list_files,
    read_files,
)
from vouchline_clinical.inputs.json_values import is_json, read_json
from vouchline_clinical.inputs.legacy_xml import read_xml
from vouchline_clinical.inputs.trials import parse_trial, trimmed
from vouchline_shared.errors import InputError
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.items import Item, Rejection
from vouchline_shared.inputs.shapes import mapping
from vouchline_shared.inputs.yaml_files import read_yaml

_WEBSITE_CSV = re.compile(r'^(.*[,;\t|])?\W*NCT.?Number"?\s*[,;\t|]', re.IGNORECASE | re.MULTILINE)
_PROTOCOL_KEY = re.compile(
    r"^[ -]*[\"']?(id|trial.id|title|criteria|(in|ex)clusion)[\"']?\s*:",
    re.IGNORECASE | re.MULTILINE,
)


def read_trials(
    paths: Sequence[Path | File], on_bytes: OnBytes | None = None
) -> Iterator[Item | Rejection]:
    """Each item is one that `parse_trial` accepts. Raises InputError if there's nothing to read."""
    return at_least_one(read_files(list_files(paths), _trials, on_bytes), paths, "trials")


def _trials(document: Document) -> Iterator[Item | Rejection]:
    for record in _records(document):
        if isinstance(record, Rejection):
            yield record
        elif isinstance(studies := record.content.get("studies"), list):
            for number, study in enumerate(studies, 1):
                yield _checked(Item(f"{record.where}, record {number}", mapping(study)))
        else:
            yield _checked(record)


def _records(document: Document) -> Iterator[Item | Rejection]:
    origin = document.origin
    if is_json(document):
        return read_json(document, page_key="studies")
    if document.head.startswith("<"):
        return read_xml(origin.where, document.whole("the XML document", limits.RECORD_BYTES))
    if origin.plain_name.suffix.lower() in (".yaml", ".yml") or _PROTOCOL_KEY.search(document.head):
        text = document.whole("the protocol", limits.PROTOCOL_BYTES)
        return read_yaml(origin.where, text, 'a protocol, with keys such as "id:" and "inclusion:"')
    if _WEBSITE_CSV.search(document.head):
        raise InputError(
            "the CSV export of ClinicalTrials.gov has no eligibility criteria; "
            "in the website's Download dialog choose JSON, with all data fields"
        )
    raise InputError(
        "this is not a trial; expected ClinicalTrials.gov JSON or legacy XML, or a protocol in YAML"
    )


def _checked(item: Item) -> Item | Rejection:
    try:
        content = trimmed(item.content)
        parse_trial(content)
    except InputError as error:
        return Rejection(item.where, str(error))
    return Item(item.where, content)
