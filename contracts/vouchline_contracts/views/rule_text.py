"""Rules in plain English, for the person who checks them against the protocol."""

from typing import assert_never

from vouchline_contracts.views.rules import (
    AgeTest,
    AliveTest,
    AllergyTest,
    AllOf,
    Allowed,
    AnyOf,
    ConditionTest,
    FindingTest,
    MeasurementTest,
    MedicationTest,
    Not,
    ProcedureTest,
    ResultTest,
    Rule,
    SexTest,
    SubstageTest,
    Unknown,
)
from vouchline_contracts.views.trials import Duration
from vouchline_contracts.views.values import Interval

__all__ = ["STAGES", "describe", "describe_duration", "describe_range", "describe_substages"]

STAGES = ("I", "II", "III", "IV")
_LIMITS = {"ULN": "times the upper limit of normal", "LLN": "times the lower limit of normal"}
_NO_UNIT = {"", "1", "score", "{score}", "ratio"}
_OPENINGS = {
    ("condition", "ever"): "has ever had",
    ("condition", "current"): "has",
    ("condition", "active"): "currently has",
    ("condition", "within"): "had",
    ("medication", "ever"): "has ever taken",
    ("medication", "current"): "takes",
    ("medication", "active"): "takes",
    ("medication", "within"): "took",
    ("procedure", "ever"): "has had",
    ("procedure", "current"): "is having",
    ("procedure", "active"): "is having",
    ("procedure", "within"): "had",
    ("allergy", "ever"): "has ever had an allergy to",
    ("allergy", "current"): "has an allergy to",
    ("allergy", "active"): "has an allergy to",
    ("allergy", "within"): "had an allergy to",
}


def describe(rule: Rule) -> str:
    """One line, such as "has asthma and (age is at least 18 years or [at a visit: consent])"."""
    match rule:
        case AllOf():
            return " and ".join(_bracketed(part) for part in rule.rules)
        case AnyOf():
            return " or ".join(_bracketed(part) for part in rule.rules)
        case Not():
            return f"not ({describe(rule.rule)})"
        case AgeTest():
            return f"age is {describe_range(rule.range)} {rule.unit}"
        case SexTest():
            return f"is {rule.sex}"
        case AliveTest():
            return "is alive"
        case ConditionTest() | MedicationTest() | ProcedureTest() | AllergyTest():
            return _finding(rule, rule.test)
        case MeasurementTest():
            unit = "" if rule.unit in _NO_UNIT else f" {_LIMITS.get(rule.unit, rule.unit)}"
            others = "".join(
                f" ({describe_range(form.range)}{unit} for a result in {form.unit})"
                for form in rule.as_written[1:]
            )
            return (
                f"{rule.name} is {describe_range(rule.range)}{unit}{others}{_window(rule.within)}"
            )
        case ResultTest():
            return f"{rule.name} is {rule.result}{_window(rule.within)}"
        case SubstageTest():
            return f"cancer stage is {'/'.join(describe_substages(rule))}"
        case Allowed():
            return f"[restricts nothing: {rule.text}]"
        case Unknown():
            opening = "at a visit" if rule.reason == "needs_visit" else "not understood"
            return f"[{opening}: {' '.join(rule.text.split())}]"
        case _:
            assert_never(rule)


def describe_range(interval: Interval) -> str:
    low, high = interval.low, interval.high
    if low is not None and high is not None and not (interval.low_open or interval.high_open):
        return _number(low) if low == high else f"{_number(low)} to {_number(high)}"
    ends = []
    if low is not None:
        ends.append(f"{'over' if interval.low_open else 'at least'} {_number(low)}")
    if high is not None:
        ends.append(f"{'under' if interval.high_open else 'at most'} {_number(high)}")
    return " but ".join(ends) or "any number of"


def describe_duration(duration: Duration) -> str:
    unit = duration.unit.removesuffix("s") if duration.amount == 1 else duration.unit
    return f"{_number(duration.amount)} {unit}"


def describe_substages(test: SubstageTest) -> list[str]:
    return [STAGES[test.stage - 1] + letter for letter in test.letters]


def _bracketed(rule: Rule) -> str:
    return f"({describe(rule)})" if isinstance(rule, AllOf | AnyOf) else describe(rule)


def _finding(test: FindingTest, domain: str) -> str:
    words = [_OPENINGS[domain, "within" if test.within else test.timing]]
    if isinstance(test, ConditionTest) and test.subject == "relative":
        words = ["has a relative with"]
    if isinstance(test, ConditionTest) and test.tissue_proven:
        words.append("tissue-proven")
    words += [*test.qualifiers, test.name]
    if test.excepting:
        words.append(f"(other than {', '.join(term.name for term in test.excepting)})")
    if test.for_at_least:
        words.append(f"since at least {describe_duration(test.for_at_least)} ago")
    return " ".join(words) + _window(test.within)


def _window(within: Duration | None) -> str:
    return f" in the last {describe_duration(within)}" if within else ""


def _number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
