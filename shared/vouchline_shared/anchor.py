"""The audit's latest checkpoint, kept in NATS. Whoever cuts rows off the table can't reach it."""

from nats.aio.client import Client

from vouchline_contracts.chain import Checkpoint
from vouchline_contracts.envelope import Message
from vouchline_contracts.topology import ANCHOR_REQUEST, ANCHOR_STREAM, ANCHOR_SUBJECT
from vouchline_shared import bus


async def read_anchor(client: Client) -> Checkpoint | None:
    return Checkpoint.read((await client.request(ANCHOR_REQUEST, b"", timeout=2)).data)


async def move_anchor(client: Client, checkpoint: Checkpoint) -> None:
    message = Message(ANCHOR_SUBJECT, checkpoint.model_dump_json().encode())
    await bus.publish_with_retry(client, message, stream=ANCHOR_STREAM)
