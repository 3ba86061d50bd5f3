"""The explorer's one step."""

from vouchline_sdk.roles import Attempt, Done, Service, work
from vouchline_workflows.research.models.artifacts import Listing
from vouchline_workflows.research.roles.explorer.domain import map_of


async def serve(service: Service) -> None:
    await work(service, {"explore": _explore})


async def _explore(attempt: Attempt) -> Done:
    return Done(await attempt.write(map_of(await attempt.read(Listing))))
