"""The pages: the same context as the API's, rendered on the server."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from vouchline_services.review.pages import audit, projects, runs, sign_in
from vouchline_workflows.handover.pages import handovers
from vouchline_workflows.research.pages import literature
from vouchline_workflows.screening.pages import (
    cohorts,
    duplicates,
    evidence,
    imports,
    lists,
    log,
    protocols,
)


def add_pages(app: FastAPI) -> None:
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.include_router(sign_in.open_router, include_in_schema=False)
    screening = (lists, duplicates, runs, evidence, cohorts, protocols, imports, log)
    for pages in (sign_in, *screening, audit, handovers, projects, literature):
        app.include_router(pages.router, include_in_schema=False)
