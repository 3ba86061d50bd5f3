"""`token …`, `sign-in` and `credentials`."""

import os
import shlex
from argparse import Namespace
from urllib.parse import quote

from vouchline_contracts.api import NewToken, SignInLink, TokenView
from vouchline_deploy.credentials import Credentials
from vouchline_services.cli.client import Api
from vouchline_services.cli.output import print_json, say
from vouchline_shared.paths import home_dir


def create(options: Namespace) -> None:
    scope = {"trials": options.trial, "wards": options.ward, "patients": options.patient}
    limits = {"scope": scope, "without": options.without or []}
    token = _create(Api(), options.name, options.role, options.days, **limits)
    if options.json:
        print_json(token)
    else:
        print(token.token)
        say(f"Token {token.id} is valid until {token.expires_at:%Y-%m-%d}. It isn't shown again.")


def show_all(options: Namespace) -> None:
    tokens = Api().call("GET", "/v1/tokens")
    if options.json:
        print_json({"tokens": tokens})
        return
    for token in map(TokenView.model_validate, tokens):
        until = f"until {token.expires_at:%Y-%m-%d}" if token.expires_at else "no expiry"
        validity = "revoked" if token.revoked else until
        print(f"{token.id:<18} {token.role:<10} {validity:<17} {token.name}")


def revoke(options: Namespace) -> None:
    token = Api().call("DELETE", f"/v1/tokens/{quote(options.id, safe='')}")
    if options.json:
        print_json(token)
    else:
        print(f"Revoked the token of {token['name']}.")


def sign_in(options: Namespace) -> None:
    link = sign_in_link(Api())
    if options.json:
        print_json({"url": link})
    else:
        print(link)
        say("Open it in a browser. It works once, within an hour.")


def sign_in_link(api: Api) -> str:
    address = os.environ.get("VOUCHLINE_PUBLISHED_URL") or api.url
    return address + SignInLink.model_validate(api.call("POST", "/v1/sign-in-links")).path


def credentials(options: Namespace) -> None:
    """Under Compose, the addresses that work on the host differ from those inside a container."""
    api = Api()
    nats_url = Credentials(home_dir() / "secrets").requester_url.read_text().strip()
    if address := os.environ.get("VOUCHLINE_PUBLISHED_NATS"):
        nats_url = f"{nats_url.rpartition('@')[0]}@{address}"
    values = {
        "VOUCHLINE_URL": os.environ.get("VOUCHLINE_PUBLISHED_URL") or api.url,
        "VOUCHLINE_TOKEN": api.token,
        "VOUCHLINE_REVIEWER_TOKEN": _create(api, "Reviewer for a day", "reviewer", 1).token,
        "VOUCHLINE_REQUESTER_URL": nats_url,
    }
    if options.json:
        print_json(values)
    else:
        print("\n".join(f"export {name}={shlex.quote(value)}" for name, value in values.items()))


def _create(api: Api, name: str, role: str, days: float, **limits: object) -> NewToken:
    body = {"name": name, "role": role, "valid_days": days} | limits
    return NewToken.model_validate(api.call("POST", "/v1/tokens", body))
