"""Temporary files that hold only ciphertext. Their keys end with the process."""

import io
import os
import tempfile
from pathlib import Path
from typing import Any, BinaryIO, cast

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

_BLOCK = 16
_KEY_BYTES = 32
_BUFFER_BYTES = 1 << 16


def scratch_file() -> BinaryIO:
    """It has no name on disk."""
    return _buffered(tempfile.TemporaryFile(buffering=0), bytearray(os.urandom(_KEY_BYTES)))


class ScratchFiles:
    """Files with names, for when there are too many to keep open."""

    def __init__(self) -> None:
        self._keys: dict[Path, bytearray] = {}

    def open(self, path: Path) -> BinaryIO:
        """Makes the file if it isn't there."""
        path.touch(0o600)
        key = self._keys.setdefault(path, bytearray(os.urandom(_KEY_BYTES)))
        return _buffered(io.FileIO(path, "r+"), key)


def _buffered(file: io.FileIO, key: bytearray) -> BinaryIO:
    return cast(BinaryIO, io.BufferedRandom(_Encrypted(file, key), _BUFFER_BYTES))


class _Encrypted(io.RawIOBase):
    """AES-CTR, so that a zip's reader can seek. Empty it before writing a place again."""

    def __init__(self, file: io.FileIO, key: bytearray) -> None:
        self._file = file
        self._key = key

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def truncate(self, size: int | None = None) -> int:
        left: int = self._file.truncate(size)
        if not left:
            self._key[:] = os.urandom(_KEY_BYTES)
        return left

    def write(self, data: Any) -> int:
        return self._file.write(self._crypt(self._file.tell(), bytes(data)))

    def readinto(self, buffer: Any) -> int:
        data = self._crypt(self._file.tell(), self._file.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()

    def _crypt(self, position: int, data: bytes) -> bytes:
        block, skipped = divmod(position, _BLOCK)
        stream = Cipher(
            algorithms.AES(bytes(self._key)), modes.CTR(block.to_bytes(_BLOCK))
        ).encryptor()
        stream.update(bytes(skipped))
        return stream.update(data)
