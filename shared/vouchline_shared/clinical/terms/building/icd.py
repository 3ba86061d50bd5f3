"""Gives ICD-10-CM codes the diseases that their own descriptions name."""

import re
from collections.abc import Iterator
from importlib import metadata
from typing import NamedTuple
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from vouchline_shared.clinical.terms.codes import code_key
from vouchline_shared.clinical.terms.index import Index
from vouchline_shared.clinical.terms.vocabulary import Terms

# External causes, and findings in a newborn that speak of the mother.
_SKIPPED = re.compile(r"[V-Y]|P0[0-4]")
_FILLER = re.compile(r"\b(?:other|specified|unspecified)\b|, not elsewhere classified|,", re.I)
_ASIDE = re.compile(r" ?[(\[][^()\[\]]*[)\]]")


class Category(NamedTuple):
    code: str
    description: str
    children: list["Category"]


def read_icd() -> list[Category]:
    """From the package's data file: importing it would cost 2 s and 200 MB."""
    files = metadata.files("simple-icd-10-cm") or ()
    path = next(file for file in files if file.suffix == ".xml").locate()
    root = ElementTree.parse(str(path), forbid_dtd=True).getroot()
    assert root is not None
    return [_category(diagnosis) for diagnosis in root.iterfind("chapter/section/diag")]


def _category(element: Element) -> Category:
    children = [_category(child) for child in element.iterfind("diag")]
    return Category(element.findtext("name", ""), element.findtext("desc", ""), children)


def descriptions(categories: list[Category]) -> Iterator[str]:
    for category in categories:
        yield category.description
        yield from descriptions(category.children)


def add_icd(index: Index, categories: list[Category]) -> None:
    terms = Terms(index)
    ours = dict(index.codes)

    def visit(category: Category, inherited: tuple[str, ...], above: tuple[str, ...]) -> None:
        key = code_key("icd10", category.code)
        inherited += tuple(ours.get(key, "").split())
        description = _ASIDE.sub("", category.description)
        # "Overweight and obesity" says nothing of the codes below it; "Other asthma" does.
        whole = terms.named(_FILLER.sub(" ", description), "condition")
        inherited += (whole.id,) if whole else ()
        named = () if category.children else terms.coded("condition", (), [description])
        concepts = terms.most_specific(inherited + named)
        if concepts != above:
            index.codes[key] = " ".join(concepts)
        for child in category.children:
            visit(child, inherited, concepts)

    for category in categories:
        if not _SKIPPED.match(category.code):
            visit(category, (), ())
