"""Hands over an attachment that wasn't read, as a file that no browser will run."""

from fastapi import Response

from vouchline_clinical.fhir.attachments import attachment_bytes, media_type, signed_type

# A name that a desktop would open as a page or a program is never given.
_ENDINGS = {
    "application/pdf": "pdf",
    "application/rtf": "rtf",
    "text/rtf": "rtf",
    "image/png": "png",
    "image/jpeg": "jpg",
    "image/gif": "gif",
    "image/tiff": "tiff",
    "application/dicom": "dcm",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
}


def file_name(attachment: object, part: int, entry: int) -> str | None:
    """None when it holds no data. The source's own title may name the patient."""
    if (data := attachment_bytes(attachment)) is None:
        return None
    form = signed_type(data) or media_type(attachment)
    is_text = form.startswith("text/") or form.endswith(("xml", "json"))
    return f"unread-{part + 1}-{entry + 1}.{_ENDINGS.get(form, 'txt' if is_text else 'bin')}"


def download(name: str, data: bytes) -> Response:
    headers = {
        "Content-Disposition": f'attachment; filename="{name}"',
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return Response(data, media_type="application/octet-stream", headers=headers)
