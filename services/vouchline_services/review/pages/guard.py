"""What every page passes through: the session, the checks on forms, and errors as pages."""

import hmac
import logging
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.routing import APIRoute
from jinja2 import TemplateError
from starlette.formparsers import MultiPartParser

from vouchline_services.review.http.guard import MOST_BODY_BYTES, MOST_VISITOR_BODY_BYTES
from vouchline_services.review.http.problems import EXPECTED, as_refusal
from vouchline_services.review.pages.request import NOBODY, PageRequest, redirect
from vouchline_shared.refusals import Refusal, forbidden

log = logging.getLogger(__name__)
_MOST_FIELDS = 100_000
_MOST_FIELD_BYTES = 10 * 2**20
# Past this size Starlette would write an upload to a temporary file, in the clear.
MultiPartParser.spool_max_size = MOST_BODY_BYTES
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class PageRoute(APIRoute):
    needs_session = True

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            request.state.page = page = PageRequest(request, request.app.state.context)
            try:
                response = await self._answer(page, handle)
            except EXPECTED as error:
                response = page.render("problem.html", as_refusal(error))
            except TemplateError as error:
                log.exception("a template failed")
                response = page.render("problem.html", as_refusal(error))
            finally:
                await page.form.close()
            response.headers.update(_HEADERS)
            return response

        return guarded

    async def _answer(
        self, page: PageRequest, handle: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        request, context = page.request, page.context
        # Before signing in the cookie stands for nobody, and only ties the form to this browser.
        secret = page.cookie("session") or secrets.token_urlsafe(32)
        page.caller = await context.sessions.caller(secret) or NOBODY
        if page.caller is NOBODY:
            request.app.state.failed_calls.count(request.client.host if request.client else "")
            if self.needs_session:
                back = {"next": page.with_query()} if request.method == "GET" else {}
                return redirect(f"/sign-in?{urlencode(back)}")
        else:
            request.app.state.calls.count(page.caller.id)
        page.form_token = context.keys.master.digest("form", secret.encode(errors="replace"))
        banners = filter(None, (each.banner for each in context.extensions))
        page.banners = [text for banner in banners if (text := await banner(context))]
        if request.method == "POST":
            await _read_form(page)
        response = await handle(request)
        if not page.cookie("session") and not _sets_session(response):
            page.set_cookie(response, "session", secret)
        return response


class OpenRoute(PageRoute):
    needs_session = False


def _sets_session(response: Response) -> bool:
    cookies = response.headers.getlist("Set-Cookie")
    return any(each.startswith("vouchline_session_") for each in cookies)


async def _read_form(page: PageRequest) -> None:
    headers = page.request.headers
    if site := headers.get("Sec-Fetch-Site"):
        is_own = site in ("same-origin", "none")
    else:
        is_own = headers.get("Origin", page.origin) == page.origin
    if not is_own:
        raise forbidden("cross_site", "This form came from another site, so nothing was done.")
    limit = MOST_VISITOR_BODY_BYTES if page.caller is NOBODY else MOST_BODY_BYTES
    length = headers.get("Content-Length", "")
    if not length.isdecimal() or int(length) > limit:
        detail = f"A form must state its length, and the limit is {limit:,} bytes."
        raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too_large", detail)
    page.form = await page.request.form(
        max_files=_MOST_FIELDS, max_fields=_MOST_FIELDS, max_part_size=_MOST_FIELD_BYTES
    )
    sent = page.field("form_token").encode(errors="replace")
    if not hmac.compare_digest(sent, page.form_token.encode()):
        raise forbidden("stale_form", "This form has expired. Go back, reload it, and try again.")
