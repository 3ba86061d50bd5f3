"""Gives each included record its text, and proposes passages for each claim."""

from collections.abc import Iterator, Mapping, Sequence

from vouchline_contracts.views.literature import Assertion, KeyedClaim, Refused, Strategy, Work
from vouchline_shared.errors import InputError
from vouchline_shared.prose import some_of
from vouchline_workflows.research.literature.appraisal import row_for
from vouchline_workflows.research.literature.artifacts import (
    Extraction,
    Reading,
    Readings,
    Retrieval,
)
from vouchline_workflows.research.literature.bibliography import Paper
from vouchline_workflows.research.literature.citations import check_citation
from vouchline_workflows.research.literature.papers import abstract_of, owner_of, read_paper
from vouchline_workflows.research.literature.reading.assertions import completed
from vouchline_workflows.research.literature.reading.designs import participants_in, study_type_of
from vouchline_workflows.research.literature.reading.proposals import propose
from vouchline_workflows.research.literature.saved_lookups import SavedLookups
from vouchline_workflows.research.literature.screening import Screening
from vouchline_workflows.research.literature.similarity import is_same_title
from vouchline_workflows.research.roles.librarian.domain.claim_keys import key_of

# With their names. None for one that couldn't be downloaded.
Files = Sequence[tuple[str, bytes | None]]


def readings_of(
    screening: Screening,
    retrievals: Sequence[Retrieval],
    open_texts: Mapping[str, bytes],
    own_texts: Files,
    lookups: Files,
) -> Readings:
    """`open_texts` are by record. The user's own file goes before one."""
    unused: list[Refused] = []
    own, saved = _own_papers(screening, own_texts, unused), _saved(lookups, unused)
    read = []
    for each in retrievals:
        work, note = screening.work(each.record), each.note
        papers = [own[each.record]] if each.record in own else []
        try:
            if each.record in open_texts:
                papers.append(read_paper(each.note, open_texts[each.record]))
        except InputError as error:
            note = f"Its open text wasn't used: it {error}."
        paper = min(papers, key=lambda one: one.extent != "full_text", default=abstract_of(work))
        lookup = saved.look_up(work, each.lookup)
        read.append(
            Reading(
                record=each.record,
                merged=tuple(screening.members[each.record][1:]),
                work=work,
                paper=paper,
                note=paper.source if paper and papers else note,
                study_type=study_type_of(work, paper),
                participants=participants_in(work, paper),
                lookup=lookup,
                citation=check_citation(work, lookup),
            )
        )
    return Readings(read=tuple(read), unused=(*unused, *_unfetched(retrievals, read)))


def _unfetched(retrievals: Sequence[Retrieval], read: Sequence[Reading]) -> Iterator[Refused]:
    """An outage mustn't pass for there being no open text."""
    lacking = [
        (reading.work.short, asked.note)
        for asked, reading in zip(retrievals, read, strict=True)
        if asked.failed and not (reading.paper and reading.paper.extent == "full_text")
    ]
    if lacking:
        yield Refused(
            where=f"Any open text of {some_of(name for name, _ in lacking)}",
            why=f"{lacking[0][1]} To ask again, use `run FILE --reopen screen`",
        )


def extraction_of(
    strategy: Strategy, assertions: Sequence[Assertion], readings: Readings
) -> Extraction:
    asked = {each.text: each for each in assertions or [Assertion(text=strategy.question)]}
    claims = [
        KeyedClaim(key=key_of(each), assertion=each, is_question=not assertions)
        for each in map(completed, asked.values())
    ]
    synonyms = [each.terms for each in strategy.concepts]
    rows = (
        row_for(claim, reading, (each.start, each.end), each.direction)
        for reading in readings.read
        if reading.paper
        for claim in claims
        for each in propose(claim.assertion, reading.paper, synonyms=synonyms)
    )
    return Extraction(claims=tuple(claims), proposed=tuple(rows))


def _own_papers(screening: Screening, files: Files, unused: list[Refused]) -> dict[str, Paper]:
    included = screening.on("include")
    others = [key for key in screening.members if screening.verdict(key) != "include"]
    wanted, unwanted = ([*map(screening.work, keys)] for keys in (included, others))
    found: dict[str, Paper] = {}
    for name, content in files:
        try:
            paper = read_paper(name, _present(content))
            if key := _owner(paper, included, wanted, unwanted):
                if key in found:
                    raise InputError(f"belongs to the same record as {found[key].source}")
                found[key] = paper
        except InputError as error:
            unused.append(Refused(where=name, why=f"it {error}"))
    return found


def _owner(
    paper: Paper, keys: Sequence[str], wanted: Sequence[Work], unwanted: Sequence[Work]
) -> str | None:
    works = [*wanted, *unwanted]
    place, best = owner_of(paper, wanted), owner_of(paper, works)
    if place is None and best is None and owner_of(paper, unwanted) is None:
        raise InputError("has no one record's DOI or title; name the file after the DOI")
    if place is None:
        return None
    # Named "Smith 2020", an excluded paper's file also fits an included Smith of that year.
    is_anothers = best is not None and not (
        best == place or is_same_title(works[best].title, works[place].title)
    )
    return None if is_anothers else keys[place]


def _saved(files: Files, unused: list[Refused]) -> SavedLookups:
    saved = SavedLookups([])
    for name, content in files:
        try:
            saved.add(name, _present(content))
        except InputError as error:
            unused.append(Refused(where=name, why=f"it {error}"))
    return saved


def _present(content: bytes | None) -> bytes:
    if content is None:
        raise InputError("couldn't be downloaded, or doesn't match its checksum")
    return content
