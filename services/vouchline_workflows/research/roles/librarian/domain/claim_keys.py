"""A claim's key. What a person confirmed for one claim holds for every claim with that key."""

import re

from vouchline_contracts.model import content_digest
from vouchline_contracts.views.literature import Assertion

_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+|[<>≤≥+%]")
# What the conclusion gate asks an author to add, and the grammar that comes with it.
_HOW_SURE = re.compile(
    r"(?i)\b(?:(?:an?|one|single|some|most|several|small|large|randomi[sz]ed|controlled|cohort"
    r"|observational|cross-sectional|case-control|pilot) )*(?:stud(?:y|ies)|trials?|surveys?)"
    r"(?: of [\d,]+ (?:participants|people|patients))?\b"
    r"|\b(?:(?:limited|weak|some|preliminary) )?(?:evidence|findings|results)\b"
    r"|\b(?:may|might|could|can|possibly|probably|perhaps|potentially|(?:appear|seem|suggest)s?"
    r"|found|(?:al)?though|but|mixed|conflicting|inconsistent|always|clearly|consistently"
    r"|is|are|was|were|be|do|does|did|has|have|had|the|an|(?-i:a)|that|to|in|among|with|than"
    r"|compared|versus)\b"
)
# Words that the claim's effect stands for. "Halves" and "cures" say more than that.
_OF_THE_EFFECT = re.compile(
    r"(?i)\b(?:(?:reduc|decreas|increas|rais|improv|caus)(?:e[sd]?|tions?|ements?)"
    r"|(?:lower|prevent|worsen|affect|lead)(?:s|ed)?|higher|greater|more|less|fewer|better|worse"
    r"|poorer|associated|correlated|linked|related|not?|effect|on|of)\b"
)


def key_of(claim: Assertion) -> str:
    """Hedging keeps it. Another population, dose, size of effect or direction changes it."""
    parts = [claim.intervention, claim.outcome, claim.comparator]
    if not (claim.intervention and claim.outcome and claim.effect):
        return content_digest([claim.effect, _stems(claim.text)])[:8]
    text = " ".join(claim.text.split())
    for part in sorted(filter(None, parts), key=len, reverse=True):
        text = re.sub(rf"(?i)(?<!\w){re.escape(part)}(?!\w)", "\0", text, count=1)
    around = text.split("\0")
    # Further on, such a word belongs to the setting: "in people with higher blood pressure".
    if around[2:]:
        around[1] = _OF_THE_EFFECT.sub(" ", around[1])
    named = [_TOKEN.findall((each or "").casefold()) for each in parts]
    return content_digest([claim.effect, named, _stems(" ".join(around))])[:8]


def _stems(text: str) -> list[str]:
    words = _TOKEN.findall(_HOW_SURE.sub(" ", text).casefold())
    return [re.sub(r"(?<=\w{3})(?:e[sd]?|s)$", "", each) for each in words]
