"""Turns a patient's record into facts, and the facts into a profile for retrieval."""

from vouchline_workflows.screening.roles.intake.domain.extraction import extract_facts
from vouchline_workflows.screening.roles.intake.domain.profile import build_profile

__all__ = ["build_profile", "extract_facts"]
