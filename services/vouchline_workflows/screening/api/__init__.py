"""Screening's HTTP routes."""

from vouchline_workflows.screening.api import (
    audit,
    imports,
    log,
    patients,
    screenings,
    trials,
    worklists,
)

_MODULES = (screenings, worklists, trials, imports, patients, log, audit)
ROUTERS = (screenings.demo_router, *(each.router for each in _MODULES))
