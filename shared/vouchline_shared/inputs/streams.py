"""Byte streams that can be looked into before they are read, and their text."""

import codecs
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from typing import Any, TextIO

from vouchline_shared.errors import InputError

HEAD_BYTES = 8192
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)

_WINDOWS_FALLBACK = "vouchline.windows-1252"
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def damaged(error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return InputError(f"the file can't be read: {error.strerror.lower()}")
    return InputError("the file is cut off or damaged here; copy or download it again")


class Stream(io.RawIOBase):
    """Shows its first bytes as `head`, and delivers all that it can before it reports damage."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self._failure: InputError | None = None
        self.head = b""
        while len(self.head) < HEAD_BYTES and (more := self._next(HEAD_BYTES - len(self.head))):
            self.head += more
        if self._failure and not self.head:
            raise self._failure
        self._unread = self.head

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._unread:
            data, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
        else:
            data = self._next(len(buffer))
        if self._failure and not data:
            raise self._failure
        buffer[: len(data)] = data
        return len(data)

    def _next(self, size: int) -> bytes:
        if self._failure is None:
            try:
                return self._read(size)
            except InputError as error:
                self._failure = error
            except DAMAGE as error:
                self._failure = damaged(error)
        return b""


def decode(stream: Stream) -> tuple[str, TextIO]:
    """The start of the text, and all of it, with line ends as "\\n" and no byte-order mark."""
    encoding = _encoding(stream.head)
    errors = _WINDOWS_FALLBACK if encoding == "utf-8-sig" else "replace"
    head = stream.head.decode(encoding, errors)
    return head, io.TextIOWrapper(io.BufferedReader(stream), encoding, errors)


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows itself by the zero half of each Latin letter.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) <= len(head) / 50:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8-sig"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_WINDOWS_FALLBACK, _as_windows_1252)
