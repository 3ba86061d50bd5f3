"""The tasks and the checks that a contract may name: ours, and those that packages add."""

import difflib
import re
from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from vouchline_contracts.views.research import GateName
from vouchline_shared.errors import InputError
from vouchline_workflows.research.models.artifacts import GATES
from vouchline_workflows.research.study.contract import DIFFERENTIAL_EXPRESSION

# Each names a gate and a check. All but the last run whether or not a contract names them.
LINES: dict[str, tuple[GateName, str]] = {
    "checksums match": ("data", "checksums"),
    "sample IDs match": ("data", "sample_ids"),
    "counts are raw": ("data", "counts"),
    "gene IDs are unique": ("data", "gene_ids"),
    "organism matches": ("data", "organism"),
    "no personal identifiers": ("data", "identifiers"),
    "design matrix is full rank": ("method", "rank"),
    "no confounding": ("method", "confounding"),
    "groups have replicates": ("method", "replicates"),
    "no duplicated samples": ("method", "duplicated_samples"),
    "claims agree with results": ("conclusion", "claims"),
    "output contains adjusted p values": ("conclusion", "adjusted_p_values"),
}


def require_task(name: str) -> None:
    if name != DIFFERENTIAL_EXPRESSION and _plain(name) not in _added("tasks"):
        known = ", ".join((DIFFERENTIAL_EXPRESSION, *(e.name for e in _added("tasks").values())))
        raise InputError(f'"{name}" is no registered task. These are: {known}.')


def gates_for(line: str) -> tuple[GateName, ...]:
    """An added check says itself where it belongs, which only the role that loads it can tell."""
    if own := built_in(line):
        return own[:1]
    if _plain(line) in _added("checks"):
        return GATES
    known = [*LINES, *(each.name for each in _added("checks").values())]
    near = difflib.get_close_matches(line, known, 1, 0.75)
    advice = f'Is it "{near[0]}"?' if near else f"These are: {'; '.join(known)}."
    raise InputError(f'The validation line "{line}" names no registered check. {advice}')


def built_in(line: str) -> tuple[GateName, str] | None:
    return next((each for name, each in LINES.items() if _plain(name) == _plain(line)), None)


def load(kind: str, name: str) -> Callable[..., Any]:
    """Raises KeyError where the package isn't installed."""
    loaded: Callable[..., Any] = _added(kind)[_plain(name)].load()
    return loaded


def version_of(kind: str, name: str) -> dict[str, str]:
    package = _added(kind)[_plain(name)].dist
    return {package.name: package.version} if package else {}


@cache
def _added(kind: str) -> dict[str, EntryPoint]:
    return {_plain(each.name): each for each in entry_points(group=f"vouchline.{kind}")}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())
