"""How a step says that it failed."""

import re

from vouchline_contracts.model import CODE


class StepFailure(Exception):
    """Ends the attempt. The code goes into the log, so it never holds data."""

    def __init__(self, code: str, *, retryable: bool = True, effect_unknown: bool = False) -> None:
        if not re.fullmatch(CODE, code):
            raise ValueError("A failure's code is of lower-case letters, digits and underscores.")
        super().__init__(code)
        self.code = code
        self.retryable = retryable
        self.effect_unknown = effect_unknown


class ToolRefused(StepFailure):
    """The call broke its manifest, and its handler did not run."""

    def __init__(self, reason: str) -> None:
        super().__init__("tool_refused", retryable=False)
        self.reason = reason
