"""Puts each visit on the nearest day on which the clinic is open."""

from datetime import date, timedelta
from itertools import count

from vouchline_example.models import Appointment, Request, Schedule, Visit
from vouchline_sdk.roles import Attempt, Done, Service, work


async def serve(service: Service) -> None:
    await work(service, {"plan": plan})


async def plan(attempt: Attempt) -> Done:
    request = await attempt.read(Request)
    planned = tuple(Appointment(visit=v.name, day=open_day(request, v)) for v in request.visits)
    schedule = Schedule(participant=request.participant, appointments=planned)
    return Done(await attempt.write(schedule))


def open_day(request: Request, visit: Visit) -> date:
    due = request.baseline + timedelta(visit.day)
    nearest_first = (due + timedelta(sign * days) for days in count() for sign in (1, -1))
    return next(day for day in nearest_first if day.weekday() < 5 and day not in request.closed)
