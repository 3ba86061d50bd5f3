"""Compares a citation with what is registered under its DOI, and says how the work stands."""

from typing import Literal

from vouchline_contracts.views.literature import Work
from vouchline_shared.prose import joined
from vouchline_workflows.research.literature.bibliography import (
    CitationCheck,
    Lookup,
    Notice,
    RetractionStatus,
)
from vouchline_workflows.research.literature.notices import is_notice, says_retracted
from vouchline_workflows.research.literature.similarity import is_same_author, is_same_title

Identity = Literal["matches", "differs", "not_found", "no_doi", "unknown"]

_GRAVEST_FIRST: tuple[tuple[str, RetractionStatus, str], ...] = (
    ("retraction", "retracted", "was retracted or withdrawn"),
    ("concern", "concern", "has an expression of concern or a partial retraction"),
    ("correction", "corrected", "has a correction"),
)


def check_citation(cited: Work, lookup: Lookup | None) -> CitationCheck:
    """`lookup` is None if nobody was asked."""
    registered = lookup.work if lookup and lookup.outcome == "found" else None
    identity, of_identity = _identity(cited, lookup, registered)
    standing, of_standing = _standing(cited, lookup, registered)
    return CitationCheck(
        identity=identity,
        standing=standing,
        notices=lookup.notices if lookup else (),
        message=f"{of_identity} {of_standing}",
        is_slight=identity == "differs" and _differs_slightly(cited, registered),
    )


def _differs_slightly(cited: Work, registered: Work | None) -> bool:
    if not (registered and _has_same_title(cited, registered)):
        return False
    has_author = bool(cited.authors and registered.authors) and _has_author(cited, registered)
    return has_author or bool(cited.year) and _has_same_year(cited, registered)


def _identity(cited: Work, lookup: Lookup | None, registered: Work | None) -> tuple[Identity, str]:
    if lookup is None and not cited.doi:
        return "no_doi", "It has no DOI, so it wasn't compared with a registry."
    if lookup is None:
        return "unknown", f"The DOI {cited.doi} wasn't looked up."
    why = f": {lookup.source}." if lookup.source else "."
    name = lookup.doi or (f"PMID {cited.pmid}" if cited.pmid else cited.pmcid)
    if lookup.outcome == "not_found":
        return "not_found", f"The DOI {lookup.doi} wasn't found{why}"
    if registered is None:
        return "unknown", f"What is registered under {name} is unknown{why}"
    return _compared(cited, registered, f"The record of {name}", lookup.source)


def _compared(cited: Work, registered: Work, record: str, source: str) -> tuple[Identity, str]:
    record += f" in {source}" if source else ""
    same, differing, skipped = [], [], []
    for name, ours, theirs, agrees in (
        ("title", cited.title, registered.title, _has_same_title),
        ("first author", "".join(cited.authors[:1]), "".join(registered.authors[:1]), _has_author),
        ("year", cited.year, registered.year, _has_same_year),
    ):
        if not ours or not theirs:
            skipped.append((name, "record" if ours else "citation"))
        elif agrees(cited, registered):
            same.append(name)
        elif name == "title" and cited.title.startswith("[") and cited.title.rstrip(".")[-1] == "]":
            skipped.append(("untranslated title", "citation"))
        else:
            differing.append(f'the {name} "{theirs}", not "{ours}"')
    remarks = "".join(
        f" The {lacking} has no {joined(names, 'or')} to compare."
        for lacking in ("citation", "record")
        if (names := [name for name, whose in skipped if whose == lacking])
    )
    if differing:
        return "differs", f"{record} has {'; '.join(differing)}.{remarks}"
    if "year" in same and cited.year != registered.year:
        remarks += f" Its year is {registered.year}; online and print dates can differ that much."
    if same:
        return "matches", f"{record} agrees in {joined(same)}.{remarks}"
    if cited.title or cited.authors or cited.year:
        return "unknown", f"{record} couldn't be compared.{remarks}"
    return "matches", f'{record} is {registered.short}, "{registered.title}".{remarks}'


def _has_same_title(cited: Work, registered: Work) -> bool:
    return is_same_title(cited.title, registered.title)


def _has_author(cited: Work, registered: Work) -> bool:
    """Sources disagree on whether a group stands before its members."""
    ours, theirs = (
        {work.authors[0], next((each for each in work.authors if "," in each), work.authors[0])}
        | ({each for each in work.authors if "," not in each} if "," not in rival else set())
        for work, rival in ((cited, registered.authors[0]), (registered, cited.authors[0]))
    )
    return any(is_same_author(one, other) for one in ours for other in theirs)


def _has_same_year(cited: Work, registered: Work) -> bool:
    """Print can follow the online date by years, which the volume then confirms."""
    is_same_volume = cited.volume and cited.volume == registered.volume
    return -1 <= (cited.year or 0) - (registered.year or 0) <= (2 if is_same_volume else 1)


def _standing(
    cited: Work, lookup: Lookup | None, registered: Work | None
) -> tuple[RetractionStatus, str]:
    notices = lookup.notices if lookup else ()
    is_another = bool(
        registered and cited.title and registered.title and not _has_same_title(cited, registered)
    )
    subject = f"The work under that {'DOI' if cited.doi else 'number'}" if is_another else "It"
    records = [cited, *([registered] if registered else [])]
    for kind, standing, said in _GRAVEST_FIRST:
        if of_kind := [each for each in notices if each.kind == kind]:
            return standing, f"{subject} {said}{_pointers(of_kind)}."
        if kind == "retraction" and says_retracted(records):
            return standing, "Its record marks it as retracted or withdrawn."
    if lookup and lookup.notices_known and registered and not is_another:
        if is_notice(records):
            return "clean", "It is the notice of another work's retraction."
        return "clean", "No retraction, concern or correction is registered."
    return "unknown", "Whether it was retracted or corrected is unknown."


def _pointers(notices: list[Notice]) -> str:
    each = (", ".join(filter(None, (notice.date, notice.doi))) for notice in notices)
    written = "; ".join(filter(None, each))
    return f" ({written})" if written else ""
