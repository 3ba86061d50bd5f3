"""Finds the plugins that this process runs with.

An outside plugin asks for grants, so it isn't even imported until an operator names it.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from vouchline_contracts.plugin import Plugin, Ref, load
from vouchline_contracts.registry import PluginError, Registry
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_shared.paths import home_dir

GROUP = "vouchline.workflows"
_chosen: Registry | None = None


@cache
def installed() -> dict[str, EntryPoint]:
    """No other package can take a built-in plugin's name."""
    found = sorted(entry_points(group=GROUP), key=lambda each: each.name)
    ours = {each.name: each for each in found if each.dist and each.dist.name == "vouchline"}
    return ours | {each.name: each for each in found if each.name not in ours}


@cache
def is_built_in(name: str) -> bool:
    package = installed()[name].dist if name in installed() else None
    return package is not None and package.name == "vouchline"


def registry() -> Registry:
    """Unless `use` was called, with the plugins that the home's stack last started with."""
    if _chosen:
        return _chosen
    record = record_in(home_dir())
    remembered = record.read_text().split() if record.is_file() else []
    usable: list[str] = []
    for name in filter(installed().__contains__, remembered):
        # One that has broken since mustn't stand in the way of `down`, `backup` or `up`.
        try:
            use([*usable, name])
        except VouchlineError as error:
            print(f"{error} This command runs without it.", file=sys.stderr)
        else:
            usable.append(name)
    return use(usable)


def use(names: Iterable[str]) -> Registry:
    """From now on this process has the built-in plugins, these, and those of VOUCHLINE_PLUGINS."""
    global _chosen
    named = filter(None, map(str.strip, os.environ.get("VOUCHLINE_PLUGINS", "").split(",")))
    every = dict.fromkeys([*filter(is_built_in, installed()), *sorted({*names, *named})])
    try:
        _chosen = Registry([_load(name) for name in every])
    except PluginError as error:
        raise VouchlineError(str(error)) from None
    except (AttributeError, TypeError) as error:
        raise VouchlineError(f"A plugin declares a value of the wrong type: {error}.") from None
    return _chosen


@contextmanager
def using(*plugins: Plugin) -> Iterator[None]:
    """For a while this process has the built-in plugins and these, which needn't be installed."""
    global _chosen
    built_in = map(_load, filter(is_built_in, installed()))
    before = _chosen
    _chosen = Registry([*(each for each in built_in if each not in plugins), *plugins])
    try:
        yield
    finally:
        _chosen = before


def outside() -> list[Plugin]:
    return [each for name, each in registry().plugins.items() if not is_built_in(name)]


def record_in(home: Path) -> Path:
    """The file that names the outside plugins of a home's last start."""
    return home / "plugins"


def imported(ref: Ref, owner: str) -> Any:
    """What a declaration names, or a message that says whose fault it is."""
    try:
        return load(ref)
    except Exception as error:
        raise VouchlineError(f"{owner} names {ref}, which can't be imported: {error!r}.") from error


def _load(name: str) -> Plugin:
    if name not in installed():
        raise InputError(f"No plugin called {name} is installed.")
    try:
        plugin = installed()[name].load()
    except Exception as error:
        raise VouchlineError(f"The plugin {name} can't be imported: {error!r}.") from error
    if not isinstance(plugin, Plugin) or plugin.name != name:
        raise VouchlineError(f"The entry point {name} should be a Plugin of that name.")
    return plugin
