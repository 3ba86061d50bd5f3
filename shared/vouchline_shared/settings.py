"""What a service is told through its environment, the same under the launcher and Compose."""

import os
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from vouchline_shared.addresses import trusting
from vouchline_shared.errors import VouchlineError


@dataclass(frozen=True)
class Settings:
    role: str
    # Of a cluster's servers, with commas between.
    nats_url: str
    # Without user or password: a service's user is its role, and its password is a secret.
    database_url: str
    secrets_dir: Path
    health_host: str
    health_port: int
    # When set, both servers must show a certificate that it trusts.
    tls: ssl.SSLContext | None

    @classmethod
    def from_environment(cls, role: str) -> "Settings":
        return cls(
            role=role,
            nats_url=required("VOUCHLINE_NATS_URL"),
            database_url=required("VOUCHLINE_DATABASE_URL"),
            secrets_dir=Path(required("VOUCHLINE_SECRETS_DIR")),
            health_host=os.environ.get("VOUCHLINE_HEALTH_HOST") or "127.0.0.1",
            health_port=int(os.environ.get("VOUCHLINE_HEALTH_PORT", "0")),
            tls=trusting(os.environ.get("VOUCHLINE_TLS_CA")),
        )

    def secret(self, name: str) -> str:
        try:
            return (self.secrets_dir / name).read_text().strip()
        except OSError as error:
            raise VouchlineError(f"Can't read the secret {error.filename}.") from error


def required(variable: str, environment: Mapping[str, str] = os.environ) -> str:
    if value := environment.get(variable):
        return value
    raise VouchlineError(f"{variable} is not set.")


def database_user(role: str) -> str:
    return f"vouchline_{role}"
