import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from vouchline_deploy.authorities import bundle_with
from vouchline_deploy.certificate import self_signed
from vouchline_shared.errors import InputError

PEM, KEY = self_signed()
CERTIFICATE = x509.load_pem_x509_certificate(PEM.encode())


@pytest.mark.parametrize(
    "content",
    [
        PEM.encode(),
        f"subject=CN = Hôpital\n{PEM}".replace("\n", "\r\n").encode("utf-8-sig"),
        PEM.encode("utf-8-sig"),
        PEM.encode("utf-16"),
        CERTIFICATE.public_bytes(Encoding.DER),
        pkcs7.serialize_certificates([CERTIFICATE], Encoding.PEM),
        pkcs7.serialize_certificates([CERTIFICATE], Encoding.DER),
    ],
    ids=["pem", "commented", "marked", "utf-16", "der", "pkcs7-pem", "pkcs7-der"],
)
def test_a_sites_authority_is_added_to_the_public_ones(tmp_path, content):
    public = bundle_with(tmp_path)
    (tmp_path / "hospital.cer").write_bytes(content)
    (tmp_path / ".gitignore").write_text("*")

    assert bundle_with(tmp_path) == public + PEM
    assert ssl.create_default_context(cadata=public).cert_store_stats()["x509_ca"] > 100


@pytest.mark.parametrize("content", ["", KEY, PEM[:200]], ids=["empty", "key", "cut"])
def test_a_file_without_a_certificate_is_named(tmp_path, content):
    (tmp_path / "hospital.pem").write_text(content)
    with pytest.raises(InputError, match=r"hospital\.pem holds no certificate"):
        bundle_with(tmp_path)
