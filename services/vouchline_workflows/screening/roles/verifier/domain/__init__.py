"""Rechecks an assessment against the snapshot, with code of its own.

See docs/screening/reference/verifier.md.
"""

from vouchline_workflows.screening.roles.verifier.domain.verification import verify

__all__ = ["verify"]
