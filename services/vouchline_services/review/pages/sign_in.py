"""Signing in with a token, a link or the site's OpenID Connect provider, and signing out."""

import base64
import hashlib
import hmac
import os
import re
import secrets
from http import HTTPStatus
from urllib.parse import quote, unquote

import httpx
from fastapi import APIRouter, Response

from vouchline_services.review.pages.guard import OpenRoute, PageRoute
from vouchline_services.review.pages.visit import NOBODY, AnyVisit, Visit, redirect
from vouchline_services.review.refusals import Refusal, not_found
from vouchline_services.review.single_sign_on import SingleSignOn
from vouchline_services.review.tokens import Caller

open_router = APIRouter(prefix="/sign-in", route_class=OpenRoute)
router = APIRouter(route_class=PageRoute)


@open_router.get("")
async def sign_in_page(visit: AnyVisit) -> Response:
    return _page(visit) if visit.caller is NOBODY else redirect(_own_path(visit.asked("next")))


@open_router.post("")
async def sign_in_with_token(visit: AnyVisit) -> Response:
    if caller := await visit.desk.tokens.caller(visit.field("token")):
        return await _admit(visit, caller, visit.asked("next"))
    return _page(visit, "This token is unknown, has expired or was revoked.")


@open_router.get("/link")
async def sign_in_with_link(visit: AnyVisit) -> Response:
    if caller := await visit.desk.sessions.use_link(visit.asked("code")):
        return await _admit(visit, caller, visit.asked("next"))
    if visit.caller is not NOBODY:
        return redirect(_own_path(visit.asked("next")))
    return _page(visit, "This link has been used, or has expired. `vouchline sign-in` makes one.")


@open_router.get("/provider")
async def go_to_provider(visit: AnyVisit) -> Response:
    provider, client_id = _provider(visit)
    secret = secrets.token_urlsafe(32)
    challenge = hashlib.sha256(_derived(visit, "verifier", secret).encode()).digest()
    query = {
        "response_type": "code",
        "client_id": client_id,
        "redirect_uri": _callback(visit),
        "scope": os.environ.get("VOUCHLINE_OIDC_SCOPE") or "openid profile",
        "state": _derived(visit, "state", secret),
        "nonce": _derived(visit, "nonce", secret),
        "code_challenge": base64.urlsafe_b64encode(challenge).decode().rstrip("="),
        "code_challenge_method": "S256",
    }
    address = httpx.URL(await provider.endpoint("authorization_endpoint"))
    response = redirect(str(address.copy_merge_params(query)))
    visit.set_cookie(response, "sign_on", f"{secret}.{quote(visit.asked('next'), safe='')}")
    return response


@open_router.get("/callback")
async def return_from_provider(visit: AnyVisit) -> Response:
    provider, client_id = _provider(visit)
    secret, _, destination = visit.cookie("sign_on").partition(".")
    state = visit.asked("state").encode(errors="replace")
    if not secret or not hmac.compare_digest(state, _derived(visit, "state", secret).encode()):
        return _page(visit, "This sign-on didn't start in this browser. Try again.")
    grant = {
        "code": visit.asked("code"),
        "redirect_uri": _callback(visit),
        "code_verifier": _derived(visit, "verifier", secret),
    }
    nonce = _derived(visit, "nonce", secret)
    person = await provider.signed_on(client_id, grant, nonce) if grant["code"] else None
    if person is None:
        return _page(visit, "The sign-on provider didn't confirm who you are.")
    if not person.roles:
        return _page(visit, "Your account has no Vouchline role, such as vouchline-reviewer.")
    response = await _admit(visit, await visit.desk.tokens.caller_for(person), unquote(destination))
    visit.set_cookie(response, "sign_on", None)
    return response


@router.post("/sign-out")
async def sign_out(visit: AnyVisit) -> Response:
    await visit.desk.sessions.end(visit.cookie("session"))
    response = redirect("/sign-in")
    visit.set_cookie(response, "session", None)
    return response


def _page(visit: Visit, problem: str | None = None) -> Response:
    refusal = Refusal(HTTPStatus.UNAUTHORIZED, "not_signed_in", problem) if problem else None
    has_provider = visit.desk.single_sign_on and os.environ.get("VOUCHLINE_OIDC_CLIENT_ID")
    return visit.page("sign_in.html", refusal, has_provider=bool(has_provider))


async def _admit(visit: Visit, caller: Caller, destination: str) -> Response:
    await visit.desk.sessions.end(visit.cookie("session"))
    response = redirect(_own_path(destination))
    visit.set_cookie(response, "session", await visit.desk.sessions.begin(caller))
    return response


def _own_path(destination: str) -> str:
    """Never an address on another site."""
    return destination if re.fullmatch(r"/\w[\w./%?&=+~-]*", destination, re.ASCII) else "/"


def _provider(visit: Visit) -> tuple[SingleSignOn, str]:
    client_id = os.environ.get("VOUCHLINE_OIDC_CLIENT_ID")
    if visit.desk.single_sign_on is None or not client_id:
        raise not_found("no_provider", "This site has no single sign-on.")
    return visit.desk.single_sign_on, client_id


def _callback(visit: Visit) -> str:
    return f"{visit.origin}/sign-in/callback"


def _derived(visit: Visit, purpose: str, secret: str) -> str:
    return visit.desk.keys.master.digest(f"sign-on {purpose}", secret.encode(errors="replace"))
