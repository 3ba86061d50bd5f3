"""Finds the plugins that this process runs with."""

import os
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from vouchline_contracts.plugin import Plugin
from vouchline_contracts.registry import PluginError, Registry
from vouchline_shared.errors import InputError, VouchlineError

GROUP = "vouchline.workflows"


@cache
def installed() -> dict[str, EntryPoint]:
    return {each.name: each for each in entry_points(group=GROUP)}


def is_built_in(name: str) -> bool:
    package = installed()[name].dist
    return package is not None and package.name == "vouchline"


@cache
def registry() -> Registry:
    """An outside plugin asks for grants, so it isn't even imported until an operator names it."""
    named = filter(None, os.environ.get("VOUCHLINE_PLUGINS", "").split(","))
    names = dict.fromkeys([*filter(is_built_in, installed()), *named])
    try:
        return Registry([_load(name) for name in names])
    except PluginError as error:
        raise VouchlineError(str(error)) from None


def _load(name: str) -> Plugin:
    if name not in installed():
        raise InputError(f"No plugin called {name} is installed.")
    plugin = installed()[name].load()
    if not isinstance(plugin, Plugin) or plugin.name != name:
        raise PluginError(f"The entry point {name} should be a Plugin of that name.")
    return plugin
