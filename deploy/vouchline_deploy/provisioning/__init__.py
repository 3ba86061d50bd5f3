"""Brings NATS and PostgreSQL to the state that this release needs. Safe to run at every start."""

import asyncio

from vouchline_deploy.credentials import Credentials
from vouchline_deploy.provisioning.database import provision_database
from vouchline_deploy.provisioning.streams import provision_streams


def provision(credentials: Credentials, nats_url: str, database_url: str) -> None:
    async def both() -> None:
        await provision_database(database_url, credentials)
        await provision_streams(nats_url, credentials)

    asyncio.run(both())
