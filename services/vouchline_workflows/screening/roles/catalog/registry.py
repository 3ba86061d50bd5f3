"""The ClinicalTrials.gov API, version 2."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import httpx

from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import mapping, string
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.transport import Clock, Limits, Request, Transport
from vouchline_workflows.screening.settings import RegistrySettings

_PAGE_SIZE = 200
# More wouldn't fit in an address.
_IDS_AT_ONCE = 200


@dataclass(frozen=True)
class RegistryQuery:
    """Any of the conditions, any of the ids, any of the statuses: all that are given."""

    conditions: Sequence[str] = ()
    ids: Sequence[str] = ()
    location: str | None = None
    statuses: Sequence[str] = ()
    # That day included.
    updated_since: date | None = None


@dataclass(frozen=True)
class RegistryPage:
    # May be empty though more pages follow.
    studies: list[Json]
    next_token: str | None
    # Given with the first page at most.
    total: int | None


class Registry:
    def __init__(
        self,
        url: httpx.URL,
        per_minute: int,
        limits: Limits | None = None,
        clock: Clock | None = None,
    ) -> None:
        self.url = url
        # The registry's firewall is reported to answer 403 to httpx, and to serve urllib.
        self._transport = Transport(
            [url], limits or Limits(), clock or Clock(), 60 / per_minute, by_urllib=True
        )

    @classmethod
    def from_environment(
        cls,
        limits: Limits | None = None,
        clock: Clock | None = None,
    ) -> "Registry":
        """Opens no connection."""
        settings = RegistrySettings()
        return cls(settings.url, settings.per_minute, limits, clock)

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def data_date(self) -> date:
        """When the registry last refreshed its data, by its own clock."""
        written = string((await self._get("version", {})).get("dataTimestamp"))
        try:
            return date.fromisoformat(written[:10])
        except ValueError:
            raise SourceUnavailable("bad_answer", retryable=True) from None

    async def page(self, query: RegistryQuery, token: str | None = None) -> RegistryPage:
        """A token is the place in the query's ids, and the registry's own token for that batch."""
        place = re.fullmatch("([0-9]{1,9}):(.*)", token or "0:", re.DOTALL)
        if not place or int(place[1]) >= max(1, len(query.ids)):
            raise SourceUnavailable("bad_page_token")
        start, own_token = int(place[1]), place[2]
        end = start + _IDS_AT_ONCE
        content = await self._studies(_parameters(query, query.ids[start:end]), own_token)
        next_token = f"{end}:" if end < len(query.ids) else None
        if following := string(content.get("nextPageToken")):
            if following == own_token:
                raise SourceUnavailable("paging_loop")
            next_token = f"{start}:{following}"
        total = content.get("totalCount") if len(query.ids) <= _IDS_AT_ONCE else None
        studies = [mapping(study) for study in content["studies"]]
        return RegistryPage(studies, next_token, total if isinstance(total, int) else None)

    async def _studies(self, parameters: dict[str, str], token: str) -> Json:
        place = {"pageToken": token} if token else {"countTotal": "true"}
        try:
            content = await self._get("studies", parameters | place)
        except SourceUnavailable as failure:
            if token and failure.code in ("bad_request", "not_found"):
                raise SourceUnavailable("bad_page_token") from None
            raise
        if not isinstance(content.get("studies"), list):
            raise SourceUnavailable("bad_answer", retryable=True)
        return content

    async def _get(self, path: str, parameters: Mapping[str, str]) -> Json:
        try:
            url = self.url.join(path).copy_merge_params(parameters)
        except (httpx.InvalidURL, ValueError):
            raise SourceUnavailable("bad_request") from None
        return (await self._transport.send(Request(url, {"Accept": "application/json"}))).json()


def _parameters(query: RegistryQuery, ids: Sequence[str]) -> dict[str, str]:
    conditions, since = query.conditions, query.updated_since
    parameters = {
        "query.cond": " OR ".join(f"({each})" if conditions[1:] else each for each in conditions),
        "query.locn": query.location,
        "filter.ids": ",".join(ids),
        "filter.overallStatus": ",".join(query.statuses),
        "filter.advanced": f"AREA[LastUpdatePostDate]RANGE[{since},MAX]" if since else None,
        # Posted results can be many times the protocol's size.
        "fields": "ProtocolSection",
        "pageSize": str(_PAGE_SIZE),
    }
    return {name: value for name, value in parameters.items() if value}
