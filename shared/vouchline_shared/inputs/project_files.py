"""Reads the YAML file that describes a project, and says what is wrong with it."""

import difflib
import io
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from vouchline_shared.errors import InputError
from vouchline_shared.inputs.streams import Stream, decode
from vouchline_shared.inputs.yaml_files import read_mapping

M = TypeVar("M", bound=BaseModel)
MOST_BYTES = 2**22


def text_of(content: bytes) -> str:
    return decode(Stream(io.BytesIO(content).read))[1].read()


def read_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise InputError(f"{path} can't be read: {(error.strerror or '').lower()}.") from None
    if len(content) > most:
        raise InputError(f"{path} is larger than {most >> 20:,} MB.")
    return content


def read_project(path: Path) -> dict[str, Any]:
    return read_mapping(str(path), text_of(read_bytes(path, MOST_BYTES)))


def checked(model: type[M], written: dict[str, Any], where: Path | str) -> M:
    try:
        return model.model_validate(written)
    except ValidationError as error:
        known = [*model.model_fields]
        for part in model.model_json_schema().get("$defs", {}).values():
            known += part.get("properties", ())
        # A list whose entries are all refused is also reported as too short.
        errors = [e for e in error.errors() if e["type"] != "too_short" or not e["input"]]
        said = dict.fromkeys(_said(each, written, known) for each in errors or error.errors())
        raise InputError("\n".join(f"{where}: {each}." for each in [*said][:10])) from None


def _said(error: ErrorDetails, written: Any, known: list[str]) -> str:
    places = []
    for step in error["loc"]:
        if isinstance(step, int):
            written = written[step] if isinstance(written, list) else None
            name = written.get("task") if isinstance(written, dict) else None
            places.append(str(name or f"entry {step + 1}"))
        else:
            written = written.get(step) if isinstance(written, dict) else None
            places.append(step)
    message = error["msg"].removeprefix("Value error, ").replace("Tuple", "List")
    if error["type"] == "missing":
        message = f'"{places.pop()}" is missing'
    elif error["type"] == "extra_forbidden":
        key = places.pop()
        near = difflib.get_close_matches(key, known, 1)
        message = f'"{key}" is no known key' + (f'; is it "{near[0]}"' if near else "")
    return f"{', '.join(places)}: {message}" if places else message
