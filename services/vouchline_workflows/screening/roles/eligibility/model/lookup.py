"""Searches and reads one record's entries. The index lives in memory, for one run."""

from collections.abc import Iterable, Sequence

import tantivy
from tantivy import Filter, Occur, Query

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.roles.eligibility.model.entries import Entry
from vouchline_workflows.screening.tools import EntryNumber, RecordLines, RecordQuery

_MOST_FOUND = 8
_NEIGHBOURS = 3
# A record this short, such as a referral note, is shown whole.
_SHORT_RECORD_CHARACTERS = 2000
_WORDS = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(Filter.lowercase())
    .filter(Filter.stopword("english"))
    .filter(Filter.stemmer("english"))
    .build()
)


class Lookup:
    """Entries are numbered from 1."""

    def __init__(self, entries: Sequence[Entry], terms: Terms) -> None:
        self.entries = dict(enumerate(entries, 1))
        self._terms = terms
        self._is_short = sum(len(entry.line) for entry in entries) <= _SHORT_RECORD_CHARACTERS
        builder = tantivy.SchemaBuilder()
        builder.add_unsigned_field("number", stored=True)
        builder.add_text_field("tokens", tokenizer_name="raw", index_option="freq")
        self._index = tantivy.Index(builder.build())
        writer = self._index.writer(heap_size=15_000_000, num_threads=1)
        for number, entry in self.entries.items():
            concepts = {*entry.concepts, *self._concepts(entry.text)}
            families = concepts.union(*map(terms.ancestors, concepts))
            document = tantivy.Document(tokens=[*_WORDS.analyze(entry.text), *families])
            document.add_unsigned("number", number)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()

    async def search(self, query: RecordQuery) -> RecordLines:
        """By words, and by concept: "anticoagulant" finds warfarin."""
        if self._is_short:
            return self._lines(self.entries)
        clauses = [
            (Occur.Should, Query.term_query(self._index.schema, "tokens", token, "freq"))
            for token in sorted({*_WORDS.analyze(query.words), *self._concepts(query.words)})
        ]
        searcher = self._index.searcher()
        hits = searcher.search(Query.boolean_query(clauses), _MOST_FOUND).hits
        return self._lines(searcher.doc(address)["number"][0] for _, address in hits)

    async def read(self, wanted: EntryNumber) -> RecordLines:
        entry = self.entries.get(wanted.number)
        near = range(wanted.number - _NEIGHBOURS, wanted.number + _NEIGHBOURS + 1)
        return self._lines(
            number
            for number in near
            if entry and number in self.entries and self.entries[number].place == entry.place
        )

    def _concepts(self, text: str) -> set[str]:
        return {mention.concept.id for mention in self._terms.mentions(text)}

    def _lines(self, numbers: Iterable[int]) -> RecordLines:
        return RecordLines(lines={number: self.entries[number].line for number in numbers})
