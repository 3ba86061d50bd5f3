"""Assembles the HTTP API."""

from fastapi import FastAPI

from vouchline_services.review.context import AppContext
from vouchline_services.review.extension import extensions
from vouchline_services.review.http import audit_routes, run_routes, token_routes
from vouchline_services.review.http.problems import DOCUMENTED, answer_errors_with_problems
from vouchline_services.review.http.rates import RateLimit
from vouchline_services.review.pages.assembly import add_pages
from vouchline_services.review.settings import AccessSettings

# For each token, and for each address that calls without a valid one.
FAILED_CALLS_A_SECOND = 50


def create_api(context: AppContext | None) -> FastAPI:
    """Without a context, the app can only describe itself."""
    app = FastAPI(
        title="Vouchline",
        summary="Pre-screening support for clinical trials. Not a medical decision.",
        version="1",
        responses=DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
        # These pages would load scripts from another site.
        docs_url=None,
        redoc_url=None,
        # FastAPI's own spans and logs hold the URL, and with it the thread_id.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.context = context
    app.state.calls = RateLimit(AccessSettings().rate_limit)
    app.state.failed_calls = RateLimit(FAILED_CALLS_A_SECOND)
    answer_errors_with_problems(app)
    app.include_router(run_routes.demo_router)
    app.include_router(token_routes.link_router)
    added = (router for each in extensions() for router in each.routes)
    for router in (run_routes.router, *added, audit_routes.router, token_routes.router):
        app.include_router(router)
    add_pages(app)
    return app
