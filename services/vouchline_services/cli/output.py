"""Results go to standard output, and everything else to standard error."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

PIPED_WIDTH = 120
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_json = False


def set_json(wanted: bool) -> None:
    global _json
    _json = wanted


def as_json() -> bool:
    """Whether --json was given. Standard output must then hold only JSON."""
    return _json


def print_json(value: object) -> None:
    import orjson

    from vouchline_contracts.model import Model

    plain = value.model_dump(mode="json") if isinstance(value, Model) else value
    sys.stdout.buffer.write(orjson.dumps(plain) + b"\n")
    sys.stdout.buffer.flush()


def print_result(value: object, *lines: str) -> None:
    """The value under --json, and otherwise the lines."""
    if as_json():
        return print_json(value)
    for line in lines:
        print(harmless(line))


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr)


def harmless(text: str) -> str:
    """Text from a record or a protocol must not be able to steer the terminal."""
    return _CONTROL.sub("", text)


def console() -> "Console":
    from rich.console import Console

    width = None if sys.stdout.isatty() else PIPED_WIDTH
    return Console(width=width, markup=False, highlight=False, emoji=False)


def program() -> str:
    """As the user started it."""
    return os.environ.get("VOUCHLINE_PROGRAM", "vouchline")


def table(*headings: str, wide: tuple[str, ...] = (), numbers: tuple[str, ...] = ()) -> "Table":
    """The `wide` columns share the room that the others leave."""
    from rich import box
    from rich.table import Table

    made = Table(box=box.SIMPLE_HEAD, expand=bool(wide), pad_edge=False)
    for heading in headings:
        made.add_column(
            heading,
            ratio=1 if heading in wide else None,
            no_wrap=heading not in wide,
            overflow="fold",
            justify="right" if heading in numbers else "left",
        )
    return made


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int | None, str], None]]:
    """Gives a function that takes how much is done, of how much, and a remark."""
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn(title),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}"),
        progress.TimeElapsedColumn(),
        console=Console(file=sys.stderr),
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, remark: bar.update(
            task, completed=done, total=total, description=remark
        )
