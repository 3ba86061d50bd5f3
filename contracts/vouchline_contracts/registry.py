"""The engine and a set of plugins, put together: who runs, what is stored and who may do what."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from vouchline_contracts.declarations import faults_of
from vouchline_contracts.plugin import Artifact, Grants, Permission, Plugin, Ref, load
from vouchline_contracts.topology import ENGINE_SERVICES, Service, worker_service

if TYPE_CHECKING:
    from vouchline_contracts.model import Model
    from vouchline_contracts.workflows import Workflow

T = TypeVar("T")

_ARTIFACTS = {
    "thread": Artifact("vouchline_contracts.artifacts:Thread"),
    "decision": Artifact("vouchline_contracts.artifacts:ReviewDecision"),
}
_PERMISSIONS = {
    "read_runs": Permission(("requester", "reviewer"), within_scope=True),
    "decide": Permission(("reviewer",), within_scope=True),
    "steer": Permission(("reviewer",), within_scope=True),
    "identify": Permission(("reviewer",), within_scope=True),
    "run": Permission(("reviewer",)),
    "download": Permission(("reviewer", "auditor")),
    "read_audit": Permission(("auditor",)),
    "delete": Permission(),
    "tokens": Permission(),
}


class PluginError(ValueError):
    """A declaration that can't be right. The message is for the plugin's author."""


class Registry:
    def __init__(self, plugins: Sequence[Plugin]) -> None:
        for plugin in plugins:
            if fault := next(faults_of(plugin), None):
                raise PluginError(f"The plugin {plugin.name} is declared wrongly: {fault}.")
        plugins = sorted(plugins, key=lambda each: (each.order, each.name))
        self.plugins = unique("plugin", ({each.name: each} for each in plugins))
        self.artifacts = unique("artifact kind", [_ARTIFACTS, *(p.artifacts for p in plugins)])
        self.permissions = unique("permission", [_PERMISSIONS, *(p.permissions for p in plugins)])
        workers = (worker_service(role) for each in plugins for role in each.roles)
        self.services = unique("role", ({s.name: s} for s in (*ENGINE_SERVICES, *workers)))
        unique("queue", ({c.name: c} for s in self.services.values() for c in s.consumers))
        self.site_folders = unique("folder", (each.site_folders for each in plugins))
        caches = ({name: None} for s in self.services.values() for name in s.caches.values())
        unique("folder", (self.site_folders, *caches))
        for plugin in plugins:
            for name, grants in plugin.grants.items():
                if name not in self.services:
                    raise PluginError(f"{plugin.name} grants rights to {name}, which is no role.")
                self.services[name] = _granted(self.services[name], grants)
        for service in self.services.values():
            if unknown := {*service.reads, *service.writes} - self.artifacts.keys():
                raise PluginError(f"{service.name} uses {min(unknown)}, which is no artifact kind.")
        self._kinds = unique(
            "artifact model",
            ({_name_of(each.model): kind} for kind, each in self.artifacts.items()),
        )
        self._models: dict[str, type[Model]] = {}

    @property
    def extras(self) -> list[str]:
        """The names of the optional groups of roles."""
        return [*dict.fromkeys(each.extra for each in self.services.values() if each.extra)]

    def roles_with(self, extras: Collection[str] = ()) -> list[str]:
        return [name for name, each in self.services.items() if each.extra in (None, *extras)]

    def check_graph(self, graph: "Workflow") -> None:
        """Raises for a role that doesn't exist, or a name that is neither a kind nor an output."""
        names = {*self.artifacts, *(name for step in graph.steps for name in step.delivers)}
        for step in graph.steps:
            where = f"The step {step.name} of {graph.name}"
            if step.role not in self.services and not step.claimed:
                raise PluginError(f"{where} names the role {step.role}, which no plugin declares.")
            if unknown := {*step.reads} - names:
                raise PluginError(f"{where} reads {min(unknown)}, which is no artifact's name.")

    def kind_of(self, model: "type[Model]") -> str:
        try:
            return self._kinds[_name_of(model)]
        except KeyError:
            raise PluginError(f"No plugin lists {model.__name__} among its artifacts.") from None

    def model_of(self, kind: str) -> "type[Model]":
        if kind not in self._models:
            self._models[kind] = load(self.artifacts[kind].model)
        return self._models[kind]


def _name_of(model: Ref) -> str:
    return model if isinstance(model, str) else f"{model.__module__}:{model.__qualname__}"


def unique(what: str, declared: Iterable[Mapping[str, T]]) -> dict[str, T]:
    merged: dict[str, T] = {}
    for each in declared:
        if taken := merged.keys() & each.keys():
            raise PluginError(f"The {what} {min(taken)} is declared twice.")
        merged |= each
    return merged


def _granted(service: Service, more: Grants) -> Service:
    both = {t: f"{service.tables[t]}, {p}" for t, p in more.tables.items() if t in service.tables}
    return replace(
        service,
        reads=(*dict.fromkeys(service.reads + more.reads),),
        writes=(*dict.fromkeys(service.writes + more.writes),),
        views=(*dict.fromkeys(service.views + more.views),),
        settings=(*dict.fromkeys(service.settings + more.settings),),
        tables={**service.tables, **more.tables, **both},
    )
