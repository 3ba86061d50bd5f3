"""Writes one search strategy in each database's own syntax."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from vouchline_contracts.views.literature import Concept, Database, Query
from vouchline_shared.errors import InputError

# Europe PMC names a language as MEDLINE does, and OpenAlex by ISO 639-1.
_LANGUAGES = {
    name: (medline, iso)
    for name, medline, iso in re.findall(
        r"(\w+) (\w+) (\w+)",
        "arabic ara ar, bulgarian bul bg, catalan cat ca, chinese chi zh, croatian hrv hr,"
        " czech cze cs, danish dan da, dutch dut nl, english eng en, finnish fin fi, french fre fr,"
        " german ger de, greek gre el, hebrew heb he, hindi hin hi, hungarian hun hu,"
        " icelandic ice is, indonesian ind id, italian ita it, japanese jpn ja, korean kor ko,"
        " lithuanian lit lt, norwegian nor no, persian per fa, polish pol pl, portuguese por pt,"
        " romanian rum ro, russian rus ru, serbian srp sr, slovak slo sk, slovenian slv sl,"
        " spanish spa es, swedish swe sv, thai tha th, turkish tur tr, ukrainian ukr uk,"
        " vietnamese vie vi",
    )
}
_OPENALEX_TYPES = {"journal article": "article"} | {
    name: name for name in ("review", "preprint", "letter", "editorial", "book", "dissertation")
}
_CROSSREF_TYPES = {
    "journal article": "journal-article",
    "preprint": "posted-content",
    "book": "book",
    "dissertation": "dissertation",
}
_PUBMED_SHORTEST_STEM = 4


@dataclass
class _Strategy:
    concepts: list[list[str]]
    own: str
    first_year: int | None
    last_year: int | None
    languages: list[str]
    types: list[str]
    notes: list[str] = field(default_factory=list)

    def words(self, written: Callable[[str], str]) -> str:
        return self.own or " AND ".join(_any_of([*map(written, each)]) for each in self.concepts)

    def limited(self, words: str, limits: list[str]) -> str:
        return " AND ".join([f"({words})" if self.own and limits else words, *limits])

    def years(self) -> tuple[int, int] | None:
        is_limited = self.first_year or self.last_year
        return (self.first_year or 1000, self.last_year or 3000) if is_limited else None

    def truncated(self) -> list[str]:
        return [term for terms in self.concepts for term in terms if "*" in term]

    def coded(self, what: str, names: list[str], codes: dict[str, str], whose: str) -> list[str]:
        """All or none, since a limit to some of the alternatives would lose the others."""
        if lacking := [name for name in names if name not in codes]:
            self.notes.append(
                f"The search of {whose} isn't limited by {what}, as there is no filter for"
                f" {', '.join(lacking)}. Apply that limit in screening."
            )
            return []
        return [codes[name] for name in names]


def query_for(
    database: Database,
    concepts: Sequence[Concept],
    *,
    first_year: int | None,
    last_year: int | None,
    languages: Sequence[str],
    types: Sequence[str],
    own: str | None = None,
) -> Query:
    """The limits apply to `own` too. Raises InputError if there is nothing to search for."""
    own = " ".join((own or "").split())
    groups = [] if own else [_terms_of(concept) for concept in concepts]
    if not own and not groups:
        raise InputError("A search needs at least one concept, or a query of your own.")
    strategy = _Strategy(groups, own, first_year, last_year, _cleaned(languages), _cleaned(types))
    text, parameters = _WRITERS[database](strategy)
    return Query(database=database, text=text, parameters=parameters, notes=tuple(strategy.notes))


def _terms_of(concept: Concept) -> list[str]:
    if not (terms := _cleaned(concept.terms)):
        raise InputError(f'The concept "{concept.name}" has no term with a letter or a digit.')
    return terms


def _cleaned(terms: Sequence[str]) -> list[str]:
    """In lower case, where no word is an operator, and without any sign of a query's syntax."""
    plain = (
        re.sub(r"[^\w'*.\-]|(?<![\w])[*.\-']+", " ", term.lower().replace("’", "'"))
        for term in terms
    )
    return list(dict.fromkeys(" ".join(term.split()) for term in plain if re.search(r"\w", term)))


def _any_of(alternatives: Sequence[str]) -> str:
    return f"({' OR '.join(dict.fromkeys(alternatives))})"


