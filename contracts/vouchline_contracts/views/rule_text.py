"""Rules in plain English, for the person who checks them against the protocol."""

from typing import assert_never

from vouchline_contracts.views.finding_text import describe_finding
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
from vouchline_contracts.views.traits import STAGES
from vouchline_contracts.views.trials import Duration
from vouchline_contracts.views.values import Interval

__all__ = ["STAGES", "describe", "describe_duration", "describe_range", "describe_substages"]

_LIMITS = {"ULN": "the upper limit of normal", "LLN": "the lower limit of normal"}
_NO_UNIT = {"", "1", "score", "{score}", "ratio"}
# Scales whose steps have names, from 1 upwards.
_STEPS = {"cancer stage": STAGES, "NYHA class": STAGES, "Child-Pugh class": ("A", "B", "C")}


def describe(rule: Rule) -> str:
    """One line, such as "has asthma and (is not pregnant or [at a visit: consent])"."""
    return _said(rule, holds=True)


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


def _said(rule: Rule, holds: bool, outer: str = "") -> str:
    """A negation goes to each test, as it does in speech. `outer` joins it to its neighbours."""
    is_ = "is" if holds else "is not"
    match rule:
        case AllOf() | AnyOf():
            joiner = " and " if isinstance(rule, AllOf) == holds else " or "
            # Chemotherapy is tested as a drug and as a procedure, and is said once.
            parts = dict.fromkeys(_said(part, holds, joiner) for part in rule.rules)
            said = joiner.join(parts)
            return said if outer in ("", joiner) or len(parts) == 1 else f"({said})"
        case Not():
            return _said(rule.rule, not holds, outer)
        case AgeTest():
            ages = describe_range(rule.range)
            unit = rule.unit.removesuffix("s") if ages.split()[-1] == "1" else rule.unit
            return f"age {is_} {ages} {unit}"
        case SexTest():
            return f"{is_} {rule.sex}"
        case AliveTest():
            return f"{is_} alive"
        case ConditionTest() | MedicationTest() | ProcedureTest() | AllergyTest():
            lasting = describe_duration(rule.for_at_least) if rule.for_at_least else ""
            figures = describe_range(rule.amount.range) if rule.amount else ""
            return describe_finding(rule, holds, _window(rule.within), lasting, figures)
        case MeasurementTest():
            others = "".join(
                f" ({_amount(rule, form.range)} for a result in {form.unit})"
                for form in rule.as_written[1:]
            )
            return f"{rule.name} {is_} {_amount(rule, rule.range)}{others}{_window(rule.within)}"
        case ResultTest():
            return f"{rule.name} {is_} {rule.result}{_window(rule.within)}"
        case SubstageTest():
            return f"cancer stage {is_} {'/'.join(describe_substages(rule))}"
        case TumorTest():
            return f"the {rule.of.name if rule.of else 'tumor'} {is_} [{rule.traits}]"
        case Allowed():
            return f"{'' if holds else 'not '}[restricts nothing: {rule.text}]"
        case Unknown():
            opening = "at a visit" if rule.reason == "needs_visit" else "not understood"
            return f"{'' if holds else 'not '}[{opening}: {' '.join(rule.text.split())}]"
        case _:
            assert_never(rule)


def _amount(test: MeasurementTest, interval: Interval) -> str:
    figures, unit = describe_range(interval), test.unit
    if steps := _STEPS.get(test.name):
        names = {str(number): name for number, name in enumerate(steps, start=1)}
        return " ".join(names.get(word, word) for word in figures.split())
    if unit in _LIMITS:
        is_the_limit = figures in ("over 1", "under 1", "at least 1", "at most 1")
        times = figures.removesuffix(" 1") if is_the_limit else f"{figures} times"
        return f"{times} {_LIMITS[unit]}"
    if unit in _NO_UNIT:
        return figures
    gap = "" if unit.startswith(("%", "/")) else " x " if unit.startswith("10^") else " "
    return figures + gap + unit


def _window(within: Duration | None) -> str:
    return f" in the last {describe_duration(within).removeprefix('1 ')}" if within else ""


def _number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
