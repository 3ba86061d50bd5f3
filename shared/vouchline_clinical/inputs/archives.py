"""Opens zip, tar and compressed files, by their content, down to the plain files inside."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import IO

from vouchline_clinical.inputs.scratch import scratch_file
from vouchline_shared.errors import InputError
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.items import Rejection
from vouchline_shared.inputs.streams import DAMAGE, Stream, damaged

_COMPRESSIONS: tuple[tuple[bytes, Callable[[IO[bytes]], io.BufferedIOBase]], ...] = (
    (rb"\x1f\x8b", lambda file: gzip.GzipFile(fileobj=file, mode="rb")),
    (rb"BZh[1-9]1AY", bz2.BZ2File),
    (rb"\xfd7zXZ\x00", lzma.LZMAFile),
)
_COMPRESSION_SUFFIX = re.compile(r"\.(gz|gzip|bz2|xz)$", re.IGNORECASE)
_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
_OFFICE_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}
_NOT_A_RECORD = re.compile(
    r"""(\.|~\$).* | __MACOSX | thumbs\.db | desktop\.ini
    | (licen[cs]es?|copying|copyright|readme|changelog|(sha\d*|md5|check)sums?)([-_. ].*)?
    | .*[-_. ](licen[cs]e|readme)(\.txt|\.md)?
    | (notice|authors|citation|changes|manifest)(\.txt|\.md|\.cff)?
    | .*\.(md5|sha\d+|crc|sig|log) | _SUCCESS""",
    re.IGNORECASE | re.VERBOSE,
)


def is_record_name(name: str) -> bool:
    """False for what travels with records: licences, checksums, hidden files."""
    return not _NOT_A_RECORD.fullmatch(_COMPRESSION_SUFFIX.sub("", name))


@dataclass(frozen=True)
class Origin:
    """An archive's members are addressed like a folder's files: export.zip/Patient.ndjson."""

    where: str
    # The part of `where` below what the user named; for a file that they named, its name.
    relative: str
    named: bool
    layers: int = 0

    @property
    def plain_name(self) -> PurePosixPath:
        return PurePosixPath(_COMPRESSION_SUFFIX.sub("", self.relative))

    def member(self, name: str) -> "Origin":
        relative = name if self.named else f"{self.relative}/{name}"
        return Origin(f"{self.where}/{name}", relative, False, self.layers + 1)


Unpacked = Iterator[tuple[Origin, Stream] | Rejection]


class Unpacker:
    """Unpacks one file on disk. Nothing is extracted under a member's own name."""

    def __init__(self, size: int) -> None:
        self._allowance = max(limits.EXPANSION_BYTES, limits.EXPANSION_RATIO * size)

    def unpack(self, origin: Origin, file: io.BufferedReader) -> Unpacked:
        return self._unpack(origin, file.read1, file if file.seekable() else None)

    def _unpack(
        self, origin: Origin, read: Callable[[int], bytes], seekable: IO[bytes] | None = None
    ) -> Unpacked:
        try:
            if origin.layers > limits.ARCHIVE_LAYERS:
                raise InputError(
                    f"archives are nested deeper than the limit of {limits.ARCHIVE_LAYERS} layers"
                )
            yield from self._by_content(origin, Stream(read), seekable)
        except InputError as error:
            yield Rejection(origin.where, str(error))
        except DAMAGE as error:
            yield Rejection(origin.where, str(damaged(error)))

    def _by_content(self, origin: Origin, stream: Stream, seekable: IO[bytes] | None) -> Unpacked:
        decompress = next((how for mark, how in _COMPRESSIONS if re.match(mark, stream.head)), None)
        if decompress:
            with decompress(io.BufferedReader(stream)) as inner:
                deeper = replace(origin, layers=origin.layers + 1)
                yield from self._unpack(deeper, self._metered(inner))
        elif stream.head[257:262] == b"ustar" and 0 in stream.head[:257]:
            yield from self._tar(origin, stream)
        elif not stream.head.startswith(_ZIP_MARKS):
            yield origin, stream
        elif seekable:
            yield from self._zip(origin, seekable)
        else:
            with scratch_file() as copy:
                shutil.copyfileobj(stream, copy)
                yield from self._zip(origin, copy)

    def _zip(self, origin: Origin, file: IO[bytes]) -> Unpacked:
        try:
            archive = zipfile.ZipFile(file)
        except (RuntimeError, ValueError) as error:
            raise damaged(error) from None
        with archive:
            if _OFFICE_PARTS.intersection(archive.NameToInfo):
                raise InputError("this is a Word or Excel document; save it as plain text")
            for info in archive.infolist():
                name = _member_name(info.filename)
                if name and not info.is_dir():
                    yield from self._zip_member(origin.member(name), archive, info)
                if self._allowance < 0:
                    return

    def _zip_member(
        self, origin: Origin, archive: zipfile.ZipFile, info: zipfile.ZipInfo
    ) -> Unpacked:
        try:
            member = archive.open(info)
        except RuntimeError:
            why = "the file is encrypted or packed by an unusual method; unzip it first"
            yield Rejection(origin.where, why)
        except (*DAMAGE, ValueError) as error:
            yield Rejection(origin.where, str(damaged(error)))
        else:
            with member:
                yield from self._unpack(origin, self._metered(member))

    def _tar(self, origin: Origin, stream: Stream) -> Unpacked:
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_WholeHeader) as archive:
            while info := archive.next():
                # tarfile remembers every header, which adds up over half a million studies.
                vars(archive)["members"].clear()
                name = _member_name(info.name)
                if name and info.isfile() and (member := archive.extractfile(info)):
                    with member:
                        read = self._metered(member) if info.issparse() else _reader(member)
                        yield from self._unpack(origin.member(name), read)

    def _metered(self, file: IO[bytes] | io.BufferedIOBase) -> Callable[[int], bytes]:
        read = _reader(file)

        def metered(size: int) -> bytes:
            data = read(size)
            self._allowance -= len(data)
            if self._allowance < 0:
                raise InputError(
                    f"the archive expands past the limit of {limits.EXPANSION_RATIO} times its "
                    "size; if it is genuine, unpack it first"
                )
            return data

        return metered


class _WholeHeader(tarfile.TarInfo):
    """tarfile takes a missing or broken header for the archive's end, which would hide a loss."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> "_WholeHeader":
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise damaged(error) from None


def _reader(file: IO[bytes] | io.BufferedIOBase) -> Callable[[int], bytes]:
    # read() would discard what it had decompressed when it meets damage.
    return file.read1 if isinstance(file, io.BufferedIOBase) else file.read


def _member_name(path: str) -> str | None:
    parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".", "..")]
    hidden = any(part.startswith(".") or part == "__MACOSX" for part in parts)
    return "/".join(parts) if parts and not hidden and is_record_name(parts[-1]) else None
