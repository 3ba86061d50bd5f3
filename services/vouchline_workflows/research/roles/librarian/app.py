"""The librarian's steps."""

from vouchline_contracts.views.research import Manifest
from vouchline_sdk.roles import Attempt, Done, Service, work
from vouchline_workflows.research.files import files_of
from vouchline_workflows.research.roles.librarian import literature
from vouchline_workflows.research.roles.librarian.domain.geo import record_of
from vouchline_workflows.research.study.artifacts import DataSpec


async def serve(service: Service) -> None:
    await work(service, {"describe": _describe, **literature.HANDLERS})


async def _describe(attempt: Attempt) -> Done:
    given = await attempt.read_together(DataSpec, Manifest)
    found = await files_of(attempt, given[Manifest], "geo_record")
    geo = (found[0][0].source, found[0][1]) if found else None
    return Done(await attempt.write(record_of(given[DataSpec].dataset, geo)))
