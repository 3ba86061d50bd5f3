"""Byte streams that can be looked into before they are read, and their text."""

import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any, TextIO

import chardet

from vouchline_shared.errors import InputError

HEAD_BYTES = 8192
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)

_BLOCK_BYTES = 8 * HEAD_BYTES
_NARROW = ("utf-8", "cp1252")
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
_MULTIBYTE = re.compile(rb"[\xc2-\xf4][\x80-\xbf]")
_LAST_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]{0,2}\Z")


def damaged(error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return InputError(f"the file can't be read: {error.strerror.lower()}")
    return InputError("the file is cut off or damaged here; copy or download it again")


class Stream(io.RawIOBase):
    """Shows its first bytes as `head`, and delivers all that it can before it reports damage."""

    def __init__(self, read: Callable[[int], bytes], shown: int = HEAD_BYTES) -> None:
        self._read = read
        self._failure: InputError | None = None
        self.head = b""
        while len(self.head) < shown and (more := self._next(HEAD_BYTES)):
            self.head += more
        if self._failure and not self.head:
            raise self._failure
        self._unread = self.head

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._unread or self._next(len(buffer))
        data, self._unread = data[: len(buffer)], data[len(buffer) :]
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
    encoding = _encoding(stream.head[:512], _NARROW + _WIDE)
    if encoding in _NARROW:
        blocks = filter(None, _as_utf8(stream))
        stream, encoding = Stream(lambda _: next(blocks, b"")), "utf-8-sig"
    head = stream.head[:HEAD_BYTES].decode(encoding, "replace")
    return head, io.TextIOWrapper(io.BufferedReader(stream), encoding, "replace")


def _encoding(content: bytes, among: tuple[str, ...]) -> str:
    found = chardet.detect(content, include_encodings=among, compat_names=False)
    return found["encoding"] or "cp1252"


def _as_utf8(stream: Stream) -> Iterator[bytes]:
    """Block by block, since a file's first accent may come after gigabytes of ASCII."""
    held = b""
    while block := held + (more := Stream(stream.read, _BLOCK_BYTES).head):
        # A character that the block's end may cut goes with the next block.
        held = b"".join(_LAST_CHARACTER.findall(more and block[-3:]))
        block = block.removesuffix(held)
        if block.isascii() or _encoding(block, _NARROW) == "utf-8":
            yield block
        else:
            # Files that were joined end to end may have been saved differently.
            lines = block.splitlines(keepends=True) if _MULTIBYTE.search(block) else [block]
            yield b"".join(line if line.isascii() else _recoded(line) for line in lines)


def _recoded(line: bytes) -> bytes:
    return line.decode(_encoding(line, _NARROW), "replace").encode()
