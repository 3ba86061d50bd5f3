"""What the stand-ins for live sources share: a request log, and faults to switch on."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    method: str
    target: str
    path: str
    query: dict
    headers: object
    form: dict


@dataclass
class Reply:
    """A body is JSON unless it's bytes. `fault` is "drop", "cut" (half the body) or "hang"."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    fault: str | None = None


@dataclass
class _Rule:
    part: str
    reply: object
    times: float
    after: int


class Loopback(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.released = threading.Event()
        self._rules = []
        self._lock = threading.Lock()

    def fail(self, part, how=503, *, times=float("inf"), after=0):
        """Changes the answer to requests whose path and query hold `part`, but the first `after`.

        `how` is a status, a fault's name, a Reply, or a function from the usual Reply to another.
        A status comes with `Retry-After: 0`, so that retries take no time.
        """
        if isinstance(how, int):
            how = Reply(how, headers={"Retry-After": "0"})
        self._rules.append(_Rule(part, how, times, after))

    def heal(self):
        """Ends all faults. Requests that hang are dropped."""
        self._rules.clear()
        released, self.released = self.released, threading.Event()
        released.set()

    def asked(self, part):
        return [seen for seen in self.requests if part in seen.target]

    def answer(self, seen):
        return Reply(404)

    def reply_to(self, seen):
        with self._lock:
            self.requests.append(seen)
            for rule in list(self._rules):
                if rule.part not in seen.target or rule.times <= 0:
                    continue
                if rule.after:
                    rule.after -= 1
                    continue
                rule.times -= 1
                if isinstance(rule.reply, Reply):
                    return rule.reply
                usual = self.answer(seen)
                if callable(rule.reply):
                    return rule.reply(usual)
                return Reply(usual.status, usual.body, usual.headers, rule.reply)
            return self.answer(seen)

    @contextmanager
    def running(self):
        with self:
            threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield self
            finally:
                self.heal()
                self.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, released = urlsplit(self.path), self.server.released
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        query, fields = dict(parse_qsl(url.query)), dict(parse_qsl(form))
        seen = Seen(self.command, self.path, url.path, query, self.headers, fields)
        reply = self.server.reply_to(seen)
        if reply.fault == "hang":
            released.wait()
        if reply.fault in ("hang", "drop"):
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        try:
            self.send_response(reply.status)
            for name, value in ({"Content-Length": len(body)} | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if reply.fault == "cut" else body)
        except ConnectionError:
            pass  # The client has had enough.

    do_POST = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass
