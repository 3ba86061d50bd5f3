"""Finds the entry of the bibliography that a draft's citation means."""

import re
from collections.abc import Mapping, Sequence

from vouchline_contracts.views.literature import Work
from vouchline_workflows.research.commands.literature.draft_citations import Citation
from vouchline_workflows.research.literature.fields import doi_in, is_group
from vouchline_workflows.research.literature.similarity import is_same_author, words_of


def entries_for(citation: Citation, works: Sequence[Work], listed: Mapping[int, str]) -> list[int]:
    """Their indexes. More than one means that the citation is ambiguous."""
    if citation.style == "number":
        number = int(citation.name)
        if listed:
            return _as_listed(listed.get(number, ""), works)
        return [number - 1] if number <= len(works) else []
    if citation.style == "author_year":
        return _by_author_and_year(citation, works)
    by_key = [at for at, work in enumerate(works) if work.id == citation.name]
    doi = doi_in(citation.name)
    return by_key or [at for at, work in enumerate(works) if doi and work.doi == doi][:1]


def _as_listed(line: str, works: Sequence[Work]) -> list[int]:
    doi, words = doi_in(line), "".join(words_of(line))
    titles = ["".join(words_of(work.title)) for work in works]
    # An entry with another DOI than the printed one would be checked in its place.
    fitting = [
        at
        for at, work in enumerate(works)
        if (work.doi == doi if doi and work.doi else titles[at] and titles[at] in words)
    ]
    longest = max((len(titles[at]) for at in fitting), default=0)
    return [at for at in fitting if len(titles[at]) == longest]


def _by_author_and_year(citation: Citation, works: Sequence[Work]) -> list[int]:
    names = re.split(r",? (?:et\.? al\.?|and colleagues)|,? (?:and|&) |, ", citation.name)
    year, letter = int(citation.year[:4]), citation.year[4:]
    dated = [at for at, work in enumerate(works) if work.year == year and work.authors]
    fitting = [at for at in dated if _is_named(works[at].authors[0], names[0])]
    # A sentence's first word can look like a first author: "However, Smith and Lee (2019)".
    if not fitting and names[2:] and names[1]:
        names = names[1:]
        fitting = [at for at in dated if _is_named(works[at].authors[0], names[0])]
    fitting = [at for at in fitting if _has_authors(works[at], names)] or fitting
    if letter and fitting[1:]:
        # APA letters a year's works in the order of their titles.
        fitting.sort(key=lambda at: words_of(re.sub(r"(?i)^(?:an?|the) ", "", works[at].title)))
        return fitting[ord(letter) - ord("a") :][:1]
    return fitting


def _has_authors(work: Work, names: list[str]) -> bool:
    if not names[-1]:
        return len(work.authors) > 2
    return len(work.authors) == len(names) and all(map(_is_named, work.authors, names))


def _is_named(author: str, name: str) -> bool:
    if "," in author and not is_group(author):
        return is_same_author(author, f"{name},")
    initials = "".join(word[0] for word in author.split() if word[0].isupper())
    return name == initials or is_same_author(author, name)
