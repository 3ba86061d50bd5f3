"""What a reader yields for each record that it meets."""

from dataclasses import dataclass

from vouchline_contracts.model import Json


@dataclass(frozen=True)
class Item:
    """A record, and the file and place that it came from."""

    where: str
    content: Json


@dataclass(frozen=True)
class Rejection:
    """A record or file that could not be read. `why` never quotes patient data."""

    where: str
    why: str
