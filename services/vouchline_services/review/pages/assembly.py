"""Puts the engine's pages and the plugins' together."""

from pathlib import Path

import jinja2
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from vouchline_contracts.registry import unique
from vouchline_services.review.extension import MenuItem, extensions
from vouchline_services.review.pages import audit, projects, runs, sign_in
from vouchline_services.review.pages.rendering import TEMPLATES, WORDS

_HERE = Path(__file__).parent
_MENU = (
    MenuItem("Projects", "/projects", lambda page: page.may("read_runs")),
    MenuItem("Audit", "/audit", lambda page: page.may("read_audit")),
)


def add_pages(app: FastAPI) -> None:
    added = extensions()
    folders = [_HERE / "templates", *filter(None, (each.templates for each in added))]
    unique("template", ({file.name: file for file in each.iterdir()} for each in folders))
    TEMPLATES.loader = jinja2.FileSystemLoader(folders)
    TEMPLATES.globals["menu"] = [*(item for each in added for item in each.menu), *_MENU]
    app.mount("/static", StaticFiles(directory=_HERE / "static"))
    for router in (sign_in.open_router, sign_in.router, runs.router, audit.router, projects.router):
        app.include_router(router, include_in_schema=False)
    for each in added:
        WORDS.update(each.words)
        TEMPLATES.filters.update(each.filters)
        for router in each.pages:
            app.include_router(router, include_in_schema=False)
