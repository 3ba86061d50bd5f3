"""Brings NATS and PostgreSQL to the state that this release needs. Safe to run at every start."""

from vouchline_deploy.provisioning.database import provision_database
from vouchline_deploy.provisioning.streams import provision_streams
from vouchline_deploy.servers import Servers


async def provision(servers: Servers) -> None:
    async with servers.database() as connection, servers.nats() as client:
        await provision_database(connection, servers.credentials)
        await provision_streams(client, connection)
