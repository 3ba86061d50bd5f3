"""OpenAlex: its search, and the works that Crossref doesn't register."""

import re
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from vouchline_contracts.model import Json
from vouchline_contracts.views.literature import Query, Work
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.transport import Answer, Clock, Limits, Transport
from vouchline_workflows.research.literature.bibliography import Lookup
from vouchline_workflows.research.literature.databases.access import Access
from vouchline_workflows.research.literature.databases.harvest import Harvest, Page, SearchFailed
from vouchline_workflows.research.literature.fields import author, doi_in, plain, year_in
from vouchline_workflows.research.literature.notices import RETRACTED

_PAGE_SIZE = "100"


class OpenAlex:
    def __init__(self, access: Access, limits: Limits, clock: Clock) -> None:
        self.access = access
        self._transport = Transport([access.url], limits, clock, 0.1)

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def search(self, query: Query, harvest: Harvest) -> None:
        try:
            await harvest.follow(partial(self._page, query))
        except SourceUnavailable as failure:
            # The day's allowance without a key is soon spent, and waiting doesn't renew it.
            if failure.code == "rate_limited" and not self.access.key:
                raise SearchFailed(self.access.explained(failure.code)) from None
            raise

    async def look_up(self, doi: str) -> Lookup:
        """It knows of retractions only, so the notices are never all known."""
        work = _work(await self._get(f"works/doi:{quote(doi)}", {}))
        if work.doi != doi:
            raise SourceUnavailable("bad_answer")
        return Lookup(doi=doi, outcome="found", work=work, source="OpenAlex")

    async def _page(self, query: Query, cursor: str) -> Page:
        filters = (f"title_and_abstract.search:{query.text}", query.parameters.get("filter"))
        paging = {"filter": ",".join(filter(None, filters)), "cursor": cursor}
        content = await self._get("works", query.parameters | paging | {"per_page": _PAGE_SIZE})
        about, records = mapping(content.get("meta")), content.get("results")
        works = [_work(each) for each in mappings(records)]
        return Page.of(about.get("count"), records, works, string(about.get("next_cursor")))

    async def _get(self, path: str, parameters: dict[str, str]) -> Json:
        request = self.access.get(path, parameters, "Authorization")
        return (await self._transport.send(replace(request, meaning=_too_fast))).json()


def _too_fast(answer: Answer) -> SourceUnavailable | None:
    """Its 403 means "slow down". A spent allowance is 429, and a bad key 401."""
    return SourceUnavailable("too_fast", retryable=True) if answer.status == 403 else None


def _work(record: Json) -> Work:
    ids, place = mapping(record.get("ids")), mapping(record.get("biblio"))
    source = mapping(mapping(record.get("primary_location")).get("source"))
    names = (
        string(mapping(each.get("author")).get("display_name"))
        or string(each.get("raw_author_name"))
        for each in mappings(record.get("authorships"))
    )
    pages = dict.fromkeys(string(place.get(end)) for end in ("first_page", "last_page"))
    kind, pmc_number = string(record.get("type")), _number(ids.get("pmcid"))
    is_retracted = record.get("is_retracted") is True and kind != "retraction"
    return Work(
        id=string(record.get("id")).rpartition("/")[2],
        title=plain(string(record.get("title"))),
        authors=tuple(author(name) for name in names if name),
        year=year_in(str(record.get("publication_year"))),
        journal=plain(string(source.get("display_name"))),
        volume=string(place.get("volume")),
        issue=string(place.get("issue")),
        pages="-".join(filter(None, pages)),
        doi=doi_in(string(record.get("doi"))),
        pmid=_number(ids.get("pmid")),
        pmcid=pmc_number and f"PMC{pmc_number}",
        abstract=_abstract(mapping(record.get("abstract_inverted_index"))),
        types=tuple(filter(None, (kind, RETRACTED if is_retracted else ""))),
    )


def _number(address: object) -> str:
    found = re.search(r"(\d+)/?$", string(address))
    return found[1] if found else ""


def _abstract(places_by_word: Json) -> str:
    placed = sorted(
        (place, word)
        for word, places in places_by_word.items()
        for place in (places if isinstance(places, list) else ())
        if isinstance(place, int)
    )
    return plain(" ".join(word for _, word in placed))
