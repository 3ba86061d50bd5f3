"""Trials' embeddings on disk, by model and text, shared by every index on the machine."""

import hashlib
import logging
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from vouchline_workflows.screening.roles.retrieval.embedder import Embedder, Vector

__all__ = ["VectorCache"]

log = logging.getLogger(__name__)

_SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS vectors (text_digest BLOB PRIMARY KEY, vector BLOB NOT NULL);
"""


class VectorCache:
    """A cache that can't be used costs time, never a result. Keep patients' text out of it."""

    def __init__(self, path: Path, embedder: Embedder) -> None:
        self._path = path
        self._embedder = embedder
        self._warned = False

    def embed(self, texts: list[str]) -> list[Vector]:
        digests = [hashlib.sha256(text.encode()).digest() for text in texts]
        stored = self._read(digests)
        fresh = {
            digest: self._embedder.embed(text).astype("<f2").tobytes()
            for digest, text in dict(zip(digests, texts, strict=True)).items()
            if digest not in stored
        }
        if fresh:
            self._write(fresh)
        stored |= fresh
        return [np.frombuffer(stored[digest], "<f2").astype(np.float32) for digest in digests]

    def _read(self, digests: list[bytes]) -> dict[bytes, bytes]:
        query = "SELECT text_digest, vector FROM vectors WHERE text_digest = ?"
        try:
            with closing(self._connect()) as database:
                return dict(row for key in digests for row in database.execute(query, [key]))
        except (sqlite3.Error, OSError) as error:
            self._recover(error)
            return {}

    def _write(self, vectors: dict[bytes, bytes]) -> None:
        try:
            with closing(self._connect()) as database, database:
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())
        except (sqlite3.Error, OSError) as error:
            self._recover(error)

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._path)
        try:
            database.executescript(_SETUP)
        except sqlite3.Error:
            database.close()
            raise
        return database

    def _recover(self, error: Exception) -> None:
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            for suffix in ("", "-wal", "-shm"):
                with suppress(OSError):
                    Path(f"{self._path}{suffix}").unlink()
        if not self._warned:
            self._warned = True
            log.warning("The embedding cache %s could not be used: %s", self._path, error)
