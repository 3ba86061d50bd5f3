"""The `vouchline` command."""

import gc
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from vouchline_shared.errors import InputError, VouchlineError

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """0 when the command did its job, 2 for bad input, else 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a character should show a mark, and not stop the command.
        sys.stdout.reconfigure(errors="replace")
    try:
        status = _execute(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (VouchlineError, OSError) as error:
        print(f"vouchline: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    return status or 0


def _execute(arguments: Sequence[str]) -> int | None:
    with _loading():
        from vouchline_services.cli.app import missing_extras_named, parse

        with missing_extras_named():
            command = parse(arguments)
    with missing_extras_named():
        return command()


@contextmanager
def _loading() -> Iterator[None]:
    """Imports make no garbage. Looking for it, then and at exit, is a third of a short command."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
