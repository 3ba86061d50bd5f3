"""A site's terms in a backup. Verdicts depend on them, and the database doesn't hold them."""

import os
from collections.abc import Mapping

from vouchline_clinical.site_terms import site_files, site_terms_dir
from vouchline_shared.errors import InputError


def read_terms() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in site_files()}


def refuse_other_terms(wanted: Mapping[str, bytes]) -> None:
    if others := [name for name, content in read_terms().items() if wanted.get(name) != content]:
        raise InputError(
            f"{site_terms_dir()} holds terms that the backup doesn't: {', '.join(others)}. "
            "Move them away, and add them after the restore."
        )


def write_terms(wanted: Mapping[str, bytes]) -> None:
    folder = site_terms_dir()
    for name in wanted.keys() - read_terms().keys():
        folder.mkdir(parents=True, exist_ok=True)
        # A name that begins with a dot isn't read as terms.
        with (partial := folder / ".partial").open("wb") as file:
            file.write(wanted[name])
            file.flush()
            os.fsync(file.fileno())
        partial.replace(folder / name)
