"""A rule from plain mappings and lists. Its first key names the test, and the rest adjust it."""

import math
import re
from collections.abc import Callable
from typing import get_args

from vouchline_clinical.terms.vocabulary import Analyte, Domain, Terms
from vouchline_clinical.tumors.notation import runs_in
from vouchline_contracts.views.rule_text import STAGES
from vouchline_contracts.views.rules import (
    VIRAL_LOADS,
    AgeTest,
    AliveTest,
    AllergyTest,
    AllOf,
    Allowed,
    AnyOf,
    ConditionTest,
    MeasurementTest,
    MedicationTest,
    Not,
    ProcedureTest,
    ResultTest,
    Rule,
    SexTest,
    SubstageTest,
    Term,
    Timing,
    TumorTest,
    Unknown,
    WrittenRange,
)
from vouchline_contracts.views.traits import Trait, Traits
from vouchline_contracts.views.trials import Duration, TimeUnit
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.accounting.tumor_phrases import tree_of
from vouchline_workflows.screening.roles.catalog.domain.editing.fields import Fields
from vouchline_workflows.screening.roles.catalog.domain.grammar.quantities import (
    LIMITS,
    ROUNDING_BETWEEN_UNITS,
)

_BOUNDS = ("at_least", "over", "at_most", "under")
_OF_A_FINDING = ("timing", "within", "for_at_least", "qualifiers", "except")
_AMOUNTS = {
    "condition": ("grade", "episodes"),
    "medication": ("daily_dose", "prednisone_equivalent", "lines"),
}
_KEYS = {
    **dict.fromkeys(("all", "any", "not", "sex", "alive", "allowed", "substage"), ()),
    **dict.fromkeys(("condition", "family_history"), (*_OF_A_FINDING, "tissue_proven")),
    **dict.fromkeys(("medication", "procedure", "allergy"), _OF_A_FINDING),
    **dict.fromkeys(("unknown", "visit"), ("mentions",)),
    "age": _BOUNDS,
    "measurement": (*_BOUNDS, "unit", "also_written", "within"),
    "result": ("is", "within"),
    "tumor": ("of",),
}
_DOMAINS: dict[str, Domain] = {
    "condition": "condition",
    "family_history": "condition",
    "medication": "medication",
    "allergy": "medication",
    "procedure": "procedure",
}
_SPAN = re.compile(r"([0-9]{1,12}(?:\.[0-9]+)?) ?(minute|hour|day|week|month|year)s?")
_DEEPEST = 40


def read_rule(value: object, where: str, terms: Terms, depth: int = 0) -> Rule:
    fields = Fields(value, where)
    tests = [test for test in _KEYS if test in fields]
    if len(tests) > 1:
        fields.fail(f"'{tests[0]}' and '{tests[1]}' are two tests; list them under all or any")
    if not tests:
        fields.allow(*_KEYS)
        fields.fail(f"needs one of: {', '.join(_KEYS)}")
    if depth > _DEEPEST:
        fields.fail("the rule is nested too deeply")
    test = tests[0]
    fields.allow(test, *_KEYS[test], *_AMOUNTS.get(test, ()))
    if test == "not":
        return Not(rule=read_rule(fields.required(test), f"{where}.not", terms, depth + 1))
    if test not in ("all", "any"):
        return _leaf(test, fields, terms)
    listed = fields.required(test)
    if not isinstance(listed, list) or not listed:
        fields.fail(f"'{test}' needs a list of rules")
    parts = tuple(
        read_rule(part, f"{where}.{test}[{place}]", terms, depth + 1)
        for place, part in enumerate(listed, 1)
    )
    return AllOf(rules=parts) if test == "all" else AnyOf(rules=parts)


