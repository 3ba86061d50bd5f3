"""Builds the test for one name, value, age or sex."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from vouchline_contracts.facts import Interval
from vouchline_contracts.rules import (
    AgeTest,
    AllergyTest,
    ConditionTest,
    MeasurementTest,
    MedicationTest,
    ProcedureTest,
    ResultTest,
    Rule,
    SexTest,
    Term,
    Timing,
    Unknown,
)
from vouchline_contracts.trials import TimeUnit
from vouchline_services.catalog.domain.algebra import all_of, any_of
from vouchline_services.catalog.domain.grammar.quantities import LIMITS
from vouchline_services.catalog.domain.grammar.syntax import Finding, Frame, Measure, Opaque
from vouchline_services.catalog.domain.grammar.tokens import (
    NORMAL,
    Amount,
    Bound,
    Tag,
    Token,
    flat,
    written,
)
from vouchline_services.catalog.domain.word_sets import word_set
from vouchline_shared.clinical.terms.vocabulary import Analyte, Concept, Terms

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
_MARKED_DISEASE = re.compile(
    r"(?P<marker>.+?)[- ](?P<result>positive|negative) (?P<disease>.+)", re.IGNORECASE
)
_ROUTES = ("oral", "topical", "inhaled", "intravenous")
# "Normal bilirubin" is meant to keep out a high one.
_HARMLESS_WHEN_LOW = word_set(
    "bilirubin direct_bilirubin alt ast alp ggt ldh creatinine bun urea inr prothrombin_time aptt"
)
_MOST_MENTIONS = 6


def unknown_leaf(words: Opaque) -> Unknown:
    tokens = list(flat(words.tokens))
    # An unknown word before a name makes it something else: a flu shot is no "mRNA-1273 vaccine".
    concepts = dict.fromkeys(
        token.concept
        for before, token in zip([None, *tokens], tokens, strict=False)
        if token.concept
        and not (before and before.tag in (Tag.WORD, Tag.NUMBER, Tag.BOUND, Tag.NON))
    )
    return Unknown(
        text=written(words.tokens),
        reason="needs_visit" if words.needs_visit else "not_understood",
        mentions=tuple(Term(concept=c.id, name=c.name) for c in concepts)[:_MOST_MENTIONS],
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
    if frame.role == "anyone":
        own, family = replace(frame, role=None, timing="ever"), replace(frame, role="family")
        return any_of(finding_rule(finding, each, terms) for each in (own, family))
    for at, kind in enumerate(finding.kinds):
        if "|" in kind:
            others = finding.kinds[:at] + finding.kinds[at + 1 :]
            choices = (replace(finding, kinds=(*others, choice)) for choice in kind.split("|"))
            return any_of(finding_rule(choice, frame, terms) for choice in choices)
    name = written([finding.name])
    concept = finding.name.concept
    if concept and (concept.domain == "measurement" or frame.role == "allergy"):
        is_drug_use = frame.role is not None or frame.timing is not None
        as_drug = terms.named(name, "medication") if is_drug_use else None
        concept = as_drug or (concept if concept.domain == "condition" else None)
    if concept is None:
        return unknown_leaf(finding.words)
    if concept.domain == "condition":
        return any_of([_condition(finding, concept, frame), *_by_marker(finding, frame, terms)])
    if frame.role == "family":
        return unknown_leaf(finding.words)
    if frame.role == "allergy":
        timing: Timing = "ever" if frame.timing == "ever" else "current"
        allergy = AllergyTest(concept=concept.id, name=concept.name, timing=timing)
        is_plain = not (finding.kinds or frame.window)
        return allergy if is_plain else all_of([allergy, unknown_leaf(finding.words)])
    # A record may hold chemotherapy as a procedure, or as the drugs that were given.
    twin = terms.named(name, "procedure" if concept.domain == "medication" else "medication")
    return any_of(_treatment(finding, each, frame) for each in (concept, twin) if each)


def _condition(finding: Finding, concept: Concept, frame: Frame) -> Rule:
    is_passing = concept.name.lower().startswith(_PASSING)
    test = ConditionTest(
        concept=concept.id,
        name=concept.name,
        timing=frame.timing or ("active" if is_passing else "current"),
        for_at_least=frame.lasting,
        qualifiers=finding.kinds,
    )
    if frame.role == "family":
        test = test.model_copy(update={"subject": "relative", "timing": "ever"})
    rule: Rule = test
    if frame.window:
        recent = test.model_copy(update={"timing": "ever", "within": frame.window})
        rule = any_of([test, recent]) if test.timing == "active" else recent
    is_treated = frame.role == "use" and not is_passing and " use" not in concept.name
    return all_of([rule, unknown_leaf(finding.words)]) if is_treated else rule


def _by_marker(finding: Finding, frame: Frame, terms: Terms) -> Iterator[Rule]:
    """A record may hold HER2-positive breast cancer as a diagnosis and a separate result."""
    named = _MARKED_DISEASE.fullmatch(written([finding.name]))
    marker = named and terms.named(named["marker"], "measurement")
    disease = named and terms.named(named["disease"], "condition")
    analyte = terms.analyte(marker.id) if marker else None
    if named and analyte and disease and frame.role is None:
        result = _value_test(analyte, named["result"].lower(), Frame())
        if result:
            yield all_of([_condition(finding, disease, frame), result])


def _treatment(finding: Finding, concept: Concept, frame: Frame) -> Rule:
    is_drug = concept.domain == "medication"
    leaves_a_mark = any(sign in concept.name for sign in _LASTING) and not frame.lasting
    bare: Timing = "current" if is_drug else "ever" if leaves_a_mark else "active"
    timing = "current" if is_drug and frame.timing == "active" else frame.timing or bare
    # "Chronic" says how long a drug is taken, which no word of its name does.
    checkable = tuple(kind for kind in finding.kinds if (kind in _ROUTES) == is_drug)
    test = (MedicationTest if is_drug else ProcedureTest)(
        concept=concept.id,
        name=concept.name,
        timing="ever" if frame.window else timing,
        within=frame.window,
        for_at_least=frame.lasting,
        qualifiers=checkable,
    )
    # A course that began long enough ago may have been short.
    is_exact = checkable == finding.kinds and not (frame.lasting and test.timing == "ever")
    return test if is_exact else all_of([test, unknown_leaf(finding.words)])


def measure_rule(measure: Measure, frame: Frame, terms: Terms) -> Rule:
    doubt = unknown_leaf(measure.words)
    analyte = terms.analyte(measure.name.concept.id) if measure.name.concept else None
    if analyte is None or frame.role not in (None, "use"):
        return doubt
    # Kidneys and pressure ulcers have stages too, but the record's stage is a cancer's.
    if analyte.id == "cancer_stage" and not _names_a_cancer(measure.name.source, terms):
        return doubt
    test = _value_test(analyte, measure.value, frame)
    if test is None:
        return doubt
    if frame.lasting or (isinstance(measure.value, Bound) and measure.value.is_finer_than_scale):
        return all_of([test, doubt])
    # The latest value can show that it was ever so, but not that it never was.
    is_of_the_past = frame.timing == "ever" and not frame.window and analyte.kind == "quantity"
    return any_of([test, doubt]) if is_of_the_past else test


def _names_a_cancer(text: str, terms: Terms) -> bool:
    cancer = terms.named("cancer", "condition")
    return cancer is not None and any(
        terms.is_a(mention.concept.id, cancer.id) for mention in terms.mentions(text)
    )


def _value_test(analyte: Analyte, value: Bound | str, frame: Frame) -> Rule | None:
    if isinstance(value, str):
        if analyte.kind != "qualitative":
            return None
        return ResultTest(
            analyte=analyte.id,
            name=analyte.name,
            result="positive" if value == "positive" else "negative",
            within=frame.window,
        )
    low, high = (end and _converted(analyte, end) for end in (value.low, value.high))
    is_exact = value.low == value.high and analyte.kind != "ordinal"
    if (value.low and not low) or (value.high and not high) or is_exact:
        return None

    def test(low: Amount | None, high: Amount | None) -> Rule:
        allowed = Interval(
            low=low and low.value,
            high=high and high.value,
            low_open=bool(low) and value.low_open,
            high_open=bool(high) and value.high_open,
        )
        unit = (low or high or Amount(0)).unit or ""
        return MeasurementTest(
            analyte=analyte.id, name=analyte.name, range=allowed, unit=unit, within=frame.window
        )

    if not (low and high):
        return test(low, high)
    if low.unit != high.unit:
        if value == NORMAL and analyte.id in _HARMLESS_WHEN_LOW:
            return test(None, high)
        return all_of([test(low, None), test(None, high)])
    return test(low, high) if low.value <= high.value else None


def _converted(analyte: Analyte, amount: Amount) -> Amount | None:
    """In the analyte's own unit. A number that nobody could have betrays a misprinted unit."""
    if amount.unit in LIMITS:
        return amount if analyte.kind == "quantity" else None
    unit = amount.unit or analyte.guess_unit(amount.value)
    value = analyte.convert(amount.value, unit) if unit is not None else None
    if value is None or analyte.kind == "qualitative" or not analyte.is_plausible(value):
        return None
    return Amount(value, analyte.unit)
