"""Tells who a person is, and what they may do, from their sign-on provider's tokens."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

from vouchline_contracts.api import Scope, TokenRole
from vouchline_services.review.settings import SignOnSettings

if TYPE_CHECKING:
    from vouchline_services.review.oidc_provider import Provider

log = logging.getLogger(__name__)
Claims = dict[str, Any]


@dataclass(frozen=True)
class Person:
    subject: str
    name: str
    roles: tuple[TokenRole, ...]
    scope: Scope


class SingleSignOn:
    def __init__(self, settings: SignOnSettings) -> None:
        self.settings = settings

    @cached_property
    def provider(self) -> "Provider":
        from vouchline_services.review.oidc_provider import Provider  # authlib is slow to import.

        return Provider(self.settings.issuer)

    @classmethod
    def from_environment(cls) -> "SingleSignOn | None":
        settings = SignOnSettings()
        return cls(settings) if settings.issuer else None

    async def person(self, token: str) -> Person | None:
        claims = await self.provider.verified(token)
        if not _is_for(claims, self.settings.audience):
            return _refused("its audience is not VOUCHLINE_OIDC_AUDIENCE") if claims else None
        if _is_id_token(claims):
            # Where both have one audience, it would pass, without the access token's limits.
            return _refused("it is an ID token")
        return self._described_by([claims], [claims])

    async def signed_on(self, client_id: str, grant: dict[str, str], nonce: str) -> Person | None:
        """Trades a browser's authorization code. Roles may be in either token that comes back."""
        given = self.settings.client_secret
        secret = given.get_secret_value() if given else None
        if not (tokens := await self.provider.exchange(client_id, secret, grant)):
            return _refused("the code was not exchanged; check the client's id and secret")
        id_token, access_token = tokens
        identity = await self.provider.verified(id_token)
        if not _is_for(identity, client_id) or identity.get("nonce") != nonce:
            return _refused("the ID token is not for this sign-on")
        if (stated := self.provider.unverified(access_token)) is None:
            return _refused("the access token can't be read, and may hold limits")
        # Keycloak's is for `account`, and names the client as `azp`. Entra's may be for Graph.
        is_ours = _is_for(stated, self.settings.audience) or stated.get("azp") == client_id
        access = await self.provider.verified(access_token) if is_ours else {}
        # A limit only takes away, so it counts even where a role wouldn't.
        return self._described_by([identity, access], [identity, stated])

    def _described_by(self, verified: list[Claims], limiting: list[Claims]) -> Person | None:
        try:
            scope = _within_all([_scope_in(each) for each in limiting])
        except ValueError:
            return _refused("its vouchline_scope is malformed, or leaves nothing in reach")
        held = [role for each in verified for role in _names_at(each, self.settings.roles_claim)]
        claims = verified[0]
        # Okta's access token has the login as `sub`, and the ID token's `sub` as `uid`.
        subject = claims["uid" if {"uid", "cid"} <= claims.keys() else "sub"]
        name = str(claims.get("name") or claims.get("preferred_username") or claims["sub"])
        return Person(
            subject=self.subject_of(subject),
            name="".join(filter(str.isprintable, name))[:256],
            roles=tuple(role for role in get_args(TokenRole) if f"vouchline-{role}" in held),
            scope=scope,
        )

    def subject_of(self, id_at_provider: str) -> str:
        return f"{self.settings.issuer} {id_at_provider}"


def _refused(why: str) -> Person | None:
    """Callers are told little, so the log tells whoever sets the provider up."""
    log.warning("single sign-on refused a token: %s", why)
    return None


def _is_for(claims: Claims, audience: str) -> bool:
    named = claims.get("aud")
    return audience in (named if isinstance(named, list) else [named])


def _is_id_token(claims: Claims) -> bool:
    """Before version 25, Keycloak's access tokens had a nonce too."""
    has_signs = {"nonce", "at_hash"} & claims.keys() and not {"scope", "scp"} & claims.keys()
    return claims.get("typ") == "ID" or bool(has_signs)


def _scope_in(claims: Claims) -> Scope:
    """A provider that maps a person's attribute to a claim gives its JSON as a string."""
    stated = claims.get("vouchline_scope", {})
    return (Scope.model_validate_json if isinstance(stated, str) else Scope.model_validate)(stated)


def _within_all(scopes: list[Scope]) -> Scope:
    common: dict[str, list[str]] = {}
    for scope in scopes:
        for kind, names in scope.model_dump(exclude_none=True).items():
            common[kind] = [each for each in names if each in common.get(kind, names)]
    return Scope.model_validate(common)


def _names_at(claims: Claims, path: str) -> list[object]:
    """A claim's name may itself hold dots, or lead into a nested one, as `realm_access.roles`."""
    found: object = claims
    for name in [path] if path in claims else path.split("."):
        found = found.get(name) if isinstance(found, dict) else None
    return [*found.split()] if isinstance(found, str) else found if isinstance(found, list) else []
