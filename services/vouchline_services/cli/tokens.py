"""`token …`, `sign-in` and `credentials`."""

import shlex
from urllib.parse import quote

from vouchline_contracts.api import NewToken, SignInLink, TokenRole, TokenView
from vouchline_deploy.credentials import Credentials
from vouchline_services.cli.client import Api
from vouchline_services.cli.output import as_json, print_json, print_result, say
from vouchline_services.cli.settings import ClientSettings
from vouchline_shared.paths import home_dir


def create(
    name: str,
    /,
    *,
    role: TokenRole,
    days: float = 365,
    trial: list[str] | None = None,
    ward: list[str] | None = None,
    patient: list[str] | None = None,
    without: list[str] | None = None,
) -> None:
    """
    :param days: How long it is valid (365).
    :param trial: Limit it to this trial.
    :param ward: Limit it to this ward.
    :param patient: Limit it to this patient.
    :param without: A permission to leave out, such as download or send.
    """
    scope = {"trials": trial, "wards": ward, "patients": patient}
    limits = {"scope": scope, "without": without or []}
    token = _create(Api(), name, role, days, **limits)
    if as_json():
        print_json(token)
    else:
        print(token.token)
        say(f"Token {token.id} is valid until {token.expires_at:%Y-%m-%d}. It isn't shown again.")


def show_all() -> None:
    tokens = Api().call("GET", "/v1/tokens")
    if as_json():
        print_json({"tokens": tokens})
        return
    for token in map(TokenView.model_validate, tokens):
        until = f"until {token.expires_at:%Y-%m-%d}" if token.expires_at else "no expiry"
        validity = "revoked" if token.revoked else until
        print(f"{token.id:<18} {token.role:<10} {validity:<17} {token.name}")


def revoke(id: str, /) -> None:
    token = Api().call("DELETE", f"/v1/tokens/{quote(id, safe='')}")
    print_result(token, f"Revoked the token of {token['name']}.")


def sign_in() -> None:
    link = sign_in_link(Api())
    if as_json():
        print_json({"url": link})
    else:
        print(link)
        say("Open it in a browser. It works once, within an hour.")


def sign_in_link(api: Api) -> str:
    address = ClientSettings().published_url or api.url
    return address + api.post(SignInLink, "/v1/sign-in-links").path


def credentials() -> None:
    # Under Compose, the addresses that work on the host differ from those inside a container.
    api = Api()
    nats_url = Credentials(home_dir() / "secrets").requester_url.read_text().strip()
    if address := ClientSettings().published_nats:
        nats_url = f"{nats_url.rpartition('@')[0]}@{address}"
    values = {
        "VOUCHLINE_URL": ClientSettings().published_url or api.url,
        "VOUCHLINE_TOKEN": api.token,
        "VOUCHLINE_REVIEWER_TOKEN": _create(api, "Reviewer for a day", "reviewer", 1).token,
        "VOUCHLINE_REQUESTER_URL": nats_url,
    }
    print_result(values, *(f"export {name}={shlex.quote(value)}" for name, value in values.items()))


def _create(api: Api, name: str, role: str, days: float, **limits: object) -> NewToken:
    body = {"name": name, "role": role, "valid_days": days} | limits
    return api.post(NewToken, "/v1/tokens", body)
