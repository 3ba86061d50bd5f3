"""Checks one plugin's declaration. Its names end up in SQL, NATS subjects and paths."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from vouchline_contracts.plugin import Grants, Plugin, Role

# With the prefix of a database user, it must fit in PostgreSQL's 63 characters.
_NAME = "[a-z][a-z0-9_]{0,47}"
_TABLE = rf"{_NAME}\.{_NAME}"
_PRIVILEGE = rf"(SELECT|INSERT|UPDATE)( \({_NAME}(, ?{_NAME})*\))?|DELETE"
_PRIVILEGES = f"({_PRIVILEGE})(, ?({_PRIVILEGE}))*"
_VARIABLE = "[A-Z][A-Z0-9_]*"
_FORMS = {
    _NAME: "a name of lower-case letters, digits and underscores, 48 at most",
    _TABLE: "a name such as schema.table",
    _PRIVILEGES: "a list such as 'SELECT, INSERT'",
    _VARIABLE: "a variable's name in upper case",
}
# Users, schemas, containers and folders of the engine's.
_RESERVED = re.compile(
    "admin|requester|store|public|information_schema|pg_.*|nats|postgres|tls|secrets|logs|plugins"
    "|cache|trust|ca|cli|provision|restore|jaeger|collector"
)
# What the log says must not depend on a plugin.
_CLOSED = ("coordinator", "audit")


def faults_of(plugin: Plugin) -> Iterator[str]:
    yield from _misspelt("name", [plugin.name], _NAME)
    yield from _misspelt("artifact kind", plugin.artifacts, _NAME)
    yield from _misspelt("permission", plugin.permissions, _NAME)
    yield from _misspelt("table", plugin.key_owners, _TABLE)
    yield from _misspelt("column", plugin.key_owners.values(), _NAME)
    yield from _own_names("folder", plugin.site_folders)
    if plugin.migrations and not Path(plugin.migrations).is_dir():
        yield f"its migrations, {plugin.migrations}, are no folder"
    for role in plugin.roles:
        yield from _faults_of_role(role)
    for name, grants in (*plugin.grants.items(), *((role.name, role) for role in plugin.roles)):
        if name in _CLOSED:
            yield f"it may grant nothing to the {name}"
        yield from _faults_of_grants(grants)
        if foreign := {*grants.writes} - plugin.artifacts.keys():
            yield f"it lets {name} write {min(foreign)}, which is none of its own artifact kinds"


def _faults_of_role(role: Role) -> Iterator[str]:
    yield from _own_names("role", [role.name])
    yield from _own_names("folder", (*role.caches.values(), *role.mounts))
    yield from _misspelt("extra", filter(None, [role.extra]), _NAME)
    yield from _misspelt("privileges", filter(None, (role.own_tables, role.keys)), _PRIVILEGES)
    yield from _misspelt("variable", (*role.environment, *role.caches), _VARIABLE)
    if role.packages and not role.extra:
        yield f"{role.name} needs optional packages, so it must have an `extra`"


def _faults_of_grants(grants: Grants) -> Iterator[str]:
    for name, value in vars(grants).items():
        if isinstance(getattr(Role, name, None), tuple) and not isinstance(value, tuple):
            yield f'`{name}` should be a tuple, such as ("one",)'
    yield from _misspelt("artifact kind", (*grants.reads, *grants.writes), _NAME)
    yield from _misspelt("view", grants.views, _TABLE)
    yield from _misspelt("table", grants.tables, _TABLE)
    yield from _misspelt("privileges", grants.tables.values(), _PRIVILEGES)
    for table in grants.tables:
        if table.partition(".")[0] in _CLOSED:
            yield f"it may grant nothing on {table}"


def _own_names(what: str, names: Iterable[str]) -> Iterator[str]:
    for name in names:
        yield from _misspelt(what, [name], _NAME)
        if _RESERVED.fullmatch(name):
            yield f"the engine uses the name of its {what} {name}"


def _misspelt(what: str, values: Iterable[object], form: str) -> Iterator[str]:
    for value in values:
        if not (isinstance(value, str) and re.fullmatch(form, value)):
            yield f"the {what} {value!r} should be {_FORMS[form]}"
