"""Asks what is registered under a DOI. A failure is "unknown", never a clean record."""

import asyncio

from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.transport import Clock
from vouchline_workflows.research.literature.bibliography import Lookup
from vouchline_workflows.research.literature.databases.crossref import Crossref
from vouchline_workflows.research.literature.databases.openalex import OpenAlex
from vouchline_workflows.research.literature.fields import doi_in

_FAILURES_BEFORE_A_PAUSE = 3
_PAUSE_SECONDS = 60


class Registries:
    def __init__(self, crossref: Crossref, openalex: OpenAlex, clock: Clock) -> None:
        self._crossref = crossref
        self._openalex = openalex
        self._clock = clock
        # Crossref takes one request at a time from a caller that it doesn't know.
        self._turn = asyncio.Lock()
        self._failures = 0
        self._paused_until = clock.now()
        self._cause = ""

    async def look_up(self, written: str) -> Lookup:
        if not (doi := doi_in(written)):
            return Lookup(doi=written, outcome="not_found", source="it doesn't have a DOI's form")
        async with self._turn:
            if self._clock.now() >= self._paused_until:
                try:
                    lookup = await self._crossref.look_up(doi) or await self._elsewhere(doi)
                except SourceUnavailable as failure:
                    self._note(failure)
                else:
                    self._failures = 0
                    return lookup
            return Lookup(doi=doi, outcome="unknown", source=self._cause)

    def _note(self, failure: SourceUnavailable) -> None:
        self._cause = self._crossref.access.explained(failure.code)
        self._failures += failure.code not in ("bad_request", "bad_link")
        if self._failures >= _FAILURES_BEFORE_A_PAUSE:
            self._paused_until = self._clock.now() + _PAUSE_SECONDS

    async def _elsewhere(self, doi: str) -> Lookup:
        if (agency := await self._crossref.agency_of(doi)) is None:
            source = "Crossref has no such record, and knows of no other agency that has"
            return Lookup(doi=doi, outcome="not_found", source=source)
        access = self._openalex.access
        further = f"set {access.key_setting} to ask OpenAlex too"
        if access.key:
            try:
                return await self._openalex.look_up(doi)
            except SourceUnavailable as failure:
                is_absent = failure.code == "not_found"
                further = "nor has OpenAlex" if is_absent else access.explained(failure.code)
        source = f"it is registered with {agency}, and Crossref has no record of it; {further}"
        return Lookup(doi=doi, outcome="unknown", source=source)
