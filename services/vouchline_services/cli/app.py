"""Puts the engine's and the plugins' commands together, and reads a command line."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any, Literal

from cyclopts import App, CommandCollisionError, CycloptsError, Group, Parameter

from vouchline_contracts.plugin import Ref, load
from vouchline_services.cli.commands import COMMANDS
from vouchline_services.cli.output import say, set_json
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_shared.plugins import installed, registry

_DASHED_VALUE = re.compile(r"-\d|-[^=]*\s")


class _Value(str):
    """Such as "- see the note" or -33.9,151.2, which cyclopts would take for an option."""

    def startswith(self, *_: Any) -> bool:
        return False


def build_app(*, loaded: bool = False) -> App:
    """A command's module is imported once it is chosen, unless all are to be `loaded`."""
    app = App(
        name="vouchline",
        help="Pre-screens patients for clinical trials. A person has the last word.",
        help_format="plaintext",
        version_flags=(),
        default_parameter=Parameter(
            negative=(), allow_repeating=True, json_list=False, show_default=False
        ),
        print_error=False,
        exit_on_error=False,
    )
    # Only so that help and completion offer --json, which `parse` takes out itself.
    app.meta.default(_any_command)
    declared = {"general": COMMANDS} | {n: p.commands for n, p in registry().plugins.items()}
    for place, (owner, commands) in enumerate(declared.items()):
        heading = Group(owner.capitalize(), sort_key=place)
        for number, command in enumerate(commands):
            *groups, name = command.words.split()
            shown: dict[str, Any] = {"name": name, "help": command.summary}
            shown |= {"sort_key": (place, number), "group": None if groups else heading}
            try:
                parent = app
                for group in groups:
                    parent = parent[group]
                if command.function is None:
                    parent.command(App(version_flags=(), **shown))
                elif function := _available(command.function) if loaded else command.function:
                    parent.command(function, **shown)
            except (CommandCollisionError, KeyError):
                # Not an error, which would also stand in the way of `down`.
                say(f"Left out {owner}'s `{command.words}`, which is taken or lacks its group.")
    return app


def parse(arguments: Sequence[str]) -> Callable[[], int | None]:
    """The chosen command, with its arguments."""
    app = build_app()
    words = [_Value(each) if _DASHED_VALUE.match(each) else each for each in arguments]
    end = words.index("--") if "--" in words else len(words)
    set_json("--json" in words[:end])
    words[:end] = [each for each in words[:end] if each != "--json"]
    try:
        command, bound, _ = app.parse_args(words)
    except CycloptsError as error:
        raise InputError(str(error)) from None
    if command == app.help_print and not {*app.help_flags} & {*words}:
        raise InputError(f"Name a command. `{' '.join([*words, '--help'])}` lists them.")
    return partial(command, *bound.args, **bound.kwargs)


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """:param shell: Save the script where this shell looks for completions."""
    print(build_app(loaded=True).generate_completion(shell=shell))


@contextmanager
def missing_extras_named() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        if extra := _extra_for(error):
            raise VouchlineError(f"This needs the extra: install '{extra}'.") from None
        raise


def _extra_for(error: ImportError) -> str | None:
    cause = error.__cause__
    module = cause.name if isinstance(cause, ImportError) else error.name
    top = (module or "").partition(".")[0]
    for name, plugin in registry().plugins.items():
        if top in plugin.optional_modules and (package := installed()[name].dist):
            return f"{package.name}[{name}]"
    return None


def _available(function: Ref) -> Any:
    """None for a command whose extra isn't installed."""
    try:
        return load(function)
    except ImportError as error:
        if _extra_for(error):
            return None
        raise


def _any_command(*, json: Annotated[bool, Parameter(help="Print only JSON.")] = False) -> None:
    pass
