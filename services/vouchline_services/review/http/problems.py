"""Every error leaves as an RFC 9457 problem document."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from vouchline_contracts.api import Problem
from vouchline_shared import database
from vouchline_shared.artifacts import Missing
from vouchline_shared.keys import Erased
from vouchline_shared.refusals import Refusal, invalid

MEDIA_TYPE = "application/problem+json"
EXPECTED: tuple[type[Exception], ...] = (
    *(Refusal, RequestValidationError, HTTPException, Missing, Erased),
    *database.UNAVAILABLE,
)

_CONTENT = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request is refused", "content": _CONTENT},
    "5XX": {"description": "Nothing was stored; try again", "content": _CONTENT},
}


def answer_errors_with_problems(app: FastAPI) -> None:
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, _answer)


def _answer(request: Request, error: Exception) -> Response:
    refusal = as_refusal(error)
    problem = Problem(
        title=refusal.status.phrase, status=refusal.status, detail=refusal.detail, code=refusal.code
    )
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if refusal.status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    if refusal.status in (HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.TOO_MANY_REQUESTS):
        headers["Retry-After"] = "2"
    return Response(problem.model_dump_json(), refusal.status, headers, MEDIA_TYPE)


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, RequestValidationError):
        return invalid("invalid_request", "; ".join(map(_describe, error.errors()[:10])))
    if isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        return Refusal(status, status.name.lower(), error.detail)
    if isinstance(error, Missing | Erased):
        return Refusal(HTTPStatus.GONE, "erased", "This patient's data has been erased.")
    if isinstance(error, database.UNAVAILABLE):
        detail = "The database can't be reached. Try again shortly."
        return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", detail)
    detail = "Something went wrong. The review service's log says where."
    return Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "internal_error", detail)


def _describe(error: Any) -> str:
    """Says where and what, and doesn't echo the input."""
    if error["type"] == "json_invalid":
        return f"The body is not JSON: {error['ctx']['error']}, at character {error['loc'][-1]}"
    place = ".".join(str(part)[:60] for part in error["loc"][1:]) or error["loc"][0]
    return f"{place}: {error['msg'].removeprefix('Value error, ')}"
