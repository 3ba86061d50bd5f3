"""One request for a page: who is asking, what they sent, and how to answer."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode, urlsplit

from cryptography.exceptions import InvalidTag
from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData

from vouchline_contracts.api import Permission
from vouchline_services.review.context import AppContext, Part
from vouchline_services.review.pages.rendering import TEMPLATES
from vouchline_services.review.tokens import Caller
from vouchline_shared.refusals import Refusal, invalid

M = TypeVar("M", bound=BaseModel)
NOBODY = Caller("", "", frozenset())


@dataclass
class PageRequest:
    request: Request
    context: AppContext
    caller: Caller = NOBODY
    # Every form carries it. It follows from a cookie, which other sites can't read.
    form_token: str = ""
    form: FormData = field(default_factory=FormData)
    banners: Sequence[str] = ()

    @property
    def origin(self) -> str:
        """As the browser sees it, which behind a proxy only the site can tell."""
        url = urlsplit(self.context.public_url or str(self.request.url))
        return f"{url.scheme}://{url.netloc}"

    def of(self, make: Callable[[AppContext], Part]) -> Part:
        return self.context.of(make)

    def may(self, *permissions: Permission) -> bool:
        return self.caller.permissions.issuperset(permissions)

    def field(self, name: str) -> str:
        value = self.form.get(name)
        return _tidy(value) if isinstance(value, str) else ""

    def fields(self, name: str) -> list[str]:
        return [each for each in self.form.getlist(name) if isinstance(each, str)]

    def asked(self, name: str) -> str:
        return _tidy(self.request.query_params.get(name, ""))

    def with_query(self, path: str | None = None, **changes: object) -> str:
        """This page's address with these parameters changed, and back at its first page."""
        changes = {"offset": None} | changes
        kept = [pair for pair in self.request.query_params.multi_items() if pair[0] not in changes]
        given = urlencode([pair for pair in (*kept, *changes.items()) if pair[1] not in (None, "")])
        return (path or self.request.url.path) + (f"?{given}" if given else "")

    @property
    def search(self) -> str:
        """A name is encrypted in the address, which browsers and proxies keep."""
        try:
            sealed = base64.urlsafe_b64decode(self.asked("q"))
            return self.context.keys.master.decrypt(sealed, "search").decode()
        except (InvalidTag, ValueError):
            return ""

    def to_search_results(self, *filters: str) -> Response:
        sealed = self.context.keys.master.encrypt(self.field("search").encode(), "search")
        hidden = self.field("search") and base64.urlsafe_b64encode(sealed).decode()
        changes: dict[str, Any] = {name: self.field(name) for name in filters}
        return redirect(self.with_query(q=hidden, **changes))

    def cookie(self, name: str) -> str:
        return self.request.cookies.get(self._cookie_name(name), "")

    def set_cookie(self, response: Response, name: str, value: str | None) -> None:
        response.set_cookie(
            self._cookie_name(name),
            value or "",
            max_age=0 if value is None else None,
            secure=self.origin.startswith("https:"),
            httponly=True,
            # Not strict: the sign-on provider's redirect, or a link in a message, must work.
            samesite="lax",
        )

    def render(self, template: str, problem: Refusal | None = None, **values: object) -> Response:
        text = TEMPLATES.get_template(template).render(page=self, problem=problem, **values)
        return HTMLResponse(text, problem.status if problem else HTTPStatus.OK)

    def _cookie_name(self, name: str) -> str:
        # Browsers share cookies between ports, and two homes may run side by side.
        return f"vouchline_{name}_{urlsplit(self.origin).port or 0}"


def _tidy(text: str) -> str:
    # PostgreSQL takes no NUL.
    return text.replace("\r\n", "\n").replace("\0", "").strip()


def redirect(address: str) -> Response:
    return RedirectResponse(address, HTTPStatus.SEE_OTHER)


def checked(model: type[M], **fields: object) -> M:
    """An empty field of a form counts as not given."""
    try:
        return model.model_validate({name: each for name, each in fields.items() if each != ""})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0]).replace("_", " ").capitalize() + ": " if first["loc"] else ""
        message = name + first["msg"].removeprefix("Value error, ")
        raise invalid("invalid_request", f"{message[0].upper()}{message[1:]}.") from None


def needs(*permissions: Permission) -> Any:
    """A dependency that gives the visit, if its caller has all these permissions."""

    async def check(request: Request) -> PageRequest:
        page: PageRequest = request.state.page
        page.caller.require(*permissions)
        return page

    return Depends(check)


AnyPage = Annotated[PageRequest, needs()]
