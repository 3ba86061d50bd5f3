"""Guards a criterion whose words go on in another: a broken line, a lost indent, an exception."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import (
    AgeTest,
    Criterion,
    FindingTest,
    Not,
    SexTest,
    Unknown,
    can_be,
    how_understood,
    leaves,
)
from vouchline_workflows.screening.roles.catalog.domain.algebra import softened
from vouchline_workflows.screening.roles.catalog.domain.layout.headings import is_about_everyone
from vouchline_workflows.screening.roles.catalog.domain.layout.splitting import Entry

_REFERS_BACK = re.compile(
    r"(?!.*other .*criteria)\W*(?:(?:please )?note|n\.?b\b|except|unless|however"
    r"|this (?:does|criterion|exclusion)|(?:such|these) (?:patients|subjects|participants))",
    re.IGNORECASE,
)
_PERMITS = re.compile(
    r"\b(?:allowed|permitted|(?:are|is|remain) eligible|may (?:participate|enrol|be enrolled))",
    re.IGNORECASE,
)
_FORBIDS_FIRST = re.compile(r"\b(?:not?|except|unless)\b|[.;(]", re.IGNORECASE)
_STARTS_IN_LOWER_CASE = re.compile(r"\(?[a-z]+\b")
_ENDS_UNFINISHED = re.compile(r"\b(?:of|the|to|a|an|in|with|for|by|than|at|no|not|e\.g\.),?$")
_LEADS_A_LIST = re.compile(
    r"following exclusion criteria|" r":$|\b(?:must|should)(?: not)? (?:be|have|be/have)$",
    re.IGNORECASE,
)
_ANNOUNCES_VALUES = re.compile("function|laboratory", re.IGNORECASE)
_CHOOSES = re.compile(r"\b(?:any|one|two|either|or|not?|if|unless|except)\b", re.IGNORECASE)
_STARTS_A_CRITERION = re.compile(r"(?:No|Not|Patients?|Subjects?|Participants?|Must|Pregnan\w+)\b")
_LONGEST_LOST_LIST = 10
# Where this share of criteria start with a capital, one that doesn't is the rest of a line.
_USUALLY = 0.7
_WRAPPED = 55
_BARE_NAME = re.compile(r"[^\W\d]+(?:[ /-][^\W\d]+){0,3}\W*")
_SHORTEST_RUN = 3
_ONE_OF_SEVERAL = "the names around it may be alternatives to it"


def with_neighbours_read(
    criteria: Sequence[Criterion], entries: Sequence[Entry], terms: Terms
) -> list[Criterion]:
    """`entries` are those that the criteria were compiled from."""
    governed = dict([*_broken_lines(entries), *_lost_lists(entries)])
    lifted = dict([*_exceptions(criteria, terms), *_runs_of_names(criteria, entries)])
    result = []
    for at, criterion in enumerate(criteria):
        rule, is_demanded = criterion.rule, criterion.kind == "inclusion"
        words = governed.get(at) or lifted.get(at)
        if words and at in governed and can_be(rule, is_demanded):
            rule = softened(rule, Unknown(text=words), not is_demanded)
        if words and can_be(rule, not is_demanded):
            rule = softened(rule, Unknown(text=words), is_demanded)
        changed = {"rule": rule, "understood": how_understood(rule)}
        result.append(criterion if rule is criterion.rule else criterion.model_copy(update=changed))
    return result


def _broken_lines(entries: Sequence[Entry]) -> Iterator[tuple[int, str]]:
    """Old records wrap a long criterion, and give each of its lines a bullet."""
    lines = [entry.node.written() for entry in entries]
    is_lower = [bool(_STARTS_IN_LOWER_CASE.match(line)) for line in lines]
    has_capitals = is_lower.count(False) >= _USUALLY * len(lines)
    for at, (first, second) in enumerate(pairwise(entries)):
        is_cut = len(lines[at]) >= _WRAPPED and not lines[at].endswith(".")
        goes_on = has_capitals and is_lower[at + 1] and is_cut
        if _are_in_one_list(first, second) and (goes_on or _ENDS_UNFINISHED.search(lines[at])):
            yield at, lines[at + 1]
            yield at + 1, lines[at]


def _lost_lists(entries: Sequence[Entry]) -> Iterator[tuple[int, str]]:
    """What stands after "No heart disease, such as:" with no indent is not a demand of its own."""
    for at, lead in enumerate(entries):
        last_line = lead.node.written().rpartition("\n")[2].lstrip(" *")
        if not _may_limit_a_list(last_line):
            continue
        for later in range(at + 1, min(at + 1 + _LONGEST_LOST_LIST, len(entries))):
            entry = entries[later]
            if not _are_in_one_list(lead, entry) or _STARTS_A_CRITERION.match(entry.node.text):
                break
            yield later, last_line


def _may_limit_a_list(text: str) -> bool:
    only_announces = _ANNOUNCES_VALUES.search(text) and not _CHOOSES.search(text)
    return bool(_LEADS_A_LIST.search(text)) and not (only_announces or is_about_everyone(text))


def _runs_of_names(
    criteria: Sequence[Criterion], entries: Sequence[Entry]
) -> Iterator[tuple[int, str]]:
    """Among inclusions, "Trauma", "Deformity" and "Tumour" are seldom all demanded."""
    is_bare = [
        criterion.kind == "inclusion"
        and _BARE_NAME.fullmatch(entry.node.written()) is not None
        and criterion.understood != "visit"
        and not isinstance(criterion.rule, Not | SexTest | AgeTest)
        and not _STARTS_A_CRITERION.match(entry.node.text)
        for criterion, entry in zip(criteria, entries, strict=True)
    ]
    for bare, places in groupby(range(len(criteria)), is_bare.__getitem__):
        run = list(places)
        for at in run if bare and len(run) >= _SHORTEST_RUN else ():
            if any(isinstance(leaf, FindingTest) for leaf in leaves(criteria[at].rule)):
                yield at, _ONE_OF_SEVERAL


def _are_in_one_list(first: Entry, second: Entry) -> bool:
    return first.kind == second.kind and set(second.context) <= set(first.context)


def _exceptions(criteria: Sequence[Criterion], terms: Terms) -> Iterator[tuple[int, str]]:
    """Those that are listed as criteria of their own."""
    for at, (criterion, following) in enumerate(pairwise(criteria)):
        if following.kind == criterion.kind and _REFERS_BACK.match(following.text):
            yield at, following.text
    permitted = [
        (mention.concept.id, criterion.text)
        for criterion in criteria
        if _only_permits(criterion)
        for mention in terms.mentions(criterion.text)
    ]
    for at, criterion in enumerate(criteria if permitted else ()):
        forbids = criterion.kind == "exclusion" or isinstance(criterion.rule, Not)
        tests = [leaf for leaf in leaves(criterion.rule) if isinstance(leaf, FindingTest)]
        for concept, text in permitted if forbids else ():
            if any(terms.is_a(concept, test.concept) for test in tests):
                yield at, text


def _only_permits(criterion: Criterion) -> bool:
    """Whether it starts by allowing something, and is no bar with an exception of its own."""
    permits = _PERMITS.search(criterion.text)
    if permits is None or can_be(criterion.rule, criterion.kind == "exclusion"):
        return False
    return not _FORBIDS_FIRST.search(criterion.text, 0, permits.start())
