"""From a file's bytes to its text or XML. An error is a clause that follows the file's name."""

import gzip
import html
import io
import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from vouchline_shared.errors import InputError
from vouchline_shared.inputs.limits import MEGABYTE
from vouchline_shared.inputs.project_files import text_of
from vouchline_shared.inputs.streams import DAMAGE

MOST_BYTES = 256 * MEGABYTE


def unpacked(content: bytes) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MOST_BYTES + 1)
    except DAMAGE:
        raise InputError("is cut off or damaged; copy or download it again") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"unpacks to more than {MOST_BYTES // MEGABYTE} MB")
    return content


def text_in(content: bytes, wanted: str) -> str:
    text = text_of(content)
    if "\0" in text:
        raise InputError(f"isn't {wanted}")
    if not text.strip():
        raise InputError("is empty")
    return text


def xml_in(text: str) -> Element:
    """With tags that have no namespace."""
    # Named characters are declared in a DTD, which isn't fetched.
    text = re.sub(r"&\w+;", lambda name: html.escape(html.unescape(name[0])), text)
    try:
        root: Element = fromstring(text.strip())
    except ParseError as error:
        raise InputError(f"is XML that is cut off or broken at line {error.position[0]}") from None
    except DefusedXmlException:
        raise InputError("is XML that declares entities, which isn't read") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root
