"""The addresses that a source's settings name, and the ones that its answers lead to."""

from collections.abc import Callable
from typing import Annotated

import httpx
from pydantic import BeforeValidator, PlainValidator
from pydantic_settings import NoDecode

from vouchline_shared.addresses import require_private_channel
from vouchline_shared.errors import VouchlineError
from vouchline_shared.sources.failures import SourceUnavailable

Origin = tuple[str, str, int | None]


def origin_of(url: httpx.URL) -> Origin:
    return url.scheme, url.host, url.port


def configured_url(setting: str, written: str) -> httpx.URL:
    """No message repeats the value, which may hold a password."""
    try:
        url = httpx.URL(written)
        is_plain = url.host and not (url.userinfo or url.fragment) and 0 <= (url.port or 0) < 2**16
        require_private_channel(setting, str(url))
    except (httpx.InvalidURL, ValueError):
        is_plain = False
    if not is_plain:
        raise VouchlineError(f"{setting} must be a valid address, without a user or password.")
    return url


def configured_root(setting: str, written: str) -> httpx.URL:
    """Ends in a slash, so that paths can be joined to it."""
    url = configured_url(setting, written)
    if "?" in written:
        raise VouchlineError(f"{setting} must be the API's root, without a query.")
    return httpx.URL(str(url).rstrip("/") + "/")


def checked_by(check: Callable[[str, str], httpx.URL]) -> PlainValidator:
    """For a field of `Settings`, which puts the variable's name before the message."""

    def validate(written: object) -> httpx.URL:
        try:
            return check("", str(written))
        except VouchlineError as error:
            raise ValueError(str(error).strip()) from None

    return PlainValidator(validate)


def _listed(written: object) -> object:
    return written.replace(",", " ").split() if isinstance(written, str) else written


Url = Annotated[httpx.URL, checked_by(configured_url)]
ApiRoot = Annotated[httpx.URL, checked_by(configured_root)]
Urls = Annotated[tuple[Url, ...], NoDecode, BeforeValidator(_listed)]


def resolved(base: httpx.URL, link: str) -> httpx.URL:
    try:
        url = base.join(link)
        origin_of(url)  # A malformed international name fails only once it is read.
    except (httpx.InvalidURL, ValueError):
        raise SourceUnavailable("bad_link") from None
    if url.userinfo or not 0 <= (url.port or 0) < 2**16:
        raise SourceUnavailable("bad_link")
    return url
