"""The gate: holds the schedule against the protocol's windows."""

from vouchline_example.models import Findings, Request, Schedule
from vouchline_sdk.roles import Attempt, Done, Service, work


async def serve(service: Service) -> None:
    await work(service, {"check": check})


async def check(attempt: Attempt) -> Done:
    request, schedule = await attempt.read(Request), await attempt.read(Schedule)
    faults = tuple(
        f"{visit.name} is on {planned.day}, outside its window."
        for visit, planned in zip(request.visits, schedule.appointments, strict=True)
        if abs((planned.day - request.baseline).days - visit.day) > visit.window
    )
    outputs = await attempt.write(Findings(faults=faults))
    return Done(outputs, gate="blocked" if faults else "passed")
