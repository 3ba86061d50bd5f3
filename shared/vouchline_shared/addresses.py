"""Which addresses are safe to send something private to."""

import ssl
from urllib.parse import urlsplit

from vouchline_shared.errors import VouchlineError

LOOPBACK = ("127.0.0.1", "::1", "localhost")


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in LOOPBACK


def require_private_channel(setting: str, url: str) -> None:
    if not (url.startswith("https://") or (url.startswith("http://") and is_loopback(url))):
        raise VouchlineError(f"{setting} must be an https:// address, or one on this machine.")


def trusting(authority_file: str | None) -> ssl.SSLContext | None:
    """Checks servers' certificates against this file. None without one."""
    try:
        return ssl.create_default_context(cafile=authority_file) if authority_file else None
    except OSError as error:
        raise VouchlineError(f"{authority_file} is no certificate: {error}") from None
