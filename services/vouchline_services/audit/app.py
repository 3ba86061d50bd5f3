"""The audit's loop: take what has arrived, append and sign it, move the anchor, acknowledge."""

import asyncio
from collections.abc import Sequence

from nats.aio.msg import Msg

from vouchline_contracts.chain import Checkpoint, public_key_of
from vouchline_contracts.envelope import heading_of
from vouchline_contracts.topology import AUDIT_INPUT, REVIEW_STOPS
from vouchline_services.audit import store
from vouchline_shared import bus, telemetry
from vouchline_shared.anchor import move_anchor, read_anchor
from vouchline_shared.database import Pool, retry_while_unavailable
from vouchline_shared.service import Service

# No run waits for the audit, so it can afford to let a larger batch gather.
GATHER_SECONDS = 0.1
_STOPS = REVIEW_STOPS.subject.removesuffix(">")


async def serve(service: Service) -> None:
    client = await bus.connect(service.settings)
    signing_key = service.settings.secret("signing_key")
    anchor = await read_anchor(client)
    if anchor and not anchor.is_signed_by(public_key_of(signing_key)):
        anchor = None
    reader = bus.BatchReader(client, AUDIT_INPUT)
    service.mark_started(client)
    while True:
        if deliveries := await reader.take(0.5):
            if checkpoint := await _record(service.pool, deliveries, signing_key, anchor):
                await move_anchor(client, anchor := checkpoint)
            await bus.acknowledge(deliveries)
            if not deliveries[-1].metadata.num_pending:
                await asyncio.sleep(GATHER_SECONDS)
        elif service.stopping.is_set():
            break
    await client.close()


async def _record(
    pool: Pool, deliveries: Sequence[Msg], signing_key: str, anchor: Checkpoint | None
) -> Checkpoint | None:
    entries, parents = [], {}
    for delivery in deliveries:
        message = bus.received(delivery)
        heading = heading_of(message)
        run_id = heading.subject if heading else None
        entries.append(store.Entry(delivery.metadata.timestamp, message, run_id))
        # A span for each stop of a run, and not for each of its twenty events.
        if heading and run_id and heading.traceparent and message.subject.startswith(_STOPS):
            parents[run_id] = heading.traceparent
    spans = [telemetry.start_span("record", parent, run=run) for run, parent in parents.items()]
    checkpoint = await retry_while_unavailable(
        lambda: store.append(pool, entries, signing_key, anchor)
    )
    for span in spans:
        span.end()
    return checkpoint
