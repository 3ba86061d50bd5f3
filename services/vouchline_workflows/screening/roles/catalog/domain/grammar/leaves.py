"""Builds the test for one name, age or sex."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import cast

from vouchline_clinical.terms.vocabulary import Concept, Terms
from vouchline_contracts.views.rules import (
    MEANT_AS_SYSTEMIC,
    AgeTest,
    AllergyTest,
    ConditionTest,
    FindingTest,
    MedicationTest,
    ProcedureTest,
    Rule,
    SexTest,
    Timing,
    Unknown,
)
from vouchline_contracts.views.trials import TimeUnit
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.accounting.set_phrases import SetPhrase, set_phrases
from vouchline_workflows.screening.roles.catalog.domain.algebra import all_of, any_of, with_leaves
from vouchline_workflows.screening.roles.catalog.domain.grammar.naming import names_a_site
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import Finding, Frame, Opaque
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import Tag, Token, written
from vouchline_workflows.screening.roles.catalog.domain.grammar.unknowns import unknown_leaf
from vouchline_workflows.screening.roles.catalog.domain.grammar.values import value_test
from vouchline_workflows.screening.roles.catalog.domain.word_sets import word_set

_ADULT = 18
# Some paediatric trials take patients up to this age.
_OLDEST_CHILD = 21
# States that come and go, so that their bare name means now.
_PASSING = ("pregnan", "breastfeed", "smoking", "tobacco")
# Procedures that leave their mark, so that their bare name means ever.
_LASTING = word_set(
    """
    ectomy plasty ostomy transplant bypass implant pacemaker defibrillator prosthesis stent valve
    device replacement resection amputation sterilization ligation circumcision
    """
)
_ONLY_NOW = Unknown(text="whether one that has ended counts")
# What is barred for having happened at all.
_EVENTS = (
    *("stroke", "transient ischemic attack", "myocardial infarction", "cardiac arrest", "neoplasm"),
    *("injury", "fracture", "bleeding", "thromboembolism", "thrombosis", "seizure"),
)
_ANOTHER_ITEM = re.compile(r"(?! (?:diagnos|episode|histor|or\b|and\b)).*(?:,|/|\b(?:n?or|and)\b)")
_PERFECT = re.compile(r"\b(?:has|have|having|ever|never)\b")
_OF_THE_PAST = re.compile(
    r"\b(?:before|ago|past|last|previous|prior|within|history|recent|former|ever\b)"
)
_MARKED_DISEASE = re.compile(
    r"(?P<marker>.+?)[- ](?P<result>positive|negative) (?P<disease>.+)", re.IGNORECASE
)
# Routes and aims, which a record may name beside a drug.
_OF_A_DRUG = word_set(
    """
    oral topical inhaled intravenous injectable intramuscular subcutaneous transdermal sublingual
    intrathecal ophthalmic nasal vaginal rectal adjuvant neoadjuvant palliative prophylactic
    induction
    """
)


def demographic_rule(token: Token) -> Rule:
    if token.ages:
        return AgeTest(range=token.ages[0], unit=cast(TimeUnit, token.ages[1]))
    if token.tag is Tag.SEX:
        female, male = SexTest(sex="female"), SexTest(sex="male")
        return {"female": female, "male": male}.get(token.sense) or any_of([female, male])
    doubt = unknown_leaf(Opaque([token]))
    if token.sense == "adult":
        return AgeTest(range=Interval(low=_ADULT))
    if token.sense == "child":
        child = AgeTest(range=Interval(high=_ADULT, high_open=True))
        if token.word.startswith("minor"):
            return child
        return any_of([child, all_of([AgeTest(range=Interval(high=_OLDEST_CHILD)), doubt])])
    return doubt


def finding_rule(finding: Finding, frame: Frame, terms: Terms) -> Rule:
    if tumor := finding.name.tumor:
        if frame.role:
            return unknown_leaf(finding.words)
        cancer = replace(finding, name=replace(finding.name, tumor=None))
        return all_of([finding_rule(cancer, frame, terms), tumor]) if tumor.of else tumor
    if frame.role == "anyone":
        own, family = replace(frame, role=None, timing="ever"), replace(frame, role="family")
        return any_of(finding_rule(finding, each, terms) for each in (own, family))
    for at, kind in enumerate(finding.kinds):
        if "|" in kind:
            others = finding.kinds[:at] + finding.kinds[at + 1 :]
            choices = (replace(finding, kinds=(*others, choice)) for choice in kind.split("|"))
            return any_of(finding_rule(choice, frame, terms) for choice in choices)
    token = finding.name
    phrase = set_phrases(token.source, terms).get((token.start, token.end))
    if phrase and token.word == "set phrase":
        return _as_phrased(phrase, finding, frame)
    name = written([finding.name])
    concept = finding.name.concept
    is_allergy = frame.role == "allergy"
    if concept and concept.domain != "medication" and (is_allergy or finding.name.is_analyte):
        is_drug_use = frame.role is not None or frame.timing is not None
        as_drug = terms.named(name, "medication") if is_drug_use else None
        concept = as_drug or (concept if concept.domain == "condition" else None)
    if concept is None:
        return unknown_leaf(finding.words)
    concept, finding = _narrowest(concept, finding, terms)
    if frame.by_tissue and concept.domain != "condition":
        return all_of(
            [
                finding_rule(finding, replace(frame, by_tissue=False), terms),
                unknown_leaf(finding.words),
            ]
        )
    if concept.domain == "condition" and _may_mean_now(finding, concept, frame, terms):
        now = _condition(finding, concept, replace(frame, timing=None))
        return all_of([_condition(finding, concept, frame), any_of([now, _ONLY_NOW])])
    if concept.domain == "condition":
        return any_of([_condition(finding, concept, frame), *_by_marker(finding, frame, terms)])
    if frame.role == "family":
        return unknown_leaf(finding.words)
    if frame.role == "allergy":
        timing: Timing = "ever" if frame.timing == "ever" else "current"
        allergy = AllergyTest(
            concept=concept.id,
            name=concept.name,
            timing=timing,
            spans=(finding.name.span, *frame.spans),
        )
        is_plain = not (finding.kinds or frame.window)
        return allergy if is_plain else all_of([allergy, unknown_leaf(finding.words)])
    # A record may hold chemotherapy as a procedure, or as the drugs that were given.
    twin = terms.named(
        concept.name, "procedure" if concept.domain == "medication" else "medication"
    )
    return any_of(_treatment(finding, each, frame) for each in (concept, twin) if each)


def _may_mean_now(finding: Finding, concept: Concept, frame: Frame, terms: Terms) -> bool:
    """As a state may in "prior stroke or anemia", or in a text written in the past tense."""
    if frame.timing != "ever" or frame.window or frame.role or not frame.spans:
        return False
    text, name = finding.name.source.lower(), finding.name
    (start, end), *others = frame.spans
    said, besides = text[start:end], [text[slice(*span)] for span in others]
    is_lent = said in ("prior", "previous") and _ANOTHER_ITEM.match(text, end, name.start)
    is_a_tense = said in ("had", "suffered from") and not _PERFECT.search(text, 0, start)
    if not (is_lent or is_a_tense) or any(map(_OF_THE_PAST.search, (*besides, text[name.end :]))):
        return False
    events = filter(None, (terms.named(event, "condition") for event in _EVENTS))
    return not any(terms.is_a(concept.id, event.id) for event in events)


def _as_phrased(phrase: SetPhrase, finding: Finding, frame: Frame) -> Rule:
    if frame.role not in (None, "use"):
        return unknown_leaf(finding.words)
    frame = frame.inside(Frame(timing="ever")) if phrase.is_past else frame

    def detailed(test: Rule) -> Rule:
        if not isinstance(test, FindingTest):
            return test
        qualifiers = (*test.qualifiers, *phrase.qualifiers)
        return test.model_copy(update={"amount": phrase.amount, "qualifiers": qualifiers})

    tests = [
        (_condition if concept.domain == "condition" else _treatment)(finding, concept, frame)
        for concept in phrase.concepts
    ]
    rule = with_leaves((all_of if phrase.needs_all else any_of)(tests), detailed)
    if phrase.tumor is None:
        return rule
    ever = Frame(timing="ever")
    return all_of([rule, _condition(replace(finding, kinds=()), phrase.tumor, ever)])


def _narrowest(concept: Concept, finding: Finding, terms: Terms) -> tuple[Concept, Finding]:
    """ "Radiotherapy to the pelvis" is a concept of its own, so a record needs no such word."""
    for kind in reversed(finding.kinds):
        narrower = terms.named(f"{kind} {concept.name}", concept.domain)
        if narrower and concept.id in terms.ancestors(narrower.id):
            others = tuple(other for other in finding.kinds if other != kind)
            concept, finding = narrower, replace(finding, kinds=others)
    return concept, finding


def _words_of(kinds: Iterable[str]) -> tuple[str, ...]:
    return tuple(word for kind in kinds for word in kind.split())


def _condition(finding: Finding, concept: Concept, frame: Frame) -> Rule:
    is_passing = concept.name.lower().startswith(_PASSING)
    test = ConditionTest(
        concept=concept.id,
        name=concept.name,
        timing=frame.timing or ("active" if is_passing else "current"),
        for_at_least=frame.lasting,
        qualifiers=_words_of(finding.kinds),
        tissue_proven=frame.by_tissue,
        spans=(finding.name.span, *frame.spans),
    )
    if frame.role == "family":
        test = test.model_copy(update={"subject": "relative", "timing": "ever"})
    rule: Rule = test
    if frame.window:
        recent = test.model_copy(update={"timing": "ever", "within": frame.window})
        rule = any_of([test, recent]) if test.timing == "active" else recent
    is_a_habit = is_passing or concept.name.endswith((" use", " use disorder", " abuse"))
    is_treated = frame.role == "use" and not is_a_habit
    return all_of([rule, unknown_leaf(finding.words)]) if is_treated else rule


def _by_marker(finding: Finding, frame: Frame, terms: Terms) -> Iterator[Rule]:
    """A record may hold HER2-positive breast cancer as a diagnosis and a separate result."""
    named = _MARKED_DISEASE.fullmatch(written([finding.name]))
    marker = named and terms.named(named["marker"], "measurement")
    disease = named and terms.named(named["disease"], "condition")
    analyte = terms.analyte(marker.id) if marker else None
    if named and analyte and disease and frame.role is None:
        result = value_test(analyte, named["result"].lower(), Frame(spans=(finding.name.span,)))
        if result:
            yield all_of([_condition(finding, disease, frame), result])


def _treatment(finding: Finding, concept: Concept, frame: Frame) -> Rule:
    is_drug = concept.domain == "medication"
    is_an_event = any(sign in concept.name for sign in _LASTING) and "therapy" not in concept.name
    leaves_a_mark = is_an_event and not frame.lasting
    bare: Timing = "current" if is_drug else "ever" if leaves_a_mark else "active"
    timing = "current" if is_drug and frame.timing == "active" else frame.timing or bare
    # "Chronic" says how long a drug is taken, which no word of its name does.
    is_systemic = concept.name in MEANT_AS_SYSTEMIC
    kinds = tuple(kind for kind in finding.kinds if not (is_systemic and kind == "systemic"))
    checkable = tuple(kind for kind in kinds if kind in _OF_A_DRUG or not is_drug)
    test = (MedicationTest if is_drug else ProcedureTest)(
        concept=concept.id,
        name=concept.name,
        timing="ever" if frame.window else timing,
        within=frame.window,
        for_at_least=frame.lasting,
        qualifiers=_words_of(checkable),
        spans=(finding.name.span, *frame.spans),
    )
    # A course that began long enough ago may have been short.
    is_a_course = is_drug or not is_an_event
    is_exact = checkable == kinds and not (frame.lasting and test.timing == "ever" and is_a_course)
    doubt = unknown_leaf(finding.words)
    rule = test if is_exact else all_of([test, doubt])
    if frame == Frame() and not leaves_a_mark and _is_at_a_site(concept):
        # A bare "pelvic surgery" is as often one in the past as one at hand.
        return any_of([rule, all_of([test.model_copy(update={"timing": "ever"}), doubt])])
    return rule


def _is_at_a_site(concept: Concept) -> bool:
    site, _, treatment = concept.name.rpartition(" ")
    return treatment in ("surgery", "radiotherapy") and names_a_site(site)
