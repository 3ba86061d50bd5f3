"""Reads and searches on a FHIR server. What to ask for is up to the caller."""

import math
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import httpx

from vouchline_clinical.fhir.shapes import at
from vouchline_clinical.inputs.fhir_entries import Entry
from vouchline_clinical.inputs.outcomes import concerns_of_page, is_loss
from vouchline_clinical.records import GapKind
from vouchline_clinical.sources.capabilities import Capabilities
from vouchline_clinical.sources.settings import FhirSettings, ServerAccess
from vouchline_clinical.sources.smart import SmartTokens
from vouchline_contracts.model import Json
from vouchline_shared.inputs import limits as input_limits
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.origins import resolved
from vouchline_shared.sources.transport import Answer, Clock, Limits, Request, Transport

# A list repeats its parameter, as in date=ge...&date=lt...
Parameters = Mapping[str, str | Sequence[str]]
FHIR_JSON = {"Accept": "application/fhir+json"}
# Wider than the standard's form, which some vendors' ids exceed. Dots alone would be a path.
ID_FORM = r"(?!\.+(?:/|$))[A-Za-z0-9._-]{1,256}"
# How long its capabilities, and a failure to read them, are remembered.
_KNOWN_SECONDS, _UNKNOWN_SECONDS = 3600, 60


@dataclass
class Found:
    resources: list[Json] = field(default_factory=list)
    # Why there may be more, though nothing failed.
    gaps: set[GapKind] = field(default_factory=set)


def checked_id(kind: str, written: str) -> str:
    """Takes `123` or `Patient/123`."""
    plain = written.removeprefix(f"{kind}/")
    if not re.fullmatch(ID_FORM, plain):
        raise SourceUnavailable("bad_id")
    return plain


class FhirServer:
    def __init__(
        self, settings: ServerAccess, limits: Limits | None = None, clock: Clock | None = None
    ) -> None:
        self.base = settings.url
        self.limits = limits or Limits()
        self.clock = clock or Clock()
        allowed = [settings.url, *settings.origins]
        self._transport = Transport(allowed, self.limits, self.clock)
        self._token = settings.token
        self._smart = None
        # Apart, so that no link can lead an access token to the sign-in server's origin.
        token_url = settings.smart and settings.smart.token_url
        self._sign_in = Transport([token_url] if token_url else allowed, self.limits, self.clock)
        if settings.smart:
            public = partial(self._statement, with_token=False)
            self._smart = SmartTokens(settings.smart, self.base, self._sign_in, self.clock, public)
        self._capabilities, self._capabilities_until = Capabilities({}), -math.inf

    @classmethod
    def from_environment(
        cls,
        limits: Limits | None = None,
        clock: Clock | None = None,
    ) -> "FhirServer | None":
        """None when no server is set up. Opens no connection."""
        settings = FhirSettings().server()
        return cls(settings, limits, clock) if settings else None

    async def aclose(self) -> None:
        await self._transport.aclose()
        await self._sign_in.aclose()

    def url(self, link: str, parameters: Parameters | None = None) -> httpx.URL:
        """Of a path under the base, or of an address on a configured origin."""
        url = resolved(self.base, link)
        self._transport.require_configured(url)
        return url.copy_merge_params(parameters) if parameters else url

    async def send(self, request: Request, *, with_token: bool = True) -> Answer:
        if not with_token or not (self._token or self._smart):
            return await self._transport.send(request)
        sent = ""

        async def credentials() -> dict[str, str]:
            nonlocal sent
            sent = await self._smart.current() if self._smart else self._token or ""
            return {"Authorization": f"Bearer {sent}"}

        request = replace(request, credentials=credentials)
        try:
            return await self._transport.send(request)
        except SourceUnavailable as failure:
            if failure.code != "unauthorized" or not self._smart:
                raise
            self._smart.forget(sent)
        return await self._transport.send(request)

    async def get(self, path: str, parameters: Parameters | None = None) -> Json:
        return (await self.send(Request(self.url(path, parameters), FHIR_JSON))).json()

    async def capabilities(self) -> Capabilities:
        """A server that doesn't state them may offer anything."""
        if self.clock.now() >= self._capabilities_until:
            try:
                self._capabilities, seconds = await self._statement(with_token=True), _KNOWN_SECONDS
            except SourceUnavailable:
                seconds = _UNKNOWN_SECONDS
            self._capabilities_until = self.clock.now() + seconds
        return self._capabilities

    async def _statement(self, *, with_token: bool) -> Capabilities:
        request = Request(self.url("metadata"), FHIR_JSON)
        return Capabilities((await self.send(request, with_token=with_token)).json())

    async def read(self, kind: str, resource_id: str) -> Json:
        """That very resource, whatever the server answers with."""
        resource_id = checked_id(kind, resource_id)
        resource = await self.get(f"{kind}/{resource_id}")
        if resource.get("resourceType") != kind or Entry(resource).key != f"{kind}/{resource_id}":
            raise SourceUnavailable("wrong_resource")
        return resource

    async def search(self, path: str, parameters: Parameters | None = None) -> list[Json]:
        """Like `find`, where nothing may be missing."""
        found = await self.find(path, parameters)
        if found.gaps:
            raise SourceUnavailable("incomplete")
        return found.resources

    async def find(self, path: str, parameters: Parameters | None = None) -> Found:
        """All resources of a search or a `_history`, included ones too, or SourceUnavailable.

        Each version comes once. Servers ignore filters silently, so the caller must check again.
        """
        found: dict[tuple[str, str], Json] = {}
        counted: set[tuple[str, str]] = set()
        gaps: set[GapKind] = set()
        total, without_resource = 0, 0
        async for page in self._pages(self.url(path, parameters)):
            total = page["total"] if isinstance(page.get("total"), int) else total
            for issue in concerns_of_page(page):
                if is_loss(issue):
                    raise SourceUnavailable("incomplete")
                gaps.add("withheld")
            for entry in mappings(page.get("entry")):
                resource = mapping(entry.get("resource"))
                if resource.get("resourceType") == "OperationOutcome":
                    continue
                if not resource:
                    # A history lists its deletions so.
                    without_resource += page.get("type") == "history"
                    continue
                key = Entry(resource, string(entry.get("fullUrl"))).key
                version = key, str(at(resource, "meta", "versionId"))
                found[version] = resource
                if at(entry, "search", "mode") != "include":
                    counted.add(version)
        if len(counted) + without_resource < total:
            raise SourceUnavailable("incomplete")
        return Found(list(found.values()), gaps)

    async def _pages(self, url: httpx.URL) -> AsyncIterator[Json]:
        visited, size = set(), 0
        while url not in visited:
            visited.add(url)
            answer = await self.send(Request(url, FHIR_JSON))
            size += len(answer.body)
            if size > input_limits.RECORD_BYTES or len(visited) > self.limits.pages:
                raise SourceUnavailable("too_large")
            page = answer.json()
            entries = page.get("entry") or []
            if page.get("resourceType") != "Bundle" or not isinstance(entries, list):
                raise SourceUnavailable("bad_answer", retryable=True)
            yield page
            links = [each for each in mappings(page.get("link")) if each.get("relation") == "next"]
            if not links:
                return
            link = string(links[0].get("url"))
            if not link:
                raise SourceUnavailable("bad_link")
            url = resolved(answer.url if link.startswith("?") else self.base, link)
        raise SourceUnavailable("paging_loop")
