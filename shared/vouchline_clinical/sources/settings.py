"""Where the FHIR server is, and how to sign in to it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import httpx
import orjson
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from vouchline_shared.errors import VouchlineError
from vouchline_shared.inputs.shapes import mappings, string
from vouchline_shared.sources.origins import configured_root, configured_url

if TYPE_CHECKING:
    from joserfc.jwk import Key

PREFIX = "VOUCHLINE_FHIR_"
_SMART = ("CLIENT_ID", "KEY", "KEY_ID", "SCOPE", "TOKEN_URL")
_NAMES = ("URL", "TOKEN", *_SMART, "ORIGINS")
TOKEN_FORM = re.compile("[!-~]+")


@dataclass(frozen=True)
class SmartClient:
    client_id: str
    key: "Key" = field(repr=False)
    key_id: str
    # Found by trying when it isn't given.
    scope: str | None
    # Discovered when it isn't given.
    token_url: httpx.URL | None


@dataclass(frozen=True)
class FhirSettings:
    url: httpx.URL
    # Besides the server's own.
    origins: tuple[httpx.URL, ...] = ()
    token: str | None = field(default=None, repr=False)
    smart: SmartClient | None = None


def configured_server(environment: Mapping[str, str], prefix: str = PREFIX) -> FhirSettings | None:
    given = {name: text for name in _NAMES if (text := environment.get(prefix + name, "").strip())}
    try:
        return _settings(given) if given else None
    except VouchlineError as error:
        raise VouchlineError(str(error).replace(PREFIX, prefix)) from None


def _settings(given: Mapping[str, str]) -> FhirSettings:
    if "URL" not in given:
        raise _needed(next(iter(given)), "URL")
    smart = next((name for name in _SMART if name in given), None)
    if smart and "TOKEN" in given:
        raise VouchlineError(f"Set either {PREFIX}TOKEN or {PREFIX}{smart}, not both.")
    if "TOKEN" in given and not TOKEN_FORM.fullmatch(given["TOKEN"]):
        raise VouchlineError(f"{PREFIX}TOKEN may hold only ASCII characters, and no spaces.")
    return FhirSettings(
        url=configured_root(f"{PREFIX}URL", given["URL"]),
        origins=tuple(map(_origin, given.get("ORIGINS", "").replace(",", " ").split())),
        token=given.get("TOKEN"),
        smart=_smart_client(given, smart) if smart else None,
    )


def _needed(given: str, missing: str) -> VouchlineError:
    return VouchlineError(f"{PREFIX}{given} is set, so {PREFIX}{missing} must be set too.")


def _origin(written: str) -> httpx.URL:
    url = configured_url(f"{PREFIX}ORIGINS", written)
    if url.raw_path != b"/" or not re.fullmatch(r"[\w.:-]+", url.host):
        raise VouchlineError(
            f"{PREFIX}ORIGINS takes origins such as https://files.example.org, "
            "without a path or a wildcard."
        )
    return url


def _smart_client(given: Mapping[str, str], because_of: str) -> SmartClient:
    for name in ("CLIENT_ID", "KEY"):
        if name not in given:
            raise _needed(because_of, name)
    key, own_id = _signing_key(_key_text(given["KEY"]), given.get("KEY_ID"))
    if not (key_id := given.get("KEY_ID", own_id)):
        raise _needed("KEY", "KEY_ID")
    token_url = given.get("TOKEN_URL")
    return SmartClient(
        client_id=given["CLIENT_ID"],
        key=key,
        key_id=key_id,
        scope=given.get("SCOPE"),
        token_url=configured_url(f"{PREFIX}TOKEN_URL", token_url) if token_url else None,
    )


def _key_text(written: str) -> bytes:
    if written.startswith("{") or "-----BEGIN" in written:
        return written.encode()
    try:
        return Path(written).read_bytes().strip()
    except OSError:
        raise VouchlineError(f"{PREFIX}KEY is neither a key nor a file that can be read.") from None


def _signing_key(text: bytes, wanted_id: str | None) -> tuple["Key", str]:
    """The key, and the id that it states itself."""
    from joserfc import errors, jwk

    key: object
    try:
        if text.startswith(b"{"):
            content = orjson.loads(text)
            private = [each for each in mappings(content.get("keys", content)) if "d" in each]
            (chosen,) = [each for each in private if each.get("kid") == wanted_id] or private
            key, own_id = jwk.import_key(chosen).raw_value, string(chosen.get("kid"))
        else:
            key, own_id = load_pem_private_key(text, None), ""
    except (ValueError, TypeError, UnsupportedAlgorithm, KeyError, errors.JoseError):
        key, own_id = None, ""
    if isinstance(key, rsa.RSAPrivateKey) and key.key_size >= 2048:
        return jwk.RSAKey.import_key(key), own_id
    if isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP384R1):
        return jwk.ECKey.import_key(key), own_id
    raise VouchlineError(
        f"{PREFIX}KEY must be one private key, as PEM or JWK and without a passphrase: "
        "RSA of 2048 bits or more, or EC on P-384."
    )
