"""A stack's secrets: made at first start, with a folder for each user that holds only its own."""

import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from vouchline_contracts.access import TOKEN_PREFIX
from vouchline_contracts.topology import REQUESTER, SERVICES

ADMIN = "admin"


@dataclass(frozen=True)
class Credentials:
    folder: Path

    @property
    def owner_token(self) -> Path:
        return self.folder / "owner.token"

    @property
    def requester_url(self) -> Path:
        return self.folder / "requester.url"

    @property
    def nats_config(self) -> Path:
        return self.folder / "nats" / "server.conf"

    @property
    def postgres_password(self) -> Path:
        """The superuser's, in a folder of its own for the server's first start."""
        return self.folder / "postgres" / "password"

    @property
    def master_key(self) -> Path:
        return self.folder / ADMIN / "master_key"

    def nats_password(self, user: str) -> str:
        name = f"{ADMIN}/requester_password" if user == REQUESTER else f"{user}/nats_password"
        return (self.folder / name).read_text().strip()

    def database_password(self, role: str) -> str:
        return (self.folder / role / "database_password").read_text().strip()

    def ensure(self, nats_address: str) -> None:
        """Makes what is missing, and keeps what is there."""
        master_key = _keep(self.master_key, lambda: secrets.token_hex(32))
        _keep(self.owner_token, lambda: TOKEN_PREFIX + _password())
        _keep(self.folder / ADMIN / "requester_password", _password)
        for user in (ADMIN, *SERVICES):
            _keep(self.folder / user / "nats_password", _password)
            _keep(self.folder / user / "database_password", _password)
        for service in SERVICES.values():
            if service.keys:
                write_private(self.folder / service.name / "master_key", master_key)
        write_private(self.postgres_password, self.database_password(ADMIN))
        url = f"nats://{REQUESTER}:{self.nats_password(REQUESTER)}@{nats_address}"
        write_private(self.requester_url, url)


def write_private(path: Path, content: str) -> None:
    """Whole or not at all, and readable by this user alone."""
    if path.is_file() and path.read_text() == content:
        return
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    with open(partial, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def _keep(path: Path, make: Callable[[], str]) -> str:
    if not path.is_file():
        write_private(path, make())
    return path.read_text().strip()


def _password() -> str:
    return secrets.token_hex(24)
