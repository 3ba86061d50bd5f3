"""Receives spans over OTLP/HTTP, as an OpenTelemetry Collector does."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received = []

    def spans(self, trace_id):
        """Each span of the trace, with the name of its service."""
        return [
            (
                next(
                    a.value.string_value
                    for a in group.resource.attributes
                    if a.key == "service.name"
                ),
                span,
            )
            for body in list(self.received)
            for group in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in group.scope_spans
            for span in scope.spans
            if span.trace_id.hex() == trace_id
        ]

    def services(self, trace_id):
        return {service for service, _ in self.spans(trace_id)}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200 if self.path == "/v1/traces" else 404)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def collecting():
    with Collector() as collector:
        threading.Thread(target=collector.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield collector
        finally:
            collector.shutdown()
