"""Checks a draft's references and quotations, without a stack."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from vouchline_contracts.model import Model
from vouchline_contracts.views.literature import Work
from vouchline_sdk.cli import print_result, progress_bar
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import read_bytes
from vouchline_shared.prose import counted
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_workflows.research.commands.literature.draft_citations import Citation
from vouchline_workflows.research.commands.literature.draft_entries import entries_for
from vouchline_workflows.research.commands.literature.draft_quotations import (
    QuotationCheck,
    Source,
    check_quotation,
)
from vouchline_workflows.research.commands.literature.drafts import Draft, read_draft
from vouchline_workflows.research.literature.bibliography import CitationCheck, Paper
from vouchline_workflows.research.literature.citations import check_citation
from vouchline_workflows.research.literature.contents import MOST_BYTES
from vouchline_workflows.research.literature.databases import Databases
from vouchline_workflows.research.literature.exports import read_export
from vouchline_workflows.research.literature.papers import abstract_of, owner_of, read_paper
from vouchline_workflows.research.literature.saved_lookups import SavedLookups

_FAILED_FETCHES_BEFORE_GIVING_UP = 2
Paths = Annotated[Sequence[Path], Parameter(consume_multiple=1)]


class ReferenceCheck(CitationCheck):
    key: str
    name: str
    title: str
    doi: str
    cited: bool

    @property
    def is_sound(self) -> bool:
        return self.identity == "matches" and self.standing in ("clean", "corrected")


class Unresolved(Model):
    citation: str
    where: str
    message: str


class Report(Model):
    ok: bool
    references: tuple[ReferenceCheck, ...]
    without_entry: tuple[Unresolved, ...]
    never_cited: tuple[str, ...]
    quotations: tuple[QuotationCheck, ...]
    # Quotations with no citation beside them, which may be of no publication.
    unchecked: tuple[str, ...]
    # Records of the bibliography that couldn't be read, or a draft without citations.
    problems: tuple[str, ...]
    # Texts that weren't used. They matter only where a quotation is unknown.
    notes: tuple[str, ...]


@dataclass
class _Texts:
    """The works' texts. An open one is fetched once a quotation needs it."""

    works: list[Work]
    databases: Databases | None
    papers: defaultdict[int, list[Paper]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)
    _lacks: dict[int, str] = field(default_factory=dict)
    _failures: list[str] = field(default_factory=list)

    def add(self, path: Path) -> None:
        content = read_bytes(path, MOST_BYTES)
        try:
            paper = read_paper(str(path), content)
        except InputError as error:
            self.notes.append(f"{path} {error}.")
            return
        if (at := owner_of(paper, self.works)) is None:
            self.notes.append(f"{path} fits no one reference; name it after its DOI or its key.")
        else:
            self.papers[at].append(paper)

    async def source(self, at: int) -> Source:
        work, papers = self.works[at], self.papers[at]
        if at not in self._lacks:
            has_all = any(each.extent == "full_text" for each in papers)
            self._lacks[at] = "" if has_all else await self._fetch(work, papers)
            papers += filter(None, [abstract_of(work)])
        return Source(work.short, papers, self._lacks[at])

    async def _fetch(self, work: Work, papers: list[Paper]) -> str:
        """Says why it got no full text."""
        if self.databases is None:
            return "the full text wasn't given with --texts"
        if len(self._failures) >= _FAILED_FETCHES_BEFORE_GIVING_UP:
            return self._failures[-1]
        try:
            if fetched := await self.databases.full_text(work):
                papers.append(read_paper(*fetched))
        except SourceUnavailable as failure:
            self._failures.append(f"Europe PMC gave no answer ({failure.code.replace('_', ' ')})")
            return self._failures[-1]
        except InputError as error:
            return f"Europe PMC's text {error}"
        self._failures.clear()
        if fetched and papers[-1].extent == "full_text":
            return ""
        return "Europe PMC has no open full text, so give one with --texts"


def verify(
    draft: Path,
    /,
    *,
    bibliography: Paths,
    texts: Paths = (),
    lookups: Paths = (),
    offline: bool = False,
) -> None:
    """
    :param texts: The cited papers, as PDF or JATS.
    :param lookups: Files from Crossref or Retraction Watch.
    :param offline: Ask no database.
    """

    async def check() -> Report:
        if offline:
            return await _report(draft, bibliography, texts, lookups, None)
        async with aclosing(Databases.from_environment()) as databases:
            return await _report(draft, bibliography, texts, lookups, databases)

    report = asyncio.run(check())
    print_result(report, *_lines(report))


