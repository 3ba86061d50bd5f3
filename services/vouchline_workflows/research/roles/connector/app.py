"""The connector's steps."""

import asyncio
from contextlib import aclosing
from datetime import UTC, datetime

from vouchline_contracts.views.research import Manifest
from vouchline_sdk.roles import Attempt, Done, Service, work
from vouchline_workflows.research.literature.databases import Databases
from vouchline_workflows.research.models.artifacts import Sources, StoredFile, Wanted
from vouchline_workflows.research.roles.connector.domain import listed_checksums, manifest_line
from vouchline_workflows.research.roles.connector.downloads import Downloads
from vouchline_workflows.research.roles.connector.literature import Searcher
from vouchline_workflows.research.tools import DOWNLOAD_FILE, Address, Downloaded


async def serve(service: Service) -> None:
    connector = Connector(Downloads.from_environment())
    async with aclosing(Databases.from_environment()) as databases:
        searcher = Searcher(databases)
        taking = {"take_in": connector.take_in, "take_references": connector.take_in}
        await work(service, taking | {"search": searcher.search, "retrieve": searcher.retrieve})


class Connector:
    def __init__(self, downloads: Downloads) -> None:
        self._downloads = downloads

    async def take_in(self, attempt: Attempt) -> Done:
        name = next(each for each in attempt.inputs if each.endswith("_sources"))
        wanted = (await attempt.read(Sources, name)).wanted
        uploads = [attempt.inputs[each.upload] for each in wanted if each.upload]
        files = dict(zip(uploads, await attempt.read_many(StoredFile, uploads), strict=True))
        fetched = {each: await self._fetch(attempt, each) for each in wanted if not each.upload}
        arrived = {each: got.file for each, got in fetched.items() if got.file}
        digests = dict(zip(arrived, await attempt.write_many([*arrived.values()]), strict=True))
        files |= {digests[each]: file for each, file in arrived.items()}
        digests |= {each: attempt.inputs[each.upload] for each in wanted if each.upload}
        now = datetime.now(UTC).replace(microsecond=0)

        def describe() -> Manifest:
            lists = [files[digests[e]] for e in wanted if e.slot == "checksums" and e in digests]
            upstream = listed_checksums(lists)
            lines = (
                manifest_line(each, digests.get(each), files, fetched.get(each), upstream, now)
                for each in wanted
            )
            return Manifest(files=tuple(lines))

        return Done(await attempt.write(await asyncio.to_thread(describe)))

    async def _fetch(self, attempt: Attempt, wanted: Wanted) -> Downloaded:
        attempt.stage = "downloading"
        address = Address(url=wanted.source.url or "")
        return await attempt.tools.call(DOWNLOAD_FILE, self._downloads.fetch, address)