def _leaf(test: str, fields: Fields, terms: Terms) -> Rule:
    match test:
        case "age":
            return AgeTest(
                range=_range(fields, float), unit=fields.choice(test, get_args(TimeUnit))
            )
        case "sex":
            return SexTest(sex=fields.choice(test, ("female", "male")))
        case "alive":
            if fields.required(test) is not True:
                fields.fail("'alive' can only be true")
            return AliveTest()
        case "allowed":
            return Allowed(text=fields.text(test))
        case "unknown" | "visit":
            return Unknown(
                text=fields.text(test),
                reason="needs_visit" if test == "visit" else "not_understood",
                mentions=tuple(
                    _term(name, None, fields, terms) for name in fields.texts("mentions")
                ),
            )
        case "measurement":
            return _measurement(_analyte(test, fields, terms), fields)
        case "tumor":
            of = _term(fields.text("of"), "condition", fields, terms) if "of" in fields else None
            return TumorTest(traits=_traits(fields.required(test), fields), of=of)
        case "substage":
            return _substage(fields)
        case "result":
            analyte = _analyte(test, fields, terms)
            result = fields.choice("is", ("positive", "negative"))
            within = _span(fields, "within")
            return ResultTest(analyte=analyte.id, name=analyte.name, result=result, within=within)
        case _:
            return _finding(test, fields, terms)


def _finding(test: str, fields: Fields, terms: Terms) -> Rule:
    domain = _DOMAINS[test]
    is_of_the_past = "within" in fields or test in ("procedure", "family_history")
    shared = {
        **_term(fields.text(test), domain, fields, terms).model_dump(),
        "timing": fields.choice(
            "timing", get_args(Timing), "ever" if is_of_the_past else "current"
        ),
        "within": _span(fields, "within"),
        "for_at_least": _span(fields, "for_at_least"),
        "qualifiers": [
            word.lower() for words in fields.texts("qualifiers") for word in words.split()
        ],
        "excepting": [_term(name, domain, fields, terms) for name in fields.texts("except")],
        "amount": _amount(test, fields),
    }
    if domain == "condition":
        subject = "relative" if test == "family_history" else "patient"
        proven = fields.flag("tissue_proven")
        return ConditionTest.model_validate({**shared, "subject": subject, "tissue_proven": proven})
    if domain == "procedure":
        return ProcedureTest.model_validate(shared)
    return (AllergyTest if test == "allergy" else MedicationTest).model_validate(shared)


def _amount(test: str, fields: Fields) -> dict[str, object] | None:
    given = [key for key in _AMOUNTS.get(test, ()) if key in fields]
    if len(given) > 1:
        fields.fail(f"give '{given[0]}' or '{given[1]}', not both")
    if not given:
        return None
    bounds = Fields(fields.required(given[0]), f"{fields.where}.{given[0]}")
    bounds.allow(*_BOUNDS)
    return {"of": given[0], "range": _range(bounds, float)}


def _measurement(analyte: Analyte, fields: Fields) -> Rule:
    first = _form(analyte, fields)
    listed = fields.required("also_written") if "also_written" in fields else []
    others = []
    for place, each in enumerate(listed if isinstance(listed, list) else [listed], 1):
        other = Fields(each, f"{fields.where}.also_written[{place}]")
        other.allow(*_BOUNDS, "unit")
        others.append(_form(analyte, other))
        if not _is_same_bound(first, others[-1]):
            other.fail("this is not the same bound in another unit; change both, or remove it")
    return MeasurementTest(
        analyte=analyte.id,
        name=analyte.name,
        range=first.range,
        unit=first.unit if first.unit in LIMITS else analyte.unit,
        within=_span(fields, "within"),
        as_written=(first, *others) if others else (),
    )


def _is_same_bound(first: WrittenRange, second: WrittenRange) -> bool:
    ends = (first.range.low, second.range.low), (first.range.high, second.range.high)
    return not {first.unit, second.unit} & set(LIMITS) and all(
        one is other
        if one is None or other is None
        else math.isclose(one, other, rel_tol=ROUNDING_BETWEEN_UNITS)
        for one, other in ends
    )


