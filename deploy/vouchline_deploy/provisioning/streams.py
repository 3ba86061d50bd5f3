"""Creates the streams and consumers. Services can't, so their settings have one source."""

from nats.aio.client import Client
from nats.js import JetStreamContext
from nats.js.api import (
    AckPolicy,
    ConsumerConfig,
    DeliverPolicy,
    RetentionPolicy,
    StorageType,
    StreamConfig,
)
from nats.js.errors import NotFoundError

from vouchline_contracts import topology
from vouchline_deploy.provisioning.outside_plugins import footprints
from vouchline_deploy.provisioning.refill_log import Starts, refill_log
from vouchline_shared.database import Connection
from vouchline_shared.plugins import registry

DAY_SECONDS = 24 * 3600
ACK_WAIT_SECONDS = 10

STREAMS = (
    StreamConfig(
        name=topology.LOG_STREAM,
        subjects=[f"{topology.LOG_PREFIX}>"],
        storage=StorageType.FILE,
        deny_delete=True,
        deny_purge=True,
        # This saves work. Correctness rests on the inbox, since a person's pause is longer.
        duplicate_window=300,
    ),
    # A request may hold a record, so it is removed as soon as review has answered it.
    StreamConfig(
        name=topology.REQUEST_STREAM,
        subjects=[f"{topology.REQUEST_PREFIX}>"],
        storage=StorageType.FILE,
        retention=RetentionPolicy.WORK_QUEUE,
        max_age=7 * DAY_SECONDS,
    ),
    StreamConfig(
        name=topology.OUTCOME_STREAM,
        subjects=[f"{topology.OUTCOME_PREFIX}>"],
        storage=StorageType.FILE,
        max_age=30 * DAY_SECONDS,
        allow_direct=True,
    ),
    StreamConfig(
        name=topology.ANCHOR_STREAM,
        subjects=[topology.ANCHOR_SUBJECT],
        storage=StorageType.FILE,
        max_msgs=1,
        allow_direct=True,
    ),
)


async def provision_streams(client: Client, connection: Connection, replicas: int = 1) -> None:
    jetstream = client.jetstream(timeout=30)
    for stream in STREAMS:
        await _ensure_stream(jetstream, stream.evolve(num_replicas=replicas))
    consumers = [each for service in registry().services.values() for each in service.consumers]
    # A plugin that is left out keeps its place in the log, so that it does nothing again.
    consumers += [each for plugin in await footprints(connection) for each in plugin.consumers]
    # Consumers are made last, so a log without any is new, or its refill was cut short.
    in_use = (await jetstream.stream_info(topology.LOG_STREAM)).state.consumer_count
    starts = Starts() if in_use else await refill_log(client, connection)
    for consumer in consumers:
        if not await _consumer_exists(jetstream, consumer):
            start = starts.audit if consumer == topology.AUDIT_INPUT else starts.others
            config = _consumer_config(
                consumer, start if consumer.stream == topology.LOG_STREAM else 1
            )
            await jetstream.add_consumer(consumer.stream, config)


async def _consumer_exists(jetstream: JetStreamContext, consumer: topology.Consumer) -> bool:
    try:
        await jetstream.consumer_info(consumer.stream, consumer.name)
    except NotFoundError:
        return False
    return True


async def _ensure_stream(jetstream: JetStreamContext, stream: StreamConfig) -> None:
    """An existing stream is left alone: a site may have given it replicas or limits."""
    try:
        await jetstream.stream_info(str(stream.name))
    except NotFoundError:
        await jetstream.add_stream(stream)


def _consumer_config(consumer: topology.Consumer, start: int) -> ConsumerConfig:
    return ConsumerConfig(
        durable_name=consumer.name,
        filter_subject=consumer.subject,
        deliver_policy=DeliverPolicy.BY_START_SEQUENCE if start > 1 else DeliverPolicy.ALL,
        opt_start_seq=start if start > 1 else None,
        ack_policy=AckPolicy.EXPLICIT,
        ack_wait=ACK_WAIT_SECONDS,
        # At its limit the broker would drop a message in silence. Workers count for themselves.
        max_deliver=-1,
        max_ack_pending=4096,
    )
