"""`terms …`: a site's own codes and synonyms."""

import shutil
from argparse import Namespace

from vouchline_clinical.site_terms import configured_terms, site_files, site_terms_dir
from vouchline_clinical.terms.loading import load_terms
from vouchline_services.cli.output import print_json, say
from vouchline_shared.errors import InputError

_RESTART = (
    "Restart the stack for its services to use this. Until then no screening can be approved, "
    "and afterwards the stored ones are done again."
)


def add(options: Namespace) -> None:
    """Checks the file together with the others first, so that a bad one can't stop a start."""
    folder = site_terms_dir()
    kept = [path for path in site_files() if path.name != options.path.name]
    load_terms(sorted([*kept, options.path], key=lambda path: path.name))
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(exist_ok=True)
    target = folder / options.path.name
    if not (target.exists() and target.samefile(options.path)):
        shutil.copyfile(options.path, target)
    show(options)
    say(_RESTART)


def remove(options: Namespace) -> None:
    kept = [path for path in site_files() if path.name != options.name]
    if len(kept) == len(site_files()):
        raise InputError(f"{site_terms_dir()} holds no file named {options.name}.")
    load_terms(kept)
    (site_terms_dir() / options.name).unlink()
    show(options)
    say(_RESTART)


def show(options: Namespace) -> None:
    version, names = configured_terms().version, [path.name for path in site_files()]
    if options.json:
        print_json({"version": version, "files": names})
    else:
        print(f"Terminology {version}, with {', '.join(names) or 'no files of the site'}.")


def find(options: Namespace) -> None:
    text = " ".join(options.words)
    found = [
        {"text": text[each.start : each.end]}
        | {"id": each.concept.id, "name": each.concept.name, "domain": each.concept.domain}
        for each in configured_terms().mentions(text)
    ]
    if options.json:
        print_json({"concepts": found})
        return
    for each in found:
        print("{text}: {id}  {name} ({domain})".format(**each))
    if not found:
        say("No known term occurs in this text.")
