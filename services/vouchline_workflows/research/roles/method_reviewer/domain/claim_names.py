"""Finds the names in a claim and puts a mark in place of each.

A level may be called "no" or "inhibitor", a gene "up", and either a gene set. Once marked, none
can be taken for a word of the sentence.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from vouchline_contracts.views.study import Claim
from vouchline_workflows.research.messages import compared, unversioned
from vouchline_workflows.research.roles.method_reviewer.domain.claim_statements import (
    FIRST_SUBJECT,
    LEVEL,
    MARKS,
    PREDICATE,
    REFERENCE,
)
from vouchline_workflows.research.study.artifacts import AnalysisPlan, Prepared
from vouchline_workflows.research.study.frames import columns_of

_OTHER = "\ue002"
_WORD = re.compile(r"\w+(?:[.:-]\w+)*")
_LIKE_A_GENE = re.compile(r"[A-Z][A-Za-z]*\d[\w.-]*|[A-Z]{3,}")
_NO_GENES = re.compile(
    r"(?i)\w{0,3}RNAs?(?:-seq)?|DNA|FDR|LFC|PCA|DEG|PCR|TPM|CPM|PMID|DOI|Log2\w*"
)
_COMMON = re.compile(
    r"(?i)a|an|as|at|by|h|if|in|is|it|of|on|or|p|so|to|was|we|and|are|for|the|genes?"
    r"|[-+]?\d[\d.,e+-]*"
)
_IN = re.compile(
    r"(?i)(?<!increase )(?<!decrease )(?<!change )(?<!difference )"
    r"\b(?:in|with|after|by|at|on|upon|under|than|to|vs\.?|versus|against) (?:the )?$"
)
_OF_SAMPLES = re.compile(r"(?i)[ -](?:cells|samples|group|mice|animals|patients)\b")
_OF_A_GENE = re.compile(
    r"(?i)\W*$|\s*[,(]|\s+(?:is|was|are|were|and|ha[sd]|expression|mRNA|itself|levels?)\b"
)
_A_QUANTITY = re.compile(r"(?i)[ -]?(?:%|fold\b|times\b|genes?\b|DEGs?\b)")
_PERTURBED = re.compile(
    r"(?i)[ -]?(?:KO|KD|knock\S*|mutants?|null|deficien\w+|treat\w+|stimulat\w+|siRNA)\b| ?[-−]/"
)
_PERTURBING = re.compile(r"(?i)\b(?:knock[ -]?(?:down|out)|loss|deletion) of $")
_OF_A_SET = re.compile(r"(?i) (?:is |was |are |were )?(?:not )?(?:enriched|set|targets)\b")
_ENRICHED = re.compile(r"(?i)enrich|over-?represent")


@dataclass
class Named:
    text: str
    # Each by its mark. A gene that the claim lists, and its text doesn't name, has one too.
    genes: dict[str, str] = field(default_factory=dict)
    sets: dict[str, str] = field(default_factory=dict)
    # Of the contrast's column, and of the sheet's other columns.
    other_levels: list[str] = field(default_factory=list)
    subgroups: list[str] = field(default_factory=list)
    # What looks like a gene's id, and is none of the matrix.
    strangers: list[str] = field(default_factory=list)

    def mark(self, kind: dict[str, str], name: str) -> str:
        new = chr(FIRST_SUBJECT + len(self.genes) + len(self.sets))
        mark = next((each for each, known in kind.items() if known == name), new)
        kind[mark] = name
        return mark


class Names:
    def __init__(self, prepared: Prepared, plan: AnalysisPlan, sets: Iterable[str]) -> None:
        self._plan, self._genes = plan, {*prepared.genes}
        self._loosely = {unversioned(each).lower(): each for each in prepared.genes}
        self._loosely |= {each.lower(): each for each in prepared.genes}
        self._sets = sorted({*sets}, key=lambda each: (-len(each), each))
        columns = columns_of(prepared)
        cells = {*columns, *(cell for each in columns.values() for cell in each)}
        self._of_the_sheet = {word.lower() for each in cells for word in _WORD.findall(each)}
        self._groups = dict(_groups(plan, columns.values()))

    def in_claim(self, claim: Claim) -> Named:
        named = Named(re.sub(f"[{MARKS}]", "", claim.text))
        if self._plan.contrast:
            own = f"in {LEVEL} than in {REFERENCE}"
            named.text = named.text.replace(compared(self._plan.contrast), own)
        for written in claim.genes:
            gene = written if written in self._genes else self._loosely.get(written.lower())
            mark = named.mark(named.genes, gene or written)
            named.text = re.sub(_whole(re.escape(written)), mark, named.text, count=1)
        named.text = " ".join(named.text.split())
        self._mark_sets(named)
        self._mark_groups(named)
        named.text = _WORD.sub(lambda each: self._marked_gene(each, named), named.text)
        return named

    def _mark_sets(self, named: Named) -> None:
        lower, is_of_sets = named.text.lower(), bool(_ENRICHED.search(named.text))
        present = [each for each in self._sets if " ".join(each.lower().split()) in lower]
        # Where two differ only in case, the one that is written so.
        for name in sorted(present, key=lambda each: (-len(each), each not in named.text)):
            pattern = "(?i)" + _whole(re.escape(" ".join(name.split())))
            is_ambiguous = self._is_ambiguous(name) or name.lower() in self._of_the_sheet
            for found in reversed([*re.finditer(pattern, named.text)]):
                after = named.text[found.end() :]
                describes_a_gene = not is_of_sets and re.match(r" gene\b", after)
                if _OF_A_SET.match(after) or not (is_ambiguous or describes_a_gene):
                    named.text = named.text[: found.start()] + named.mark(named.sets, name) + after

    def _mark_groups(self, named: Named) -> None:
        if self._plan.contrast and not self._plan.groups:
            column = _spelt(self._plan.contrast[0])
            ways = {LEVEL: "rising|increasing|higher", REFERENCE: "falling|decreasing|lower"}
            for mark, words in ways.items():
                named.text = re.sub(rf"(?i)\b(?:{words}) {column}s?\b", mark, named.text)
        for name in sorted(self._groups, key=len, reverse=True):
            pattern = "(?i)" * (len(name) > 2) + _whole(f"{_spelt(name)}s?")
            for found in reversed([*re.finditer(pattern, named.text)]):
                before, after = named.text[: found.start()], named.text[found.end() :]
                if self._is_a_group(name, before, after):
                    named.text = before + self._groups[name] + after
                    if self._groups[name] == _OTHER:
                        is_level = name in self._plan.groups
                        (named.other_levels if is_level else named.subgroups).append(name)

    def _is_a_group(self, name: str, before: str, after: str) -> bool:
        if name in self._plan.groups and not self._is_ambiguous(name):
            return True
        if self._plan.contrast:
            before = re.sub(rf"(?i)\b{_spelt(self._plan.contrast[0])} $", "", before)
        is_placed = bool(_IN.search(before) or _OF_SAMPLES.match(after))
        if name in self._plan.groups and name.lower() in self._loosely and not _is_a_word(name):
            return is_placed or not _OF_A_GENE.match(after)
        return is_placed and not _A_QUANTITY.match(after)

    def _is_ambiguous(self, name: str) -> bool:
        return _is_a_word(name) or name.lower() in self._loosely

    def _marked_gene(self, found: re.Match[str], named: Named) -> str:
        word, before, after = found[0], found.string[: found.start()], found.string[found.end() :]
        is_a_symbol = bool(_LIKE_A_GENE.fullmatch(word))
        is_a_condition = _PERTURBED.match(after) or _PERTURBING.search(before)
        is_of_the_sheet = word.lower() in self._of_the_sheet
        if is_a_condition or (is_of_the_sheet and _IN.search(before)):
            return word
        # A word such as "was" or "Set" is a gene's symbol only where it is written as one.
        if _is_a_word(word) and not is_a_symbol:
            return word
        if word in self._genes:
            return named.mark(named.genes, word)
        is_a_name = word.istitle() and _OF_A_GENE.match(after) and not is_of_the_sheet
        if (is_a_symbol or is_a_name) and (gene := self._loosely.get(word.lower())):
            return named.mark(named.genes, gene)
        is_listed = is_a_name and re.search(r"(?:\b(?:and|is|as)|,) $", before)
        if (is_a_symbol or is_listed) and not (is_of_the_sheet or _NO_GENES.fullmatch(word)):
            named.strangers.append(word)
        return word


def _groups(plan: AnalysisPlan, columns: Iterable[tuple[str, ...]]) -> Iterator[tuple[str, str]]:
    """Each with its mark. What another column calls exactly one side stands for that side."""
    if not (plan.contrast and plan.groups):
        return
    marks = dict(zip(plan.contrast[1:], (LEVEL, REFERENCE), strict=True))
    for cells in columns:
        pairs = {each for each in zip(cells, plan.groups, strict=True) if each[1] in marks}
        values = {cell for cell, _ in pairs}
        if 1 < len(values) <= len(cells) / 2:
            for cell, group in (each for each in pairs if re.search(r"[^\W\d]{2}", each[0])):
                yield cell, marks[group] if len(pairs) == 2 else _OTHER
    yield from ((each, marks.get(each, _OTHER)) for each in plan.groups)


def _is_a_word(name: str) -> bool:
    return bool(_COMMON.fullmatch(name) or PREDICATE.fullmatch(name))


def _spelt(name: str) -> str:
    """With any spacing, but with the signs of CD4- and -/-."""
    parts = re.findall(r"[^\W\d_]+|\d+|[^\w\s]", re.sub(r"(?<=\w)-(?=\w)", " ", name))
    return r"[ _-]?".join(map(re.escape, parts or [name]))


def _whole(pattern: str) -> str:
    return rf"(?<![\w.-]){pattern}(?!\w|[.,]\d)"
