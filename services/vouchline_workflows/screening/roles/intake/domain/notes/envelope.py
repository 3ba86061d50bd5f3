"""Whom a letter goes to and where people live, in words that also name diseases: "cc: Diabetes"."""

import re
from collections.abc import Iterator

from vouchline_workflows.screening.roles.intake.domain.notes.headings import opens_a_section
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Tokens

# With the lines under it, up to a blank one or another field.
_ROUTING = re.compile(
    r"(?im)(?:^[^\w\n]*|(?<=[.,] ))(?:(?P<cc>c\.? ?c)\b|(?:to|from|bcc|attn|via)[*_ ]*:)"
    r"(?:\W*\n)?.*(?:\n(?![^\n:]{0,40}:)[^\w\n]*\w.*)*"
)
_OF_A_LETTER = re.compile(
    r"(?im)^[^\w\n]*(?:dear\b|(?:to|from|sent)[*_ ]*:|yours\b|sincerely|(?:\w+ )?regards\b"
    r"|best wishes|(?:\w+ )?signed\b)"
)
_AFTER_A_COMPLAINT = re.compile(
    r"(?i)\b(?:hpi|pmhx?|ros|history(?: of present\w* \w+)?|subjective|exam\w*|assessment|a/p)"
    r"[*_ ]*(?::|\r?\n)"
)
_OF_A_STATEMENT = frozenset({Tag.PATIENT, Tag.AUX, Tag.VERB, Tag.VALUE})
# The postal codes of the states and provinces of the United States, Canada and Australia.
_STATE = re.compile(
    r"(?:A[BKLRSZ]|BC|C[AOT]|D[CE]|FL|G[AU]|HI|I[ADLN]|K[SY]|LA|M[ABDEINOPST]|N[BCDEHJLMSTUVY]"
    r"|O[HKNR]|P[AER]|QC|RI|S[ACDK]|T[NX]|UT|V[AIT]|W[AIVY]|YT|ACT)"
    r"(?:\W+\d{4,5}(?:-\d{4})?)?(?:\W+USA?)?\W*"
)


def routing_in(note: str) -> Iterator[range]:
    """ "CC" is the chief complaint only in what is no letter, at its top or above its history."""
    letter = _OF_A_LETTER.search(note)
    top = len(note) - len(note.lstrip())
    history = max((found.start() for found in _AFTER_A_COMPLAINT.finditer(note)), default=0)
    for found in _ROUTING.finditer(note):
        is_in_a_letter = letter is not None and letter.start() <= found.end() + 1
        if not found["cc"] or is_in_a_letter or found.start() > max(top, history):
            yield range(*found.span())


def only_names(tokens: Tokens) -> bool:
    return _OF_A_STATEMENT.isdisjoint(token.tag for token in tokens)


def may_end_an_address(text: str, above: Tokens) -> bool:
    """As "MI" may, unless it stands under a section's name or another diagnosis."""
    if not _STATE.fullmatch(text):
        return False
    tags = {token.tag for token in above}
    return Tag.UNKNOWN in tags or not (Tag.TERM in tags or opens_a_section(above))
