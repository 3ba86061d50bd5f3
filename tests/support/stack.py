"""A real stack in a home of its own, driven as a user drives it."""

import json
import os
import ssl
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager

import asyncpg
import httpx
import nats

from tests.support.forking import run_command
from vouchline_contracts.topology import inbox_prefix
from vouchline_deploy.local.home import Home
from vouchline_shared.addresses import trusting
from vouchline_shared.settings import database_user

PATIENCE_SECONDS = float(os.environ.get("TEST_PATIENCE_SECONDS", 90))
VOUCHLINE = [sys.executable, "-m", "vouchline_services.cli"]
# Without one, httpx makes a context for each request.
_NO_AUTHORITY = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def clean_environment():
    """Nothing of the developer's own stack, and no model download."""
    kept = ("VOUCHLINE_CACHE", "VOUCHLINE_NATS_SERVER")
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in kept or not name.startswith(("VOUCHLINE_", "OTEL_"))
    }
    return inherited | {"VOUCHLINE_EMBEDDING_MODEL": "off"}


def eventually(check, seconds=PATIENCE_SECONDS):
    """The first true value of `check()`. The limit is for a hang, and measures nothing."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return value


class Stack:
    # Tests turn this on. A benchmark must time a command with its imports.
    forks = False

    def __init__(self, path, **environment):
        self.home = Home(path)
        self.environment = clean_environment() | {"VOUCHLINE_HOME": str(path)} | environment

    @property
    def tls(self):
        return (
            trusting(str(self.home.credentials.tls.authority)) if self.home.record().tls else None
        )

    @contextmanager
    def running(self, *options):
        try:
            self.up(*options)
            yield self
        finally:
            self.run("down")

    def up(self, *options):
        return self.json("up", "--detach", "--port", "0", *options)

    def run(self, *arguments, status=0, stdin=None, timeout=600, **environment):
        arguments, environment = [*map(str, arguments)], self.environment | environment
        if self.forks:
            done = run_command(arguments, environment, stdin, timeout)
        else:
            options = {"input": stdin, "capture_output": True, "text": True, "timeout": timeout}
            done = subprocess.run([*VOUCHLINE, *arguments], env=environment, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def http(self, method, path, body=None, token="owner", **options):
        if token == "owner":
            token = self.home.credentials.owner_token.read_text()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        headers |= options.pop("headers", {})
        with httpx.Client(trust_env=False, verify=self.tls or _NO_AUTHORITY, timeout=120) as client:
            url = self.home.record().url + path
            return client.request(method, url, json=body, headers=headers, **options)

    def client(self, kind=httpx.Client):
        """The owner's, which keeps its connections."""
        token = self.home.credentials.owner_token.read_text()
        headers = {"Authorization": f"Bearer {token}"}
        return kind(base_url=self.home.record().url, headers=headers, trust_env=False, timeout=120)

    def settled(self, thread_id):
        def stopped():
            run = self.http("GET", f"/v1/workflows/{thread_id}", params={"wait": 20}).json()
            return run["status"] != "running" and run

        return eventually(stopped, seconds=3 * PATIENCE_SECONDS)

    def successor(self, thread_id):
        return self.settled(eventually(lambda: self.settled(thread_id)["superseded_by"]))

    def screen(self, **body):
        answer = self.http("POST", "/v1/screenings", body)
        assert answer.status_code == 202, answer.text
        return self.settled(answer.json()["thread_id"])

    def import_items(self, kind, *items):
        started = self.http("POST", f"/v1/imports/{kind}", {"items": items}).json()
        done = self.http("GET", f"/v1/imports/{started['import_id']}", params={"wait": 60}).json()
        return [receipt["id"] for receipt in done["receipts"]]

    def import_patients(self, *items):
        return self.import_items("patients", *items)

    def resume(self, thread_id, token="owner", **body):
        return self.http("POST", f"/v1/workflows/{thread_id}/resume", body, token)

    def token(self, role, **fields):
        return self.http("POST", "/v1/tokens", {"name": role, "role": role} | fields).json()[
            "token"
        ]

    def events(self, thread_id=None, name=None, whole=False):
        """Unless `whole`, without the events that exports such as this one leave."""
        query = {"thread_id": thread_id} if thread_id else {}
        lines = self.http("GET", "/v1/audit/events", params=query).text.splitlines()
        wanted = name and f"vouchline.{name}.v1"
        found = [json.loads(line) for line in lines if whole or '"what":"audit"' not in line]
        return [each for each in found if wanted in (None, each.get("type"))]

    def log_entries(self, thread_id):
        entries = self.http("GET", "/v1/screening-log").json()
        return [entry for entry in entries if entry["thread_id"] == thread_id]

    def process(self, name):
        return self.home.record().processes[name].process()

    @contextmanager
    def frozen(self, name):
        process = self.process(name)
        process.suspend()
        try:
            yield
        finally:
            process.resume()

    def wait_until_ready(self):
        eventually(lambda: all(each["ready"] for each in self.json("status")["services"]))

    @asynccontextmanager
    async def database(self, role):
        connection = await asyncpg.connect(
            host="127.0.0.1",
            port=self.home.record().processes["postgres"].port,
            ssl=self.tls,
            database="vouchline",
            user=database_user(role),
            password=self.home.credentials.database_password(role),
        )
        try:
            yield connection
        finally:
            await connection.close()

    @asynccontextmanager
    async def nats(self, user, errors=None):
        async def note(error):
            if errors is not None:
                errors.append(str(error))

        client = await nats.connect(
            f"nats://127.0.0.1:{self.home.record().processes['nats'].port}",
            tls=self.tls,
            user=user,
            password=self.home.credentials.nats_password(user),
            inbox_prefix=inbox_prefix(user),
            error_cb=note,
        )
        try:
            yield client
        finally:
            await client.close()
