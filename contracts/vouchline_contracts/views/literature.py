"""What a literature review's run shows."""

from typing import Literal

from pydantic import AwareDatetime

from vouchline_contracts.model import Model, content_digest
from vouchline_contracts.written import Text, Written

Database = Literal["pubmed", "europepmc", "crossref", "openalex"]


class Work(Model):
    """A bibliographic record, in plain text."""

    # What its source calls it.
    id: str = ""
    title: str = ""
    # Each "Family, Given", or a group's name.
    authors: tuple[str, ...] = ()
    year: int | None = None
    journal: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    # In lower case, from "10." on.
    doi: str = ""
    pmid: str = ""
    # With its "PMC".
    pmcid: str = ""
    abstract: str = ""
    # In the source's words, such as "Randomized Controlled Trial".
    types: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()

    def completed_by(self, other: "Work") -> "Work":
        """Of the same paper. One database may know of a retraction that another doesn't."""
        gaps = {name: getattr(other, name) for name, value in self if not value}
        return self.model_copy(update=gaps | {"types": (*dict.fromkeys(self.types + other.types),)})

    @property
    def short(self) -> str:
        """As a text cites it."""
        title = self.title if len(self.title) <= 40 else self.title[:40].rsplit(" ", 1)[0] + "…"
        first = self.authors[0].partition(",")[0] if self.authors else title or self.doi
        return f"{first}{' et al.' if self.authors[1:] else ''} {self.year or 'undated'}"


class Refused(Model):
    where: str
    why: str


class Batch(Model):
    """What one export or one database gave."""

    # A path, or a database.
    source: str
    format: str = ""
    # Counted apart from parsing, so that a lost record shows.
    read: int = 0
    works: tuple[Work, ...] = ()
    refused: tuple[Refused, ...] = ()
    # The hits that the database reported.
    reported: int | None = None
    query: str = ""
    searched_at: AwareDatetime | None = None
    # Why it gave nothing, or stopped early.
    failure: str | None = None


class Concept(Model):
    name: str
    # Words or phrases. A final * truncates.
    terms: tuple[str, ...]


class Query(Model):
    database: Database
    # In the database's own syntax.
    text: str
    # Further parameters of the request, such as a filter on years.
    parameters: dict[str, str] = {}
    # What the database can't express.
    notes: tuple[str, ...] = ()


Effect = Literal["higher", "lower", "no_difference"]


class Assertion(Written):
    """A claim. Its parts help to find passages, and are read from the text if left out."""

    text: Text
    intervention: Text | None = None
    comparator: Text | None = None
    outcome: Text | None = None
    # Of the outcome with the intervention, against the comparator.
    effect: Effect | None = None


class Strategy(Model):
    question: str
    concepts: tuple[Concept, ...]
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    queries: tuple[Query, ...]
    most_hits: int

    @property
    def rules(self) -> str:
        return content_digest([self.include, self.exclude])[:16]


class Tally(Batch):
    """A batch without its works."""

    parsed: int = 0


class KeyedClaim(Model):
    # From what it asserts, so that rewording it keeps its evidence.
    key: str
    assertion: Assertion
    # The review's question, which stands in when there is no claim.
    is_question: bool = False


class Flow(Model):
    """PRISMA 2020's numbers."""

    identified: dict[str, int]
    unreadable: int
    duplicates: int
    not_screened: int
    screened: int
    excluded: int
    sought: int
    not_retrieved: int
    assessed: int
    # By reason.
    excluded_reports: dict[str, int]
    included: int
    abstract_only: int


class Sentence(Model):
    text: str
    # The ids of the rows that it rests on.
    evidence: tuple[str, ...]


class Answer(Model):
    claim: KeyedClaim
    # What the studies say together, and then a sentence for each passage.
    balance: Sentence
    passages: tuple[Sentence, ...]


class Sifted(Model):
    """Of the records that remain after merging."""

    undecided: int
    include: int
    exclude: int
    disputed: int = 0
    merged: int
    open_pairs: int
    # Since the last inclusion, which helps to judge when to stop.
    excluded_in_a_row: int


class LiteratureView(Model):
    question: str
    path: str
    # The step that waits for a person.
    awaiting: str | None = None
    strategy: Strategy | None = None
    sources: tuple[Tally, ...] = ()
    screening: Sifted | None = None
    # How many are open. They hold the step.
    disagreements: int = 0
    flow: Flow | None = None
    # Once the run has passed every gate.
    answers: tuple[Answer, ...] = ()
    outputs: tuple[str, ...] = ()
    result_digest: str | None = None
