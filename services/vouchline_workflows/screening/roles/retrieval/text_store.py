"""The tantivy index on disk. It holds the documents and the revision, committed together."""

import logging
import math
import shutil
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import orjson
import tantivy
from numpy.typing import NDArray
from tantivy import Filter, Query

from vouchline_shared.errors import VouchlineError
from vouchline_workflows.screening.roles.retrieval.documents import Card, Document
from vouchline_workflows.screening.roles.retrieval.filters import Limits

__all__ = ["TextStore", "term_query", "words"]

log = logging.getLogger(__name__)

# Raise it when the schema, the analyzer or the making of a document changes.
_FORMAT = 2
_WRITER_BYTES = 50_000_000

_ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(Filter.remove_long(40))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.stopword("english"))
    .filter(Filter.stemmer("english"))
    .build()
)


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_unsigned_field("row", indexed=True, fast=True)
    builder.add_text_field("text", tokenizer_name="clinical", index_option="freq")
    builder.add_text_field("concepts", tokenizer_name="raw", index_option="freq")
    builder.add_text_field("families", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("kind", tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("stored", stored=True)
    return builder.build()


_SCHEMA = _schema()


def term_query(field: str, term: str) -> Query:
    return Query.term_query(_SCHEMA, field, term, "freq")


def words(text: str) -> list[str]:
    """The text as the index sees it."""
    return _ANALYZER.analyze(text)


class TextStore:
    """Trials are addressed by row, a number from 0 that stays with a trial across versions."""

    def __init__(self, folder: Path, terminology: str) -> None:
        self._made_with = f"{_FORMAT} {terminology}"
        self.revision = 0
        try:
            self._open(folder)
        except (ValueError, LookupError, TypeError, OSError, struct.error) as error:
            log.warning("Rebuilding the trial index in %s: %s", folder, error)
            shutil.rmtree(folder)
            self._open(folder)

    def _open(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        _check_segments(folder)
        index = tantivy.Index(_SCHEMA, str(folder))
        index.register_tokenizer("clinical", _ANALYZER)
        index.config_reader("manual")
        searcher = index.searcher()
        try:
            writer = index.writer(_WRITER_BYTES, num_threads=1)
        except ValueError as error:
            raise VouchlineError(
                f"The trial index in {folder} can't be written. Is another process using it?"
            ) from error
        for _, address in searcher.search(term_query("kind", "marker"), 1).hits:
            made_with, revision = orjson.loads(searcher.doc(address)["stored"][0])
            if made_with != self._made_with:
                writer.wait_merging_threads()
                raise ValueError("it was made by another release or terminology")
            self.revision = revision
        self._index, self._writer, self._searcher = index, writer, searcher

    def commit(self, documents: Mapping[int, Document], revision: int) -> None:
        """Stores all or nothing. Searches see the documents after `refresh`."""
        try:
            for row, document in documents.items():
                self._writer.delete_documents_by_query(Query.term_query(_SCHEMA, "row", row))
                self._writer.add_document(_indexed(row, document))
            marker = tantivy.Document(kind="marker")
            marker.add_bytes("stored", orjson.dumps([self._made_with, revision]))
            self._writer.delete_documents_by_term("kind", "marker")
            self._writer.add_document(marker)
            self._writer.commit()
        except Exception:
            self._writer.rollback()
            raise

    def refresh(self) -> None:
        self._index.reload()
        self._searcher = self._index.searcher()

    def cards(self, rows: Sequence[int] | None = None) -> Iterator[tuple[int, Card]]:
        """Those of the given rows, or all, in no particular order."""
        searcher = self._searcher
        if rows is None:
            query, most = term_query("kind", "trial"), searcher.num_docs
        else:
            query, most = Query.term_set_query(_SCHEMA, "row", rows), len(rows)
        for _, address in searcher.search(query, max(most, 1), count=False).hits:
            row, fields = orjson.loads(searcher.doc(address)["stored"][0])
            yield row, Card(**fields | {"limits": Limits(*fields["limits"])})

    def rarity(self, field: str, term: str) -> float:
        """BM25's inverse document frequency."""
        having = self._searcher.doc_freq(field, term)
        return math.log1p((max(self._searcher.num_docs - having, 0) + 0.5) / (having + 0.5))

    def scores(self, query: Query, size: int) -> NDArray[np.float64]:
        """The score of every row; 0 where the query doesn't match."""
        hits = self._searcher.search(query, max(size, 1), count=False).hits
        rows = self._searcher.fast_field_values("row", [address for _, address in hits])
        scores = np.zeros(size)
        scores[np.array(rows, np.intp)] = [score for score, _ in hits]
        return scores

    def close(self) -> None:
        self._writer.wait_merging_threads()


def _indexed(row: int, document: Document) -> tantivy.Document:
    indexed = tantivy.Document(
        kind="trial",
        text=document.text,
        concepts=document.concepts,
        families=list(document.families),
    )
    indexed.add_unsigned("row", row)
    indexed.add_bytes("stored", orjson.dumps([row, document.card], default=list))
    return indexed


def _check_segments(folder: Path) -> None:
    """tantivy ends each file with a checksum but never reads it back, so damage would be silent."""
    meta = folder / "meta.json"
    if not meta.exists():
        return
    for segment in orjson.loads(meta.read_bytes())["segments"]:
        for path in folder.glob(segment["segment_id"].replace("-", "") + ".*"):
            content = memoryview(path.read_bytes())
            footer_length, _magic = struct.unpack("<II", content[-8:])
            body, footer = content[: -8 - footer_length], content[-8 - footer_length : -8]
            if zlib.crc32(body) != orjson.loads(footer)["crc"]:
                raise ValueError(f"{path.name} is damaged")
