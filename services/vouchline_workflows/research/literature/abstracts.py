"""Abstracts: their markup, and the labels of structured ones."""

import re

from vouchline_workflows.research.literature.fields import plain

_HEADING = re.compile(r"<((?:jats:)?title|h\d)\b[^<>]*>([^<>]*)</\1>")
_PART = (
    r"(?:background|introduction|context|importance|rationale|purpose|aims?|objectives?|design"
    r"|settings?|participants|patients|subjects|interventions?|exposures?|materials?|methods?"
    r"|methodology|measurements|measures|outcomes?|results?|findings|discussion|limitations"
    r"|conclusions?|interpretation|implications|significance|relevance|funding|registration"
    r"|sources|criteria|analysis|synthesis)"
)
_LABEL = re.compile(
    rf"(?:^|(?<=[.!?)\]]\s))((?=[A-Z])(?i:(?:[a-z']+(?:,? |/| & )){{0,4}}{_PART})"
    r"|[A-Z]{4,}(?: [A-Z]{2,}){1,5}):\s+",
    re.MULTILINE,
)
_SENTENCE_START = re.compile(r"(?:We|The|There|These|This|Our|It|In|Two|Three)\b")


def abstract_from(markup: str) -> str:
    """Plain text, in which headings have become labels."""

    def label(heading: re.Match[str]) -> str:
        name = heading[2].strip().rstrip(":.")
        return " " if name.lower() in ("", "abstract", "summary") else f" {name}: "

    return plain(re.sub(r"</(?:jats:)?p>", r"\g<0> ", _HEADING.sub(label, markup)))


def labelled_parts(abstract: str) -> list[tuple[str, str]]:
    """Each part's label, which is empty before the first, and its text."""
    labels = [each for each in _LABEL.finditer(abstract) if not _SENTENCE_START.match(each[1])]
    names = ["", *(each[1].capitalize() for each in labels)]
    starts = [0, *(each.end() for each in labels)]
    ends = [*(each.start() for each in labels), len(abstract)]
    texts = (abstract[start:end].strip() for start, end in zip(starts, ends, strict=True))
    return [(name, text) for name, text in zip(names, texts, strict=True) if text]
