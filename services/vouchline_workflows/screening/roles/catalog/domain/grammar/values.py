"""Builds the test for one measured value or result."""

import re

from vouchline_clinical.terms.vocabulary import Analyte, Terms
from vouchline_contracts.views.rules import (
    VIRAL_LOADS,
    ConditionTest,
    MeasurementTest,
    ResultTest,
    Rule,
    SubstageTest,
    WrittenRange,
)
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.catalog.domain.algebra import (
    all_of,
    any_of,
    negation,
    with_spans,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.allowances import takes_in_more
from vouchline_workflows.screening.roles.catalog.domain.grammar.quantities import LIMITS
from vouchline_workflows.screening.roles.catalog.domain.grammar.syntax import Frame, Measure, Opaque
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import (
    NORMAL,
    Allowance,
    Amount,
    Bound,
    flat,
)
from vouchline_workflows.screening.roles.catalog.domain.grammar.unknowns import unknown_leaf
from vouchline_workflows.screening.roles.catalog.domain.word_sets import word_set

# "Normal bilirubin" is meant to keep out a high one.
_HARMLESS_WHEN_LOW = word_set(
    "bilirubin direct_bilirubin alt ast alp ggt ldh creatinine bun urea inr prothrombin_time aptt"
)
_HARMLESS_WHEN_HIGH = word_set(
    "lvef egfr creatinine_clearance fev1_percent fvc_percent dlco_percent hdl albumin"
)
_LETTERS = "abcd"
_CANCER_STAGING = re.compile(r"\b(?:AJCC|UICC|IASLC|TNM)\b")


def measure_rule(measure: Measure, frame: Frame, terms: Terms) -> Rule:
    doubt = unknown_leaf(measure.words)
    analyte = terms.analyte(measure.name.concept.id) if measure.name.concept else None
    if analyte is None or frame.role not in (None, "use"):
        return doubt
    # Kidneys and pressure ulcers have stages too, but the record's stage is a cancer's.
    if analyte.id == "cancer_stage" and not _names_a_cancer(measure.name.source, terms):
        return doubt
    frame = Frame(spans=(measure.name.span,)).inside(frame)
    test = value_test(analyte, measure.value, frame)
    if test is None:
        return doubt
    if isinstance(bound := measure.value, Bound):
        for allowance in bound.allowances:
            test = _with_allowance(test, bound, allowance, analyte, frame)
        has_letters = any(end and end.letter for end in (bound.low, bound.high))
        if bound.is_finer_than_scale or (has_letters and analyte.id != "cancer_stage"):
            return all_of([test, doubt])
        if has_letters:
            spans = (*frame.spans, *filter(None, [bound.span]))
            test = with_spans(_by_substage(bound, analyte) or doubt, spans)
    if frame.lasting:
        return all_of([test, doubt])
    # The latest value can show that it was ever so, but not that it never was.
    is_of_the_past = frame.timing == "ever" and not frame.window and analyte.kind == "quantity"
    return any_of([test, doubt]) if is_of_the_past else test


def _with_allowance(
    usual: Rule, bound: Bound, allowance: Allowance, analyte: Analyte, frame: Frame
) -> Rule:
    """The other bound holds for those it names, and the usual one for everyone else."""
    meant: Rule = unknown_leaf(Opaque(allowance.tokens))
    again = [
        token.span
        for token in flat(allowance.tokens)
        if token.concept and token.concept.id == analyte.id
    ]
    frame = frame.inside(Frame(spans=tuple(again)))
    other = allowance.bound and value_test(analyte, allowance.bound, frame)
    if allowance.is_plain and (other or not allowance.bound):
        meant = any_of(
            ConditionTest(concept=token.concept.id, name=token.concept.name, spans=(token.span,))
            for token in flat(allowance.tokens)
            if token.concept and not token.is_analyte
        )
    if takes_in_more(allowance.bound, bound):
        return any_of([usual, all_of([other, meant]) if other else meant])
    unless_meant = all_of([usual, negation(meant)])
    return any_of([other, unless_meant]) if other else unless_meant


def _by_substage(bound: Bound, analyte: Analyte) -> Rule | None:
    """Stage "IIIB-IV" is IIIB, IIIC or any of stage 4."""
    low, high = bound.low or Amount(0), bound.high or Amount(analyte.plausible_high)
    tests: list[Rule | None] = []
    whole: list[int] = []
    for stage in range(int(low.value), int(high.value) + 1):
        letters = [
            letter.upper()
            for letter in _LETTERS
            if _is_beyond((stage, letter), low, 1, bound.low_open)
            and _is_beyond((stage, letter), high, -1, bound.high_open)
        ]
        if len(letters) == len(_LETTERS):
            whole.append(stage)
        elif letters and stage:
            tests.append(SubstageTest.model_validate({"stage": stage, "letters": letters}))
    if whole:
        tests.append(value_test(analyte, Bound(Amount(whole[0]), Amount(whole[-1])), Frame()))
    return any_of(filter(None, tests)) if any(tests) else None


def _is_beyond(substage: tuple[int, str], end: Amount, direction: int, is_open: bool) -> bool:
    stage, letter = substage
    step = stage - end.value or (ord(letter) - ord(end.letter) if end.letter else 0)
    return step * direction > 0 or (step == 0 and not is_open)


def _names_a_cancer(text: str, terms: Terms) -> bool:
    if _CANCER_STAGING.search(text):
        return True
    cancer = terms.named("cancer", "condition")
    return cancer is not None and any(
        terms.is_a(mention.concept.id, cancer.id) for mention in terms.mentions(text)
    )


def value_test(analyte: Analyte, value: Bound | str, frame: Frame) -> Rule | None:
    if isinstance(value, str):
        if analyte.kind != "qualitative" and analyte.id not in VIRAL_LOADS:
            return None
        return ResultTest(
            analyte=analyte.id,
            name=analyte.name,
            result="positive" if value == "positive" else "negative",
            within=frame.window,
            spans=frame.spans,
        )
    low, high = (end and _converted(analyte, end) for end in (value.low, value.high))
    is_exact = value.low == value.high and analyte.kind != "ordinal"
    if (value.low and not low) or (value.high and not high) or is_exact:
        return None

    def test(low: Amount | None, high: Amount | None) -> Rule:
        return MeasurementTest(
            analyte=analyte.id,
            name=analyte.name,
            range=_interval(value, low, high),
            unit=(low or high or Amount(0)).unit or "",
            within=frame.window,
            as_written=_as_written(analyte, value),
            spans=(*frame.spans, *filter(None, [value.span])),
        )

    if not (low and high):
        return test(low, high)
    if low.unit != high.unit:
        if value == NORMAL and analyte.id in _HARMLESS_WHEN_LOW:
            return test(None, high)
        if value == NORMAL and analyte.id in _HARMLESS_WHEN_HIGH:
            return test(low, None)
        return all_of([test(low, None), test(None, high)])
    return test(low, high) if low.value <= high.value else None


def _interval(bound: Bound, low: Amount | None, high: Amount | None) -> Interval:
    return Interval(
        low=low and low.value,
        high=high and high.value,
        low_open=bool(low) and bound.low_open,
        high_open=bool(high) and bound.high_open,
    )


def _as_written(analyte: Analyte, bound: Bound) -> tuple[WrittenRange, ...]:
    """A form for each unit. An end that is given in fewer units than the other keeps its first."""
    ends = [end for end in (bound.low, bound.high) if end]
    if not any(end.restated for end in ends) or any(end.unit in LIMITS for end in ends):
        return ()

    def in_unit(end: Amount | None, unit: str) -> Amount | None:
        forms = (end, *end.restated) if end else ()
        return end and _converted(analyte, next((f for f in forms if f.unit == unit), end))

    units = dict.fromkeys(form.unit for end in ends for form in (end, *end.restated) if form.unit)
    return tuple(
        WrittenRange(
            unit=unit, range=_interval(bound, in_unit(bound.low, unit), in_unit(bound.high, unit))
        )
        for unit in units
    )


def _converted(analyte: Analyte, amount: Amount) -> Amount | None:
    """In the analyte's own unit. A number that nobody could have betrays a misprinted unit."""
    if amount.unit in LIMITS:
        return amount if analyte.kind == "quantity" else None
    unit = amount.unit or analyte.guess_unit(amount.value)
    value = analyte.convert(amount.value, unit) if unit is not None else None
    if value is None or analyte.kind == "qualitative" or not analyte.is_plausible(value):
        return None
    return Amount(value, analyte.unit)
