"""Traces over OTLP/HTTP. Spans hold opaque ids and codes only."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from pydantic import Field

from vouchline_shared.addresses import may_use_proxy
from vouchline_shared.settings import Settings

_FLUSH_SECONDS = 1
_TRACEPARENT = re.compile(r"00-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})")
_propagator = TraceContextTextMapPropagator()
_tracer = trace.get_tracer("vouchline")


class TraceSettings(Settings):
    """Traces"""

    model_config = {"env_prefix": "OTEL_EXPORTER_OTLP_"}

    endpoint: str | None = Field(None, description="Where traces go, over OTLP/HTTP.")
    traces_endpoint: str | None = Field(
        None, description="The same with its path, which wins over the other."
    )


@contextmanager
def tracing(service: str) -> Iterator[None]:
    """Without an endpoint spans go nowhere, and still give each run its trace id."""
    resource = Resource.create({"service.name": service, "service.namespace": "vouchline"})
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    settings = TraceSettings()
    if endpoint := settings.traces_endpoint or settings.endpoint:
        import requests
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        direct = requests.Session()
        direct.trust_env = False
        exporter = OTLPSpanExporter(timeout=2, session=None if may_use_proxy(endpoint) else direct)
        provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=1000))
        # The exporter would complain of a missing collector every few seconds.
        logging.getLogger("opentelemetry").setLevel(logging.CRITICAL)
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        flush = threading.Thread(target=provider.shutdown, daemon=True)
        flush.start()
        flush.join(_FLUSH_SECONDS)


def start_span(name: str, parent: str | None, **attributes: str | int) -> trace.Span:
    """`parent` is a W3C traceparent. The caller ends the span."""
    context = _context_of(parent) if parent else Context()
    named = {f"vouchline.{key}": value for key, value in attributes.items()}
    return _tracer.start_span(name, context, attributes=named)


@contextmanager
def span(name: str, parent: str | None, **attributes: str | int) -> Iterator[trace.Span]:
    # Not the library's context manager: it records exception messages, which may quote a record.
    started = start_span(name, parent, **attributes)
    try:
        yield started
    except Exception as error:
        mark_failed(started, type(error).__name__)
        raise
    finally:
        started.end()


def mark_failed(failed: trace.Span, code: str) -> None:
    failed.set_status(trace.StatusCode.ERROR, code)


def traceparent(of: trace.Span) -> str | None:
    context = of.get_span_context()
    written = f"00-{context.trace_id:032x}-{context.span_id:016x}-{context.trace_flags:02x}"
    return written if context.is_valid else None


def _context_of(parent: str) -> Context:
    """What we wrote ourselves is read directly, and anything else by the library."""
    if found := _TRACEPARENT.fullmatch(parent):
        ids = (int(found[1], 16), int(found[2], 16))
        remote = trace.SpanContext(*ids, True, trace.TraceFlags(int(found[3], 16)))
        return trace.set_span_in_context(trace.NonRecordingSpan(remote), Context())
    return _propagator.extract({"traceparent": parent})


def trace_id(parent: str | None) -> str | None:
    return parent.split("-")[1] if parent else None
