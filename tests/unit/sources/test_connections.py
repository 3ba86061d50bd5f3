import socket
import ssl

import pytest

from tests.support.fhir_server import FakeFhir
from tests.unit.sources.resources import TWO_PATIENTS
from vouchline_deploy.certificate import self_signed
from vouchline_shared.sources.failures import SourceUnavailable


async def test_a_server_that_is_down_is_unreachable(connect, time):
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        server = connect(URL=f"http://127.0.0.1:{never_listening.getsockname()[1]}")
        with pytest.raises(SourceUnavailable, match="unreachable") as raised:
            await server.read("Patient", "ann")
    assert raised.value.retryable
    assert len(time.waits) == 3
    assert time.waits == sorted(time.waits)


async def test_a_certificate_must_be_trusted(connect, tmp_path, monkeypatch):
    certificate, key = self_signed()
    (tmp_path / "certificate").write_text(certificate)
    (tmp_path / "key").write_text(key)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    secure = FakeFhir(TWO_PATIENTS)
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    url = secure.url.replace("http", "https")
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
