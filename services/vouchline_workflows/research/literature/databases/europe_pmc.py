"""Europe PMC: its search, and its open full texts."""

import re
from functools import partial

from vouchline_contracts.model import Json
from vouchline_contracts.views.literature import Query, Work
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.transport import Clock, Limits, Transport
from vouchline_workflows.research.literature.abstracts import abstract_from
from vouchline_workflows.research.literature.databases.access import Access
from vouchline_workflows.research.literature.databases.harvest import Harvest, Page
from vouchline_workflows.research.literature.fields import author, doi_in, plain, year_in

_PAGE_SIZE = "500"


class EuropePmc:
    def __init__(self, access: Access, limits: Limits, clock: Clock) -> None:
        self.access = access
        self._transport = Transport([access.url], limits, clock, 0.15)

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def search(self, query: Query, harvest: Harvest) -> None:
        await harvest.follow(partial(self._page, query.parameters | {"query": query.text}))

    async def full_text(self, work: Work) -> tuple[str, bytes] | None:
        pmcid = work.pmcid if re.fullmatch(r"PMC\d+", work.pmcid) else await self._pmcid_of(work)
        if not pmcid:
            return None
        request = self.access.get(f"{pmcid}/fullTextXML", {})
        try:
            content = (await self._transport.send(request)).body
        except SourceUnavailable as failure:
            if failure.code == "not_found":
                return None
            raise
        if not re.search(rb"<article[\s>]", content) or re.search(rb"(?i)<html", content[:500]):
            raise SourceUnavailable("bad_answer", retryable=True)
        return str(request.url), content

    async def records_of(self, work: Work) -> list[Work]:
        """By its PMID, or else its DOI or its PMCID."""
        if work.pmid.isdecimal():
            wanted, field = f"EXT_ID:{work.pmid} AND SRC:MED", "pmid"
        elif work.doi:
            wanted, field = 'DOI:"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", work.doi)), "doi"
        elif re.fullmatch(r"PMC\d+", work.pmcid):
            wanted, field = f"PMCID:{work.pmcid}", "pmcid"
        else:
            return []
        found = (await self._page({"query": wanted}, "*")).works
        return [each for each in found if getattr(each, field) == getattr(work, field)]

    async def _pmcid_of(self, work: Work) -> str:
        same = (each.pmcid for each in await self.records_of(work))
        return next((each for each in same if re.fullmatch(r"PMC\d+", each)), "")

    async def _page(self, form: dict[str, str], cursor: str) -> Page:
        paging = {"cursorMark": cursor, "pageSize": _PAGE_SIZE}
        shape = {"format": "json", "resultType": "core", "email": self.access.contact}
        # A review's query can be too long for an address.
        request = self.access.post("searchPOST", form | paging | shape)
        content = (await self._transport.send(request)).json()
        if content.get("errCode") in (400, 404):
            raise SourceUnavailable("bad_request")
        records = mapping(content.get("resultList")).get("result")
        works = [_work(each) for each in mappings(records)]
        following = string(content.get("nextCursorMark"))
        return Page.of(content.get("hitCount"), records, works, following)


def _work(record: Json) -> Work:
    issue = mapping(record.get("journalInfo"))
    people = map(_author, mappings(mapping(record.get("authorList")).get("author")))
    return Work(
        id=":".join(filter(None, (string(record.get("source")), string(record.get("id"))))),
        title=plain(string(record.get("title"))),
        authors=tuple(filter(None, people)),
        year=year_in(str(record.get("pubYear", ""))),
        journal=plain(string(mapping(issue.get("journal")).get("title"))),
        volume=string(issue.get("volume")),
        issue=string(issue.get("issue")),
        pages=string(record.get("pageInfo")),
        doi=doi_in(string(record.get("doi"))),
        pmid=string(record.get("pmid")),
        pmcid=string(record.get("pmcid")),
        abstract=abstract_from(string(record.get("abstractText"))),
        types=_listed(record, "pubType"),
        keywords=_listed(record, "keyword"),
    )


def _author(person: Json) -> str:
    family = string(person.get("lastName"))
    given = string(person.get("firstName")) or string(person.get("initials"))
    if family:
        return f"{family}, {given}" if given else family
    return plain(string(person.get("collectiveName"))) or author(string(person.get("fullName")))


def _listed(record: Json, name: str) -> tuple[str, ...]:
    values = mapping(record.get(f"{name}List")).get(name)
    listed = values if isinstance(values, list) else [values]
    return tuple(filter(None, (plain(string(each)) for each in listed)))
