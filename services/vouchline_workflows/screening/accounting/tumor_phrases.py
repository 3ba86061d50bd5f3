"""Finds where a criterion describes a tumour: "HR+/HER2- locally advanced or metastatic" cancer.

Such a phrase is one name, to the compiler and to the checker, as a term of the terminology is.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from vouchline_clinical.terms.vocabulary import Mention, Terms
from vouchline_clinical.tumors.cancers import is_distant_at_four, is_kind_of
from vouchline_clinical.tumors.notation import Item, Run, runs_in
from vouchline_clinical.tumors.words import EXTENTS, RECEPTORS
from vouchline_contracts.views.rules import Span, Term, TumorTest
from vouchline_contracts.views.traits import STEPPED, Trait, Traits, each_trait
from vouchline_workflows.screening.accounting.set_phrases import set_phrases

Tree = Trait | Traits
_BEFORE_THE_CANCER = re.compile(
    r"(?i),? (?:(?:invasive|primary|early|malignant|squamous|high[- ]grade"
    r"|(?:histo|cyto|patho)logically[- ](?:confirmed|documented|proven)) ){0,2}"
)
_HAVING = (
    r"(?:with|harbou?r(?:s|ing)?|carr(?:y|ies|ying)|expressing|(?:that|which) (?:is|are|has"
    r"|harbou?rs))"
    r"(?: an?)?(?: (?:known|documented|confirmed))? "
)
_AFTER_THE_CANCER = re.compile(rf"(?i)(?: \([A-Z]{{2,6}}\))?,? (?P<link>{_HAVING})")
_ANY_TUMOR = re.compile(rf"(?i)\b(?:whose )?(?:tumou?rs?|disease) (?:{_HAVING}|must be |is )?$")
_METHOD = (
    r"(?:an? |the )?(?:(?:current|local(?:ly)?|site|validated|CLIA[- ]certified|FDA[- ]approved) )*"
    r"(?:lab(?:oratory)?(?: test(?:ing)?| results?| assessment)?|test(?:ing)?|assay|NGS|PCR"
    r"|next[- ]generation sequencing|ASCO[/ -]CAP(?: (?:guidelines?|criteria))?"
    r"|investigator(?:/radiology| assessment)?|AJCC(?: \d+th edition)?"
    r"|(?:Response Evaluation Criteria in Solid Tumou?rs(?: \(RECIST(?: v?1\.1)?\))?|RECIST)"
    r"(?: criteria)?(?:,? (?:v\.?|version)? ?1\.1| \((?:v|version )?1\.1\))?(?: criteria)?)"
)
_BY = (
    r"(?:as )?(?:(?:determined|assessed|defined|confirmed|documented|detected) )?"
    rf"(?:by|per|according to|based on) {_METHOD}"
)
_AFTERWARDS = re.compile(
    r"(?i)(?P<noun> (?:disease|tumou?rs?|status)\b)?"
    r"(?: that is (?:predicted to be )?deleterious or suspected deleterious)?"
    rf"(?:(?:,? {_BY}){{1,2}}(?=[;,)]|\.(?!\d)|$)| \((?:{_BY}|{_METHOD})\))?"
)
_HOW = re.compile(rf"(?i),? (?P<how>(?:{_BY})(?=[;,)]|\.(?!\d)|$)|\((?:{_BY}|{_METHOD})\))")
# What brackets say that only repeats the usual definition.
_USUAL = {
    "HER2 positive": {"HER2 IHC 3+", "HER2 ISH positive"},
    "HER2 negative": {"HER2 IHC 0+", "HER2 IHC 1+", "HER2 ISH negative"},
    "HER2-low": {"HER2 IHC 1+", "HER2 ISH negative"},
    "ER positive": {"ER >= 1%"},
    "HR positive": {"ER positive", "PR positive"},
    "metastatic": {"stage IV"},
}
_OF_EXTENT = (*EXTENTS, "stage")
_LOCAL = {"unresectable", "locally advanced", "advanced", "stage"}
_UNRESECTABLE = Trait(marker="unresectable")
_ONLY_OF_TUMORS = ("locally advanced", "unresectable")


@dataclass(frozen=True)
class TumorPhrase:
    test: TumorTest
    # The cancer that it describes, if it names one.
    cancer: Mention | None
    # It isn't sure how its parts combine, or which cancers of a list it describes.
    is_in_doubt: bool = False


@lru_cache(maxsize=64)
def tumor_phrases(text: str, terms: Terms) -> tuple[TumorPhrase, ...]:
    described: dict[Mention, list[tuple[Span, Tree]]] = {}
    alone: list[tuple[Span, Tree]] = []
    shared: list[TumorPhrase] = []
    # In "therapy for metastatic disease", the words describe the therapy.
    runs = [
        run
        for run in runs_in(text, is_chart=False)
        if not any(start < run.end and run.start < end for start, end in set_phrases(text, terms))
    ]
    cancers = _cancers(text, runs, terms)
    for run in runs:
        if (tree := tree_of(run.items)) is None:
            items = list(_one_by_one(run))
            alone += items
            if not items and (said := [i for i in run.items if _says_something(i)]):
                test = TumorTest(
                    traits=Trait(marker=said[0].entry.names[0]), spans=((run.start, run.end),)
                )
                shared.append(TumorPhrase(test, None, True))
            continue
        after = _AFTERWARDS.match(text, run.end)
        end = after.end() if after else run.end
        later = next(
            (c for c in cancers if _BEFORE_THE_CANCER.fullmatch(text, run.end, c.start)), None
        )
        links = ((c, _AFTER_THE_CANCER.fullmatch(text, c.end, run.start)) for c in cancers)
        earlier, link = next(((c, link) for c, link in links if link), (None, None))
        if cancer := later or earlier:
            span = (link.start("link"), end) if link and not later else (run.start, run.end)
            if not _may_be_shared(text, cancer, cancers, runs, bool(later)):
                described.setdefault(cancer, []).append((span, tree))
                if later and (method := _HOW.match(text, later.end)):
                    described[cancer].append((method.span("how"), tree))
            elif later and (listed := _with_one_noun(text, later, cancers)):
                for each in listed:
                    described.setdefault(each, []).append((span, tree))
            elif not _markers(tree) <= set(_OF_EXTENT):
                shared.append(TumorPhrase(TumorTest(traits=tree, spans=(span,)), None, True))
        elif repeated := _repeated(text, run, tree, described):
            described[repeated].append(((run.start - 1, run.end + 1), tree))
        elif _stands_alone(tree, bool(after and after["noun"])):
            opening = _ANY_TUMOR.search(text, max(0, run.start - 50), run.start)
            alone.append(((opening.start() if opening else run.start, end), tree))
    phrases = [_phrase(parts, cancer) for cancer, parts in described.items()]
    phrases += [_phrase([part], None) for part in alone] + shared
    return tuple(each for each in phrases if not _is_only_a_stage(each.test, terms))


def _is_only_a_stage(test: TumorTest, terms: Terms) -> bool:
    """That is a measurement, unless it is one that metastases would prove."""
    is_distant = is_distant_at_four(test.of.concept if test.of else None, terms)
    return _markers(test.traits) == {"stage"} and not (
        is_distant and str(test.traits).endswith("IV")
    )


def _repeated(
    text: str, run: Run, tree: Tree, described: dict[Mention, list[tuple[Span, Tree]]]
) -> Mention | None:
    """The cancer in "triple-negative breast cancer (TNBC)"."""
    for cancer, parts in described.items():
        is_bracketed = text[cancer.end : run.start] == " (" and text.startswith(")", run.end)
        if is_bracketed and any(
            any(tree == each for each in each_trait(said)) for _, said in parts
        ):
            return cancer
    return None


def _phrase(parts: list[tuple[Span, Tree]], cancer: Mention | None) -> TumorPhrase:
    spans, trees = zip(*parts, strict=True)
    of = Term(concept=cancer.concept.id, name=cancer.concept.name) if cancer else None
    return TumorPhrase(TumorTest(traits=_joined("all", trees), of=of, spans=spans), cancer)


def _cancers(text: str, runs: Sequence[Run], terms: Terms) -> list[Mention]:
    """Without the runs, which would make one term of "HER2-positive breast cancer"."""
    for run in runs:
        text = text[: run.start] + ";" * (run.end - run.start) + text[run.end :]
    found = terms.mentions(text) if runs else []
    return [each for each in found if is_kind_of(each.concept.id, ["cancer"], terms)]


def _with_one_noun(text: str, first: Mention, cancers: list[Mention]) -> list[Mention]:
    """The cancers of "gastric or esophageal cancer", if the list ends there."""
    listed = cancers[cancers.index(first) :]
    return (
        listed
        if all(
            re.fullmatch(r",? or |, |/", text[one.end : other.start])
            and not re.search(r"(?i)cancer|oma|tumo|(?-i:[A-Z]{3})", text[one.start : one.end])
            for one, other in pairwise(listed)
        )
        else []
    )


def _may_be_shared(
    text: str, cancer: Mention, cancers: list[Mention], runs: Sequence[Run], leads: bool
) -> bool:
    """In "metastatic melanoma or lung cancer", it may describe both."""
    for other in cancers:
        start, end = (cancer.end, other.start) if leads else (other.end, cancer.start)
        has_its_own = leads and any(start <= run.start < end for run in runs)
        is_listed = (
            re.search(r"\b(?:or|and)\b|[,/(]", text[start:end]) and ". " not in text[start:end]
        )
        if is_listed and not has_its_own and other.concept != cancer.concept:
            return True
    return False


def _stands_alone(tree: Tree, has_a_noun: bool) -> bool:
    """Parkinson's is an advanced disease too, and a spine has a T1."""
    markers = _markers(tree)
    if markers <= {*_OF_EXTENT, "non-squamous", "muscle-invasive"}:
        return (
            has_a_noun
            and len(markers) > 1
            and not markers.isdisjoint(("metastatic", *_ONLY_OF_TUMORS))
        )
    return not markers <= set(STEPPED) or len(markers - {"stage"}) > 1


