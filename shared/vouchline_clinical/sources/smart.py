"""Gets and renews access tokens as SMART Backend Services describes."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

import httpx

from vouchline_clinical.fhir.shapes import number
from vouchline_clinical.inputs.outcomes import LINKING, RECORD_TYPES
from vouchline_clinical.sources.capabilities import Capabilities
from vouchline_clinical.sources.settings import TOKEN_FORM, SmartClient
from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import string
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.origins import resolved
from vouchline_shared.sources.transport import Clock, Request, Transport

_JSON = {"Accept": "application/json"}
# Five minutes is the most that servers take, and their clocks differ from ours.
_ASSERTION_SECONDS, _CLOCK_SKEW_SECONDS = 300, 60
_USUAL_TOKEN_SECONDS = 300
_RENEW_AT = 0.8
_REFUSALS = ("bad_request", "unauthorized", "forbidden")
_EVER_READ = ("Patient", *RECORD_TYPES, *LINKING, "Substance", "Group")
_LETS_READ = re.compile(r"\.(read|\*|c?ru?d?s?)(?!\w)", re.IGNORECASE)


class SmartTokens:
    def __init__(
        self,
        client: SmartClient,
        base: httpx.URL,
        transport: Transport,
        clock: Clock,
        capabilities: Callable[[], Awaitable[Capabilities]],
    ) -> None:
        self._client = client
        self._base = base
        self._transport = transport
        self._clock = clock
        self._token_url = client.token_url
        self._scope = client.scope
        self._capabilities = capabilities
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
                    is_refusal = failure.code in _REFUSALS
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
        granted = await (self._ask(url, self._scope) if self._scope else self._try_scopes(url))
        token = string(granted.get("access_token"))
        if not TOKEN_FORM.fullmatch(token):
            raise SourceUnavailable("bad_answer")
        lifetime = number(granted, "expires_in") or _USUAL_TOKEN_SECONDS
        self._token, self._good_until = token, asked_at + lifetime * _RENEW_AT

    async def _ask(self, url: httpx.URL, scope: str) -> Json:
        request = Request(url, _JSON, "POST", form=partial(self._form, url, scope))
        return (await self._transport.send(request)).json()

    async def _try_scopes(self, url: httpx.URL) -> Json:
        """Oracle refuses a wildcard, and silently drops scopes of the other SMART version."""
        doubtful = None
        async for scope in self._scopes():
            try:
                granted = await self._ask(url, scope)
            except SourceUnavailable as failure:
                if failure.code not in _REFUSALS:
                    raise
                continue
            if _LETS_READ.search(str(granted.get("scope", scope))):
                self._scope = scope
                return granted
            doubtful = doubtful or granted
        if doubtful is None:
            raise SourceUnavailable("unauthorized")
        return doubtful

    async def _scopes(self) -> AsyncIterator[str]:
        yield "system/*.read"
        try:
            offered = await self._capabilities()
        except SourceUnavailable as failure:
            if failure.retryable:
                raise
            offered = Capabilities({})
        for access in ("read", "rs"):
            needed = [f"system/{kind}.{access}" for kind in _EVER_READ if offered.lists(kind)]
            # Only a handover reads these, so an application may not be registered for them.
            if offered.lists("ServiceRequest"):
                yield " ".join((*needed, f"system/ServiceRequest.{access}"))
            yield " ".join(needed)

    async def _discover(self) -> httpx.URL:
        try:
            request = Request(self._base.join(".well-known/smart-configuration"), _JSON)
            link = string((await self._transport.send(request)).json().get("token_endpoint"))
        except SourceUnavailable as failure:
            if failure.retryable and failure.code != "bad_answer":
                raise
            link = ""
        if not (link := link or (await self._capabilities()).token_endpoint()):
            raise SourceUnavailable("not_found")
        url = resolved(self._base, link)
        self._transport.require_configured(url)
        return url

    async def _form(self, audience: httpx.URL, scope: str) -> dict[str, str]:
        from authlib.oauth2.rfc7523 import JWTBearerClientAssertion, private_key_jwt_sign

        assertion = private_key_jwt_sign(
            self._client.key,
            self._client.client_id,
            str(audience),
            "RS384" if self._client.key.key_type == "RSA" else "ES384",
            header={"kid": self._client.key_id},
            issued_at=int(time.time()) - _CLOCK_SKEW_SECONDS,
            expires_in=_ASSERTION_SECONDS,
        )
        return {
            "grant_type": "client_credentials",
            "scope": scope,
            "client_assertion_type": JWTBearerClientAssertion.CLIENT_ASSERTION_TYPE,
            "client_assertion": assertion,
        }
