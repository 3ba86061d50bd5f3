"""The administrator's way to NATS and PostgreSQL."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import asyncpg
import nats
from nats.aio.client import Client

from vouchline_deploy.credentials import ADMIN, Credentials
from vouchline_shared import bus, database
from vouchline_shared.addresses import trusting
from vouchline_shared.database import Connection
from vouchline_shared.errors import VouchlineError
from vouchline_shared.settings import ServerSettings, database_user


@contextmanager
def failures_named() -> Iterator[None]:
    try:
        yield
    except (asyncpg.PostgresError, *database.UNAVAILABLE, *bus.UNAVAILABLE) as error:
        raise VouchlineError(f"A server failed: {error}") from None


@dataclass(frozen=True)
class Servers:
    credentials: Credentials
    nats_url: str
    database_url: str
    tls_authority: str | None = None

    @classmethod
    def from_environment(cls, credentials: Credentials) -> "Servers":
        settings = ServerSettings()
        return cls(credentials, settings.nats_url, settings.database_url, settings.tls_ca)

    @classmethod
    def named_in(cls, environment: Mapping[str, str], credentials: Credentials) -> "Servers":
        """Those that the launcher tells its services of."""
        return cls(
            credentials,
            environment["VOUCHLINE_NATS_URL"],
            environment["VOUCHLINE_DATABASE_URL"],
            environment.get("VOUCHLINE_TLS_CA"),
        )

    @asynccontextmanager
    async def database(self) -> AsyncIterator[Connection]:
        """Creates the database if it isn't there."""
        try:
            connection = await self._connect()
        except asyncpg.InvalidCatalogNameError:
            connection = await self._connect("postgres")
            await connection.execute(f'CREATE DATABASE "{urlsplit(self.database_url).path[1:]}"')
            await connection.close()
            connection = await self._connect()
        try:
            yield connection
        finally:
            await connection.close()

    @asynccontextmanager
    async def nats(self) -> AsyncIterator[Client]:
        async def ignore(error: Exception) -> None:
            """The call that fails reports it."""

        client = await nats.connect(
            self.nats_url.split(","),
            user=ADMIN,
            password=self.credentials.nats_password(ADMIN),
            tls=trusting(self.tls_authority),
            allow_reconnect=False,
            max_reconnect_attempts=1,
            error_cb=ignore,
        )
        try:
            yield client
        finally:
            await client.close()

    async def _connect(self, database: str | None = None) -> "asyncpg.Connection[asyncpg.Record]":
        return await asyncpg.connect(
            self.database_url,
            user=database_user(ADMIN),
            password=self.credentials.database_password(ADMIN),
            database=database,
            ssl=trusting(self.tls_authority),
        )
