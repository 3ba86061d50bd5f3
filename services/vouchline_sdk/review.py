"""For a plugin's extension of the review service."""

from vouchline_contracts.api import RunView
from vouchline_services.review.component import Component
from vouchline_services.review.context import AppContext
from vouchline_services.review.decisions import Decisions
from vouchline_services.review.extension import Documents, Extension, Hooks, MenuItem, NatsRequest
from vouchline_services.review.extras import is_running, require_running
from vouchline_services.review.projects import Project
from vouchline_services.review.runs import KnownRun, NewRun, Runs, report
from vouchline_services.review.settings import StackSettings
from vouchline_services.review.tokens import FRESHNESS, HOUSEKEEPING, Caller, Tokens
from vouchline_services.review.views import standing_decision
from vouchline_shared.refusals import (
    Refusal,
    conflict,
    forbidden,
    gone,
    invalid,
    not_found,
    out_of_scope,
)

__all__ = [
    "AppContext", "Caller", "Component", "Decisions", "Documents", "Extension", "FRESHNESS",
    "HOUSEKEEPING", "Hooks", "KnownRun", "MenuItem", "NatsRequest", "NewRun", "Project", "Refusal",
    "RunView", "Runs", "StackSettings", "Tokens", "conflict", "forbidden", "gone", "invalid",
    "is_running", "not_found", "out_of_scope", "report", "require_running", "standing_decision",
]  # fmt: skip
