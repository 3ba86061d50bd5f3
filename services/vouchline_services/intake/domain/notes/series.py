"""Further values of an analyte that is named once: "creatinine 2.4 on admission, now 1.1"."""

import re
from dataclasses import dataclass

from vouchline_services.intake.domain.notes.sentence import Sentence

_TIME = "\x05"
_CHANGED = (
    r"(?:(?:improv|recover|ris|increas|decreas|dropp|fall|trend|declin|normali[sz]|settl)"
    r"(?:ed|ing|en)|rose|fell|down|up)(?: up| down| back)? to"
)
_NEWER = rf"(?:now|currently|today|most recently|latest|(?:on )?(?:repeat|recheck)|{_CHANGED})"
_FILLER = r"(?:(?:and|but|which|then|it|is|was|has|have|since|at|\w+ly) )*"
_NEXT = re.compile(
    r"(?: ?(?P<arrow>-+>|→) ?"
    rf"|(?: [^,;\x01\x02\x04\d]{{0,40}}?)??(?:[,;] | (?=and |but )){_FILLER}"
    rf"(?:(?P<newer>{_NEWER}):? {_FILLER})?)(?=[<>]?\d)"
)
_SINCE = re.compile(
    r" (?:now|today|this morning|(?:at|on) (?:discharge|repeat|recheck)"
    r"|after(?: \w+)?(?= *(?:$|[,.;)])))\b"
)
_FIGURE_ENDS = re.compile(
    rf" *(?:$|[,.;(){_TIME}→]|-+>|(?:and|but|on|at|in|after|with|now|today|this)\b)"
)


@dataclass(frozen=True, slots=True)
class Sequel:
    # Where its number begins.
    start: int
    is_announced: bool

    def is_newer(self, sentence: Sentence, end: int) -> bool:
        """Whether the wording puts it after the value before it. `end` is its own."""
        return self.is_announced or bool(_SINCE.match(sentence.masked, end))


def sequel_of(sentence: Sentence, position: int) -> Sequel | None:
    """The number that may carry on from the value which ends at `position`."""
    found = _NEXT.match(_without_times(sentence), position)
    return found and Sequel(found.end(), bool(found["arrow"] or found["newer"]))


def stands_alone(sentence: Sentence, end: int) -> bool:
    """The 2 of "now 2 pillows" counts something else."""
    return bool(_FIGURE_ENDS.match(_without_times(sentence), end))


def _without_times(sentence: Sentence) -> str:
    """So that the digits of a date aren't taken for a value."""
    text = sentence.masked
    for timing in sentence.timings:
        if re.search(r"\d", text[timing.start : timing.end]):
            text = text[: timing.start] + _TIME * (timing.end - timing.start) + text[timing.end :]
    return text
