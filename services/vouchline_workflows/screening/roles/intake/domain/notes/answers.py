"""The answers on a form: "Diabetes: No", "Pregnant: [ ] Yes [x] No", "(+) cough"."""

import re
from collections.abc import Iterator

from vouchline_clinical.documents import Span

_TICKED = r"[\[(] ?[x✓✔√•*] ?[\])]|[☑☒✅■●◉✓✔]|_+x_+"
_EMPTY = r"[\[(][ _]{0,3}[\])]|[☐□○◯❑]|_{2,}"
_BOX = rf"(?:{_TICKED}|{_EMPTY})"
_CHOICE = r"(?:yes|no|y|n|unknown|unsure|not sure|don't know|n/a|never|former|past|current)\b"
_BOX_FIRST = re.compile(rf"({_BOX}) *({_CHOICE})")
_BOX_LAST = re.compile(rf"\b({_CHOICE}) *({_BOX})")
_YES, _NO = ("yes", "y", "true"), ("no", "n", "none", "nil", "never", "denies", "false", "neg")
_WORD = rf"\b(?:{'|'.join(_YES + _NO)})(?: (?:reported|known|noted|seen))?"
_NEXT_QUESTION = r" +[a-z][a-z ]{1,30}[:?] *(?:yes|no|y|n)\b"
_ANSWER = re.compile(
    rf"(?P<box_first>{_BOX} *{_CHOICE}(?:[ ,/|\t]*{_BOX} *{_CHOICE})+)"
    rf"|(?P<box_last>\b{_CHOICE} *{_BOX}(?:[ ,/|\t]*{_CHOICE} *{_BOX})+)"
    rf"|(?P<ticked>{_TICKED})(?: *(?P<choice>{_CHOICE})(?= *(?:$|[,.;|])))?|(?P<empty>{_EMPTY})"
    r"|\((?P<sign>[+-])\)"
    rf"|(?P<word>{_WORD})(?= *(?:$|[,.;|)\t]|\(\d)|  |{_NEXT_QUESTION})"
)
_FOLLOWS_A_QUESTION = re.compile(r"(?:^|[:?=|\t.…)-] *|  )$")
# A line that holds nothing else answers the line above it.
ONLY_AN_ANSWER = re.compile(
    rf"[\s|*•-]*(?:(?:answer|response|a): *)?(?:{_WORD}|(?:[ ,/]*{_BOX} *{_CHOICE})+"
    rf"|(?:[ ,/]*{_CHOICE} *{_BOX})+)[\s|.]*",
    re.IGNORECASE,
)


def answers_in(lower: str) -> Iterator[tuple[Span, str]]:
    """Each as "yes", "no" or "blank"."""
    for found in _ANSWER.finditer(lower):
        if found["box_first"]:
            yield found.span(), _chosen(_BOX_FIRST.findall(found[0]))
        elif found["box_last"]:
            yield found.span(), _chosen([pair[::-1] for pair in _BOX_LAST.findall(found[0])])
        elif found["word"]:
            start = found.start()
            is_last = not lower[found.end() :][:3].strip(" .") and found[0] in ("yes", "no", "n")
            if is_last or _FOLLOWS_A_QUESTION.search(lower, max(0, start - 8), start):
                yield found.span(), _meaning(found[0].split()[0])
        elif found["sign"]:
            yield found.span(), "yes" if found["sign"] == "+" else "no"
        else:
            yield found.span(), _meaning(found["choice"] or ("yes" if found["ticked"] else ""))


def _chosen(options: list[tuple[str, str]]) -> str:
    ticked = [choice for box, choice in options if re.fullmatch(_TICKED, box)]
    return _meaning(ticked[0]) if len(ticked) == 1 else "blank"


def _meaning(word: str) -> str:
    return "yes" if word in _YES else "no" if word in _NO else "blank"
