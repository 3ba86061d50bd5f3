"""Eligibility criteria as typed rules, evaluated in three-valued logic."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from vouchline_contracts.facts import Interval, Sex
from vouchline_contracts.model import Model
from vouchline_contracts.trials import Duration, TimeUnit

CriterionKind = Literal["inclusion", "exclusion"]
Understood = Literal["whole", "part", "visit", "none"]


class AllOf(Model):
    test: Literal["all"] = "all"
    rules: tuple[Rule, ...]


class AnyOf(Model):
    test: Literal["any"] = "any"
    rules: tuple[Rule, ...]


class Not(Model):
    test: Literal["not"] = "not"
    rule: Rule


class AgeTest(Model):
    """On completed units: someone is 55 years old until their 56th birthday."""

    test: Literal["age"] = "age"
    range: Interval
    unit: TimeUnit = "years"


class SexTest(Model):
    test: Literal["sex"] = "sex"
    sex: Sex


class AliveTest(Model):
    test: Literal["alive"] = "alive"


class ConditionTest(Model):
    test: Literal["condition"] = "condition"
    concept: str
    name: str
    timing: Literal["current", "ever"] = "current"
    within: Duration | None = None


class MeasurementTest(Model):
    test: Literal["measurement"] = "measurement"
    analyte: str
    name: str
    range: Interval
    # The analyte's canonical unit, or "ULN" or "LLN" for multiples of a limit of normal.
    unit: str
    within: Duration | None = None


class Unknown(Model):
    """Text that no test stands for. It stays in the tree, so it can't be read as met."""

    test: Literal["unknown"] = "unknown"
    text: str
    reason: Literal["not_understood", "needs_visit"] = "not_understood"


Rule = Annotated[
    AllOf | AnyOf | Not | AgeTest | SexTest | AliveTest | ConditionTest | MeasurementTest | Unknown,
    Field(discriminator="test"),
]


class Criterion(Model):
    kind: CriterionKind
    text: str
    understood: Understood
    rule: Rule
    # "registry" marks one made from the record's own age and sex fields.
    origin: Literal["text", "registry"] = "text"


class CompiledCriteria(Model):
    trial_id: str
    trial_version: str
    compiler: str
    terminology: str
    criteria: tuple[Criterion, ...]
