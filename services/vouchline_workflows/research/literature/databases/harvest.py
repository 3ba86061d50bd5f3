"""Gathers a search's records, each once, and compares their number with the reported one."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from vouchline_contracts.views.literature import Refused, Work
from vouchline_shared.sources.failures import SourceUnavailable


class SearchFailed(Exception):
    """Trying again wouldn't help. The message is a clause that says what would."""


@dataclass(frozen=True)
class Page:
    total: int
    works: Sequence[Work]
    cursor: str

    @classmethod
    def of(cls, total: object, records: object, works: Sequence[Work], cursor: str) -> "Page":
        if not isinstance(total, int) or not isinstance(records, list):
            raise SourceUnavailable("bad_answer", retryable=True)
        return cls(total, works, cursor)


@dataclass
class Harvest:
    name: str
    most: int
    progress: Callable[[int], None] | None
    advice: str = "narrow the search, or raise most_hits"
    reported: int | None = None
    works: dict[str, Work] = field(default_factory=dict)
    refused: dict[str, Refused] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def read(self) -> int:
        return len(self.works) + len(self.refused)

    def expect(self, total: int) -> None:
        self.reported = max(total, self.reported or 0)
        if total > self.most:
            raise SearchFailed(
                f"{self.name} has {total:,} hits, more than the limit of {self.most:,};"
                f" {self.advice}"
            )

    def add(self, works: Sequence[Work]) -> None:
        for work in works:
            identity = work.id or work.model_dump_json()
            if work.title or work.abstract or work.doi or work.pmid:
                self.works.setdefault(identity, work)
            else:
                why = "it has no title, abstract, DOI or PMID"
                self.refused[identity] = Refused(where=work.id or "a record", why=why)
        if self.progress:
            self.progress(self.read)

    async def follow(self, page_at: Callable[[str], Awaitable[Page]]) -> None:
        # Crossref gives one cursor for all pages, so only a page with nothing new shows a loop.
        cursor, before = "*", -1
        while cursor and before < self.read:
            before = self.read
            page = await page_at(cursor)
            self.expect(page.total)
            self.add(page.works)
            cursor = page.cursor if self.read < (self.reported or 0) else ""

    def require_all(self) -> None:
        if self.read < (self.reported or 0):
            raise SearchFailed(
                f"{self.name} reported {self.reported:,} hits but gave {self.read:,} different"
                " records; search again, or export the results from its website"
            )
