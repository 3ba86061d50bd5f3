"""`criteria compile` and `criteria check`."""

from collections.abc import Sequence
from pathlib import Path

from vouchline_clinical.inputs import Rejection, read_trials
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_clinical.site_terms import configured_terms
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.model import Json
from vouchline_contracts.views.protocols import wording
from vouchline_contracts.views.rule_text import describe
from vouchline_contracts.views.rules import Criterion
from vouchline_contracts.views.targets import Target
from vouchline_sdk.cli import as_json, harmless, print_json, say
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.commands.rule_list import print_rules, print_target, read_text
from vouchline_workflows.screening.roles.catalog.domain import (
    compile_trial,
    criteria_from_yaml,
    criteria_to_yaml,
    rule_to_yaml,
    target_among,
    target_to_yaml,
)


def compile_trials(path: Path, /, *, trial: str | None = None, yaml: bool = False) -> int:
    """
    :param trial: Only this trial.
    :param yaml: In the form that a person can edit.
    """
    terms, compiled = configured_terms(), 0
    for record in read_trials([path]):
        if isinstance(record, Rejection):
            say(f"Rejected {record.where}: {record.why}")
            continue
        parsed = parse_trial(record.content)
        if trial and parsed.trial_id.upper() != trial.upper():
            continue
        made = compile_trial(parsed, terms)
        criteria, target = made.criteria, made.target
        compiled += 1
        if as_json():
            shown = {"criteria": [*map(_described, criteria)], "target": target.model_dump()}
            print_json({"trial_id": parsed.trial_id} | shown)
        elif yaml:
            print(f"--- # {harmless(parsed.trial_id)}")
            print(criteria_to_yaml(criteria, terms, target), end="")
        else:
            print(harmless(f"{parsed.trial_id}  {parsed.title}"))
            print_target(target)
            print_rules(criteria)
    if trial and not compiled:
        raise InputError(f"{path} holds no trial {trial}.")
    return 0 if compiled else 2


def edited_criteria(path: Path, terms: Terms) -> Sequence[Criterion]:
    text = read_text(path)
    try:
        return criteria_from_yaml(text, terms)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def edits_in(path: Path, shown: Sequence[Criterion]) -> list[Json]:
    """A criterion whose kind alone was changed is left to the compiler, as that kind."""
    terms, edits = configured_terms(), []
    before = {wording(each): each for each in shown}
    for each in edited_criteria(path, terms):
        edit = each.model_dump(include={"kind", "text", "cohort"})
        edit["rule"] = rule_to_yaml(each.rule, terms)
        kind, text, cohort = wording(each)
        was = before.get(("exclusion" if kind == "inclusion" else "inclusion", text, cohort))
        if was and wording(each) not in before:
            edit |= {"kind": was.kind, "new_kind": kind}
            if edit["rule"] == rule_to_yaml(was.rule, terms):
                edit["rule"] = None
        edits.append(edit)
    return edits


def target_in(path: Path, shown: Target) -> str | None:
    """None if it is as it was shown, which makes it no person's."""
    written = target_among(read_text(path))
    return None if written == target_to_yaml(shown) else written


def check(file: Path, /) -> None:
    """:param file: Rules in YAML."""
    criteria = edited_criteria(file, configured_terms())
    if as_json():
        print_json({"criteria": [*map(_described, criteria)]})
    else:
        print_rules(criteria)


def _described(criterion: Criterion) -> Json:
    return criterion.model_dump(mode="json") | {"english": describe(criterion.rule)}
