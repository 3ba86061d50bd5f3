"""Makes criteria of the registry's own age and sex fields."""

from collections.abc import Iterator, Sequence

from vouchline_contracts.views.rule_text import describe_duration
from vouchline_contracts.views.rules import (
    AgeTest,
    Criterion,
    Rule,
    SexTest,
    Unknown,
    how_understood,
)
from vouchline_contracts.views.trials import Trial
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.catalog.domain.algebra import all_of, conjuncts

_NO_CRITERIA = "The trial's record gives no eligibility criteria; ask the study team"


def registry_criteria(trial: Trial, written: Sequence[Criterion]) -> Iterator[Criterion]:
    """Leaves out a field that a criterion of the text already demands, just as it stands."""
    demanded = {
        part
        for criterion in written
        if criterion.kind == "inclusion"
        and criterion.cohort is None
        and criterion.understood == "whole"
        for part in conjuncts(criterion.rule)
    }
    for text, rule in (*_age(trial), *_sex(trial)):
        if not demanded.issuperset(conjuncts(rule)):
            yield _criterion(text, rule)
    if not written:
        yield _criterion(_NO_CRITERIA, Unknown(text=_NO_CRITERIA))


def _age(trial: Trial) -> Iterator[tuple[str, Rule]]:
    # A minimum of nothing, as in "0 years", is no bound.
    youngest = trial.minimum_age if trial.minimum_age and trial.minimum_age.amount > 0 else None
    oldest = trial.maximum_age
    tests = []
    if youngest:
        tests.append(AgeTest(range=Interval(low=youngest.amount), unit=youngest.unit))
    if oldest:
        tests.append(AgeTest(range=Interval(high=oldest.amount), unit=oldest.unit))
    if youngest and oldest:
        if youngest.unit == oldest.unit:
            both = Interval(low=youngest.amount, high=oldest.amount)
            tests = [AgeTest(range=both, unit=oldest.unit)]
        yield f"Age {describe_duration(youngest)} to {describe_duration(oldest)}", all_of(tests)
    elif youngest:
        yield f"Age {describe_duration(youngest)} or older", tests[0]
    elif oldest:
        yield f"Age {describe_duration(oldest)} or younger", tests[0]


def _sex(trial: Trial) -> Iterator[tuple[str, Rule]]:
    if trial.sex == "all":
        return
    if trial.gender_based:
        text = f"Gender identity: {trial.sex}"
        yield text, Unknown(text=text, reason="needs_visit")
    else:
        yield f"Sex: {trial.sex}", SexTest(sex=trial.sex)


def _criterion(text: str, rule: Rule) -> Criterion:
    return Criterion(
        kind="inclusion", text=text, understood=how_understood(rule), rule=rule, origin="registry"
    )
