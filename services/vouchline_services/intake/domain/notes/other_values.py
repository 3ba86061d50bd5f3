"""Numbers beside an analyte's name that are not its present value."""

import re

from vouchline_contracts.facts import Interval
from vouchline_services.intake.domain.notes.cues import plain
from vouchline_services.intake.domain.notes.scopes import Governing
from vouchline_services.intake.domain.notes.sentence import Sentence
from vouchline_shared.clinical.documents import Span

_NORMAL_RANGE = re.compile(r"\bnormal (?:serum )?$")
_AT_ANOTHER_TIME = re.compile(
    r"\b(?:highest|lowest|peak|nadir|worst|pre-?(?:op\w*|transplant|treatment|pregnancy|dialysis)"
    r"|(?:before|prior to) (?:treatment|therapy|surgery),(?: his| her| the)?) $"
)
_BACK_THEN = re.compile(
    r"\bat (?:the|that) time\b(?! of (?:this|admission|presentation|screening))"
)
_EARLIER_AFTER = re.compile(
    r"[ )]*(?:at (?:baseline|diagnosis)|previously|in the past"
    r"|(?:at |on )?(?:the |his |her )?(?:last|previous) visit|(?:in|on) \[)"
)
_ORDERED_FOR = re.compile(
    r"\b(?:when(?:ever)?|until|once|(?:transfuse|hold|call|notify|page|treat|give|replete)"
    r"(?: \w+){0,3} for) (?:the |his |her )?$"
)


def is_a_threshold(text: str, span: Span, interval: Interval | None) -> bool:
    """As in "transfuse for Hb <7", "normal sodium is 135-145" and "creatinine (0.6-1.2): 2.3"."""
    start, end = span
    if interval is None or interval.low == interval.high:
        return False
    is_open = None in (interval.low, interval.high)
    return bool(
        (is_open and _ORDERED_FOR.search(text, 0, start))
        or (not is_open and _NORMAL_RANGE.search(text, 0, start))
        or re.match(r"\)[ :=]+\d", text[end:])
    )


def is_past(sentence: Sentence, span: Span, cues: Governing) -> bool:
    text = sentence.masked
    if _BACK_THEN.search(text) or _EARLIER_AFTER.match(text, span[1]):
        return True
    if _AT_ANOTHER_TIME.search(plain(sentence.passage.text), 0, span[0]):
        return True
    # In "history of gout, BMI 31" only the gout is history.
    return any(
        not re.search(r"[\x01-\x03]", text[cue.end : span[0]])
        for kind in ("past", "earlier", "over")
        if (cue := cues.get(kind))
    )
