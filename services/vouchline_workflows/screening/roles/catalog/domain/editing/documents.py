"""Criteria and their rules as YAML that a person can read and edit.

See docs/screening/reference/criteria.md.
"""

from collections.abc import Sequence
from typing import Any

import yaml

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import Criterion, Rule, how_understood
from vouchline_contracts.views.targets import Target
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.roles.catalog.domain.editing.fields import Fields
from vouchline_workflows.screening.roles.catalog.domain.editing.reading import read_rule
from vouchline_workflows.screening.roles.catalog.domain.editing.targets import (
    plain_target,
    read_target,
)
from vouchline_workflows.screening.roles.catalog.domain.editing.writing import plain


def rule_to_yaml(rule: Rule, terms: Terms) -> str:
    return _dumped(plain(rule, terms))


def rule_from_yaml(text: str, terms: Terms) -> Rule:
    """Raises InputError, naming the place and the cause."""
    return read_rule(_loaded(text), "rule", terms)


def target_to_yaml(target: Target) -> str:
    return _dumped(plain_target(target)).removesuffix("...\n")


def target_from_yaml(text: str, terms: Terms) -> Target | None:
    return read_target(_loaded(text), terms)


def criteria_to_yaml(
    criteria: Sequence[Criterion], terms: Terms, target: Target | None = None
) -> str:
    listed = [_plain_criterion(criterion, terms) for criterion in criteria]
    if target:
        listed += [
            {"kind": "target", "text": "Whom the trial is for", "rule": plain_target(target)}
        ]
    return _dumped(listed)


def target_among(text: str) -> str | None:
    """The target's own YAML, if a list of criteria has one."""
    listed = _loaded(text)
    found = [*filter(_is_target, listed)] if isinstance(listed, list) else []
    if len(found) > 1:
        raise InputError("there are two targets; join them under all or any")
    for each in found:
        Fields(each, "target").allow("kind", "text", "rule")
    return _dumped(found[0].get("rule")).removesuffix("...\n") if found else None


def criteria_from_yaml(text: str, terms: Terms) -> tuple[Criterion, ...]:
    """Raises InputError, naming the place and the cause."""
    listed = _loaded(text)
    if not isinstance(listed, list) or not listed:
        raise InputError("expected a list of criteria, each with kind, text and rule")
    target_from_yaml(target_among(text) or "", terms)
    return tuple(
        _criterion(Fields(each, f"criterion {place}"), terms)
        for place, each in enumerate(listed, 1)
        if not _is_target(each)
    )


def _is_target(entry: object) -> bool:
    return isinstance(entry, dict) and entry.get("kind") == "target"


def _plain_criterion(criterion: Criterion, terms: Terms) -> dict[str, object]:
    unwritten = {"rule", "understood", "corrected", "listed_as"}
    shown = criterion.model_dump(exclude_defaults=True, exclude=unwritten)
    return shown | {"rule": plain(criterion.rule, terms)}


def _criterion(fields: Fields, terms: Terms) -> Criterion:
    fields.allow("kind", "text", "cohort", "origin", "rule")
    rule = read_rule(fields.required("rule"), f"{fields.where}, rule", terms)
    return Criterion(
        kind=fields.choice("kind", ("inclusion", "exclusion")),
        text=fields.text("text"),
        understood=how_understood(rule),
        rule=rule,
        origin=fields.choice("origin", ("text", "registry"), "text"),
        cohort=fields.text("cohort") if "cohort" in fields else None,
    )


def _dumped(value: object) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=100)


class _Loader(yaml.SafeLoader):
    """Refuses what plain YAML would silently lose or multiply: repeated keys, and aliases."""

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        if self.check_event(yaml.AliasEvent):
            raise InputError(
                f"line {self.line + 1}: aliases (*name) aren't supported; write the rule out"
            )
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                line = key.start_mark.line + 1
                raise InputError(
                    f"line {line}: '{key.value}' is given twice; list both under all or any"
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _loaded(text: str) -> object:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{where}not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"not valid YAML: {error}") from error
