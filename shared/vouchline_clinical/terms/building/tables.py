"""Reads our own tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from importlib import resources
from itertools import product

from vouchline_clinical.terms.analytes import Conversion
from vouchline_clinical.terms.building.draft import Draft, Trust
from vouchline_clinical.terms.codes import code_key
from vouchline_clinical.terms.index import Domain
from vouchline_clinical.terms.words import normal_word


def rows(table: str, columns: int) -> Iterator[list[str]]:
    path = resources.files("vouchline_clinical.terms") / "tables" / table
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            cells = line.split("\t")
            yield cells + [""] * (columns - len(cells))


def items(cell: str) -> list[str]:
    """Splits at semicolons, and spells out choices: "{heart|cardiac} failure"."""
    return [
        " ".join("".join(choice).split())
        for item in cell.split(";")
        if item.strip()
        for choice in product(*(part.split("|") for part in re.split("[{}]", item)))
    ]


def add_concepts(draft: Draft, domain: Domain, table: str) -> None:
    """A row extends the concept that already has its name, unless the name starts with "+"."""
    table_rows = list(rows(table, 4))
    known_ids = [
        None if row[0].startswith("+") else draft.find(domain, row[0].rpartition(" = ")[2])
        for row in table_rows
    ]
    ids = {}
    for known_id, (written, _, synonyms, codes) in zip(known_ids, table_rows, strict=True):
        name = written.removeprefix("+").partition(" = ")[0]
        concept_id = ids[name] = draft.add(domain, name, Trust.OURS, known_id)
        names = draft.nodes[concept_id].names
        names.insert(0, names.pop(names.index(name)))
        for synonym in items(synonyms):
            draft.name(concept_id, synonym, Trust.OURS)
        add_codes(draft, concept_id, codes)
    for concept_id, (_, parents, *_) in zip(ids.values(), table_rows, strict=True):
        node = draft.nodes[concept_id]
        for parent in items(parents):
            parent_id = parent if parent in draft.nodes else ids[parent.removeprefix("-")]
            (node.disowned if parent.startswith("-") else node.parents).append(parent_id)


def add_codes(draft: Draft, concept_id: str, cell: str) -> None:
    """Reads "sct 123 456; icd10 I20-I25; icd9 250.?0"."""
    for system, *codes in map(str.split, filter(str.strip, cell.split(";"))):
        for written in codes:
            for code in _spelled_out(written) if system.startswith("icd") else [written]:
                key = code_key(system, code)
                draft.index.codes[key] = f"{draft.index.codes.get(key, '')} {concept_id}".strip()


def _spelled_out(written: str) -> list[str]:
    written = written.replace(".", "")
    if "?" in written:
        return [written.replace("?", digit) for digit in "0123456789"]
    if span := re.fullmatch(r"([A-Z]?)(\d+)-\1(\d+)", written):
        letter, low, high = span.groups()
        return [f"{letter}{number:0{len(low)}}" for number in range(int(low), int(high) + 1)]
    return [written]


def add_analytes(draft: Draft) -> None:
    for key, names, unit_cell, normal, ranges, days, loinc, specimen in rows("analytes.tsv", 8):
        name, *synonyms = items(names)
        draft.add("measurement", name, Trust.OURS, key)
        for synonym in synonyms:
            draft.name(key, synonym, Trust.OURS)
        add_codes(draft, key, f"loinc {loinc}")
        unit, *others = (part.strip() for part in unit_cell.split(";"))
        kind = unit if unit in ("ordinal", "qualitative") else "quantity"
        plausible, _, possible = ranges.partition("; ")
        draft.index.analytes[key] = {
            "id": key,
            "name": name,
            "kind": kind,
            "unit": unit if kind == "quantity" else "",
            "specimen": specimen or None,
            "look_back_days": float(days) if days else None,
            "conversions": [tuple(_conversion(other)) for other in others],
            **_limits("normal", normal),
            **_limits("plausible", plausible),
            **_limits("possible", possible.removeprefix("0,") or plausible),
            "may_be_zero": possible.startswith("0,"),
        }


def _conversion(written: str) -> Conversion:
    """Reads "umol/L=0.0113", "~degF=0.5556,-17.78". A tilde marks an unusual unit."""
    unit, _, numbers = written.partition("=")
    factor, _, offset = numbers.partition(",")
    above, _, below = factor.partition("/")
    size = float(above) / float(below or 1)
    return Conversion(unit.lstrip("~"), size, float(offset or 0), usual=unit[0] != "~")


def _limits(name: str, written: str) -> dict[str, float]:
    low, _, high = written.partition("..")
    return {f"{name}_{side}": float(n) for side, n in (("low", low), ("high", high)) if n}


def non_terms(kind: str) -> list[str]:
    return [name for row in rows("non_terms.tsv", 2) if row[0] == kind for name in items(row[1])]


def entry_words(known_prose: list[str]) -> dict[str, str]:
    """What each word may do in a coded entry. `known_prose` is what describes diseases."""
    listed: dict[str, set[str]] = defaultdict(set)
    for kind, words in rows("entry_words.tsv", 2):
        listed[kind].update(map(normal_word, words.split()))
    ours = [
        " ".join(items(f"{row[0]};{row[2]}"))
        for table in ("conditions.tsv", "procedures.tsv")
        for row in rows(table, 4)
    ]
    found = set(
        map(normal_word, set(re.findall(r"\b[a-z]{3,}", " ".join(known_prose + ours).lower())))
    )
    listed["describing"] |= found - listed.pop("governing")
    return {kind: " ".join(sorted(words)) for kind, words in listed.items()}
