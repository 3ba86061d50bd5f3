"""Holds each tool call of one attempt to the tool's manifest."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from tenacity import stop_after_attempt

from vouchline_contracts.events import ToolUse
from vouchline_contracts.tools import Input, Output, Tool
from vouchline_shared.plugins import registry
from vouchline_shared.retrying import retry
from vouchline_shared.work.failures import StepFailure, ToolRefused


class Executor:
    def __init__(self, role: str, reviews: Mapping[str, bool], *, may_act: bool = True) -> None:
        """`role` is the user that the service signed in as; `reviews` come from the coordinator."""
        self._role = role
        self._reviews = reviews
        self._may_act = may_act
        # Whether a tool with a side effect may have had it.
        self.has_acted = False
        self._calls: Counter[tuple[str, str | None]] = Counter()

    @property
    def uses(self) -> tuple[ToolUse, ...]:
        """They ride in the step's result event, and so reach the audit."""
        return tuple(
            ToolUse(tool=tool, refusal=refusal, calls=calls)
            for (tool, refusal), calls in self._calls.items()
        )

    async def call(
        self,
        tool: Tool[Input, Output],
        handler: Callable[[Input], Awaitable[Output]],
        arguments: Input,
        *,
        idempotency_key: str | None = None,
        review_id: str | None = None,
    ) -> Output:
        refusal = self._refusal(tool, arguments, idempotency_key, review_id)
        self._calls[tool.name, refusal] += 1
        if refusal:
            raise ToolRefused(refusal)
        had_acted, self.has_acted = self.has_acted, self.has_acted or tool.side_effect

        async def attempt() -> Output:
            async with asyncio.timeout(tool.timeout_seconds):
                return await handler(arguments)

        tries = 1 if tool.side_effect else 1 + tool.max_retries
        try:
            result = await retry(attempt, TimeoutError, stop=stop_after_attempt(tries))
        except (StepFailure, ConnectionRefusedError):
            # The tool knows that nothing happened.
            self.has_acted = had_acted
            raise
        except TimeoutError:
            raise StepFailure("timeout", effect_unknown=tool.side_effect) from None
        if not isinstance(result, tool.output):
            raise StepFailure("invalid_tool_output", retryable=False)
        return result

    def _refusal(
        self,
        tool: Tool[Any, Any],
        arguments: object,
        idempotency_key: str | None,
        review_id: str | None,
    ) -> str | None:
        if tool.roles is not None and self._role not in tool.roles:
            return "role_not_allowed"
        if tool.permission not in registry().services[self._role].permissions:
            return "permission_missing"
        if not isinstance(arguments, tool.input):
            return "invalid_input"
        if tool.side_effect and not idempotency_key:
            return "idempotency_key_missing"
        if tool.side_effect and not self._may_act:
            return "already_done"
        approved = self._reviews.get(review_id or "")
        if tool.needs != "nothing" and approved is None:
            return "approval_missing"
        if tool.needs == "approval" and not approved:
            return "approval_missing"
        if self._calls[tool.name, None] >= tool.max_calls:
            return "budget_spent"
        return None
