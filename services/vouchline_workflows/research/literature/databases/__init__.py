"""Searches PubMed, Europe PMC, Crossref and OpenAlex, looks up DOIs, and fetches open texts."""

from collections.abc import Callable
from datetime import UTC, datetime

from vouchline_contracts.views.literature import Batch, Database, Query, Work
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.transport import Clock, Limits
from vouchline_workflows.research.literature.bibliography import Lookup, Notice
from vouchline_workflows.research.literature.databases.access import Access
from vouchline_workflows.research.literature.databases.crossref import Crossref
from vouchline_workflows.research.literature.databases.europe_pmc import EuropePmc
from vouchline_workflows.research.literature.databases.harvest import Harvest, SearchFailed
from vouchline_workflows.research.literature.databases.openalex import OpenAlex
from vouchline_workflows.research.literature.databases.pubmed import PubMed
from vouchline_workflows.research.literature.databases.registries import Registries
from vouchline_workflows.research.literature.notices import combined, says_retracted
from vouchline_workflows.research.settings import LiteratureSettings

__all__ = ["Databases"]

_FAILURES_BEFORE_A_PAUSE = 3
_PAUSE_SECONDS = 60


class Databases:
    def __init__(self, settings: LiteratureSettings, limits: Limits, clock: Clock) -> None:
        crossref = Crossref(Access.to("crossref", settings), limits, clock)
        openalex = OpenAlex(Access.to("openalex", settings), limits, clock)
        self._europe_pmc = EuropePmc(Access.to("europepmc", settings), limits, clock)
        self._registries = Registries(crossref, openalex, clock)
        self._clock, self._unasked_until, self._failures = clock, clock.now(), 0
        self._clients: dict[Database, PubMed | EuropePmc | Crossref | OpenAlex] = {
            "pubmed": PubMed(Access.to("pubmed", settings), limits, clock),
            "europepmc": self._europe_pmc,
            "crossref": crossref,
            "openalex": openalex,
        }

    @classmethod
    def from_environment(
        cls,
        limits: Limits | None = None,
        clock: Clock | None = None,
    ) -> "Databases":
        """Opens no connection."""
        return cls(LiteratureSettings(), limits or Limits(), clock or Clock())

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    async def search(
        self, query: Query, most: int, progress: Callable[[int], None] | None = None
    ) -> Batch:
        """A lasting fault is the batch's `failure`, and a passing one raises SourceUnavailable.

        The batch's `query` has further lines for the parameters and the database's warnings.
        """
        client, began = self._clients[query.database], datetime.now(UTC)
        harvest, failure = Harvest(client.access.name, most, progress), None
        try:
            await client.search(query, harvest)
            harvest.require_all()
        except SearchFailed as error:
            failure = str(error)
        except SourceUnavailable as error:
            if error.retryable:
                raise
            failure = client.access.explained(error.code)
        parameters = (f"{name}={value}" for name, value in query.parameters.items())
        return Batch(
            source=query.database,
            query="\n".join((query.text, *parameters, *harvest.warnings)),
            searched_at=began,
            reported=harvest.reported,
            read=harvest.read,
            works=tuple(harvest.works.values()),
            refused=tuple(harvest.refused.values()),
            failure=failure,
        )

    async def look_up(self, doi: str) -> Lookup:
        """Never raises."""
        return await self._registries.look_up(doi)

    async def look_up_work(self, work: Work) -> Lookup | None:
        """Europe PMC says which paper a PMID or a PMCID is. None with no identifier at all."""
        if work.doi:
            return await self._with_pubmeds_mark(await self.look_up(work.doi))
        if not (work.pmid or work.pmcid):
            return None
        found = await self._listed(work)
        if isinstance(found, str):
            return Lookup(doi="", outcome="unknown", source=found)
        if not found:
            return Lookup(doi="", outcome="unknown", source="Europe PMC has no such record")
        listed = Lookup(doi=found[0].doi, outcome="found", work=found[0], source="Europe PMC")
        if listed.doi and (registered := await self.look_up(listed.doi)).work:
            return registered.model_copy(update={"work": combined(registered.work, found[0])})
        return listed

    async def _with_pubmeds_mark(self, lookup: Lookup) -> Lookup:
        """PubMed knows of retractions that the publisher never told Crossref."""
        if lookup.outcome == "not_found" or any(e.kind == "retraction" for e in lookup.notices):
            return lookup
        found = await self._listed(Work(doi=lookup.doi))
        if isinstance(found, str):
            source = f"{lookup.source}; {found}"
            return lookup.model_copy(update={"notices_known": False, "source": source})
        marks = [Notice(kind="retraction", doi="", date="")] if says_retracted(found) else []
        return lookup.model_copy(update={"notices": (*lookup.notices, *marks)})

    async def _listed(self, work: Work) -> list[Work] | str:
        """Europe PMC's records of it, or why they are unknown."""
        if self._clock.now() < self._unasked_until:
            return "Europe PMC doesn't answer"
        try:
            found = await self._europe_pmc.records_of(work)
        except SourceUnavailable as failure:
            self._failures += 1
            if self._failures >= _FAILURES_BEFORE_A_PAUSE:
                self._unasked_until = self._clock.now() + _PAUSE_SECONDS
            return self._europe_pmc.access.explained(failure.code)
        self._failures = 0
        return found

    async def full_text(self, work: Work) -> tuple[str, bytes] | None:
        """The address and the JATS, if it is open. Raises SourceUnavailable if that is unknown."""
        return await self._europe_pmc.full_text(work)
