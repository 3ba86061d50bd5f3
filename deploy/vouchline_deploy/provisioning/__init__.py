"""Brings NATS and PostgreSQL to the state that this release needs. Safe to run at every start."""

from vouchline_deploy.provisioning.database import provision_database
from vouchline_deploy.provisioning.streams import provision_streams
from vouchline_deploy.servers import Servers


async def provision(servers: Servers) -> None:
    async with servers.database() as connection, servers.nats() as client:
        await provision_database(connection, servers.credentials)
        # Three copies outlast the loss of one server. Two would need both.
        is_cluster = len(servers.nats_url.split(",")) >= 3
        await provision_streams(client, connection, replicas=3 if is_cluster else 1)
