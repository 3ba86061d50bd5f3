"""The life of a service process: logging, readiness, and draining on a signal."""

import asyncio
import contextlib
import gc
import logging
import signal
import traceback
from collections.abc import Awaitable, Callable, Coroutine
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import uvloop
from nats.aio.client import Client
from prometheus_client import generate_latest

from vouchline_shared import bus, database, metrics, telemetry
from vouchline_shared.artifacts import Artifacts
from vouchline_shared.database import Pool
from vouchline_shared.errors import VouchlineError
from vouchline_shared.keys import KeyRing
from vouchline_shared.plugins import registry
from vouchline_shared.settings import ServiceSettings

if TYPE_CHECKING:
    from vouchline_shared.broker import Broker

log = logging.getLogger(__name__)
T = TypeVar("T")
DRAIN_SECONDS = 5
_METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Service:
    """What a role's `serve` function is given."""

    def __init__(self, settings: ServiceSettings, pool: Pool, tasks: asyncio.TaskGroup) -> None:
        self.settings = settings
        self.role = settings.role
        self.pool = pool
        self.stopping = asyncio.Event()
        self._keys = (
            KeyRing(settings.secret("master_key")) if registry().services[self.role].keys else None
        )
        self.artifacts = Artifacts(pool, self._keys)
        self.before_scrape: list[Callable[[], Awaitable[None]]] = []
        self._tasks = tasks
        self._background: list[asyncio.Task[None]] = []
        self._client: Client | None = None

    @property
    def keys(self) -> KeyRing:
        if self._keys is None:
            raise PermissionError(f"{self.role} holds no keys")
        return self._keys

    @cached_property
    def broker(self) -> "Broker":
        # The coordinator and the audit start sooner without FastStream.
        from faststream.security import SASLPlaintext

        from vouchline_shared.broker import Broker

        settings = self.settings
        return Broker(
            self.role,
            servers=settings.nats_url.split(","),
            security=SASLPlaintext(self.role, settings.secret("nats_password"), settings.tls),
            graceful_timeout=DRAIN_SECONDS - 1,
            **bus.connection_options(settings),
        )

    async def run_step(self, step: Callable[[], Awaitable[T]]) -> T:
        """A database restart is no fault of the step, so it costs no attempt."""
        return await database.retry_while_unavailable(step)

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs until the service stops. If it fails, so does the service, and is restarted."""
        self._background.append(self._tasks.create_task(work))

    def mark_started(self, client: Client) -> None:
        self._client = client
        log.info("started")

    async def is_ready(self) -> bool:
        """Asks the servers each time, since a client library can be idle and look connected."""
        if self._client is None or not self._client.is_connected or self.stopping.is_set():
            return False
        try:
            async with asyncio.timeout(2):
                await self.pool.fetchval("SELECT 1")
                for consumer in registry().services[self.role].consumers:
                    await bus.backlog(self._client, consumer)
        except (*bus.UNAVAILABLE, *database.UNAVAILABLE):
            return False
        return True

    async def answer_probe(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """`/metrics` is for Prometheus. Any other path tells whether the service is ready."""
        with contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError):
            request = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 2)
            if request.startswith(b"GET /metrics"):
                status, body = "200 OK", await self._metrics()
            else:
                status, body = "200 OK" if await self.is_ready() else "503 Service Unavailable", b""
            headers = f"Content-Type: {_METRICS_TYPE}\r\nContent-Length: {len(body)}"
            writer.write(
                f"HTTP/1.1 {status}\r\n{headers}\r\nConnection: close\r\n\r\n".encode() + body
            )
        writer.close()

    async def _metrics(self) -> bytes:
        """A gauge that can't be read now is left out, and not shown as it last was."""
        metrics.LAG.clear()
        with contextlib.suppress(*bus.UNAVAILABLE, *database.UNAVAILABLE):
            async with asyncio.timeout(2):
                for measure in self.before_scrape:
                    await measure()
                for consumer in registry().services[self.role].consumers:
                    if self._client:
                        lag = await bus.backlog(self._client, consumer)
                        metrics.LAG.labels(consumer.name).set(lag)
        return generate_latest()

    async def finish(self, serving: "asyncio.Task[None]") -> None:
        """Gives work in hand a moment. What is cut off was never acknowledged, and comes again."""
        await self.stopping.wait()
        await asyncio.wait([serving], timeout=DRAIN_SECONDS)
        for task in (serving, *self._background):
            task.cancel()


Serve = Callable[[Service], Coroutine[Any, Any, None]]


def run_service(role: str, serve: Serve) -> int:
    # What is imported lives as long as the process. Work makes many objects, and few cycles.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    settings = ServiceSettings(role=role)
    _configure_logging(role, serve)
    with telemetry.tracing(role):
        try:
            uvloop.run(_live(settings, serve))
        except Exception:
            log.exception("stopped by an error")
            return 1
    return 0


async def _live(settings: ServiceSettings, serve: Serve) -> None:
    pool = await database.open_pool(settings)
    try:
        async with asyncio.TaskGroup() as tasks:
            service = Service(settings, pool, tasks)
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, service.stopping.set)
            probe = service.answer_probe
            async with await asyncio.start_server(
                probe, settings.health_host, settings.health_port
            ):
                await service.finish(tasks.create_task(serve(service)))
    finally:
        pool.terminate()


class _NoExceptionText(logging.Formatter):
    """Logs where an exception came from, but not its message, which may quote a record."""

    def formatException(self, ei: Any) -> str:
        return _describe(ei[1])


def _describe(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return "\n".join(_describe(inner) for inner in error.exceptions)
    if isinstance(error, VouchlineError):
        return str(error)  # Written for the user, and never quoting a record.
    detail = f": {error}" if isinstance(error, OSError) else ""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__ + detail


def _configure_logging(role: str, serve: Serve) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_NoExceptionText(f"%(asctime)s {role} %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("vouchline_shared", serve.__module__.partition(".")[0]):
        logging.getLogger(package).setLevel(logging.INFO)
