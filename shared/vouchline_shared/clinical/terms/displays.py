"""Which of the terms in a code's display say what the patient has."""

import re

_NOT_A_DIAGNOSIS = re.compile(
    r"\b(?:suspected|suspicion|possible|probable|rule out|family history|screening|risk|exposure"
    r"|contact with|no history|no known|negative for|vaccination)\b",
    re.IGNORECASE,
)
_WITHOUT = re.compile(r"\b(?:without|w/o|except|no)\b.*", re.IGNORECASE)


def asserted_part(display: str) -> str:
    return "" if _NOT_A_DIAGNOSIS.search(display) else _WITHOUT.sub("", display)
