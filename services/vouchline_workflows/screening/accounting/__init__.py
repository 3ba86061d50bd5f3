"""Checks that a rule accounts for every word of its criterion.

See docs/screening/reference/criteria.md.
It knows nothing of the compiler's parser. It takes the criterion's text and the spans that each
test claims, and reads the rest with a small, strict grammar of its own.
"""

from vouchline_workflows.screening.accounting.guards import guarded

__all__ = ["guarded"]