def _says_something(item: Item) -> bool:
    return bool(item.entry.names and (item.traits or item.entry.is_in_doubt))


def _one_by_one(run: Run) -> Iterator[tuple[Span, Tree]]:
    """Where a list's logic is in doubt, its whole items are left to the sentence's grammar."""
    if all(
        item.entry.has_own_name and not (item.entry.head or item.entry.is_denied)
        for item in run.items
    ):
        for item in run.items:
            if tree := _of_an_item(item, run.items):
                yield (item.entry.start, item.entry.end), tree


def tree_of(items: Sequence[Item], among: Sequence[Item] = ()) -> Tree | None:
    """None when an item has no result, or it isn't sure how the items combine."""
    listed = [item for item in items if among or not item.entry.head]
    found = [_of_an_item(item, among or items) for item in listed]
    trees = [tree for tree in found if tree]
    if not trees or len(trees) < len(found):
        return None
    joiners = [item.entry.joiner for item in listed]
    # All of the groups, any of a group's choices, and all of a choice's parts.
    groups = [[[trees[0]]]]
    for at in range(1, len(trees)):
        is_in_a_choice = (
            next((each for each in joiners[at:] if each != ","), "or" if among else "") == "or"
        )
        link = _link(trees[at - 1], joiners[at], trees[at], is_in_a_choice)
        if link is None or (link == "apart" and joiners[at] == "and" and "or" in joiners):
            return None
        if link == "apart":
            groups.append([[]])
        elif link == "or":
            # "Resectable stage II or III" is said of both. Stage IV needs no "unresectable".
            *words, last = groups[-1][-1]
            are_stages = _markers(last) == _markers(trees[at]) == {"stage"}
            is_shared = are_stages and ("IV" not in str(trees[at]) or _UNRESECTABLE not in words)
            groups[-1].append(words if is_shared else [])
        groups[-1][-1].append(trees[at])
    return _joined("all", [_joined("any", [_joined("all", c) for c in group]) for group in groups])


