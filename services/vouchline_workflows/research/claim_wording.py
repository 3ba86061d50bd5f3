"""What a sentence claims: a cause or an association, with what hedge, in which direction."""

import re
from typing import Literal

Direction = Literal["higher", "lower"]

HIGHER = (
    r"up[ -]?regulat\w+|over[ -]?express\w+|higher|greater|increas\w+|elevat\w+|induc\w+"
    r"|rais\w+|ris(?:es?|en)|rose|activat\w+|enhanc\w+|more (?:highly |strongly )?(?:expressed"
    r"|abundant)|up"
)
LOWER = (
    r"down[ -]?regulat\w+|under[ -]?express\w+|lower\w*|decreas\w+|reduc\w+|repress\w+|suppress\w+"
    r"|diminish\w+|deplet\w+|silenc\w+|inhibit\w+|f[ae]lls?|drop\w*|less (?:highly )?(?:expressed"
    r"|abundant)|down"
)
DIRECTION = re.compile(rf"(?i)\b(?:(?P<higher>{HIGHER})|(?P<lower>{LOWER}))\b")
NEGATION = re.compile(r"(?i)\b(?:not?|neither|nor|never|none|without|fail\w* to)\b|n['’]t\b")
EXPLORATORY = re.compile(r"(?i)explorator|hypothesis[- ]generating|preliminary|post[- ]hoc")
_CAUSAL = re.compile(
    r"(?i)\b(?:caus(?:es?|ed|ing|al(?:ly)?)|le(?:ads?|d|ading) to|result(?:s|ed|ing) in|driv(?:es?"
    r"|en|ing)|drove"
    r"|due to|because of|responsible for|(?:required|essential|necessary|sufficient) (?:for|to)"
    r"|prov(?:es?|ed|en)|triggers?|triggered|mediat(?:es?|ed)"
    r"|(?<![-\w])(?<!up )(?<!down )regulates?|controls the"
    r"|induces|represses|suppresses|activates|inhibits|prevents?|protects?|promotes?|determines|cures?"
    r"|(?:up|down)-?regulates|increases(?! in)|decreases(?! in)|reduces|lowers|raises"
    r"|(?:induced|repressed|suppressed|activated|regulated|controlled) by)\b"
)


def causal_words(text: str) -> str | None:
    found = _CAUSAL.search(text)
    return found[0] if found else None


def directions_in(text: str) -> list[tuple[int, Direction]]:
    """With their places."""
    return [
        (each.start(), "higher" if each["higher"] else "lower") for each in DIRECTION.finditer(text)
    ]
