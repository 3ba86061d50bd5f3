"""The `vouchline` command."""

import gc
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from vouchline_services.cli.parser import build_parser
from vouchline_shared.errors import InputError, VouchlineError

__all__ = ["main"]
_OF_THE_EXTRA = ("bibtexparser", "openpyxl", "pypdf", "rapidfuzz")


def main(arguments: Sequence[str] | None = None) -> int:
    """0 when the command did its job, 2 for bad input, else 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a character should show a mark, and not stop the command.
        sys.stdout.reconfigure(errors="replace")
    try:
        options = build_parser().parse_args(arguments)
        # Only the chosen command's module is loaded, which keeps every command quick to start.
        module, _, function = options.handler.partition(":")
        with _loading():
            handler = getattr(import_module(f"{__name__}.{module}"), function)
        status: int | None = handler(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (VouchlineError, OSError) as error:
        print(f"vouchline: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except ModuleNotFoundError as error:
        if error.name not in _OF_THE_EXTRA:
            raise
        print("vouchline: This needs the extra: install 'vouchline[research]'.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status or 0


@contextmanager
def _loading() -> Iterator[None]:
    """Imports make no garbage. Looking for it, then and at exit, is a third of a short command."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