def _link(
    one: Tree, joiner: str, other: Tree, is_in_a_choice: bool
) -> Literal["tight", "or", "apart"] | None:
    last, first = list(each_trait(one))[-1], next(each_trait(other))
    pair = {last.marker, first.marker}
    are_genes, are_extents = bool(last.change and first.change), pair <= set(_OF_EXTENT)
    if are_genes and not (last.present or first.present):
        return None if joiner == "or" else "tight"
    if joiner == "or":
        return "or"
    is_local = len(pair) > 1 and pair <= _LOCAL and (joiner == "" or "unresectable" in pair)
    if pair == {"HER2 IHC", "HER2 ISH"} or (is_local and joiner != "/"):
        return "tight"
    if are_genes or are_extents or len(pair) == 1:
        if joiner == "/" or (joiner == "," and is_in_a_choice):
            return "or"
        return "apart" if are_extents and len(pair) > 1 and joiner != "and" else None
    if joiner == "/":
        return (
            "tight"
            if all(marker.split()[0].split("-low")[0] in RECEPTORS for marker in pair)
            else None
        )
    return "tight" if pair <= set(STEPPED[1:]) else "apart"


def _of_an_item(item: Item, items: Sequence[Item]) -> Tree | None:
    entry, traits = item.entry, item.traits
    if len(traits) < max(1, len(entry.names)):
        return None
    is_lacked = not traits[0].present or bool(traits[0].range and traits[0].range.low is None)
    if len(entry.names) < 2:
        needs: Literal["all", "any"] = "all" if is_lacked else "any"
    elif is_lacked and (entry.between != "or" or entry.denial is not None):
        needs = "all"
    elif not is_lacked and entry.between in ("or", "/"):
        needs = "any"
    elif not is_lacked and entry.between == "and" and not traits[0].change:
        needs = "all"
    else:
        return None
    own = _joined(needs, traits)
    if not (inner := [each for each in items if each.entry.head is entry]):
        return own
    if (defined := tree_of(inner, items)) is None:
        return None
    said = {str(trait) for trait in each_trait(defined)} - {"HER2 IHC 2+"}
    if said == _USUAL.get(str(own)) and getattr(defined, "needs", "any") == "any":
        return own
    is_narrowed = _markers(own) <= set(_OF_EXTENT) or _markers(own).isdisjoint(
        {"HER2", "HER2-low", "HR", "RAS", "PD-L1", "triple negative", *_markers(defined)}
    )
    return _joined("all", [own, defined]) if is_narrowed else defined


def _markers(tree: Tree) -> set[str]:
    return {trait.marker for trait in each_trait(tree)}


def _joined(needs: Literal["all", "any"], trees: Sequence[Tree]) -> Tree:
    parts = dict.fromkeys(
        part
        for tree in trees
        for part in (tree.parts if isinstance(tree, Traits) and tree.needs == needs else (tree,))
    )
    return Traits(needs=needs, parts=tuple(parts)) if len(parts) > 1 else next(iter(parts))
