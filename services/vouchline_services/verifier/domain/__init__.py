"""Rechecks an assessment against the snapshot, with code of its own. See docs/verifier.md."""

from vouchline_services.verifier.domain.verification import verify

__all__ = ["verify"]
