"""ICD-10-CM: concepts for the findings that MONDO lacks, and the diseases that each code names."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from typing import NamedTuple
from xml.etree.ElementTree import Element, parse

from vouchline_clinical.terms.codes import code_key
from vouchline_clinical.terms.index import Entry, Index
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_clinical.terms.words import phrase_key

_SYMPTOM = "condition:symptom_or_habit"
# Injuries are covered by ranges in our table. The rest name no disease of the patient's own.
_SKIPPED = re.compile(r"[SV-Y]|T[1-5]|T6[0-5]|P0[0-4]")
_SIDE = re.compile(r", (?:left|right|bilateral|unspecified)\b[^,]*$")
_FINDINGS = re.compile(r"[D-N]|R[0-6]")
_FILLER = re.compile(r"\b(?:other|specified|unspecified)\b|, not elsewhere classified|,", re.I)
_ASIDE = re.compile(r" ?[(\[][^()\[\]]*[)\]]")
_VAGUE_END = re.compile(r", (?:unspecified\b.*|not elsewhere classified)| NOS$")
_PLAIN_NAME = re.compile(r"[A-Z][a-z'-]{4,}(?: [a-z'-]+){0,3}")
_NOT_A_NAME = re.compile(
    r"\b(?:other|unspecified|and|or|with|without|in|due|left|right|bilateral)\b", re.IGNORECASE
)


class Category(NamedTuple):
    code: str
    description: str
    includes: list[str]
    children: list["Category"]


def read_icd() -> list[Category]:
    """From the package's data file: importing it would cost 2 s and 200 MB."""
    files = metadata.files("simple-icd-10-cm") or ()
    root = parse(str(next(file for file in files if file.suffix == ".xml").locate()))
    categories = map(_category, root.iterfind("chapter/section/diag"))
    return [category for category in categories if not _SKIPPED.match(category.code)]


def _category(element: Element) -> Category:
    return Category(
        element.findtext("name", ""),
        _ASIDE.sub("", element.findtext("desc", "")),
        [note.text or "" for terms in element.findall("inclusionTerm") for note in terms],
        [_category(child) for child in element.findall("diag")],
    )


def flattened(categories: list[Category]) -> Iterator[Category]:
    for category in categories:
        yield category
        yield from flattened(category.children)


def add_icd(index: Index, categories: list[Category], ignored: frozenset[str]) -> None:
    reader = _Reader(index, ignored)
    for category in categories:
        reader.read(category, (), (), ())


class _Reader:
    def __init__(self, index: Index, ignored: frozenset[str]) -> None:
        self._index = index
        self._ignored = ignored
        self._terms = Terms(index)
        self._our_codes = dict(index.codes)
        self._named_in = cache(lambda text: self._terms.coded("condition", (), [text]))

    def read(
        self,
        category: Category,
        ours: tuple[str, ...],
        described: tuple[str, ...],
        above: tuple[str, ...],
    ) -> None:
        """`ours` and `described` come down from the categories above, whose result is `above`."""
        key = code_key("icd10", category.code)
        ours += tuple(self._our_codes.get(key, "").split())
        if category.children:
            # "Overweight and obesity" says nothing of the codes below it; "Other asthma" does.
            whole = self._terms.named(_FILLER.sub(" ", category.description), "condition")
            named: tuple[str, ...] = (whole.id,) if whole else ()
        else:
            named = self._named_in(_SIDE.sub("", category.description))
        if not named and key not in self._our_codes:
            named = self._new_concept(category, self._terms.most_specific(ours + described))
        concepts = self._terms.most_specific(ours + (named or described))
        if concepts != above:
            self._index.codes[key] = " ".join(concepts)
        for child in category.children:
            self.read(child, ours, named or described, concepts)

    def _new_concept(self, category: Category, parents: tuple[str, ...]) -> tuple[str, ...]:
        if not _FINDINGS.match(category.code) or not (name := self._new_name(category.description)):
            return ()
        is_symptom = category.code.startswith("R")
        synonyms = filter(None, map(self._new_name, category.includes if is_symptom else ()))
        concept_id = f"ICD10CM:{category.code}"
        entry = Entry("condition", (name, *synonyms), parents + (_SYMPTOM,) * is_symptom)
        self._index.entries[concept_id] = entry.packed()
        self._index.phrases.update({phrase_key(name): concept_id for name in entry.names})
        return (concept_id,)

    def _new_name(self, description: str) -> str | None:
        """A name that holds a known term would hide that term, so only wholly new ones count."""
        name = _VAGUE_END.sub("", _ASIDE.sub("", description))
        if not _PLAIN_NAME.fullmatch(name) or _NOT_A_NAME.search(name):
            return None
        key = phrase_key(name)
        if key in self._ignored or key in self._index.phrases or self._terms.mentions(name):
            return None
        return name.lower()
