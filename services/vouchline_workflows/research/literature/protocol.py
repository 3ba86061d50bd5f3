"""A literature review, as its author describes it."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from vouchline_contracts.views.literature import Assertion, Database
from vouchline_contracts.views.research import Named, Source, as_source
from vouchline_contracts.written import Text, Word, Written, listed
from vouchline_workflows.research.study.contract import Output, as_claim, one_or_more, or_empty

REVIEW_TASKS = ("literature", "literature_review")
Texts = Annotated[tuple[Text, ...], BeforeValidator(listed), Field(max_length=500)]
Year = Annotated[int, Field(ge=1500, le=2200)]


def _as_database(value: object) -> object:
    return value.lower().replace(" ", "") if isinstance(value, str) else value


AnyDatabase = Annotated[Database, BeforeValidator(_as_database)]


class Export(Source):
    """With what the database said when the file was saved."""

    hits: int | None = Field(default=None, ge=0)
    query: Text | None = None


class SearchPlan(Written):
    question: Text
    # Each with its synonyms.
    concepts: Annotated[dict[Word, Texts], BeforeValidator(or_empty)] = {}
    include: Texts = ()
    exclude: Texts = ()
    first_year: Year | None = None
    last_year: Year | None = None
    languages: Texts = ()
    publication_types: Texts = ()
    databases: Annotated[tuple[AnyDatabase, ...], BeforeValidator(listed)] = ()
    # In place of those made from the concepts.
    queries: Annotated[dict[AnyDatabase, Text], BeforeValidator(or_empty)] = {}
    most_hits: int = Field(default=5000, ge=1, le=50_000)

    @property
    def searched(self) -> tuple[Database, ...]:
        return tuple(dict.fromkeys((*self.databases, *self.queries)))


class ReviewOutputs(Written):
    summary: Output = "results/review.html"
    # By default these go beside the summary.
    evidence_table: Output | None = None
    flow_diagram: Output | None = None
    decisions: Output | None = None
    ris: Output | None = None
    bibtex: Output | None = None
    csv: Output | None = None
    crate: Output | None = None


class ReviewProtocol(SearchPlan):
    task: Literal["literature", "literature_review"] = "literature"
    imports: Annotated[
        tuple[Annotated[Export, BeforeValidator(as_source)], ...], BeforeValidator(one_or_more)
    ] = ()
    full_texts: Annotated[tuple[Named, ...], BeforeValidator(one_or_more)] = ()
    # Saved answers of Crossref, and Retraction Watch's table.
    lookups: Annotated[tuple[Named, ...], BeforeValidator(one_or_more)] = ()
    offline: bool = False
    claims: Annotated[
        tuple[Annotated[Assertion, BeforeValidator(as_claim)], ...],
        BeforeValidator(one_or_more),
        Field(max_length=100),
    ] = ()
    outputs: Annotated[ReviewOutputs, BeforeValidator(or_empty)] = ReviewOutputs()

    @property
    def sources(self) -> tuple[Source, ...]:
        return (*self.imports, *self.full_texts, *self.lookups)

    @model_validator(mode="after")
    def _can_be_carried_out(self) -> Self:
        if not (self.searched or self.imports):
            raise ValueError("name `databases` to search, or `imports` to read")
        if not self.concepts and {*self.databases} - {*self.queries}:
            raise ValueError("a search needs `concepts`, or its own line under `queries`")
        for name, terms in self.concepts.items():
            if not all(any(map(str.isalnum, each)) for each in terms or [name]):
                raise ValueError(f"a term of {name} has no letter or digit")
        if not all(map(str.strip, self.queries.values())):
            raise ValueError("a line under `queries` is empty")
        if self.offline and (self.searched or any(each.url for each in self.sources)):
            raise ValueError("an offline review can't search or download")
        if self.first_year and self.last_year and self.first_year > self.last_year:
            raise ValueError("first_year is after last_year")
        return self
