"""Checks access tokens from a site's OpenID Connect provider."""

import asyncio
import os
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, get_args

import httpx
import jwt

from vouchline_contracts.api import Scope, TokenRole
from vouchline_services.review.refusals import Refusal
from vouchline_shared.addresses import is_loopback, require_private_channel
from vouchline_shared.settings import required

# Never one with a shared secret: the provider's keys are public.
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "EdDSA"]
_CLOCK_SKEW_SECONDS = 30


@dataclass(frozen=True)
class Person:
    subject: str
    name: str
    roles: tuple[TokenRole, ...]
    scope: Scope


class SingleSignOn:
    def __init__(self, issuer: str, audience: str, roles_claim: str) -> None:
        require_private_channel("VOUCHLINE_OIDC_ISSUER", issuer)
        self._issuer = issuer
        self._audience = audience
        self._roles_claim = roles_claim
        self._keys: jwt.PyJWKClient | None = None

    @classmethod
    def from_environment(cls) -> "SingleSignOn | None":
        if issuer := os.environ.get("VOUCHLINE_OIDC_ISSUER"):
            roles_claim = os.environ.get("VOUCHLINE_OIDC_ROLES_CLAIM") or "roles"
            return cls(issuer, required("VOUCHLINE_OIDC_AUDIENCE"), roles_claim)
        return None

    async def person(self, token: str) -> Person | None:
        try:
            claims = await asyncio.to_thread(self._verified, token)
            scope = Scope.model_validate(claims.get("vouchline_scope", {}))
        except (httpx.HTTPError, jwt.PyJWKClientConnectionError, _NoProvider):
            detail = "The sign-on provider can't be reached."
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", detail) from None
        except (jwt.PyJWTError, ValueError, TypeError):
            return None
        held = _names_at(claims, self._roles_claim)
        name = str(claims.get("name") or claims.get("preferred_username") or claims["sub"])
        return Person(
            subject=f"{self._issuer} {claims['sub']}",
            name="".join(filter(str.isprintable, name))[:256],
            roles=tuple(role for role in get_args(TokenRole) if f"vouchline-{role}" in held),
            scope=scope,
        )

    def _verified(self, token: str) -> dict[str, Any]:
        jwt.get_unverified_header(token)  # What is no token at all shouldn't cost a request.
        self._keys = self._keys or jwt.PyJWKClient(self._discover_keys(), timeout=5)
        return jwt.decode(
            token,
            self._keys.get_signing_key_from_jwt(token).key,
            algorithms=_ALGORITHMS,
            audience=self._audience,
            issuer=self._issuer,
            leeway=_CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "sub"]},
        )

    def _discover_keys(self) -> str:
        url = f"{self._issuer.rstrip('/')}/.well-known/openid-configuration"
        answer = httpx.get(url, timeout=5, trust_env=not is_loopback(url)).raise_for_status()
        try:
            return str(answer.json()["jwks_uri"])
        except (ValueError, KeyError, TypeError):
            raise _NoProvider from None


class _NoProvider(Exception):
    pass


def _names_at(claims: dict[str, Any], path: str) -> list[object]:
    """A claim's name may itself hold dots, or lead into a nested one, as `realm_access.roles`."""
    found: object = claims
    for name in [path] if path in claims else path.split("."):
        found = found.get(name) if isinstance(found, dict) else None
    return [*found.split()] if isinstance(found, str) else found if isinstance(found, list) else []
