"""Patterns for paths in a repository. A pattern covers what it names, and all below that."""

import re
from fnmatch import fnmatchcase

_WILD = re.compile(r"[*?]")


def normalised(pattern: str) -> str:
    parts = [
        part for part in pattern.strip().replace("\\", "/").split("/") if part not in ("", ".")
    ]
    if pattern.strip().startswith(("/", "~")) or {"..", ".git"} & {*parts}:
        raise ValueError(f"{pattern} should be a path within the repository")
    return "/".join(parts) or "."


def covers(pattern: str, path: str) -> bool:
    return _covers(_parts(pattern), path.split("/"))


def overlap(one: str, other: str) -> bool:
    """Whether some path may be covered by both. In doubt, it is."""
    for first, second in zip(_parts(one), _parts(other), strict=False):
        if "**" in (first, second):
            return True
        if not _may_be_same(first, second):
            return False
    return True


def _parts(pattern: str) -> list[str]:
    return [] if pattern == "." else pattern.split("/")


def _covers(pattern: list[str], path: list[str]) -> bool:
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_covers(pattern[1:], path[skipped:]) for skipped in range(len(path) + 1))
    return bool(path) and _matches(path[0], pattern[0]) and _covers(pattern[1:], path[1:])


def _matches(name: str, pattern: str) -> bool:
    # Brackets stand for themselves: web frameworks put them in file names.
    return fnmatchcase(name, pattern.replace("[", "[[]"))


def _may_be_same(first: str, second: str) -> bool:
    one, other = _WILD.split(first), _WILD.split(second)
    if len(one) == 1 or len(other) == 1:
        return _matches(first, second) or _matches(second, first)
    begin_alike = one[0].startswith(other[0]) or other[0].startswith(one[0])
    return begin_alike and (one[-1].endswith(other[-1]) or other[-1].endswith(one[-1]))
