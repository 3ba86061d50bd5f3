"""How a workflow declares itself to the engine. Built-in and outside workflows do it alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

# An object, or its name as "package.module:name". A name is imported only by a process that
# needs it, so that every command and role starts quickly.
Ref = Any


def load(ref: Ref) -> Any:
    return resolve_name(ref) if isinstance(ref, str) else ref


@dataclass(frozen=True)
class Artifact:
    """A kind of document that steps hand to each other."""

    model: Ref
    # Stored in the clear. Every other kind is encrypted, under a key that can be destroyed.
    public: bool = False
    # It can be large enough that sealing it would hold up the event loop.
    bulky: bool = False
    # Many runs read the same one, so each role keeps the latest in memory. Only for public kinds.
    cached: bool = False


@dataclass(frozen=True, kw_only=True)
class Grants:
    """What a service may reach in PostgreSQL, and what it is told."""

    # Artifact kinds. A service may read what it writes.
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    # Other services' views, which it may read.
    views: tuple[str, ...] = ()
    # Privileges on single tables, by the table's name.
    tables: Mapping[str, str] = field(default_factory=dict)
    # Subclasses of `Settings`, or tuples of them. Their variables reach no service that lacks them.
    settings: tuple[Ref, ...] = ()


@dataclass(frozen=True)
class Packages:
    """An optional set of Vouchline's dependencies, as in `pip install vouchline[EXTRA]`."""

    extra: str
    # A module that is there only if they are installed.
    module: str


@dataclass(frozen=True, kw_only=True)
class Role(Grants):
    """A service of its own, with its own credentials, that does some steps."""

    name: str
    # An async function that is given the `Service`, and returns when that stops.
    serve: Ref
    # What its tools may require, besides reading and writing artifacts.
    permissions: tuple[str, ...] = ()
    # Privileges on the tables of the schema named after the role, if it has one.
    own_tables: str | None = None
    # Privileges on the table of encryption keys.
    keys: str | None = "SELECT"
    # Whether it has a second queue, for the steps that are marked `background`.
    background: bool = False
    # The name under which `up --with` starts it. None for a role that runs with its plugin.
    extra: str | None = None
    # Whether it sees only runs of patient data, or none of them. None for no such limit.
    patient_data: bool | None = None
    # Whether its queries scan or join tables. The others' are planned as look-ups by key.
    scans: bool = False
    # What it can't run without. Compose gives it an image and a profile, named after its `extra`.
    packages: Packages | None = None
    # Variables that its process always has.
    environment: Mapping[str, str] = field(default_factory=dict)
    # Folders of its own in the home, for what it can make again, by the variable that names each.
    caches: Mapping[str, str] = field(default_factory=dict)
    # Folders under ./mounts that Compose lets it read, such as one for a site's key file.
    mounts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Permission:
    """Something that a token may do. An admin's token has every permission."""

    token_roles: tuple[str, ...] = ()
    # Whether a token that is limited to some trials, wards or patients keeps it.
    within_scope: bool = False


@dataclass(frozen=True)
class Command:
    """A command of `vouchline`. The summary is here so that listing commands imports none."""

    # Such as "trials import". A group is declared before its commands.
    words: str
    summary: str
    # Its signature and docstring declare the arguments, as cyclopts reads them. It may return an
    # exit status. None for a group.
    function: Ref = None


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """Found under the entry point `vouchline.workflows`."""

    name: str
    # Menus, help and Compose list plugins by this, and then by name.
    order: int = 100
    roles: tuple[Role, ...] = ()
    # By kind.
    artifacts: Mapping[str, Artifact] = field(default_factory=dict)
    # For services that aren't the plugin's own, such as review.
    grants: Mapping[str, Grants] = field(default_factory=dict)
    permissions: Mapping[str, Permission] = field(default_factory=dict)
    # Models of what it sends outside, by the name under which their JSON Schema is published.
    schemas: Mapping[str, Ref] = field(default_factory=dict)
    # A folder of numbered SQL files, each applied once.
    migrations: Path | None = None
    # Tables whose rows each have an encryption key, with the column that holds the key's id.
    # A restore leaves out the rows whose key has been destroyed since.
    key_owners: Mapping[str, str] = field(default_factory=dict)
    # Folders in the home that hold a site's own files, which backups include. Each has a function
    # that gives its path, or None if it can't be moved.
    site_folders: Mapping[str, Ref] = field(default_factory=dict)
    commands: tuple[Command, ...] = ()
    # Subclasses of `RunHooks`, by workflow: how `run`, `show` and `review` treat its runs.
    run_hooks: Mapping[str, Ref] = field(default_factory=dict)
    # Modules that come only with the package's extra of the plugin's name.
    optional_modules: tuple[str, ...] = ()
    # An `Extension`: the plugin's routes, pages and hooks in the review service.
    extension: Ref = None
