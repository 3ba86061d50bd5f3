"""Accounts for a criterion that only bars an allergy to the trial's drugs, or their earlier use.

Protocols string the same few words together in hundreds of ways, and all mean one thing. So these
are read by their vocabulary: a word from outside it makes the text an ordinary criterion.
"""

import re
from typing import NamedTuple

from vouchline_clinical.terms.vocabulary import Mention, Terms
from vouchline_contracts.views import rules
from vouchline_contracts.views.rules import Criterion, CriterionKind, Span
from vouchline_workflows.screening.accounting.word_lists import word_set
from vouchline_workflows.screening.accounting.wording import blanked, lowered

_THING = (
    r"(?:drug|medication|medicine|treatment|product|agent|intervention|compound|substance"
    r"|preparation|material|vaccine|therapy|therapies)(?:s|\(s\))?"
)
_STUDY_DRUG = re.compile(
    rf"\b(?:(?:study|trial|investigational|investigated|experimental|test|research|protocol|active)"
    rf" (?:medicinal )?{_THING}|imps?\b|the drugs?\b(?! used)"
    rf"|{_THING} (?:(?:to be )?(?:used|involved|administered) )?in (?:this|the) (?:study|trial)"
    rf"|{_THING} under (?:study|investigation))"
)
_ALLERGY = re.compile(r"allerg(?:y|ies|ic)|(?:hyper)?sensitiv(?:e|ity|ities)|intoleran(?:t|ces?)")
_DENIAL = re.compile(r"\W*(?:(?:\w+ )?(?:has|have|must) )?(?:no|not have|without)\b")
_EARLIER_USE = re.compile(
    r"\W*(?:(?:\w+ )?(?:who )?(?:has|have|with) (?:had )?)?(?:any )?(?:prior|previous(?:ly)?|ever) "
    r"(?:(?:treatment|therapy|treated) with|expos(?:ure|ed) to|use of|received|used|taken) "
    r"(?:the )?\0+\W*"
)
# A compound that has only its maker's code, such as "SHR-A1921".
_CODE = re.compile(r"\b[A-Z]{2,5}[- ]?[A-Z]?\d{2,}[A-Z\d-]*")
_IDLE = word_set(
    """
    a an the any of to or and with who are is be has have had having that which known documented
    history prior previous past medical patient patients subject subjects participant participants
    people those individuals persons reaction reactions either one s such as etc in used this
    study trial for against from
    """
)
# What is in a product or akin to it is in the investigator's brochure, and not in the registry.
_MAKEUP = word_set(
    """
    component components ingredient ingredients excipient excipients constituent constituents
    formulation formulations composition inactive active its their related similar chemical
    chemically biologic biological structure structures structurally class classes same analog
    analogs analogue analogues derivative derivatives metabolites additives compound compounds drug
    drugs agents product products
    substance substances medications preparations attributed contained thereof
    placebo vehicle other suspected
    """
)
_GRADES = word_set(
    "severe serious significant clinically anaphylactic anaphylaxis life threatening"
)


class Bar(NamedTuple):
    is_of_allergy: bool
    # The drugs that it names.
    named: list[Mention]
    # Where it says "the study drug", if it does.
    study_drug: Span | None
    # It also bars what only the investigator knows of: ingredients, kindred drugs, a new compound.
    says_more: bool = False
    grade: str = ""


def bar_in(text: str, kind: CriterionKind, terms: Terms) -> Bar | None:
    lower = lowered(text)
    denial = _DENIAL.match(lower)
    allergies = [found.span() for found in _ALLERGY.finditer(lower)]
    study = [found.span() for found in _STUDY_DRUG.finditer(lower)]
    if not (allergies or study) or bool(denial) != (kind == "inclusion"):
        return None
    start = denial.end() if denial else 0
    if not allergies:
        is_of_use = _EARLIER_USE.fullmatch(blanked(lower, study), start)
        # "Investigational drugs" are any trial's.
        is_its_own = re.search(r"\b(?:the|study|trial) ", lower[: study[0][1]])
        return Bar(False, [], study[0]) if is_of_use and is_its_own else None
    rest = blanked(lower, [(0, start), *allergies, *study])
    named = [
        mention
        for mention in terms.mentions(text)
        if mention.concept.domain == "medication" and "\0" not in rest[mention.start : mention.end]
    ]
    rest = blanked(rest, ((mention.start, mention.end) for mention in named))
    codes = [found.span() for found in _CODE.finditer(text) if rest[found.start()] != "\0"]
    words = re.findall(r"\w+|[^\s\0,/()®™'’.;-]", blanked(rest, codes))
    says_more = bool(codes) or not _MAKEUP.isdisjoint(words)
    is_of_a_product = study or codes or re.search("excipi|component|ingredi|constituent", rest)
    # In "aspirin, or allergy to its excipients", aspirin itself is barred.
    leads = all(mention.start > allergies[0][0] for mention in named) and not any(
        start < allergies[0][0] for start, _ in (*study, *codes)
    )
    is_one_sentence = not re.search(r"[.;] *[^\s.;]", rest)
    is_read = (_IDLE | _MAKEUP | _GRADES).issuperset(words)
    if not (is_of_a_product and leads and is_one_sentence and is_read):
        return None
    grade = " ".join(word for word in words if word in _GRADES)
    # Ingredients of nothing that is named are the study drug's.
    unsaid = None if named or codes else (0, len(text))
    return Bar(True, named, study[0] if study else unsaid, says_more, grade)


def is_a_sound_bar(criterion: Criterion, terms: Terms) -> bool:
    """Whether it is such a criterion, and its rule decides nothing that its words don't."""
    bar = bar_in(criterion.text, criterion.kind, terms)
    if bar is None:
        return False
    rules_out = criterion.kind == "exclusion"
    drugs = {term.concept for term in criterion.study_drugs} if bar.study_drug else set()
    sure = {mention.concept.id for mention in bar.named} | (drugs if len(drugs) == 1 else set())
    wanted = rules.AllergyTest if bar.is_of_allergy else rules.MedicationTest

    def is_sound(rule: rules.Rule, holds: bool) -> bool:
        if not rules.can_be(rule, holds):
            return True
        if isinstance(rule, rules.Not):
            return is_sound(rule.rule, not holds)
        if isinstance(rule, rules.AllOf | rules.AnyOf):
            return all(is_sound(part, holds) for part in rule.rules)
        return isinstance(rule, wanted) and holds and rule.concept in sure and not bar.grade

    tested = {getattr(leaf, "concept", "") for leaf in rules.leaves(criterion.rule)}
    is_complete = not bar.says_more and tested >= sure | drugs
    can_clear = rules.can_be(criterion.rule, not rules_out)
    return is_sound(criterion.rule, rules_out) and (is_complete or not can_clear)
