"""Metastases named in pieces: "mets to lung, liver and bone", "brain MRI: no metastases"."""

import re
from collections.abc import Iterator

_SITE = (
    r"(?:(?:the|left|right|L|R|bilateral|both) )*(?:(brain|liver|bone|lung)s?"
    r"|adrenals?(?: glands?)?"
    r"|(?:lymph )?nodes|pleura|peritoneum|skin|spine)"
)
_SITES = re.compile(
    rf"\b(?:mets|metasta\w+(?: disease)?) (?:to|in|involving) {_SITE}(?:(?:,? and |, |/){_SITE})+"
    r"(?=[.;)\n]|$|,? (?:on|s/p|who|now|here)\b)",
    re.IGNORECASE,
)
_NONE = r"(?:negative for|no(?: evidence of)?|without(?: evidence of)?) "
_CLEAR_BRAIN = re.compile(
    rf"\b(?:brain MRI|MRI (?:of the )?brain)(?:[ :\d/()-]|was|is|show\w+|with)*{_NONE}"
    r"(?P<seen>metastatic disease|metastas[ei]s|mets)(?=[.;,\n]|$)"
    rf"|\b{_NONE}(?P<said>intracranial disease)(?=[.;,\n]|$)",
    re.IGNORECASE,
)


def sites_of_spread(text: str) -> Iterator[tuple[int, int, str]]:
    """Where each stands, and the name of what it means."""
    for listed in _SITES.finditer(text):
        for site in re.finditer(_SITE, listed[0], re.IGNORECASE):
            if site[1]:
                start = listed.start()
                yield start + site.start(1), start + site.end(), f"{site[1].lower()} metastasis"
    for found in _CLEAR_BRAIN.finditer(text):
        yield *found.span(found.lastgroup or ""), "brain metastasis"
