"""The certificate authorities that containers trust: the public ones, and a site's own."""

import contextlib
import ssl
from pathlib import Path

import httpx
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import text_of


def bundle_with(folder: Path) -> str:
    """As PEM. `SSL_CERT_FILE` replaces a client's list, so the public ones must be in it too."""
    public = httpx.create_ssl_context(trust_env=False).get_ca_certs(binary_form=True)
    files = sorted(path for path in folder.glob("[!.]*") if path.is_file())
    own = [each.public_bytes(Encoding.DER) for path in files for each in _certificates_in(path)]
    return "".join(map(ssl.DER_cert_to_PEM_cert, dict.fromkeys([*public, *own])))


def _certificates_in(path: Path) -> list[x509.Certificate]:
    """In each form that Windows or OpenSSL exports."""
    content = path.read_bytes()
    pem = text_of(content).encode()
    for read, written in (
        (x509.load_pem_x509_certificates, pem),
        (lambda der: [x509.load_der_x509_certificate(der)], content),
        (pkcs7.load_pem_pkcs7_certificates, pem),
        (pkcs7.load_der_pkcs7_certificates, content),
    ):
        with contextlib.suppress(ValueError):
            return read(written)
    raise InputError(f"{path} holds no certificate as PEM, DER or PKCS #7.")
