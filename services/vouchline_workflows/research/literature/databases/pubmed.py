"""PubMed, through NCBI's E-utilities."""

import asyncio
from datetime import UTC, date, datetime, timedelta
from xml.etree.ElementTree import Element

from vouchline_contracts.views.literature import Query
from vouchline_shared.errors import InputError
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.transport import Clock, Limits, Transport
from vouchline_workflows.research.literature.contents import xml_in
from vouchline_workflows.research.literature.databases.access import Access
from vouchline_workflows.research.literature.databases.harvest import Harvest, SearchFailed
from vouchline_workflows.research.literature.exports.pubmed_xml import read_pubmed_xml

MOST_IDS = 9_999
_RECORDS_AT_ONCE = 200
_BEFORE_ALL_RECORDS = date(1700, 1, 1)
_WARNINGS = {
    "PhraseNotFound": "didn't find",
    "QuotedPhraseNotFound": "didn't find",
    "PhraseIgnored": "ignored",
    "OutputMessage": "said",
}


class PubMed:
    def __init__(self, access: Access, limits: Limits, clock: Clock) -> None:
        self.access = access
        self._transport = Transport([access.url], limits, clock, 0.11 if access.key else 0.35)

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def search(self, query: Query, harvest: Harvest) -> None:
        found = await self._find(query, {})
        harvest.warnings += [
            f"PubMed {_WARNINGS[each.tag]}: {each.text}"
            for each in found.iter()
            if each.tag in _WARNINGS and each.text != "No items found."
        ]
        if field := found.findtext("ErrorList/FieldNotFound"):
            raise SearchFailed(f'PubMed has no field "{field}"; correct the query')
        harvest.expect(_count(found))
        ids = _ids(found)
        if _count(found) > MOST_IDS:
            after_all = datetime.now(UTC).date() + timedelta(days=731)
            ids += await self._ids_in_halves(query, _BEFORE_ALL_RECORDS, after_all)
        ids = list(dict.fromkeys(ids))
        harvest.expect(len(ids))
        for start in range(0, len(ids), _RECORDS_AT_ONCE):
            await self._fetch(ids[start : start + _RECORDS_AT_ONCE], harvest)

    async def _ids_in_halves(self, query: Query, first: date, last: date) -> list[str]:
        """By the day of entry, of which a record has just one."""
        middle = first + (last - first) // 2
        ids = []
        for start, end in ((first, middle), (middle + timedelta(days=1), last)):
            days = {"mindate": f"{start:%Y/%m/%d}", "maxdate": f"{end:%Y/%m/%d}"}
            found = await self._find(query, days | {"datetype": "edat"})
            if _count(found) <= MOST_IDS:
                ids += _ids(found)
            elif start < end:
                ids += await self._ids_in_halves(query, start, end)
            else:
                raise SearchFailed(
                    f"PubMed has more than {MOST_IDS:,} hits entered on {start}, and gives no"
                    " more than that; narrow the search"
                )
        return ids

    async def _find(self, query: Query, days: dict[str, str]) -> Element:
        form = query.parameters | days | {"term": query.text, "retmax": str(MOST_IDS)}
        try:
            found = xml_in((await self._post("esearch.fcgi", form)).decode(errors="replace"))
        except InputError:
            raise SourceUnavailable("bad_answer", retryable=True) from None
        # It reports its own outages and a bad query alike, with status 200.
        if error := found.findtext("ERROR", "").lower():
            is_ours = any(word in error for word in ("empty term", "syntax", "invalid query"))
            raise SourceUnavailable("bad_request" if is_ours else "server_error", not is_ours)
        return found

    async def _fetch(self, ids: list[str], harvest: Harvest) -> None:
        content = await self._post("efetch.fcgi", {"id": ",".join(ids)})
        if not content.rstrip().endswith((b"</PubmedArticleSet>", b"<PubmedArticleSet/>")):
            raise SourceUnavailable("bad_answer", retryable=True)
        batch = await asyncio.to_thread(read_pubmed_xml, "PubMed", content)
        harvest.refused |= {f"{ids[0]} {each.where}": each for each in batch.refused}
        asked = set(ids)
        harvest.add([work for work in batch.works if work.pmid in asked])

    async def _post(self, path: str, form: dict[str, str]) -> bytes:
        who = {"tool": "vouchline", "email": self.access.contact, "api_key": self.access.key}
        request = self.access.post(path, form | who | {"db": "pubmed", "retmode": "xml"})
        return (await self._transport.send(request)).body


def _count(found: Element) -> int:
    if not (count := found.findtext("Count", "")).isdecimal():
        raise SourceUnavailable("bad_answer", retryable=True)
    return int(count)


def _ids(found: Element) -> list[str]:
    return [each.text.strip() for each in found.iterfind("IdList/Id") if each.text]
