"""Forms and tables, where an answer follows its question: "Diabetes: No   Stroke: Yes"."""

import re

_LABEL = r"[\x01-\x04]+"
_ANSWER = r"(?:yes|no|y|n)\b"
_ANSWERED = re.compile(
    rf"(?<=[\x01-\x04])(?P<link> *[:|?=][ |]*| +)(?P<answer>{_ANSWER})(?P<rest>[ |]*)"
)
_NEXT_QUESTION = re.compile(rf"(?:{_LABEL}|[a-z]+) *[:|?][ |]*{_ANSWER}")
# An answer to a question that is no term: "Married: No  Diabetes: Yes".
_BEFORE_A_QUESTION = re.compile(rf"[:|?] *no(?P<gap>[ |])(?=[ |]*{_LABEL} *[:|?][ |]*{_ANSWER})")


def punctuated(masked: str, sentence: str) -> str:
    """With a colon before each answer and a semicolon after it. Every word keeps its place."""
    letters = list(masked)
    for found in _ANSWERED.finditer(masked):
        if _is_an_answer(found, sentence):
            letters[slice(*found.span("link"))] = ":".ljust(len(found["link"]))
            if found["rest"]:
                letters[slice(*found.span("rest"))] = ";".ljust(len(found["rest"]))
    for found in _BEFORE_A_QUESTION.finditer(masked):
        letters[found.start("gap")] = ";"
    return "".join(letters)


def _is_an_answer(found: re.Match[str], sentence: str) -> bool:
    """The "no" of "cough no fever" and of "Asthma: no wheeze" is none."""
    rest = sentence[slice(*found.span("rest"))]
    if found.end() == len(sentence) or "|" in rest:
        return True
    if found["link"] == " ":
        return "\n" in rest and sentence[found.start("answer")].isupper()
    return bool(_NEXT_QUESTION.match(found.string, found.end()))
