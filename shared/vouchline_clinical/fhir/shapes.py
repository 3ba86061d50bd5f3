"""Getting at JSON whose shape can't be trusted. The wrong shape reads as nothing."""

import math

import orjson

from vouchline_contracts.model import Json


def at(node: object, *steps: str | int) -> object:
    for step in steps:
        if isinstance(step, str):
            node = node.get(step) if isinstance(node, dict) else None
        else:
            node = node[step] if isinstance(node, list) and step < len(node) else None
    return node


def string(node: object, *steps: str | int) -> str | None:
    # The commonest call of all, so it is spared the loop.
    value = node.get(steps[0]) if len(steps) == 1 and isinstance(node, dict) else at(node, *steps)
    return value if isinstance(value, str) and value.strip() else None


def number(node: object, *steps: str | int) -> float | None:
    """A finite number, also when a source has put it in quotation marks."""
    value = at(node, *steps)
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        parsed = float(value)
    except (ValueError, OverflowError):
        return None
    return parsed if math.isfinite(parsed) else None


def members(node: object, name: str) -> list[tuple[str, Json]]:
    """The objects of a repeating field with their JSON Pointers. One alone counts as a list."""
    value = node.get(name) if isinstance(node, dict) else None
    if isinstance(value, dict):
        return [(f"/{name}", value)]
    if isinstance(value, list):
        return [(f"/{name}/{i}", item) for i, item in enumerate(value) if isinstance(item, dict)]
    return []


def extension(node: object, url_ending: str) -> tuple[str, Json] | None:
    for path, found in members(node, "extension"):
        if (string(found, "url") or "").endswith(url_ending):
            return path, found
    return None


def written(value: object) -> str:
    """A scalar as JSON writes it, without quotation marks."""
    return value if isinstance(value, str) else orjson.dumps(value).decode()
