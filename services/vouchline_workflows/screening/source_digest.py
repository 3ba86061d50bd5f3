"""Names a version of some code by its sources, so that nobody has to remember to raise a number."""

import hashlib
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

# Parsing every file would add a second to each start. The formatter keeps imports this regular.
_IMPORT = re.compile(r"^ *(?:from|import) (vouchline_[\w.]+)(?: import (\([^)]*|.*))?", re.M)
_DATA = (".json", ".tsv", ".txt", ".yaml")


def source_digest(*modules: str) -> str:
    """Of these modules or whole packages, all of ours that they import, and data files beside."""
    digest = hashlib.sha256()
    for name, text in sorted(sources(*modules).items()):
        digest.update(f"{name}\0{text}\0".encode())
    return digest.hexdigest()[:12]


def sources(*modules: str) -> dict[str, str]:
    """The text of each file, by its path within its installed package."""
    found: dict[str, str] = {}
    folders: set[Path] = set()
    waiting = [file for module in modules for file in _files(module, "**/*.py")]
    while waiting:
        name, path = waiting.pop()
        if name in found:
            continue
        found[name] = path.read_text("utf-8")
        if path.suffix == ".py":
            waiting += (file for each in _imports(found[name]) for file in _files(each))
        if path.parent not in folders:
            folders.add(path.parent)
            data = (each for each in path.parent.iterdir() if each.suffix in _DATA)
            waiting += ((f"{name.rpartition('/')[0]}/{each.name}", each) for each in data)
    return found


def _imports(source: str) -> Iterator[str]:
    for module, names in _IMPORT.findall(source):
        yield module
        # What is taken from a package may be a module.
        yield from (f"{module}.{name}" for name in re.findall(r"\b[a-z]\w*", names))


def _files(module: str, of_a_package: str = "__init__.py") -> Iterator[tuple[str, Path]]:
    top, *rest = module.split(".")
    root = Path(str(files(top)))
    place = root.joinpath(*rest)
    for path in place.glob(of_a_package) if place.is_dir() else [place.with_suffix(".py")]:
        if path.is_file():
            yield path.relative_to(root.parent).as_posix(), path
