"""A site's proxy sees no traffic within the stack, and no token."""

import os
import socket
import subprocess
import sys

import pytest
import yaml

from tests.support.collector import collecting
from tests.support.loopback import Loopback, Reply
from tests.support.site import serving_site
from vouchline_deploy.compose import HEALTH_PORT, compose_file
from vouchline_services.cli.client import Api
from vouchline_services.review.settings import SignOnSettings
from vouchline_services.review.single_sign_on import SingleSignOn
from vouchline_shared.addresses import may_use_proxy
from vouchline_workflows.screening.language_model.client import open_http
from vouchline_workflows.screening.settings import ModelSettings

CONTAINERS = yaml.safe_load(compose_file())["services"]


class Agreeable(Loopback):
    def answer(self, seen):
        return Reply(body=b"{}")


@pytest.fixture(autouse=True)
def proxy(monkeypatch):
    with Agreeable().running() as running:
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else running.origin)
        yield running
    assert running.asked("") == []


@pytest.fixture
def server():
    with Agreeable().running() as running:
        yield running


@pytest.fixture
def container(server, monkeypatch):
    """The server's address under a name that isn't loopback's, as Compose gives it."""
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: look_up("127.0.0.1", *a, **k))
    return f"http://review:{server.server_port}"


@pytest.mark.parametrize(
    ("url", "may"),
    [
        ("https://registry.example/api", True),
        ("https://localhost.example", True),
        ("http://review:8000", False),
        *((f"https://{host}:1", False) for host in ("LOCALHOST", "127.0.0.2", "[::1]")),
    ],
)
def test_only_encrypted_traffic_to_another_machine_may_use_it(url, may):
    assert may_use_proxy(url) == may


def test_commands_and_the_mcp_server_keep_their_token_from_it(server, container, monkeypatch):
    monkeypatch.setenv("VOUCHLINE_URL", container)
    monkeypatch.setenv("VOUCHLINE_TOKEN", "vl_secret")
    Api().call("GET", "/v1/trials")
    assert server.asked("/v1/trials")


async def test_the_models_key_and_text_are_kept_from_it(server, container):
    async with open_http(
        ModelSettings(url=container, name="model", key="secret", allow_remote=True)
    ) as http:
        await http.get(f"{container}/v1")
    assert server.asked("/v1")


async def test_a_local_providers_keys_are_fetched_directly():
    with serving_site() as site:
        assert await SingleSignOn(SignOnSettings(issuer=site.url, audience="vouchline")).person(
            site.access_token()
        )


def test_traces_go_straight_to_the_collector():
    trace = (
        "from vouchline_shared import telemetry as t; t._FLUSH_SECONDS = 60\n"
        "with t.tracing('a'), t.span('b', None): pass"
    )
    with collecting() as collector:
        environment = os.environ | {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url}
        subprocess.run([sys.executable, "-c", trace], env=environment, check=True)
        assert collector.received


def test_the_containers_probes_go_straight_to_their_service(server):
    checks = {
        tuple(each["healthcheck"]["test"][1:])
        for each in CONTAINERS.values()
        if "healthcheck" in each
    }
    (probe,) = (check[1:] for check in checks if check[0] == "python")
    moved = [part.replace(f":{HEALTH_PORT}", f":{server.server_port}") for part in probe]
    subprocess.run([sys.executable, *moved], check=True)
    assert server.asked("/ready")
    assert {check[1:3] for check in checks if check[0] == "wget"} == {("-Y", "off")}
    assert CONTAINERS["collector"]["environment"]["NO_PROXY"] == "*"
