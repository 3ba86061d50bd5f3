"""The audit's loop: take what has arrived, append it, acknowledge."""

import asyncio
from collections.abc import Sequence

from nats.aio.msg import Msg

from vouchline_contracts.chain import describe
from vouchline_contracts.envelope import Message
from vouchline_contracts.topology import AUDIT_INPUT
from vouchline_services.audit import store
from vouchline_shared import bus, telemetry
from vouchline_shared.database import Pool, patiently
from vouchline_shared.service import Service

# No run waits for the audit, so it can afford to let a larger batch gather.
GATHER_SECONDS = 0.02


async def serve(service: Service) -> None:
    client = await bus.connect(service.settings)
    reader = bus.BatchReader(client, AUDIT_INPUT)
    service.mark_started(client)
    while True:
        if deliveries := await reader.take(0.5):
            await _record(service.pool, deliveries)
            await bus.acknowledge(deliveries)
            await asyncio.sleep(GATHER_SECONDS)
        elif service.stopping.is_set():
            break
    await client.close()


async def _record(pool: Pool, deliveries: Sequence[Msg]) -> None:
    entries, parents = [], {}
    for delivery in deliveries:
        message = Message(delivery.subject, delivery.data)
        run_id, traceparent = describe(message)
        entries.append(store.Entry(delivery.metadata.timestamp, message, run_id))
        if run_id and traceparent:
            parents[run_id] = traceparent
    spans = [telemetry.start_span("record", parent, run=run) for run, parent in parents.items()]
    await patiently(lambda: store.append(pool, entries))
    for span in spans:
        span.end()
