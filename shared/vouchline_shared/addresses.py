"""Which addresses are safe to send something private to."""

import ipaddress
import ssl
from urllib.parse import urlsplit

from vouchline_shared.errors import InputError, VouchlineError

LOOPBACK = ("127.0.0.1", "::1", "localhost")


def is_loopback(url: str) -> bool:
    """By the address as written. A name is never looked up, as its answer can change."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def may_use_proxy(url: str) -> bool:
    """Only where the proxy can read nothing, which also rules out the containers of a stack."""
    return urlsplit(url).scheme == "https" and not is_loopback(url)


def require_private_channel(setting: str, url: str) -> None:
    if not (url.startswith("https://") or (url.startswith("http://") and is_loopback(url))):
        raise InputError(f"{setting} must be an https:// address, or one on this machine.")


def trusting(authority_file: str | None) -> ssl.SSLContext | None:
    """Checks servers' certificates against this file. None without one."""
    try:
        return ssl.create_default_context(cafile=authority_file) if authority_file else None
    except OSError as error:
        raise VouchlineError(f"{authority_file} is no certificate: {error}") from None
