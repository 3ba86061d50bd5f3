"""What models of the files that people type have in common."""

from typing import Annotated

from pydantic import ConfigDict, StringConstraints

from vouchline_contracts.model import Model


def listed(value: object) -> object:
    """People write a single entry without brackets, and an empty list as nothing."""
    return () if value in (None, "") else (value,) if isinstance(value, str) else value


Word = Annotated[str, StringConstraints(min_length=1, max_length=60, pattern=r"^[^\x00-\x1f]+$")]
Text = Annotated[str, StringConstraints(min_length=1, max_length=20_000, pattern=r"^[^\x00]+$")]


class Written(Model):
    """A misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
