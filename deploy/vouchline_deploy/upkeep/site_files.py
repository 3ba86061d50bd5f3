"""A site's own files in a backup. Results depend on them, and the database doesn't hold them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from vouchline_contracts.plugin import load
from vouchline_deploy.provisioning.outside_plugins import Footprint
from vouchline_shared.errors import InputError
from vouchline_shared.paths import home_dir
from vouchline_shared.plugins import registry


def site_folders(footprints: Iterable[Footprint]) -> dict[str, Path]:
    """Also those of plugins that no longer run."""
    recorded = {name: None for each in footprints for name in each.site_folders}
    declared = recorded | registry().site_folders
    return {name: load(ref)() if ref else home_dir() / name for name, ref in declared.items()}


def read_files(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in sorted(folder.glob("[!.]*")) if path.is_file()}


def refuse_other_files(what: str, folder: Path, wanted: Mapping[str, bytes]) -> None:
    if others := [name for name, held in read_files(folder).items() if wanted.get(name) != held]:
        raise InputError(
            f"{folder} holds {what} that the backup doesn't: {', '.join(others)}. "
            "Move them away, and add them after the restore."
        )


def write_files(folder: Path, wanted: Mapping[str, bytes]) -> None:
    for name in wanted.keys() - read_files(folder).keys():
        folder.mkdir(parents=True, exist_ok=True)
        # A name that begins with a dot isn't read as a site's file.
        with (partial := folder / ".partial").open("wb") as file:
            file.write(wanted[name])
            file.flush()
            os.fsync(file.fileno())
        partial.replace(folder / name)
