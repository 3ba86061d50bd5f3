"""Compiles a trial's eligibility text into typed rules. See docs/criteria.md."""

from vouchline_services.catalog.domain.compiler import (
    COMPILER_VERSION,
    compile_criterion,
    compile_trial,
)

__all__ = ["COMPILER_VERSION", "compile_criterion", "compile_trial"]
