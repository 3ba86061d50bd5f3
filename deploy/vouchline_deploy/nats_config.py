"""The NATS server's configuration, with each user's permissions taken from the topology."""

import json

from vouchline_contracts.topology import (
    OUTCOME_PREFIX,
    OUTCOME_STREAM,
    REQUEST_PREFIX,
    REQUESTER,
    Service,
    inbox_prefix,
)
from vouchline_deploy.credentials import ADMIN, Credentials, TlsFiles
from vouchline_shared.plugins import registry

MOST_MESSAGE_BYTES = 8 * 2**20


def nats_config(
    credentials: Credentials,
    *,
    listen: str,
    store_dir: str,
    sync_always: bool,
    monitor: str | None = None,
    tls: TlsFiles | None = None,
) -> str:
    """`sync_always` needs nats-server 2.10. Without it, an ack is not yet an fsync."""
    config = {
        "listen": listen,
        "max_payload": MOST_MESSAGE_BYTES,
        "jetstream": {"store_dir": store_dir}
        | ({"sync_interval": "always"} if sync_always else {}),
        "authorization": {"users": nats_users(credentials)},
    } | ({"http": monitor} if monitor else {})
    if tls:
        config["tls"] = {"cert_file": str(tls.certificate), "key_file": str(tls.key)}
    lines = (
        f"{key}: {json.dumps(value, indent=2, ensure_ascii=False)}" for key, value in config.items()
    )
    return "\n".join(lines) + "\n"


def nats_users(credentials: Credentials) -> list[dict[str, object]]:
    users: list[dict[str, object]] = [{"user": ADMIN, "password": credentials.nats_password(ADMIN)}]
    for user, (publish, subscribe) in permissions().items():
        users.append(
            {
                "user": user,
                "password": credentials.nats_password(user),
                "permissions": {"publish": publish, "subscribe": subscribe},
            }
        )
    return users


def permissions() -> dict[str, tuple[list[str], list[str]]]:
    """The subjects that each user may publish on, and subscribe to."""
    allowed = {
        name: (_may_publish(service), [f"{inbox_prefix(name)}.>"])
        for name, service in registry().services.items()
    }
    allowed[REQUESTER] = (
        [f"{REQUEST_PREFIX}>", f"$JS.API.DIRECT.GET.{OUTCOME_STREAM}.>"],
        [f"{inbox_prefix(REQUESTER)}.>", f"{OUTCOME_PREFIX}>"],
    )
    return allowed


def _may_publish(service: Service) -> list[str]:
    """No service may create a consumer: with one, it could read any subject."""
    subjects = list(service.publishes)
    for consumer in (*service.consumers, *service.watches):
        subjects.append(f"$JS.API.CONSUMER.INFO.{consumer.stream}.{consumer.name}")
    for consumer in service.consumers:
        subjects.append(f"$JS.API.CONSUMER.MSG.NEXT.{consumer.stream}.{consumer.name}")
        # From 2.14, a domain and an account's hash may come first, and more tokens may follow.
        # The lengths differ, so that neither form can match another consumer's in the other.
        subjects.append(f"$JS.ACK.{consumer.stream}.{consumer.name}.*.*.*.*.*")
        subjects.append(f"$JS.ACK.*.*.{consumer.stream}.{consumer.name}.*.*.*.*.>")
    return subjects
