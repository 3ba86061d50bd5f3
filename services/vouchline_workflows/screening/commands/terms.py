"""`terms …`: a site's own codes and synonyms."""

import shutil
from pathlib import Path

from vouchline_clinical.site_terms import configured_terms, site_files, site_terms_dir
from vouchline_clinical.terms.loading import load_terms
from vouchline_sdk.cli import as_json, print_json, print_result, say
from vouchline_shared.errors import InputError

_RESTART = (
    "Restart the stack for its services to use this. Until then no screening can be approved, "
    "and afterwards the stored ones are done again."
)


def add(file: Path, /) -> None:
    # Checks the file together with the others first, so that a bad one can't stop a start.
    folder = site_terms_dir()
    kept = [path for path in site_files() if path.name != file.name]
    load_terms(sorted([*kept, file], key=lambda path: path.name))
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(exist_ok=True)
    target = folder / file.name
    if not (target.exists() and target.samefile(file)):
        shutil.copyfile(file, target)
    show()
    say(_RESTART)


def remove(name: str, /) -> None:
    kept = [path for path in site_files() if path.name != name]
    if len(kept) == len(site_files()):
        raise InputError(f"{site_terms_dir()} holds no file named {name}.")
    load_terms(kept)
    (site_terms_dir() / name).unlink()
    show()
    say(_RESTART)


def show() -> None:
    version, names = configured_terms().version, [path.name for path in site_files()]
    print_result(
        {"version": version, "files": names},
        f"Terminology {version}, with {', '.join(names) or 'no files of the site'}.",
    )


def find(words: list[str], /) -> None:
    text = " ".join(words)
    found = [
        {"text": text[each.start : each.end]}
        | {"id": each.concept.id, "name": each.concept.name, "domain": each.concept.domain}
        for each in configured_terms().mentions(text)
    ]
    if as_json():
        print_json({"concepts": found})
        return
    for each in found:
        print("{text}: {id}  {name} ({domain})".format(**each))
    if not found:
        say("No known term occurs in this text.")
