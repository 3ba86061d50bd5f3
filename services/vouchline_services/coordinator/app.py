"""The coordinator's loop: take what has arrived, decide, commit, publish, acknowledge."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from nats.aio.client import Client

from vouchline_contracts import events
from vouchline_contracts.topology import COORDINATOR_INPUT
from vouchline_services.coordinator import store
from vouchline_services.coordinator.batch import Batch, Incoming
from vouchline_services.coordinator.commit import Committer
from vouchline_services.coordinator.domain import wake_time
from vouchline_shared import bus, metrics
from vouchline_shared.database import Pool, retry_while_unavailable
from vouchline_shared.outbox import Outbox
from vouchline_shared.service import Service

# Timers that another coordinator set, or this one before a restart, are found by looking.
TIMER_CHECK = timedelta(seconds=1)
# Under load a short wait makes batches larger, here and in every service that these go on to.
BUSY_BATCH = 3
GATHER_SECONDS = 0.012


async def serve(service: Service) -> None:
    client = await bus.connect(service.settings)
    outbox = Outbox(service.pool, client)
    coordinator = Coordinator(service.pool, client, outbox)
    service.in_background(outbox.keep_sweeping())
    service.mark_started(client)
    while not service.stopping.is_set():
        await coordinator.turn()
    await coordinator.sent()
    await client.close()


class Coordinator:
    def __init__(self, pool: Pool, client: Client, outbox: Outbox) -> None:
        self._pool = pool
        self._client = client
        self._outbox = outbox
        self._committer = Committer(pool)
        self._sending: asyncio.Task[None] | None = None
        self._reader = bus.BatchReader(client, COORDINATOR_INPUT)
        self._check_timers_at = datetime.now(UTC) + TIMER_CHECK

    async def turn(self) -> None:
        wait = (self._check_timers_at - datetime.now(UTC)).total_seconds()
        deliveries = await self._reader.take(max(wait, 0.01))
        # How far the log has been read. Leases are judged by this and not by the clock, or a
        # backlog would expire those whose renewals are still waiting in it.
        read_until = datetime.now(UTC)
        if deliveries:
            incoming = [Incoming.of(bus.received(each)) for each in deliveries]
            await self._announce(
                await retry_while_unavailable(lambda: self._committer.take_in(incoming))
            )
            await bus.acknowledge(deliveries)
            if deliveries[-1].metadata.num_pending:
                read_until = deliveries[-1].metadata.timestamp
            elif len(deliveries) >= BUSY_BATCH:
                await asyncio.sleep(GATHER_SECONDS)
        if datetime.now(UTC) >= self._check_timers_at:
            self._check_timers_at = datetime.now(UTC) + TIMER_CHECK
            if self._client.is_connected:
                await retry_while_unavailable(lambda: self._fire_timers(read_until))

    async def sent(self) -> None:
        if self._sending:
            await self._sending

    async def _fire_timers(self, until: datetime) -> None:
        timers = await store.earliest_timers(self._pool)
        if due := [run_id for run_id, time in timers if time <= until]:
            await self._announce(await self._committer.wake(due, until))
        self._remember([time for _, time in timers])

    async def _announce(self, batch: Batch) -> None:
        # NATS syncs each of these to disk. Meanwhile the next batch can be decided.
        await self.sent()
        self._sending = asyncio.create_task(self._outbox.send(batch.outgoing))
        for span in batch.spans:
            span.end()
        for decision in batch.decisions:
            if isinstance(decision, events.RetryScheduled):
                metrics.RETRIES.labels(decision.step).inc()
            elif isinstance(decision, events.InputRefused):
                metrics.REFUSALS.labels(decision.reason).inc()
        self._remember([wake_time(run) for run in batch.changed_runs.values()])

    def _remember(self, timers: Sequence[datetime | None]) -> None:
        now = datetime.now(UTC)
        upcoming = (time for time in timers if time and time > now - TIMER_CHECK)
        self._check_timers_at = min((self._check_timers_at, *upcoming))
