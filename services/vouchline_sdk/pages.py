"""For a plugin's pages."""

from vouchline_services.review.pages.audit import Auditor, render_audit
from vouchline_services.review.pages.guard import PageRoute
from vouchline_services.review.pages.rendering import PAGE_SIZE
from vouchline_services.review.pages.request import AnyPage, PageRequest, checked, needs, redirect
from vouchline_services.review.pages.runs import Decider, Reader, RunId, back_to_the_run, find, show

__all__ = [
    "AnyPage", "Auditor", "Decider", "PAGE_SIZE", "PageRequest", "PageRoute", "Reader", "RunId",
    "back_to_the_run", "checked", "find", "needs", "redirect", "render_audit", "show",
]  # fmt: skip
