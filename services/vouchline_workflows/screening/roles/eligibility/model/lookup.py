"""Searches and reads one record's entries. The index lives in memory, for one run."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.roles.eligibility.entries import Entry
from vouchline_workflows.screening.roles.eligibility.passages import Passages
from vouchline_workflows.screening.tools import EntryNumber, RecordLines, RecordQuery

_MOST_FOUND = 8
_NEIGHBOURS = 3
# A record this short, such as a referral note, is shown whole.
_SHORT_RECORD_CHARACTERS = 2000


class Lookup:
    """Entries are numbered from 1."""

    def __init__(self, entries: Sequence[Entry], as_of: datetime, terms: Terms) -> None:
        self.entries = dict(enumerate(entries, 1))
        self._is_short = sum(len(entry.line) for entry in entries) <= _SHORT_RECORD_CHARACTERS
        self._passages = Passages(entries, as_of, terms)

    async def search(self, query: RecordQuery) -> RecordLines:
        """By words, and by concept: "anticoagulant" finds warfarin."""
        if self._is_short:
            return self._lines(self.entries)
        return self._lines(place + 1 for place in self._passages.best(query.words, _MOST_FOUND))

    async def read(self, wanted: EntryNumber) -> RecordLines:
        entry = self.entries.get(wanted.number)
        near = range(wanted.number - _NEIGHBOURS, wanted.number + _NEIGHBOURS + 1)
        return self._lines(
            number
            for number in near
            if entry and number in self.entries and self.entries[number].place == entry.place
        )

    def _lines(self, numbers: Iterable[int]) -> RecordLines:
        return RecordLines(lines={number: self.entries[number].line for number in numbers})
