"""What an Attachment or a Binary holds. Addresses are never followed."""

import base64
import codecs
import re

from vouchline_clinical.fhir.shapes import string
from vouchline_contracts.views.unread import UnreadKind

_CHARSET = re.compile(r"charset\s*=\s*\"?([\w-]+)", re.IGNORECASE)
# Some exports write hexadecimal where Base64 belongs. No file's Base64 looks like this.
_HEX = re.compile("[0-9a-f]{32,}")
_PLAIN = {"text/plain", "text/markdown"}
_MARKED_UP = {"text/html", "application/xhtml+xml", "application/xhtml"}
_SIGNATURES = {
    b"%PDF-": "application/pdf",
    b"{\\rtf": "application/rtf",
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"II*\0": "image/tiff",
    b"MM\0*": "image/tiff",
}
# An accent in the wrong character set costs a letter here and there. Another script costs most.
_MOST_LOST = 0.15


def media_type(attachment: object) -> str:
    return (string(attachment, "contentType") or "text/plain").partition(";")[0].strip().lower()


def is_readable(attachment: object) -> bool:
    return media_type(attachment) in _PLAIN | _MARKED_UP


def is_marked_up(attachment: object) -> bool:
    return media_type(attachment) in _MARKED_UP


def attachment_bytes(attachment: object) -> bytes | None:
    data = string(attachment, "data") or ""
    try:
        return (bytes.fromhex(data) if _HEX.fullmatch(data) else base64.b64decode(data)) or None
    except ValueError:
        return None


def signed_type(data: bytes) -> str | None:
    """The format that a file's first bytes show, whatever it is labelled as."""
    opening = data[:64].removeprefix(codecs.BOM_UTF8).lstrip()
    return next((name for sign, name in _SIGNATURES.items() if opening.startswith(sign)), None)


def attachment_text(attachment: object) -> str | None:
    """None unless it holds plain text or HTML that decodes in its stated character set."""
    data = attachment_bytes(attachment) if media_type(attachment) in _PLAIN | _MARKED_UP else None
    if data is None or signed_type(data):
        return None
    charset = _CHARSET.search(string(attachment, "contentType") or "")
    try:
        text = data.decode(charset[1] if charset else "utf-8", "replace")
        text.encode()  # Some codecs make lone surrogates, which JSON can't carry.
    except (ValueError, LookupError):
        return None
    return None if "\0" in text or text.count("\ufffd") > _MOST_LOST * len(text) else text


def why_unread(attachment: object) -> UnreadKind:
    """Of one that gives no text."""
    if not string(attachment, "data"):
        return "not_fetched"
    data = attachment_bytes(attachment)
    form = (data and signed_type(data)) or media_type(attachment)
    if data is None or form in _PLAIN | _MARKED_UP:
        return "undecodable"
    if form.startswith("image/") or form == "application/dicom":
        return "image"
    return "pdf" if form.endswith("pdf") else "rtf" if form.endswith("rtf") else "other_format"