def _form(analyte: Analyte, fields: Fields) -> WrittenRange:
    unit = fields.text("unit") if "unit" in fields else None
    is_relative = unit in LIMITS

    def converted(number: float) -> float:
        value = number if is_relative or unit == analyte.unit else analyte.convert(number, unit)
        if value is None:
            problem = f"'{unit}' is no unit of" if unit else "a unit is needed for"
            fields.fail(f"{problem} {analyte.name}; try 'unit: {analyte.unit or 'ULN'}'")
        return value

    return WrittenRange(unit=unit or "", range=_range(fields, converted))


def _traits(value: object, fields: Fields, depth: int = 0) -> Trait | Traits:
    match value:
        case {"all": [_, *_] as parts, **rest} | {"any": [_, *_] as parts, **rest} if (
            not rest and depth < _DEEPEST
        ):
            needs = "all" if value == {"all": parts} else "any"
            return Traits.model_validate(
                {"needs": needs, "parts": [_traits(p, fields, depth + 1) for p in parts]}
            )
        case str() if (runs := runs_in(value, is_chart=False)) and (tree := tree_of(runs[0].items)):
            if value[runs[0].start : runs[0].end] == value.strip():
                return tree
    fields.fail(
        f"can't read {value!r:.60}; write a trait such as 'KRAS G12C', or all or any of several"
    )


def _substage(fields: Fields) -> Rule:
    named = [text.upper() for text in fields.texts("substage")]
    stages, letters = {text[:-1] for text in named}, [text[-1:] for text in named]
    if len(stages) != 1 or not stages <= set(STAGES) or not set(letters) <= set("ABCD"):
        fields.fail("'substage' needs parts of one stage, such as [IIIB, IIIC]")
    return SubstageTest.model_validate(
        {"stage": STAGES.index(stages.pop()) + 1, "letters": letters}
    )


def _analyte(test: str, fields: Fields, terms: Terms) -> Analyte:
    term = _term(fields.text(test), "measurement", fields, terms)
    analyte = terms.analyte(term.concept)
    if analyte and analyte.id in VIRAL_LOADS:
        return analyte
    if analyte is None or (analyte.kind == "qualitative") != (test == "result"):
        other = "measurement" if test == "result" else "result"
        fields.fail(f"{term.name} is tested with '{other}', not '{test}'")
    return analyte


def _term(name: str, domain: Domain | None, fields: Fields, terms: Terms) -> Term:
    for concept in (terms.named(name, domain), terms.concept(name)):
        if concept and domain in (None, concept.domain):
            return Term(concept=concept.id, name=concept.name)
    near = [f"'{m.concept.name}' ({m.concept.domain})" for m in terms.mentions(name)]
    hint = f"the terminology has {', '.join(near)}" if near else "add it to the site's terms"
    fields.fail(f"no {domain or 'concept'} is named '{name}'; {hint}")


def _range(fields: Fields, converted: Callable[[float], float]) -> Interval:
    given = {key: converted(fields.number(key)) for key in _BOUNDS if key in fields}
    if not given:
        fields.fail(f"needs a bound: {', '.join(_BOUNDS)}")
    for first, second in (_BOUNDS[:2], _BOUNDS[2:]):
        if first in given and second in given:
            fields.fail(f"give '{first}' or '{second}', not both")
    low, high = given.get("at_least", given.get("over")), given.get("at_most", given.get("under"))
    if low is not None and high is not None and low > high:
        fields.fail("no value lies between the bounds; for 'below or above', list both under any")
    return Interval(low=low, high=high, low_open="over" in given, high_open="under" in given)


def _span(fields: Fields, key: str) -> Duration | None:
    if key not in fields:
        return None
    found = _SPAN.fullmatch(str(fields.required(key)).strip().lower())
    if found is None or not float(found[1]):
        fields.fail(f"'{key}' must be a span of time, such as '6 months'")
    return Duration.model_validate({"amount": found[1], "unit": f"{found[2]}s"})
