"""Compiles a trial's eligibility text into typed rules.

See docs/screening/reference/criteria.md.
"""

from vouchline_workflows.screening.roles.catalog.domain.compiler import (
    compile_criterion,
    compile_trial,
)
from vouchline_workflows.screening.roles.catalog.domain.editing.documents import (
    criteria_from_yaml,
    criteria_to_yaml,
    rule_from_yaml,
    rule_to_yaml,
    target_among,
    target_from_yaml,
    target_to_yaml,
)

__all__ = [
    "compile_criterion",
    "compile_trial",
    "criteria_from_yaml",
    "criteria_to_yaml",
    "rule_from_yaml",
    "rule_to_yaml",
    "target_among",
    "target_from_yaml",
    "target_to_yaml",
]
