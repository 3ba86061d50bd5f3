"""Where the model is, whether patient text may go there, and how much a run may ask of it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields

import httpx

from vouchline_shared.addresses import is_loopback
from vouchline_shared.errors import VouchlineError

_PREFIX = "VOUCHLINE_MODEL_"


@dataclass(frozen=True)
class Limits:
    # Replies for one criterion. The others are for one run.
    steps: int = 4
    criteria: int = 20
    tokens: int = 60_000
    seconds: float = 120


# These stay inside the tools' `max_calls` and the step's deadline, so a budget always ends first.
_HIGHEST = Limits(steps=10, criteria=200, tokens=10_000_000, seconds=600)


@dataclass(frozen=True)
class ModelSettings:
    # Of the API's root, such as http://127.0.0.1:8080/v1.
    url: httpx.URL
    name: str
    key: str | None = field(default=None, repr=False)
    limits: Limits = Limits()

    @property
    def is_local(self) -> bool:
        return is_loopback(str(self.url))


def configured_model(environment: Mapping[str, str] = os.environ) -> ModelSettings | None:
    """None when no model is set up. Opens no connection."""

    def setting(name: str) -> str:
        return environment.get(_PREFIX + name, "").strip()

    if not setting("URL"):
        return None
    if not setting("NAME"):
        raise VouchlineError(f"{_PREFIX}URL is set, so {_PREFIX}NAME must name the model.")
    if not re.fullmatch("[!-~]*", setting("KEY")):
        raise VouchlineError(f"{_PREFIX}KEY may hold only ASCII characters, and no spaces.")
    limits = {each.name: _limit(each.name, environment) for each in fields(Limits)}
    settings = ModelSettings(
        _url(setting("URL")), setting("NAME"), setting("KEY") or None, Limits(**limits)
    )
    if not settings.is_local and setting("ALLOW_REMOTE") != "1":
        raise VouchlineError(
            f"{_PREFIX}URL points to {settings.url.host}, which is not a loopback address, and "
            f"the model would get patient text. Set {_PREFIX}ALLOW_REMOTE=1 to allow that."
        )
    return settings


def _url(written: str) -> httpx.URL:
    # The message doesn't repeat the value, which may hold a password.
    invalid = VouchlineError(f"{_PREFIX}URL must be an address such as http://127.0.0.1:8080/v1.")
    try:
        url = httpx.URL(written)
    except httpx.InvalidURL:
        raise invalid from None
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
        raise invalid
    return url


def _limit(name: str, environment: Mapping[str, str]) -> int:
    variable, highest = f"{_PREFIX}MAX_{name.upper()}", getattr(_HIGHEST, name)
    written = environment.get(variable, "").strip() or str(getattr(Limits(), name))
    if not re.fullmatch("[0-9]{1,9}", written) or not 1 <= int(written) <= highest:
        raise VouchlineError(f"{variable} must be a whole number from 1 to {highest}.")
    return int(written)