async def _report(
    file: Path, bibliography: Paths, papers: Paths, lookups: Paths, databases: Databases | None
) -> Report:
    draft = read_draft(*_named(file))
    works, problems = _bibliography(bibliography)
    saved = SavedLookups([_named(path) for path in _files(lookups)])
    texts = list(_files(papers))
    entries, unresolved = _resolve(draft, works)
    if not draft.citations:
        problems.append(f"No citation was recognised in {file}.")
    cited = {at for each in entries.values() for at in each}
    references, known = [], []
    with progress_bar("References") as show:
        for at, work in enumerate(works):
            live = await databases.look_up_work(work) if databases else None
            lookup = saved.look_up(work, live)
            check = check_citation(work, lookup)
            about = {"key": work.id, "name": work.short, "title": work.title, "doi": work.doi}
            references.append(ReferenceCheck(**dict(check), **about, cited=at in cited))
            known.append(_completed(work, lookup.work if lookup else None, check))
            show(at + 1, len(works), "")
    shelf = _Texts(known, databases)
    for path in texts:
        shelf.add(path)
    quotations = []
    for quotation in draft.quotations:
        sources = [
            await shelf.source(entries[each][0])
            if len(entries[each]) == 1
            else Source(str(each), lack="it isn't one entry of the bibliography")
            for each in quotation.citations
        ]
        quotations.append(check_quotation(quotation, sources))
    never_cited = tuple(each.key or each.name for each in references if not each.cited)
    return Report(
        ok=all(each.is_sound for each in references)
        and all(each.outcome == "found" for each in quotations)
        and not (unresolved or never_cited or problems),
        references=tuple(references),
        without_entry=tuple(unresolved),
        never_cited=never_cited,
        quotations=tuple(quotations),
        unchecked=tuple(f'"{each.text}", in {each.where}' for each in draft.unattributed),
        problems=tuple(problems),
        notes=tuple(shelf.notes),
    )


def _named(path: Path | str) -> tuple[str, bytes]:
    return str(path), read_bytes(Path(path), MOST_BYTES)


def _files(paths: Sequence[Path | str]) -> Iterator[Path]:
    for path in map(Path, paths):
        if path.is_dir():
            yield from sorted(each for each in path.rglob("[!.]*") if each.is_file())
        else:
            yield path


def _bibliography(paths: Sequence[Path | str]) -> tuple[list[Work], list[str]]:
    works: list[Work] = []
    problems = []
    for path in paths:
        batch = read_export(*_named(path))
        if batch.failure and not batch.works:
            raise InputError(f"{path}: {batch.failure}.")
        earlier = set(works)
        works += (each for each in batch.works if each not in earlier)
        problems += [f"{path}: {batch.failure}."] if batch.failure else []
        problems += (f"{path}, {each.where}, wasn't read: {each.why}." for each in batch.refused)
    return works, problems


def _resolve(draft: Draft, works: list[Work]) -> tuple[dict[Citation, list[int]], list[Unresolved]]:
    """A bare DOI is a reference in itself, and joins `works` if no entry has it."""
    entries = {each: entries_for(each, works, draft.listed) for each in draft.citations}
    unresolved = []
    for citation, where in draft.citations.items():
        if citation.style == "doi" and not entries[citation]:
            entries[citation] = [len(works)]
            works.append(Work(doi=citation.name))
        elif len(fitting := entries[citation]) != 1:
            names = ", ".join(works[at].id or works[at].short for at in fitting)
            said = f"It fits several entries: {names}." if fitting else "No entry fits it."
            unresolved.append(Unresolved(citation=str(citation), where=where, message=said))
    return entries, unresolved


def _completed(work: Work, registered: Work | None, check: CitationCheck) -> Work:
    if registered is None or check.identity != "matches":
        return work
    return work.completed_by(registered)


def _lines(report: Report) -> Iterator[str]:
    yield "References"
    for each in report.references:
        state = f"{each.identity.replace('_', ' ')}, {each.standing}"
        yield f"  {each.name}{f' ({each.key})' if each.key else ''}: {state}"
        yield f"    {each.message}"
    for title, lines in (
        (
            "Citations without an entry",
            [f"{e.citation}, in {e.where}: {e.message}" for e in report.without_entry],
        ),
        ("Entries never cited", report.never_cited),
        (
            "Quotations",
            [
                f'"{e.quote}", in {e.where}: {e.outcome.replace("_", " ")}\n    {e.message}'
                for e in report.quotations
            ],
        ),
        ("Quotations with no citation beside them", report.unchecked),
        ("Problems", report.problems),
        ("Texts not used", report.notes),
    ):
        if lines:
            yield f"\n{title}"
            yield from (f"  {line}" for line in lines)
    sound = sum(each.is_sound for each in report.references)
    found = sum(each.outcome == "found" for each in report.quotations)
    yield (
        f"\nConfirmed {sound:,} of {counted(len(report.references), 'reference')} and {found:,} of"
        f" {counted(len(report.quotations), 'quotation')}."
        f" {'Nothing is wrong or unknown.' if report.ok else 'The draft needs attention.'}"
    )
    if report.unchecked:
        yield f"Not checked: {counted(len(report.unchecked), 'quotation')} with no citation."
