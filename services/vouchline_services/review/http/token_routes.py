"""Routes that manage tokens."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Path

from vouchline_contracts.api import NewToken, SignInLink, TokenBody, TokenView
from vouchline_services.review.http.guard import Context, TokenRoute, may
from vouchline_services.review.tokens import Caller, permissions_of
from vouchline_shared.refusals import not_found

router = APIRouter(
    prefix="/v1/tokens", route_class=TokenRoute, tags=["tokens"], dependencies=[may("tokens")]
)
link_router = APIRouter(prefix="/v1/sign-in-links", route_class=TokenRoute, tags=["tokens"])


@router.post("", status_code=HTTPStatus.CREATED)
async def create_token(
    body: TokenBody, context: Context, caller: Annotated[Caller, may()]
) -> NewToken:
    """The token is shown this once. It can't have a permission that its maker lacks."""
    caller.require(*sorted(permissions_of([body.role], body.scope, body.without)))
    return await context.tokens.create(body, caller.id)


@router.get("")
async def list_tokens(context: Context) -> list[TokenView]:
    return await context.tokens.all()


@router.delete("/{token_id}")
async def revoke_token(
    token_id: Annotated[str, Path(pattern=r"^\w+$")],
    context: Context,
    caller: Annotated[Caller, may()],
) -> TokenView:
    if revoked := await context.tokens.revoke(token_id, caller.id):
        return revoked
    raise not_found("unknown_token", "No token has this id.")


@link_router.post("", status_code=HTTPStatus.CREATED)
async def create_sign_in_link(context: Context, caller: Annotated[Caller, may()]) -> SignInLink:
    """A path that signs a browser in as the caller, once, within an hour."""
    return SignInLink(
        path=f"/sign-in/link?code={await context.sessions.begin(caller, as_link=True)}"
    )
