"""Reads FHIR's JSON. A part of the wrong shape counts as absent."""

import base64
import math
import re
from collections.abc import Iterator

from vouchline_contracts.model import Json, canonical_json


def get(node: object, pointer: str) -> object:
    """What a JSON Pointer leads to, or None."""
    for step in pointer.split("/")[1:]:
        if isinstance(node, dict):
            node = node.get(step.replace("~1", "/").replace("~0", "~"))
        elif isinstance(node, list) and re.fullmatch("[0-9]{1,9}", step) and int(step) < len(node):
            node = node[int(step)]
        else:
            return None
    return node


def text(node: object, pointer: str = "") -> str:
    value = get(node, pointer)
    return value if isinstance(value, str) and value.strip() else ""


def objects(node: object, pointer: str = "") -> list[Json]:
    value = get(node, pointer)
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)
    ]


def number(node: object, pointer: str = "") -> float | None:
    try:
        value = float(scalar(get(node, pointer)))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def scalar(value: object) -> str:
    if isinstance(value, str):
        return value
    return canonical_json(value).decode() if isinstance(value, int | float) else ""


def strings(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from strings(child)


def codings(concept: object) -> list[tuple[str, str]]:
    found = [(text(each, "/system"), scalar(each.get("code"))) for each in _codings(concept)]
    return [(system, code) for system, code in found if code]


def displays(concept: object) -> list[str]:
    shown = (text(each, "/display") for each in _codings(concept))
    return list(filter(None, (text(concept), text(concept, "/text"), *shown)))


def words(concept: object) -> set[str]:
    """A status or category in lower case, whether it is written as a code or in words."""
    return {
        word.strip().lower()
        for each in (concept if isinstance(concept, list) else [concept])
        for word in (*displays(each), *(code for _, code in codings(each)))
    }


def quotations(node: object) -> set[str]:
    """Every quote that `Evidence` allows for what stands at a path."""
    allowed = {scalar(node), *displays(node), *(code for _, code in codings(node))}
    if value := scalar(get(node, "/value")):
        unit = text(node, "/unit") or text(node, "/code")
        allowed.add(text(node, "/comparator") + value + (f" {unit}" if unit else ""))
    return allowed - {""}


def prose(node: object) -> str:
    """A string, or the text within an Attachment."""
    charset = re.search(r'charset\s*=\s*"?([\w-]+)', text(node, "/contentType"), re.IGNORECASE)
    try:
        written = text(node, "/data")
        is_hex = re.fullmatch("[0-9a-f]{32,}", written)
        data = bytes.fromhex(written) if is_hex else base64.b64decode(written)
        return text(node) or data.decode(charset[1] if charset else "utf-8", "replace")
    except (ValueError, LookupError):
        return ""


def _codings(concept: object) -> list[Json]:
    is_coding = isinstance(concept, dict) and "value" not in concept and "coding" not in concept
    return objects(concept, "" if is_coding else "/coding")
