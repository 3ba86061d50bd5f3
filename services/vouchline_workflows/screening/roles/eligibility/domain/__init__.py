"""Assesses compiled criteria against one patient's facts.

See docs/screening/reference/criteria.md.
"""

from vouchline_workflows.screening.roles.eligibility.domain.ordering import order_candidates
from vouchline_workflows.screening.roles.eligibility.domain.verdicts import (
    assess_criteria,
    assess_trial,
)

__all__ = ["assess_criteria", "assess_trial", "order_candidates"]
