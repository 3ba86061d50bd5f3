"""Results go to standard output, and everything else to standard error."""

import re
import sys
from typing import TYPE_CHECKING

import orjson

from vouchline_contracts.model import Model

if TYPE_CHECKING:
    from rich.console import Console

PIPED_WIDTH = 120
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def print_json(value: object) -> None:
    plain = value.model_dump(mode="json") if isinstance(value, Model) else value
    sys.stdout.buffer.write(orjson.dumps(plain) + b"\n")
    sys.stdout.buffer.flush()


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr)


def harmless(text: str) -> str:
    """Text from a record or a protocol must not be able to steer the terminal."""
    return _CONTROL.sub("", text)


def console() -> "Console":
    from rich.console import Console

    width = None if sys.stdout.isatty() else PIPED_WIDTH
    return Console(width=width, markup=False, highlight=False, emoji=False)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
