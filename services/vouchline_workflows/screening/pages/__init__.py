"""Screening's pages."""

from vouchline_workflows.screening.pages import (
    audit,
    cohorts,
    duplicates,
    evidence,
    imports,
    lists,
    log,
    protocols,
    runs,
)

_MODULES = (lists, duplicates, runs, evidence, cohorts, protocols, imports, log, audit)
PAGES = tuple(each.router for each in _MODULES)
