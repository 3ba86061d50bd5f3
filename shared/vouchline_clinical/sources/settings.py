"""Where the FHIR server is, and how to sign in to it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import httpx
import orjson
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import Field, SecretStr, field_validator, model_validator

from vouchline_sdk.settings import Settings, Token
from vouchline_shared.errors import VouchlineError
from vouchline_shared.inputs.shapes import mappings, string
from vouchline_shared.sources.origins import ApiRoot, Url, Urls

if TYPE_CHECKING:
    from joserfc.jwk import Key

_SMART = ("client_id", "key", "key_id", "scope", "token_url")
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
class ServerAccess:
    url: httpx.URL
    # Besides the server's own.
    origins: tuple[httpx.URL, ...] = ()
    token: str | None = field(default=None, repr=False)
    smart: SmartClient | None = None


class FhirAddress(Settings):
    """The FHIR server"""

    model_config = {"env_prefix": "VOUCHLINE_FHIR_"}

    url: ApiRoot | None = Field(None, description="The server's base address.")


class FhirSettings(FhirAddress):
    """Signing in to the FHIR server"""

    token: Token | None = Field(
        None, description="A fixed bearer token. Leave it out for SMART, or for an open server."
    )
    client_id: str | None = Field(None, description="The client's id for SMART Backend Services.")
    key: SecretStr | None = Field(
        None, description="Its private key as PEM, JWK or JWK Set, or the path of such a file."
    )
    key_id: str | None = Field(
        None, description="The `kid` that the server knows the key by. A JWK may supply it."
    )
    scope: str | None = Field(None, description="The scopes to ask for. Otherwise found by trying.")
    token_url: Url | None = Field(None, description="The token endpoint. Otherwise discovered.")
    origins: Urls = Field(
        (), description="Further origins that the server may point to, with commas between."
    )

    @field_validator("origins")
    @classmethod
    def _are_origins(cls, urls: tuple[httpx.URL, ...]) -> tuple[httpx.URL, ...]:
        if any(url.raw_path != b"/" or not re.fullmatch(r"[\w.:-]+", url.host) for url in urls):
            raise ValueError(
                "takes origins such as https://files.example.org, without a path or a wildcard"
            )
        return urls

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        for name in ("token", *_SMART, "origins"):
            self.needs(name, "url")
        for name in _SMART:
            if self.token and getattr(self, name):
                named = self.variable
                raise ValueError(f"Set either {named('token')} or {named(name)}, not both")
            self.needs(name, "client_id", "key")
        return self

    def server(self) -> ServerAccess | None:
        """None when no server is set up. Reads the key's file."""
        token = self.token.get_secret_value() if self.token else None
        return ServerAccess(self.url, self.origins, token, self._smart()) if self.url else None

    def _smart(self) -> SmartClient | None:
        if not (self.client_id and self.key):
            return None
        try:
            key, own_id = _signing_key(_key_text(self.key.get_secret_value()), self.key_id)
        except ValueError as error:
            raise VouchlineError(f"{self.variable('key')} {error}.") from None
        if not (key_id := self.key_id or own_id):
            raise VouchlineError(f"{self.variable('key_id')} must be set, as the key names no id.")
        return SmartClient(self.client_id, key, key_id, self.scope, self.token_url)


def _key_text(written: str) -> bytes:
    if written.startswith("{") or "-----BEGIN" in written:
        return written.encode()
    try:
        return Path(written).read_bytes().strip()
    except OSError:
        raise ValueError("is neither a key nor a file that can be read") from None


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
    raise ValueError(
        "must be one private key, as PEM or JWK and without a passphrase: "
        "RSA of 2048 bits or more, or EC on P-384"
    )
