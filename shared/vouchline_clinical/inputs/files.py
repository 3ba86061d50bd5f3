"""Turns the paths that a user names into text documents, and reports progress through them."""

import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TextIO

from vouchline_clinical.inputs.archives import Origin, Unpacker, is_record_name
from vouchline_shared.errors import InputError
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.items import Item, Rejection
from vouchline_shared.inputs.streams import HEAD_BYTES, Stream, damaged, decode

OnBytes = Callable[[int], None]

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_WORD_PROCESSOR_FORMATS = {"%PDF-": "a PDF", "{\\rtf": "an RTF"}


@dataclass(frozen=True)
class Document:
    origin: Origin
    # The first few thousand characters after any white space, to tell the format by.
    head: str
    text: TextIO

    def whole(self, what: str, limit: int) -> str:
        text = self.text.read(limit + 1)
        if len(text) > limit:
            raise limits.too_large(what, limit)
        return text


Reader = Callable[[Document], Iterator[Item | Rejection]]


@dataclass(frozen=True)
class File:
    # Or what opens content that isn't on disk in the clear, such as an upload.
    path: Path | Callable[[], IO[bytes]]
    origin: Origin
    size: int

    def __str__(self) -> str:
        return self.origin.where


def total_bytes(paths: Sequence[Path]) -> int:
    """What a reader's `on_bytes` calls add up to."""
    return sum(file.size for file in list_files(paths))


def list_files(paths: Sequence[Path | File]) -> list[File]:
    """Each file once, in a fixed order."""
    files: dict[str, File] = {}
    for path in paths:
        if isinstance(path, File):
            files[path.origin.where] = path
            continue
        try:
            found = list(_below(path)) if path.is_dir() else [_named(path)]
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"{path}: no such file or folder") from None
        except OSError as error:
            raise InputError(f"{error.filename}: {damaged(error)}") from None
        for file in found:
            files.setdefault(os.path.realpath(str(file.path)), file)
    listed = list(files.values())
    is_one_file = len(paths) == 1 and (isinstance(paths[0], File) or paths[0].is_file())
    if is_one_file and not listed[0].size:
        raise InputError(f"{paths[0]}: the file is empty")
    return listed


def file_from(name: str, size: int, open_it: Callable[[], IO[bytes]]) -> File:
    return File(open_it, Origin(_printable(name), _printable(name), named=True), size)


def read_files(
    files: Sequence[File],
    reader: Reader,
    on_bytes: OnBytes | None,
    on_empty: Callable[[str], None] = lambda _: None,
) -> Iterator[Item | Rejection]:
    for file in files:
        progress = _Progress(file.size, on_bytes)
        try:
            raw = io.FileIO(file.path) if isinstance(file.path, Path) else file.path()
            opened: io.BufferedReader = io.BufferedReader(_ReportingFile(raw, progress))
        except OSError as error:
            yield Rejection(file.origin.where, str(damaged(error)))
        else:
            with opened:
                for found in Unpacker(file.size).unpack(file.origin, opened):
                    if isinstance(found, Rejection):
                        yield found
                    else:
                        yield from _read(*found, reader, on_empty)
        progress.advance(file.size)


def at_least_one(
    results: Iterator[Item | Rejection], paths: Sequence[Path | File], what: str
) -> Iterator[Item | Rejection]:
    first = next(results, None)
    if first is None:
        raise InputError(f"found no {what} in {', '.join(map(str, paths)) or 'the input'}")
    yield first
    yield from results


def _read(
    origin: Origin, stream: Stream, reader: Reader, on_empty: Callable[[str], None]
) -> Iterator[Item | Rejection]:
    try:
        head, text = decode(stream)
        document = Document(origin, head.lstrip(), text)
        if not document.head and len(stream.head) < HEAD_BYTES:
            # A Bulk Data export may hold an empty file for a type that has no resources.
            if origin.plain_name.suffix.lower() != ".ndjson":
                raise InputError("the file is empty")
            on_empty(origin.where)
            return
        _require_text(document.head)
        yield from reader(document)
    except InputError as error:
        yield Rejection(origin.where, str(error))


def _require_text(head: str) -> None:
    for mark, name in _WORD_PROCESSOR_FORMATS.items():
        if head.startswith(mark):
            raise InputError(f"this is {name} document; save it as plain text")
    if len(_CONTROL_CHARACTER.findall(head)) > len(head) / 100:
        raise InputError("this is neither text nor a zip, tar, gzip, bzip2 or xz archive")


def _named(path: Path) -> File:
    origin = Origin(_printable(str(path)), _printable(path.name), named=True)
    return File(path, origin, path.stat().st_size)


def _below(root: Path) -> Iterator[File]:
    def refuse(error: OSError) -> None:
        raise error

    visited = set()
    for folder, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        visited.add(os.path.realpath(folder))
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith((".", "__MACOSX"))
            and os.path.realpath(Path(folder, name)) not in visited
        )
        for path in (Path(folder, name) for name in sorted(names) if is_record_name(name)):
            relative = _printable(path.relative_to(root).as_posix())
            origin = Origin(_printable(str(path)), relative, named=False)
            if path.is_file():
                yield File(path, origin, path.stat().st_size)
            elif not path.exists():
                # A broken link is listed, so that it's reported when it fails to open.
                yield File(path, origin, 0)


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


class _Progress:
    """Reports exactly a file's size, though a zip reads some bytes twice and others never."""

    def __init__(self, size: int, on_bytes: OnBytes | None) -> None:
        self._left = size
        self._on_bytes = on_bytes

    def advance(self, count: int) -> None:
        count = min(count, self._left)
        self._left -= count
        if count and self._on_bytes:
            self._on_bytes(count)


class _ReportingFile(io.RawIOBase):
    def __init__(self, file: IO[bytes], progress: _Progress) -> None:
        self._file = file
        self._progress = progress

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._file.seekable()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._progress.advance(len(data))
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()
