"""Forgiving access to JSON whose shape nobody has checked."""

from vouchline_contracts.model import Json


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    """The objects of a list. A lone object counts as a list of one."""
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, dict)]


def string(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
