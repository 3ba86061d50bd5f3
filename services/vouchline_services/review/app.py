"""Runs the front door: the HTTP server, and the two NATS consumers."""

import asyncio
import contextlib
import socket
from collections.abc import Iterator

import uvicorn

from vouchline_services.review.context import AppContext
from vouchline_services.review.http.api import create_api
from vouchline_services.review.settings import HttpSettings
from vouchline_shared.service import DRAIN_SECONDS, Service


async def serve(service: Service) -> None:
    client = await service.broker.connect()
    context = AppContext(service, client)
    service.in_background(context.outbox.keep_sweeping())
    service.in_background(context.outcomes.keep_relaying())
    for start in filter(None, (each.start for each in context.extensions)):
        await start(context)
    service.in_background(context.ingress.keep_taking_requests())
    settings = HttpSettings()
    config = uvicorn.Config(
        create_api(context),
        host=settings.http_host,
        port=settings.http_port,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
        log_config=None,
        # A URL holds the thread_id, which may hold anything.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        timeout_graceful_shutdown=DRAIN_SECONDS - 2,
    )
    server = _Server(config)
    # Replicas on one machine share the port, and the kernel spreads connections among them.
    shared = (
        [socket.create_server((config.host, config.port), reuse_port=True)]
        if settings.http_shared
        else None
    )
    serving = asyncio.create_task(server.serve(shared))
    while not server.started and not serving.done():  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    service.mark_started(client)
    await service.stopping.wait()
    server.should_exit = True
    await serving


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the service's to handle."""
        yield
