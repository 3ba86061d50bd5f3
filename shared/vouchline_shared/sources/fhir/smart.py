"""Gets and renews access tokens as SMART Backend Services describes."""

import asyncio
import time
from functools import partial
from uuid import uuid4

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from vouchline_shared.clinical.fhir.shapes import extension, number
from vouchline_shared.inputs.shapes import mappings, string
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.fhir.settings import TOKEN_FORM, SmartClient
from vouchline_shared.sources.origins import resolved
from vouchline_shared.sources.transport import Clock, Request, Transport

_JSON = {"Accept": "application/json"}
# Five minutes is the most that servers take, and their clocks differ from ours.
_ASSERTION_SECONDS = 240
_USUAL_TOKEN_SECONDS = 300
_RENEW_AT = 0.8


class SmartTokens:
    def __init__(
        self, client: SmartClient, base: httpx.URL, transport: Transport, clock: Clock
    ) -> None:
        self._client = client
        self._base = base
        self._transport = transport
        self._clock = clock
        self._token_url = client.token_url
        self._lock = asyncio.Lock()
        self._token = ""
        self._good_until = 0.0

    async def current(self) -> str:
        async with self._lock:
            if not self._token or self._clock.now() >= self._good_until:
                try:
                    await self._renew()
                except SourceUnavailable as failure:
                    # Prefixed, so that a 404 here is never taken for a patient who isn't there.
                    is_refusal = failure.code in ("bad_request", "unauthorized", "forbidden")
                    code = "sign_in_refused" if is_refusal else f"sign_in_{failure.code}"
                    raise SourceUnavailable(code, failure.retryable) from None
            return self._token

    def forget(self, refused: str) -> None:
        """Searches that were refused together bring about one renewal."""
        if refused == self._token:
            self._token = ""

    async def _renew(self) -> None:
        url = self._token_url = self._token_url or await self._discover()
        asked_at = self._clock.now()
        request = Request(url, _JSON, "POST", form=partial(self._form, url))
        granted = (await self._transport.send(request)).json()
        token = string(granted.get("access_token"))
        if not TOKEN_FORM.fullmatch(token):
            raise SourceUnavailable("bad_answer")
        lifetime = number(granted, "expires_in") or _USUAL_TOKEN_SECONDS
        self._token, self._good_until = token, asked_at + lifetime * _RENEW_AT

    async def _discover(self) -> httpx.URL:
        try:
            request = Request(self._base.join(".well-known/smart-configuration"), _JSON)
            link = string((await self._transport.send(request)).json().get("token_endpoint"))
        except SourceUnavailable as failure:
            if failure.retryable and failure.code != "bad_answer":
                raise
            link = ""
        url = resolved(self._base, link or await self._from_capabilities())
        self._transport.require_configured(url)
        return url

    async def _from_capabilities(self) -> str:
        """Where servers named the endpoint before there was a well-known address."""
        request = Request(self._base.join("metadata"), {"Accept": "application/fhir+json"})
        for rest in mappings((await self._transport.send(request)).json().get("rest")):
            uris = extension(rest.get("security"), "/oauth-uris")
            token = uris and extension(uris[1], "token")
            if token and (link := string(token[1].get("valueUri"))):
                return link
        raise SourceUnavailable("not_found")

    async def _form(self, audience: httpx.URL) -> dict[str, str]:
        client, now = self._client, int(time.time())
        claims = {
            "iss": client.client_id,
            "sub": client.client_id,
            "aud": str(audience),
            "exp": now + _ASSERTION_SECONDS,
            "jti": uuid4().hex,
        }
        algorithm = "RS384" if isinstance(client.key, rsa.RSAPrivateKey) else "ES384"
        return {
            "grant_type": "client_credentials",
            "scope": client.scope,
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": jwt.encode(claims, client.key, algorithm, {"kid": client.key_id}),
        }
