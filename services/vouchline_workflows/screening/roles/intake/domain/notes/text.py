"""Forms of a sentence in which every character keeps its place."""

from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase

from vouchline_clinical.terms.vocabulary import Mention

_MASKS = {"condition": "\x01", "medication": "\x02", "procedure": "\x03", "measurement": "\x04"}
_PLAIN = str.maketrans(
    ascii_uppercase + "’\n\r\xa0–‑−\x01\x02\x03\x04", ascii_lowercase + "'   ---    "
)


def plain(sentence: str) -> str:
    """In lower case, which `str.lower` can't give without changing some lengths."""
    return sentence.translate(_PLAIN)


def masked(lower: str, mentions: Sequence[Mention]) -> str:
    """With each term's letters replaced by a sign of its domain."""
    pieces, position = [], 0
    for mention in mentions:
        mask = _MASKS[mention.concept.domain] * (mention.end - mention.start)
        pieces += [lower[position : mention.start], mask]
        position = mention.end
    return "".join([*pieces, lower[position:]])
