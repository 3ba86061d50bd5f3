"""Words that narrow a finding."""

import re

QUALIFIERS = frozenset(
    """
    mild moderate severe critical acute subacute chronic recurrent relapsed refractory resistant
    persistent paroxysmal permanent progressive advanced metastatic unresectable inoperable
    resectable localized invasive uncontrolled controlled unstable stable symptomatic asymptomatic
    decompensated compensated untreated bilateral unilateral congenital idiopathic primary
    secondary significant major serious active trace trivial
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"(?:(?:non|not|poorly|without|no)[- ])?[a-z]+")


def qualifiers_in(text: str) -> tuple[str, ...]:
    """The word "non-metastatic" is not "metastatic", and "poorly controlled" is "uncontrolled"."""
    words = _WORD.findall(text.lower().partition(" without ")[0])
    words = [
        "uncontrolled" if re.fullmatch("(?:poorly|not).controlled", word) else word
        for word in words
    ]
    return tuple(dict.fromkeys(word for word in words if word in QUALIFIERS))
