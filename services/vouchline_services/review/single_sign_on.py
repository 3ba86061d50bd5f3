"""Checks tokens from a site's OpenID Connect provider."""

import asyncio
import os
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, get_args
from urllib.parse import quote_plus

import httpx
import jwt

from vouchline_contracts.api import Scope, TokenRole
from vouchline_services.review.refusals import Refusal
from vouchline_shared.addresses import is_loopback, require_private_channel
from vouchline_shared.errors import VouchlineError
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
        claims = await self._claims(token, self._audience)
        return self._described_by(claims) if claims else None

    async def signed_on(self, client_id: str, grant: dict[str, str], nonce: str) -> Person | None:
        """Trades a browser's authorization code. Roles may be in either token that comes back."""
        url = await self.endpoint("token_endpoint")
        secret = os.environ.get("VOUCHLINE_OIDC_CLIENT_SECRET")
        login = (quote_plus(client_id), quote_plus(secret)) if secret else None
        form = grant | {"grant_type": "authorization_code", "client_id": client_id}
        try:
            async with httpx.AsyncClient(trust_env=not is_loopback(url), auth=login) as http:
                issued = (await http.post(url, data=form, timeout=10)).json()
            identity = await self._claims(issued["id_token"], client_id)
        except httpx.HTTPError:
            raise no_provider() from None
        except (ValueError, KeyError, TypeError):
            return None
        if identity is None or identity.get("nonce") != nonce:
            return None
        access = await self._claims(issued.get("access_token", ""), self._audience) or {}
        return self._described_by(access | identity)

    async def _claims(self, token: str, audience: str) -> dict[str, Any] | None:
        try:
            jwt.get_unverified_header(token)  # What is no token at all shouldn't cost a request.
            self._keys = self._keys or jwt.PyJWKClient(await self.endpoint("jwks_uri"), timeout=5)
            key = await asyncio.to_thread(self._keys.get_signing_key_from_jwt, token)
            return jwt.decode(
                token,
                key.key,
                algorithms=_ALGORITHMS,
                audience=audience,
                issuer=self._issuer,
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "sub"]},
            )
        except jwt.PyJWKClientConnectionError:
            raise no_provider() from None
        except (jwt.PyJWTError, ValueError, TypeError):
            return None

    def _described_by(self, claims: dict[str, Any]) -> Person | None:
        try:
            scope = Scope.model_validate(claims.get("vouchline_scope", {}))
        except ValueError:
            return None
        held = _names_at(claims, self._roles_claim)
        name = str(claims.get("name") or claims.get("preferred_username") or claims["sub"])
        return Person(
            subject=f"{self._issuer} {claims['sub']}",
            name="".join(filter(str.isprintable, name))[:256],
            roles=tuple(role for role in get_args(TokenRole) if f"vouchline-{role}" in held),
            scope=scope,
        )

    async def endpoint(self, name: str) -> str:
        url = f"{self._issuer.rstrip('/')}/.well-known/openid-configuration"
        try:
            async with httpx.AsyncClient(timeout=5, trust_env=not is_loopback(url)) as http:
                found = str((await http.get(url)).raise_for_status().json()[name])
            require_private_channel(name, found)
        except (httpx.HTTPError, ValueError, KeyError, TypeError, VouchlineError):
            raise no_provider() from None
        return found


def no_provider() -> Refusal:
    detail = "The sign-on provider can't be reached."
    return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", detail)


def _names_at(claims: dict[str, Any], path: str) -> list[object]:
    """A claim's name may itself hold dots, or lead into a nested one, as `realm_access.roles`."""
    found: object = claims
    for name in [path] if path in claims else path.split("."):
        found = found.get(name) if isinstance(found, dict) else None
    return [*found.split()] if isinstance(found, str) else found if isinstance(found, list) else []
