"""Speaks OpenID Connect to a site's provider: discovery, its keys and the code flow."""

import asyncio
import json
import logging
import math
import time
from http import HTTPStatus
from typing import Any

import httpx2
from authlib.integrations.base_client import OAuthError
from authlib.integrations.httpx_client import AsyncOAuth2Client
from authlib.oauth2 import OAuth2Client
from joserfc import jwk, jws, jwt
from joserfc.errors import InvalidKeyIdError, JoseError

from vouchline_shared.addresses import may_use_proxy, require_private_channel
from vouchline_shared.errors import VouchlineError
from vouchline_shared.inputs.shapes import mappings
from vouchline_shared.refusals import Refusal

log = logging.getLogger(__name__)
# Never one with a shared secret: the provider's keys are public.
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "EdDSA"]
_SIGNATURES = jws.JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
_SIGNATURES.max_header_length = 16_384  # It may hold a chain of certificates.
_CLOCK_SKEW_SECONDS = 30
# Keys are read again when they are old, and sooner for a token that names an unknown one.
_KEYS_SECONDS, _UNKNOWN_KEY_SECONDS = 300, 30


class Provider:
    def __init__(self, issuer: str) -> None:
        self._issuer = issuer
        self._keys: dict[object, Any] = {}
        self._keys_read_at = -math.inf
        self._reading_keys = asyncio.Lock()

    async def authorization_url(self, client_id: str, **request: str) -> str:
        url = await self._endpoint("authorization_endpoint")
        client = OAuth2Client(None, client_id, code_challenge_method="S256")
        return client.create_authorization_url(url, **request)[0]

    async def exchange(
        self, client_id: str, secret: str | None, grant: dict[str, Any]
    ) -> tuple[str, str] | None:
        """The ID token and the access token for an authorization code."""
        url = await self._endpoint("token_endpoint")
        try:
            async with AsyncOAuth2Client(client_id, secret, trust_env=may_use_proxy(url)) as client:
                issued = await client.fetch_token(url, timeout=10, **grant)
            return str(issued["id_token"]), str(issued.get("access_token", ""))
        except httpx2.RequestError:
            raise _unreachable() from None
        except (OAuthError, httpx2.HTTPStatusError, ValueError, KeyError, TypeError):
            return None

    async def verified(self, token: str) -> jwt.Claims:
        """Empty unless the provider signed it and it is current. Its audience isn't checked."""
        needed: jwt.ClaimsOption = {"essential": True}
        expected = jwt.JWTClaimsRegistry(
            leeway=_CLOCK_SKEW_SECONDS, iss=needed | {"value": self._issuer}, exp=needed, sub=needed
        )
        try:
            # What is no token at all shouldn't cost a request.
            key_id = jws.extract_compact(token.encode(), registry=_SIGNATURES).headers()["kid"]
            claims = jwt.decode(token, await self._key(key_id), registry=_SIGNATURES).claims
            expected.validate(claims)
            return claims
        except (JoseError, ValueError, KeyError, TypeError, RecursionError) as error:
            log.warning("single sign-on refused a token: %s", type(error).__name__)
            return {}

    @staticmethod
    def unverified(token: str) -> jwt.Claims | None:
        """An opaque token has no claims. None for a JWT that is encrypted or damaged."""
        try:
            return {**json.loads(jws.extract_compact(token.encode(), registry=_SIGNATURES).payload)}
        except (JoseError, ValueError, TypeError):
            return None if token.startswith("eyJ") and "." in token else {}

    async def _key(self, key_id: str) -> jwk.Key:
        async with self._reading_keys:
            age = time.monotonic() - self._keys_read_at
            if age > (_KEYS_SECONDS if key_id in self._keys else _UNKNOWN_KEY_SECONDS):
                keys = mappings(await _field_at(await self._endpoint("jwks_uri"), "keys"))
                self._keys = {key.get("kid"): key for key in keys if key.get("use") != "enc"}
                self._keys_read_at = time.monotonic()
        if key_id not in self._keys:
            raise InvalidKeyIdError
        return jwk.import_key(self._keys[key_id])

    async def _endpoint(self, name: str) -> str:
        discovery = f"{self._issuer.rstrip('/')}/.well-known/openid-configuration"
        url = str(await _field_at(discovery, name))
        try:
            require_private_channel(name, url)
        except (VouchlineError, ValueError):
            raise _unreachable() from None
        return url


async def _field_at(url: str, name: str) -> Any:
    try:
        async with httpx2.AsyncClient(timeout=5, trust_env=may_use_proxy(url)) as http:
            return (await http.get(url)).raise_for_status().json()[name]
    except (httpx2.HTTPError, ValueError, KeyError, TypeError):
        raise _unreachable() from None


def _unreachable() -> Refusal:
    detail = "The sign-on provider can't be reached."
    return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", detail)
