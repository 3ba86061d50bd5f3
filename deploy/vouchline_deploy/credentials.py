"""A stack's secrets: made at first start, with a folder for each user that holds only its own."""

import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from vouchline_contracts.access import TOKEN_PREFIX
from vouchline_contracts.chain import public_key_of
from vouchline_contracts.topology import REQUESTER
from vouchline_deploy.certificate import self_signed
from vouchline_shared.plugins import registry

ADMIN = "admin"


@dataclass(frozen=True)
class TlsFiles:
    certificate: Path
    key: Path
    authority: Path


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

    @property
    def audit_public_key(self) -> Path:
        return self.folder / "audit.pub"

    @property
    def tls(self) -> TlsFiles:
        return TlsFiles(*(self.folder / "tls" / name for name in ("cert.pem", "key.pem", "ca.pem")))

    @property
    def _signing_key(self) -> Path:
        return self.folder / ADMIN / "signing_key"

    def nats_password(self, user: str) -> str:
        name = f"{ADMIN}/requester_password" if user == REQUESTER else f"{user}/nats_password"
        return (self.folder / name).read_text().strip()

    def database_password(self, role: str) -> str:
        return (self.folder / role / "database_password").read_text().strip()

    def lasting_keys(self) -> tuple[str, str]:
        """The master key and the audit's signing key. Unlike passwords, they can't be replaced."""
        return self.master_key.read_text().strip(), self._signing_key.read_text().strip()

    def replace_lasting_keys(self, master_key: str, signing_key: str) -> None:
        write_private(self.master_key, master_key)
        write_private(self._signing_key, signing_key)
        for service in registry().services.values():
            if service.keys:
                write_private(self.folder / service.name / "master_key", master_key)
        write_private(self.folder / "audit" / "signing_key", signing_key)
        for path in (self.audit_public_key, self.folder / "review" / "audit_public_key"):
            write_private(path, public_key_of(signing_key))

    def ensure(self, nats_url: str) -> None:
        """Makes what is missing, and keeps what is there."""
        self.replace_lasting_keys(_keep(self.master_key, _key), _keep(self._signing_key, _key))
        _keep(self.owner_token, lambda: TOKEN_PREFIX + _password())
        _keep(self.folder / ADMIN / "requester_password", _password)
        for user in (ADMIN, *registry().services):
            _keep(self.folder / user / "nats_password", _password)
            _keep(self.folder / user / "database_password", _password)
        write_private(self.postgres_password, self.database_password(ADMIN))
        signed_in = f"://{REQUESTER}:{self.nats_password(REQUESTER)}@"
        write_private(self.requester_url, nats_url.replace("://", signed_in))

    def ensure_certificate(self) -> None:
        """A site may put its own three files in place."""
        if not self.tls.certificate.is_file():
            certificate, key = self_signed()
            write_private(self.tls.key, key)
            write_private(self.tls.authority, certificate)
            write_private(self.tls.certificate, certificate)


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


def _key() -> str:
    return secrets.token_hex(32)
