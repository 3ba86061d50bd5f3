"""Finds out who is calling before the body is read, and what they may do."""

import codecs
from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Annotated, Any

import orjson
from fastapi import Depends, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer

from vouchline_contracts.api import Permission
from vouchline_services.review.context import AppContext
from vouchline_services.review.tokens import VISITOR, Caller
from vouchline_shared.addresses import LOOPBACK
from vouchline_shared.refusals import Refusal

MOST_BODY_BYTES = 512 * 2**20
MOST_VISITOR_BODY_BYTES = 2**16


def token_needed() -> Refusal:
    detail = "Send a valid token as `Authorization: Bearer TOKEN`."
    return Refusal(HTTPStatus.UNAUTHORIZED, "token_needed", detail)


async def _context(request: Request) -> AppContext:
    context: AppContext = request.app.state.context
    return context


Context = Annotated[AppContext, Depends(_context)]
_documented_scheme = HTTPBearer(auto_error=False)


def may(*permissions: Permission) -> Any:
    """A dependency that gives the caller, if they have all these permissions."""

    async def check(request: Request, _: Annotated[object, Depends(_documented_scheme)]) -> Caller:
        caller: Caller = request.state.caller
        caller.require(*permissions)
        return caller

    return Depends(check)


class TokenRoute(APIRoute):
    admits_visitors = False

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            request.state.caller = caller = await self._identify(request)
            request.app.state.calls.count(caller.id)
            limit = MOST_VISITOR_BODY_BYTES if caller is VISITOR else MOST_BODY_BYTES
            response = await handle(_JsonRequest(request, await _read_body(request, limit)))
            response.headers["Cache-Control"] = "no-store"
            return response

        return guarded

    async def _identify(self, request: Request) -> Caller:
        context = await _context(request)
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer" and (caller := await context.tokens.caller(token.strip())):
            return caller
        if not scheme and self.admits_visitors and context.demo and _is_local(request):
            return VISITOR
        request.app.state.failed_calls.count(request.client.host if request.client else "")
        raise token_needed()


class DemoRoute(TokenRoute):
    admits_visitors = True


def _is_local(request: Request) -> bool:
    """The Host check stops a web page whose name has been pointed at this machine."""
    host = request.headers.get("Host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    own_origin = request.headers.get("Origin") in (None, f"{request.url.scheme}://{host}")
    return bool(request.client and request.client.host in LOOPBACK) and (
        name in LOOPBACK and own_origin
    )


async def _read_body(request: Request, limit: int) -> bytes:
    too_large = Refusal(
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too_large", f"The limit is {limit:,} bytes."
    )
    if int(request.headers.get("Content-Length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    media_type = request.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if body and media_type != "application/json" and not media_type.endswith("+json"):
        detail = "Send JSON, with `Content-Type: application/json`."
        raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "not_json", detail)
    return bytes(body).removeprefix(codecs.BOM_UTF8)


class _JsonRequest(Request):
    """Parses strictly. The standard library lets in NaN and lone surrogates."""

    def __init__(self, request: Request, body: bytes) -> None:
        super().__init__(request.scope, request.receive)
        self._body = body

    async def json(self) -> Any:
        return orjson.loads(self._body)
