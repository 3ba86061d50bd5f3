"""Crossref: its ranked search, and the record under a DOI."""

from dataclasses import replace
from functools import partial
from urllib.parse import quote

from vouchline_contracts.model import Json
from vouchline_contracts.views.literature import Query
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.transport import Clock, Limits, Transport
from vouchline_workflows.research.literature.bibliography import Lookup
from vouchline_workflows.research.literature.crossref_records import notices_on, work_from
from vouchline_workflows.research.literature.databases.access import Access
from vouchline_workflows.research.literature.databases.harvest import Harvest, Page

_PAGE_SIZE = "200"
_KEY_HEADER = "Crossref-Plus-API-Token"


class Crossref:
    def __init__(self, access: Access, limits: Limits, clock: Clock) -> None:
        self.access = access
        is_known = access.contact or access.key
        self._lists = Transport([access.url], limits, clock, 0.35 if is_known else 1.05)
        brief = replace(limits, tries=min(limits.tries, 2), answer_seconds=20)
        self._records = Transport([access.url], brief, clock, 0.11 if is_known else 0.21)

    async def aclose(self) -> None:
        await self._lists.aclose()
        await self._records.aclose()

    async def search(self, query: Query, harvest: Harvest) -> None:
        harvest.advice = (
            "it matches any one word, so give it a query of your own with only rare words, or"
            " search OpenAlex, which holds Crossref's records and has Boolean search"
        )
        await harvest.follow(partial(self._page, query))

    async def look_up(self, doi: str) -> Lookup | None:
        if (record := await self._about(doi)) is None:
            return None
        if not (work := work_from(record)).doi:
            raise SourceUnavailable("bad_answer", retryable=True)
        return Lookup(
            doi=doi,
            outcome="found",
            work=work,
            notices=notices_on(record),
            notices_known=True,
            source="Crossref",
        )

    async def agency_of(self, doi: str) -> str | None:
        """Who registered it, such as DataCite."""
        if (record := await self._about(doi, "/agency")) is None:
            return None
        agency = mapping(record.get("agency"))
        return string(agency.get("label")) or string(agency.get("id")) or "another agency"

    async def _about(self, doi: str, part: str = "") -> Json | None:
        path = f"works/{quote(doi, safe='')}{part}"
        request = self.access.get(path, {"mailto": self.access.contact}, _KEY_HEADER)
        try:
            return mapping((await self._records.send(request)).json().get("message"))
        except SourceUnavailable as failure:
            if failure.code == "not_found":
                return None
            raise

    async def _page(self, query: Query, cursor: str) -> Page:
        parameters = query.parameters | {
            "query.bibliographic": query.text,
            "rows": _PAGE_SIZE,
            "cursor": cursor,
            "mailto": self.access.contact,
        }
        answer = await self._lists.send(self.access.get("works", parameters, _KEY_HEADER))
        content = mapping(answer.json().get("message"))
        records = content.get("items")
        works = [work_from(each) for each in mappings(records)]
        following = string(content.get("next-cursor"))
        return Page.of(content.get("total-results"), records, works, following)
