"""Tells which record a paper's file belongs to."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from urllib.parse import unquote

from vouchline_contracts.views.literature import Work
from vouchline_workflows.research.literature.bibliography import Paper
from vouchline_workflows.research.literature.notices import RETRACTED_MARK
from vouchline_workflows.research.literature.papers.blocks import BODY, FRONT
from vouchline_workflows.research.literature.papers.prose import CITING
from vouchline_workflows.research.literature.similarity import words_of

_OPENING_LINES = 12
_LINES_OF_A_TITLE = 4
_SHORTEST_TITLE = 15


def owner_of(paper: Paper, works: Sequence[Work]) -> int | None:
    """Its index, or None if no record fits or different ones do."""
    name = re.sub(r"(?i)(?:\.(?:pdf|n?xml|txt|md|gz))+$", "", unquote(PurePath(paper.source).name))
    titles, named = _titles_of(paper), _key(name)
    by_doi = [at for at, work in enumerate(works) if paper.doi and work.doi == paper.doi]
    # A paper with a DOI of its own isn't the record of another DOI, whatever its title.
    possible = by_doi or [at for at, work in enumerate(works) if not (paper.doi and work.doi)]
    for fitting in (
        by_doi,
        [at for at, work in enumerate(works) if work.doi and _key(work.doi) == named],
        [at for at in possible if _title_key(works[at].title) in titles],
        [at for at in possible if named and named in _names_of(works[at])],
    ):
        if len({(_title_key(works[at].title), works[at].doi) for at in fitting}) == 1:
            return fitting[0]
    return None


def _titles_of(paper: Paper) -> set[str]:
    """The runs of whole lines at its start, since a cited title stands within a sentence."""
    first = paper.sections[0]
    opening = paper.text[: first.end] if first.title in (FRONT, BODY) else ""
    lines = [line for line in opening.split("\n") if line][:_OPENING_LINES]
    runs = [paper.title, first.title]
    for at, line in enumerate(lines):
        runs += (" ".join(lines[at : at + more + 1]) for more in range(_LINES_OF_A_TITLE))
        if CITING.match(line):
            break
    return {key for key in map(_title_key, runs) if len(key) >= _SHORTEST_TITLE}


def _names_of(work: Work) -> set[str]:
    family = work.authors[0].partition(",")[0] if work.authors else ""
    cited = (f"{family}{more}{work.year}" for more in ("", "etal") if family and work.year)
    # A bare row number as id would claim any file named "1.pdf".
    own = "" if work.id.isdigit() else work.id
    names = (own, work.pmid, work.pmid and f"pmid{work.pmid}", work.pmcid, work.title, *cited)
    return set(map(_key, names))


def _title_key(title: str) -> str:
    return _key(RETRACTED_MARK.sub("", title))


def _key(text: str) -> str:
    return "".join(words_of(text))
