import socket
import ssl

import pytest

from tests.clinical.sources.resources import TWO_PATIENTS
from tests.support.environment import configured
from tests.support.fhir_server import FakeFhir
from tests.support.registry_server import FakeRegistry
from vouchline_deploy.certificate import self_signed
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_workflows.screening.roles.catalog.registry import Registry


async def test_a_server_that_is_down_is_unreachable(connect, time):
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        server = connect(URL=f"http://127.0.0.1:{never_listening.getsockname()[1]}")
        with pytest.raises(SourceUnavailable, match="unreachable") as raised:
            await server.read("Patient", "ann")
    assert raised.value.retryable
    assert len(time.waits) == 3
    assert time.waits == sorted(time.waits)


def secured(server, folder):
    """Its address, under a certificate that is left in the folder."""
    certificate, key = self_signed()
    (folder / "certificate").write_text(certificate)
    (folder / "key").write_text(key)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate", folder / "key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    return server.url.replace("http", "https")


async def test_the_registrys_client_checks_certificates_and_skips_the_proxy_too(
    closed_later, elsewhere, tmp_path, monkeypatch
):
    secure = FakeRegistry()
    settings = {"VOUCHLINE_REGISTRY_URL": secured(secure, tmp_path)}
    monkeypatch.setenv("https_proxy", elsewhere.origin)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with secure.running():
        with pytest.raises(SourceUnavailable, match="untrusted_certificate"):
            await closed_later(configured(settings, Registry.from_environment)).data_date()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
        assert (
            await closed_later(configured(settings, Registry.from_environment)).data_date()
        ).year == 2025


async def test_a_certificate_must_be_trusted(connect, tmp_path, monkeypatch):
    secure = FakeFhir(TWO_PATIENTS)
    url = secured(secure, tmp_path)
    with secure.running():
        with pytest.raises(SourceUnavailable, match="untrusted_certificate"):
            await connect(URL=url).read("Patient", "ann")
        assert secure.requests == []
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
        assert (await connect(URL=url).read("Patient", "ann"))["id"] == "ann"


async def test_a_local_server_is_never_reached_through_a_proxy(connect, elsewhere, monkeypatch):
    monkeypatch.setenv("http_proxy", elsewhere.origin)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert (await connect().read("Patient", "ann"))["id"] == "ann"
    assert elsewhere.requests == []
