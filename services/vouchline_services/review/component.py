"""The base of review's parts, the engine's and the plugins' alike."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vouchline_services.review.context import AppContext


class Component:
    """`context.of(Subclass)` makes one when it is first asked for, and keeps it."""

    def __init__(self, context: "AppContext") -> None:
        self._context = context
        self._service = context.service
        self._pool = context.pool
        self._keys = context.keys
        self._artifacts = context.artifacts
        self._outbox = context.outbox
        self._tokens = context.tokens
        self._runs = context.runs
