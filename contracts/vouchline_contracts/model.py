"""The base of every stored or published shape."""

import hashlib
from typing import Annotated, Any, Self

import orjson
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Json = dict[str, Any]

# The log never holds free text. These types keep it out of the fields that events carry.
CODE = r"^[a-z][a-z0-9_]{0,79}$"
Code = Annotated[str, StringConstraints(pattern=CODE)]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
# What a coded id looks like, which no record number does.
PATIENT_ID = r"p[0-9a-f]{32}|synthetic-[a-z0-9-]+"
OpaqueId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,96}$")]


class Model(BaseModel):
    """Immutable, and tolerant of fields that a later release adds."""

    model_config = ConfigDict(frozen=True, extra="ignore")

    @classmethod
    def from_json(cls, content: bytes) -> Self:
        return cls.model_validate_json(content)


def empty_dict() -> Any:
    """A field's default. Pydantic would deep-copy a literal `{}` for each instance."""
    return Field(default_factory=dict, json_schema_extra={"default": {}})


def canonical_json(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def content_digest(value: object) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(canonical_json(value)).hexdigest()
