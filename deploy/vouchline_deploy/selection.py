"""What `--with` names: outside plugins, and optional groups of roles."""

from collections.abc import Collection, Iterator
from importlib.util import find_spec

from vouchline_contracts.plugin import Plugin, Ref, load
from vouchline_contracts.registry import PluginError
from vouchline_deploy.environment import settings_of
from vouchline_shared import plugins
from vouchline_shared.errors import InputError, VouchlineError


def select(names: Collection[str]) -> None:
    """Makes this process use the named plugins, and none that an earlier start named."""
    groups = plugins.use(()).extras
    registry = plugins.use(each for each in names if each in plugins.installed().keys() - groups)
    known = [*dict.fromkeys((*registry.extras, *plugins.installed()))]
    if unknown := [each for each in names if each not in known]:
        choices = (each for each in known if each in groups or not plugins.is_built_in(each))
        raise InputError(
            f"{unknown[0]!r} is none of {', '.join(choices)}. If it is a plugin, install it first."
        )


def select_to_run(names: Collection[str]) -> None:
    """Also finds what would stop a service, while nothing has been changed yet."""
    select(names)
    registry = plugins.registry()
    running = registry.roles_with(names)
    for role in running:
        if (needed := registry.services[role].packages) and not find_spec(needed.module):
            raise VouchlineError(
                f"These roles need the extra: install 'vouchline[{needed.extra}]'."
            )
    for plugin in plugins.outside():
        for ref in _refs(plugin, running):
            plugins.imported(ref, f"The plugin {plugin.name}")
        try:
            if plugin.extension:
                load(plugin.extension).check()
        except PluginError as error:
            raise VouchlineError(f"The plugin {plugin.name} can't run. {error}") from None
    for role in registry.services:
        for settings in settings_of(role):
            if role in running:
                settings()


def _refs(plugin: Plugin, running: Collection[str]) -> Iterator[Ref]:
    yield from (role.serve for role in plugin.roles if role.name in running)
    yield from (artifact.model for artifact in plugin.artifacts.values())
    yield from (*plugin.site_folders.values(), plugin.extension)
