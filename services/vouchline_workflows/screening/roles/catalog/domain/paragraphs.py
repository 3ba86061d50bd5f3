"""Makes a standard paragraph ask first for its subject, since most patients have no trace of it."""

import re
from collections.abc import Sequence

from vouchline_clinical.terms.vocabulary import Concept, Terms
from vouchline_contracts.views.rules import (
    AllOf,
    AnyOf,
    ConditionTest,
    Criterion,
    Not,
    Rule,
    Term,
    Unknown,
    can_be,
    how_understood,
)
from vouchline_workflows.screening.accounting.guards import LONGEST_TEXT
from vouchline_workflows.screening.accounting.paragraphs import (
    asks_for_organ_function,
    paragraph_in,
)
from vouchline_workflows.screening.roles.catalog.domain.algebra import any_of, with_spans

_OTHER_ILLNESS = Unknown(text="any other such illness", reason="needs_visit")
_SAYS_OTHER = re.compile(
    r"\b(?:(?:an)?other(?! than)|additional|second(?:ary)?) (?:\w+ ){0,2}(?:malignan|cancer)", re.I
)
# Each is one disease. In a trial of "solid tumors", a second one would pass for the first.
_CANCERS = (
    *("breast cancer", "lung cancer", "colorectal cancer", "prostate cancer", "ovarian cancer"),
    *("pancreatic cancer", "gastric cancer", "bladder cancer", "kidney cancer", "melanoma"),
    *("esophageal cancer", "cervical cancer", "endometrial cancer", "hepatocellular carcinoma"),
    *("glioblastoma", "multiple myeloma", "acute myeloid leukemia", "mesothelioma"),
    *("diffuse large B-cell lymphoma", "chronic lymphocytic leukemia", "nasopharyngeal carcinoma"),
)
_SPREAD_TO = ("central nervous system", "bone", "liver", "lung", "lymph node")


def with_paragraph_read(criterion: Criterion, studied: Sequence[str], terms: Terms) -> Criterion:
    """`studied` are the trial's conditions, as the registry words them."""
    rule = _rule(criterion, studied, terms) if criterion.understood in ("part", "none") else None
    if rule is None:
        return criterion
    return criterion.model_copy(update={"rule": rule, "understood": how_understood(rule)})


def _rule(criterion: Criterion, studied: Sequence[str], terms: Terms) -> Rule | None:
    text, is_demanded = criterion.text, criterion.kind == "inclusion"
    everything = ((0, len(text)),)
    if is_demanded and asks_for_organ_function(text):
        return Unknown(text=text, reason="needs_visit", spans=everything)
    paragraph = paragraph_in(text, criterion.kind, terms)
    if paragraph is None or len(text) > LONGEST_TEXT:
        return None
    own = [mention.concept for each in studied for mention in terms.mentions(each)]
    is_studied = any(terms.is_a(c.id, each.concept) for c in own for each in paragraph.subjects)
    if paragraph.only_allows and is_studied:
        return None
    # A trial of prevention lists the cancer too, and bars "a history of cancer" to keep it out.
    own = own if _SAYS_OTHER.search(text) else []
    tests: list[Rule] = [_sparing(each, own, terms) for each in paragraph.subjects]
    if _needs_only(criterion.rule, not is_demanded) and tests == list(paragraph.subjects):
        return None
    gate, rest = with_spans(any_of(tests), everything), criterion.rule
    if not can_be(rest, not is_demanded):
        rest = Unknown(text=text, spans=everything)
    elif paragraph.is_open_ended:
        return None
    rule = AnyOf(rules=(Not(rule=gate), rest)) if is_demanded else AllOf(rules=(gate, rest))
    if paragraph.is_open_ended:
        return (AllOf if is_demanded else AnyOf)(rules=(rule, _OTHER_ILLNESS))
    return rule


def _needs_only(rule: Rule, holds: bool) -> bool:
    """Whether silence already keeps the rule from being `holds`."""
    if isinstance(rule, Not):
        return _needs_only(rule.rule, not holds)
    if isinstance(rule, AllOf | AnyOf):
        needs = any if isinstance(rule, AllOf) == holds else all
        return needs(_needs_only(part, holds) for part in rule.rules)
    return rule.reason == "needs_visit" if isinstance(rule, Unknown) else holds


def _sparing(test: ConditionTest, own: Sequence[Concept], terms: Terms) -> ConditionTest:
    """The cancer that the trial is for, and its spread, are no second cancer."""
    if test.name != "cancer":
        return test
    diseases = filter(None, (terms.named(name, "condition") for name in _CANCERS))
    kinds = [[each for each in own if terms.is_a(each.id, disease.id)] for disease in diseases]
    studied = [each for each in kinds if each]
    if len(studied) != 1:
        return test
    spread = filter(None, (terms.named(f"{site} metastasis", "condition") for site in _SPREAD_TO))
    spared = dict.fromkeys(Term(concept=c.id, name=c.name) for c in (*studied[0], *spread))
    return test.model_copy(update={"excepting": tuple(spared)})
