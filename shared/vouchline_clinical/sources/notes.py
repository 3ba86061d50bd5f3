"""Fetches the text and HTML that a note's attachments only point to."""

import base64
import re
from contextlib import suppress
from urllib.parse import unquote

from vouchline_clinical.fhir.attachments import is_marked_up, is_readable, media_type
from vouchline_clinical.inputs.fhir_entries import Entry
from vouchline_clinical.sources.server import FHIR_JSON, ID_FORM, FhirServer
from vouchline_contracts.model import Json, content_digest
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.shapes import mappings, string
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.transport import Answer, Request

_BINARY = re.compile(rf"Binary/({ID_FORM})(?:/_history/{ID_FORM})?(?:\?.*)?")
_UNTYPED = ("", "application/octet-stream")


def linked_notes(resource: Json) -> list[Json]:
    """The attachments worth fetching. Of a note in RTF and in HTML, that is the HTML."""
    if resource.get("status") == "entered-in-error":
        return []
    contents = [each.get("attachment") for each in mappings(resource.get("content"))]
    return [
        each
        for each in mappings(contents) + mappings(resource.get("presentedForm"))
        if is_readable(each) and not each.get("data") and re.match("[^#]", string(each.get("url")))
    ]


async def read_note(server: FhirServer, attachment: Json) -> Entry:
    """As a Binary that the attachment's address leads to, in whichever form the server gave it."""
    written = string(attachment.get("url"))
    url = server.url(written)
    path = str(url).removeprefix(str(server.base))
    binary = _BINARY.fullmatch(path)
    # A record's text must not be able to start an operation, or to read another chart.
    if path != str(url) and not binary:
        raise SourceUnavailable("bad_link")

    async def get(headers: dict[str, str]) -> Answer:
        # Base64 is a third longer.
        return await server.send(Request(url, headers, most_bytes=limits.NOTE_BYTES * 3 // 2))

    native = {"Accept": media_type(attachment) if attachment.get("contentType") else "*/*"}
    try:
        answer = await get(FHIR_JSON if binary else native)
    except SourceUnavailable as failure:
        if not binary or failure.code not in ("refused", "bad_request"):
            raise
        answer = await get(native)
    note = _as_binary(answer, attachment)
    own_id = binary[1] if binary else content_digest(written)[:16]
    if binary and note.get("id", own_id) != own_id:
        raise SourceUnavailable("wrong_resource")
    resource = {"resourceType": "Binary", "id": own_id} | _checked(note, attachment)
    return Entry(resource, unquote(written) if "?" in written else written)


def _as_binary(answer: Answer, attachment: Json) -> Json:
    with suppress(SourceUnavailable):
        if "resourceType" in (content := answer.json()):
            return content
    sent = {"contentType": answer.headers.get("Content-Type", "")}
    # A gateway's sign-in page comes as HTML, and with status 200.
    if is_marked_up(sent) and attachment.get("contentType") and not is_marked_up(attachment):
        raise SourceUnavailable("wrong_resource")
    return sent | {"resourceType": "Binary", "data": base64.b64encode(answer.body).decode()}


def _checked(note: Json, attachment: Json) -> Json:
    stated, data = string(attachment.get("contentType")), string(note.get("data"))
    given = string(note.get("contentType"))
    is_the_same = media_type(note) == media_type(attachment) and "charset" not in given.lower()
    if stated and (given in _UNTYPED or is_the_same):
        given = stated
    content = {"contentType": given, "data": data}
    if note["resourceType"] != "Binary" or not data or not given or not is_readable(content):
        raise SourceUnavailable("wrong_resource")
    if len(data) * 3 // 4 > limits.NOTE_BYTES + 2:
        raise SourceUnavailable("too_large")
    return content
