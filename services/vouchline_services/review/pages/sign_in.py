"""Signing in with a token, a link or the site's OpenID Connect provider, and signing out."""

import hmac
import re
import secrets
from http import HTTPStatus
from urllib.parse import quote, unquote

from fastapi import APIRouter, Response

from vouchline_services.review.pages.guard import OpenRoute, PageRoute
from vouchline_services.review.pages.request import NOBODY, AnyPage, PageRequest, redirect
from vouchline_services.review.single_sign_on import SingleSignOn
from vouchline_services.review.tokens import Caller
from vouchline_shared.refusals import Refusal, not_found

open_router = APIRouter(prefix="/sign-in", route_class=OpenRoute)
router = APIRouter(route_class=PageRoute)


@open_router.get("")
async def sign_in_page(page: AnyPage) -> Response:
    return _page(page) if page.caller is NOBODY else redirect(_own_path(page.asked("next")))


@open_router.post("")
async def sign_in_with_token(page: AnyPage) -> Response:
    if caller := await page.context.tokens.caller(page.field("token")):
        return await _admit(page, caller, page.asked("next"))
    return _page(page, "This token is unknown, has expired or was revoked.")


@open_router.get("/link")
async def sign_in_with_link(page: AnyPage) -> Response:
    if caller := await page.context.sessions.use_link(page.asked("code")):
        return await _admit(page, caller, page.asked("next"))
    if page.caller is not NOBODY:
        return redirect(_own_path(page.asked("next")))
    return _page(page, "This link has been used, or has expired. `vouchline sign-in` makes one.")


@open_router.get("/provider")
async def go_to_provider(page: AnyPage) -> Response:
    sign_on, client_id = _provider(page)
    secret = secrets.token_urlsafe(32)
    derived = {name: _derived(page, name, secret) for name in ("state", "nonce", "code_verifier")}
    address = await sign_on.provider.authorization_url(
        client_id, redirect_uri=_callback(page), scope=sign_on.settings.scope, **derived
    )
    response = redirect(address)
    page.set_cookie(response, "sign_on", f"{secret}.{quote(page.asked('next'), safe='')}")
    return response


@open_router.get("/callback")
async def return_from_provider(page: AnyPage) -> Response:
    provider, client_id = _provider(page)
    secret, _, destination = page.cookie("sign_on").partition(".")
    state = page.asked("state").encode(errors="replace")
    if not secret or not hmac.compare_digest(state, _derived(page, "state", secret).encode()):
        return _page(page, "This sign-on didn't start in this browser. Try again.")
    grant = {
        "code": page.asked("code"),
        "redirect_uri": _callback(page),
        "code_verifier": _derived(page, "code_verifier", secret),
    }
    nonce = _derived(page, "nonce", secret)
    person = await provider.signed_on(client_id, grant, nonce) if grant["code"] else None
    if person is None:
        return _page(page, "The sign-on provider didn't confirm who you are.")
    if not person.roles:
        return _page(page, "Your account has no Vouchline role, such as vouchline-reviewer.")
    response = await _admit(
        page, await page.context.tokens.caller_for(person), unquote(destination)
    )
    page.set_cookie(response, "sign_on", None)
    return response


@router.post("/sign-out")
async def sign_out(page: AnyPage) -> Response:
    await page.context.sessions.end(page.cookie("session"))
    response = redirect("/sign-in")
    page.set_cookie(response, "session", None)
    return response


def _page(page: PageRequest, problem: str | None = None) -> Response:
    refusal = Refusal(HTTPStatus.UNAUTHORIZED, "not_signed_in", problem) if problem else None
    has_provider = (sign_on := page.context.single_sign_on) and sign_on.settings.client_id
    return page.render("sign_in.html", refusal, has_provider=bool(has_provider))


async def _admit(page: PageRequest, caller: Caller, destination: str) -> Response:
    await page.context.sessions.end(page.cookie("session"))
    response = redirect(_own_path(destination))
    page.set_cookie(response, "session", await page.context.sessions.begin(caller))
    return response


def _own_path(destination: str) -> str:
    """Never an address on another site."""
    return destination if re.fullmatch(r"/\w[\w./%?&=+~-]*", destination, re.ASCII) else "/"


def _provider(page: PageRequest) -> tuple[SingleSignOn, str]:
    sign_on = page.context.single_sign_on
    if sign_on is None or not sign_on.settings.client_id:
        raise not_found("no_provider", "This site has no single sign-on.")
    return sign_on, sign_on.settings.client_id


def _callback(page: PageRequest) -> str:
    return f"{page.origin}/sign-in/callback"


def _derived(page: PageRequest, purpose: str, secret: str) -> str:
    return page.context.keys.master.digest(f"sign-on {purpose}", secret.encode(errors="replace"))
