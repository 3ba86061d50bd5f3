"""A rule as plain mappings and lists, in the words that `reading` takes."""

from typing import assert_never

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rule_text import describe_substages
from vouchline_contracts.views.rules import (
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
    TumorTest,
    Unknown,
)
from vouchline_contracts.views.traits import Trait, Traits
from vouchline_contracts.views.trials import Duration
from vouchline_contracts.views.values import Interval

Plain = dict[str, object]


def plain(rule: Rule, terms: Terms) -> Plain:
    return _given(_fields(rule, terms))


def _given(fields: Plain) -> Plain:
    return {key: value for key, value in fields.items() if value not in (None, [])}


def _fields(rule: Rule, terms: Terms) -> Plain:
    match rule:
        case AllOf() | AnyOf():
            return {rule.test: [plain(part, terms) for part in rule.rules]}
        case Not():
            return {"not": plain(rule.rule, terms)}
        case AgeTest():
            return {"age": rule.unit, **_bounds(rule.range)}
        case SexTest():
            return {"sex": rule.sex}
        case AliveTest():
            return {"alive": True}
        case ConditionTest() | MedicationTest() | ProcedureTest() | AllergyTest():
            is_family = isinstance(rule, ConditionTest) and rule.subject == "relative"
            return {
                "family_history" if is_family else rule.test: _name(rule.concept, terms),
                "timing": None if rule.within and rule.timing == "ever" else rule.timing,
                "within": _span(rule.within),
                "for_at_least": _span(rule.for_at_least),
                "qualifiers": list(rule.qualifiers),
                "tissue_proven": (isinstance(rule, ConditionTest) and rule.tissue_proven) or None,
                "except": [_name(term.concept, terms) for term in rule.excepting],
                **({rule.amount.of: _given(_bounds(rule.amount.range))} if rule.amount else {}),
            }
        case MeasurementTest():
            first, *others = _forms(rule, terms)
            named = {"measurement": _name(rule.analyte, terms), **first}
            return named | {"also_written": others, "within": _span(rule.within)}
        case ResultTest():
            name = _name(rule.analyte, terms)
            return {"result": name, "is": rule.result, "within": _span(rule.within)}
        case SubstageTest():
            return {"substage": describe_substages(rule)}
        case TumorTest():
            return {"tumor": _traits(rule.traits), "of": rule.of and _name(rule.of.concept, terms)}
        case Allowed():
            return {"allowed": rule.text}
        case Unknown():
            return {
                "visit" if rule.reason == "needs_visit" else "unknown": rule.text,
                "mentions": [_name(term.concept, terms, any_domain=True) for term in rule.mentions],
            }
        case _:
            assert_never(rule)


def _traits(traits: Trait | Traits) -> str | Plain:
    if isinstance(traits, Trait):
        return str(traits)
    return {traits.needs: [_traits(part) for part in traits.parts]}


def _forms(test: MeasurementTest, terms: Terms) -> list[Plain]:
    """Each in the unit that the protocol gave it, so that it can be checked against the text."""
    analyte = terms.analyte(test.analyte)
    if analyte is None or not test.as_written:
        return [{**_bounds(test.range), "unit": test.unit or None}]
    forms: list[Plain] = []
    for form in test.as_written:
        zero, thousand = (analyte.convert(number, form.unit) or 0 for number in (0, 1000))
        ends = {
            key: _tidy(float(f"{1000 * (end - zero) / (thousand - zero):.7g}"))
            for key, end in _bounds(form.range).items()
            if isinstance(end, int | float)
        }
        forms.append({**ends, "unit": form.unit})
    return forms


def _name(concept_id: str, terms: Terms, any_domain: bool = False) -> str:
    """The concept's name if that leads back to it, and otherwise its id."""
    concept = terms.concept(concept_id)
    found = concept and terms.named(concept.name, None if any_domain else concept.domain)
    return concept.name if concept and found == concept else concept_id


def _bounds(interval: Interval) -> Plain:
    return {
        "over" if interval.low_open else "at_least": _tidy(interval.low),
        "under" if interval.high_open else "at_most": _tidy(interval.high),
    }


def _span(duration: Duration | None) -> str | None:
    return f"{_tidy(duration.amount)} {duration.unit}" if duration else None


def _tidy(number: float | None) -> float | None:
    return int(number) if number is not None and float(number).is_integer() else number
