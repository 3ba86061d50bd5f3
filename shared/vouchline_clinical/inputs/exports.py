"""What an export says of itself: when it was made, how much it covers, and what was deleted."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import parse_qs

from vouchline_clinical.inputs.fhir_entries import LEFT_OUT, Entry, key_in
from vouchline_clinical.inputs.versions import instant
from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import mapping, mappings, string

NAME_BY_ID = 'a DELETE should name its resource by id, such as "Observation/12"'
# With any of these, what an answer lacks may well exist.
_NARROWING = frozenset(
    {"_since", "_until", "_lastUpdated", "_typeFilter", "_elements", "start", "end"}
)


def is_export_log(content: Json) -> bool:
    """A Bulk Data client's log line, or the server's list of output files."""
    keys = content.keys()
    return keys >= {"eventId", "timestamp"} or keys >= {"transactionTime", "output"}


def said_by_log(content: Json) -> Json:
    """An item's `exported_at`, `types` and `delta`; `since` if unchanged Patients are left out."""
    detail = mapping(content.get("eventDetail")) or content
    asked = _parameters(detail.get("request") or detail.get("exportUrl"))
    asked |= {name: [value] for name, value in mapping(detail.get("requestParameters")).items()}
    said = _made_at(detail.get("transactionTime")) | _extent(asked)
    is_since = any(any(asked.get(name, ())) for name in ("_since", "_until"))
    is_since |= bool(detail.get("deleted"))
    return said | ({"since": True, "delta": True} if is_since else {})


def said_by_bundle(bundle: Json) -> Json:
    said = _made_at(bundle.get("timestamp") or mapping(bundle.get("meta")).get("lastUpdated"))
    for link in mappings(bundle.get("link")):
        said |= _extent(_parameters(link.get("url")))
    is_delta = bundle.get("type") == "history" or any(deletions_in(bundle))
    return said | ({"delta": True} if is_delta else {})


def deletions_in(bundle: Json) -> Iterator[str]:
    """The addresses of a bundle's DELETE entries, less those of what no record holds."""
    is_history, renewed = bundle.get("type") == "history", set()
    entries = mappings(bundle.get("entry")) if bundle.get("resourceType") == "Bundle" else []
    # A history lists the newest first, and a deleted resource can be made again.
    for entry in entries if is_history else reversed(entries):
        request, resource = mapping(entry.get("request")), mapping(entry.get("resource"))
        if string(request.get("method")).upper() == "DELETE":
            address = string(request.get("url")) or string(entry.get("fullUrl")) or "?"
            key = key_in(address)
            if key is None or not (key in renewed or key.partition("/")[0] in LEFT_OUT):
                yield address
        elif is_history and resource:
            renewed.add(Entry(resource, string(entry.get("fullUrl"))).key)
        else:
            yield from deletions_in(resource)


def deletion_entries(addresses: Sequence[str]) -> list[Json]:
    return [{"request": {"method": "DELETE", "url": address}} for address in addresses]


def _made_at(written: object) -> Json:
    return {} if instant(written) is None else {"exported_at": written}


def _extent(asked: Json) -> Json:
    types = re.findall(r"[A-Z][A-Za-z]+", str(asked.get("_type", "")))
    narrowing = {name for name in _NARROWING if asked.get(name) not in (None, [None], [""])}
    filters = str(asked["_typeFilter"]) if narrowing == {"_typeFilter"} else ""
    filtered = re.findall(r"([A-Z][A-Za-z]+)(?:\?|%3[Ff])", filters)
    said = {"types": types, "delta": bool(narrowing), "filtered": filtered}
    return {name: value for name, value in said.items() if value}


def _parameters(address: object) -> Json:
    return parse_qs(string(address).partition("?")[2])
