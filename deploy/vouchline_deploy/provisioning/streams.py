"""Creates the streams and consumers. Services can't, so their settings have one source."""

import nats
from nats.js import JetStreamContext
from nats.js.api import AckPolicy, ConsumerConfig, RetentionPolicy, StorageType, StreamConfig
from nats.js.errors import NotFoundError

from vouchline_contracts import topology
from vouchline_deploy.credentials import ADMIN, Credentials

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
)


async def provision_streams(url: str, credentials: Credentials) -> None:
    password = credentials.nats_password(ADMIN)
    client = await nats.connect(url, user=ADMIN, password=password, allow_reconnect=False)
    try:
        jetstream = client.jetstream(timeout=30)
        for stream in STREAMS:
            await _ensure_stream(jetstream, stream)
        for service in topology.SERVICES.values():
            for consumer in service.consumers:
                await jetstream.add_consumer(consumer.stream, _consumer_config(consumer))
    finally:
        await client.close()


async def _ensure_stream(jetstream: JetStreamContext, stream: StreamConfig) -> None:
    """An existing stream is left alone: a site may have given it replicas or limits."""
    try:
        await jetstream.stream_info(str(stream.name))
    except NotFoundError:
        await jetstream.add_stream(stream)


def _consumer_config(consumer: topology.Consumer) -> ConsumerConfig:
    return ConsumerConfig(
        durable_name=consumer.name,
        filter_subject=consumer.subject,
        ack_policy=AckPolicy.EXPLICIT,
        ack_wait=ACK_WAIT_SECONDS,
        # At its limit the broker would drop a message in silence. Workers count for themselves.
        max_deliver=-1,
        max_ack_pending=4096,
    )
