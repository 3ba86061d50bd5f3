import socket

import pytest

from tests.support import environment
from vouchline_shared.errors import VouchlineError
from vouchline_workflows.screening.settings import ModelSettings

REMOTE = [
    "https://models.example/v1",
    "http://192.0.2.7:8080/v1",
    "http://[2001:db8::1]/v1",
    "http://0.0.0.0:8080/v1",
    "http://localhost.example/v1",
    "http://127.0.0.1.example/v1",
    "http://127.0.0.1:secret@models.example/v1",
]


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*arguments, **options):
        pytest.fail("reading the settings must not use the network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)


def configured(**settings):
    given = {"url": "http://127.0.0.1:8080/v1", "name": "tiny"} | settings
    return environment.configured(
        {f"VOUCHLINE_MODEL_{k.upper()}": v for k, v in given.items()}, ModelSettings
    )


def test_it_is_off_by_default():
    assert environment.configured({}, ModelSettings).url is None
    assert configured(url=" ").url is None


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2:8080", "LOCALHOST:11434", "[::1]:8080"])
def test_a_loopback_address_needs_no_permission(host):
    assert configured(url=f"http://{host}/v1").is_local


@pytest.mark.parametrize("url", REMOTE)
def test_any_other_address_needs_permission(url):
    for allowed in ("", "0", "false"):
        with pytest.raises(VouchlineError, match="VOUCHLINE_MODEL_ALLOW_REMOTE=1") as refusal:
            configured(url=url, allow_remote=allowed)
        assert "secret" not in str(refusal.value)
    assert not configured(url=url, allow_remote="1").is_local


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("url", "localhost:8080"),
        ("url", "ftp://127.0.0.1/"),
        ("url", "http://127.0.0.1:port/"),
        ("url", "http://127.0.0.1:99999/"),
        ("name", ""),
        ("key", "two\nlines"),
        ("max_steps", "0"),
        ("max_tokens", "many"),
        ("max_seconds", "601"),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(VouchlineError, match=f"VOUCHLINE_MODEL_{name.upper()}"):
        configured(**{name: value})


def test_the_key_is_not_printed():
    assert "secret" not in repr(configured(key="secret"))