def _pubmed(strategy: _Strategy) -> tuple[str, dict[str, str]]:
    limits = []
    if years := strategy.years():
        limits.append(f"{years[0]}:{years[1]}[dp]")
    for names, tag in ((strategy.languages, "la"), (strategy.types, "pt")):
        if names:
            limits.append(_any_of([f'"{name}"[{tag}]' for name in names]))
    if short := [term for term in strategy.truncated() if term.index("*") < _PUBMED_SHORTEST_STEM]:
        strategy.notes.append(
            f"PubMed truncates only after {_PUBMED_SHORTEST_STEM} characters. List the forms of"
            f" {', '.join(short)}."
        )
    return strategy.limited(strategy.words(lambda term: f'"{term}"[tiab]'), limits), {}


def _europe_pmc(strategy: _Strategy) -> tuple[str, dict[str, str]]:
    limits = []
    if years := strategy.years():
        limits.append(f"PUB_YEAR:[{years[0]} TO {years[1]}]")
    codes = {name: both[0] for name, both in _LANGUAGES.items()}
    languages = strategy.coded("language", strategy.languages, codes, "Europe PMC")
    for names, tag in ((languages, "LANG"), (strategy.types, "PUB_TYPE")):
        if names:
            limits.append(_any_of([f'{tag}:"{name}"' for name in names]))
    if phrases := [term for term in strategy.truncated() if len(_words_in(term)) > 1]:
        strategy.notes.append(
            "Europe PMC can't truncate in a phrase, so the words of these may stand apart:"
            f" {', '.join(phrases)}."
        )
    return strategy.limited(strategy.words(_europe_pmc_term), limits), {}


def _europe_pmc_term(term: str) -> str:
    if "*" not in term:
        return f'TITLE_ABS:"{term}"'
    parts = [
        f"TITLE_ABS:{word}" if "*" in word else f'TITLE_ABS:"{word}"' for word in _words_in(term)
    ]
    return f"({' AND '.join(parts)})" if parts[1:] else parts[0]


def _words_in(term: str) -> list[str]:
    return re.findall(r"\w[\w*]*", term)


def _crossref(strategy: _Strategy) -> tuple[str, dict[str, str]]:
    strategy.notes.append(
        "Crossref has no Boolean search, phrases or truncation, and doesn't search abstracts. It"
        " gives every record that has any of the words in its title, authors or journal, so it"
        " suits only rare words."
    )
    strategy.coded("language", strategy.languages, {}, "Crossref")
    types = strategy.coded("type", strategy.types, _CROSSREF_TYPES, "Crossref")
    terms = " ".join(term for each in strategy.concepts for term in each).replace("*", "")
    filters = _filter(
        ("from-pub-date", strategy.first_year),
        ("until-pub-date", strategy.last_year),
        *(("type", each) for each in types),
    )
    return strategy.own or " ".join(dict.fromkeys(terms.split())), filters


def _openalex(strategy: _Strategy) -> tuple[str, dict[str, str]]:
    if truncated := strategy.truncated():
        strategy.notes.append(
            f"OpenAlex can't truncate here, and takes {', '.join(truncated)} as whole words with"
            " their inflections. List the forms that you need."
        )
    if re.search("[,|]", strategy.own):
        strategy.notes.append("Commas and bars became spaces, as they would end OpenAlex's filter.")
    codes = {name: both[1] for name, both in _LANGUAGES.items()}
    first, last = strategy.first_year, strategy.last_year
    filters = _filter(
        ("from_publication_date", first and f"{first}-01-01"),
        ("to_publication_date", last and f"{last}-12-31"),
        ("language", "|".join(strategy.coded("language", strategy.languages, codes, "OpenAlex"))),
        ("type", "|".join(strategy.coded("type", strategy.types, _OPENALEX_TYPES, "OpenAlex"))),
    )
    words = strategy.words(lambda term: f'"{term.replace("*", "")}"')
    return re.sub("[,|]", " ", words), filters


def _filter(*limits: tuple[str, str | int | None]) -> dict[str, str]:
    written = ",".join(f"{name}:{value}" for name, value in limits if value)
    return {"filter": written} if written else {}


_WRITERS = {
    "pubmed": _pubmed,
    "europepmc": _europe_pmc,
    "crossref": _crossref,
    "openalex": _openalex,
}
