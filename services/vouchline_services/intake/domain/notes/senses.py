"""Picks the sense in which a sentence uses a term."""

import re

from vouchline_shared.clinical.passages import Passage
from vouchline_shared.clinical.terms.vocabulary import Mention, Terms

_DOSE = re.compile(
    r"(?i) \d[\d.,]* ?(?:mg|mcg|meq|g|units|iu)\b(?! ?/ ?[dm]?l)"
    r"| (?:supplement|tablet|inject|gel|patch|replacement|therapy)"
)
_TAKES = re.compile(r"(?i)\b(?:takes|taking|on|given|started|allergic to) $")
_ALLERGY = re.compile(
    r"(?i)(?:(?P<before>.+)[ -])?(?:allerg(?:y|ies|ic)|hypersensitivity|intolerance)"
    r"(?: reactions?)?(?: to (?P<after>.+))?"
)


_STILL_TO_QUIT = re.compile(r"(?i)to (?:quit|stop) (?P<habit>smoking)")
# Shorthand of the bedside that spells a disease, by what follows it there.
_BEDSIDE = re.compile(
    r"RA,? (?:sat|sp?O2|O2)|AF[,/ ]+VSS|MS: *(?i:alert|awake|a ?[&/]? ?o|oriented|normal|intact)"
    r"|ALL: *(?i:nk|none|no known|pcn|penicillin|sulfa|codeine|latex)"
)


def mentions_in(passage: Passage, terms: Terms) -> list[Mention]:
    found = (_sense(mention, passage, terms) for mention in terms.mentions(passage.text))
    return [mention for mention in found if mention]


def _sense(mention: Mention, passage: Passage, terms: Terms) -> Mention | None:
    text, start, end = passage.text, mention.start, mention.end
    if meant := _STILL_TO_QUIT.match(text, max(0, start - 3), end):
        smoking = terms.named("smoking", "condition")
        return Mention(*meant.span("habit"), smoking) if smoking else None
    if mention.concept.domain == "condition" and _BEDSIDE.match(text, start):
        return None
    if mention.concept.domain == "condition" and (allergy := _ALLERGY.fullmatch(text, start, end)):
        # The word itself is a cue, and "penicillin allergy" is that cue beside a drug.
        side = "before" if allergy["before"] else "after"
        if allergy[side] is None:
            return None
        drug = terms.named(allergy[side], "medication")
        is_general = allergy[side].lower() in ("drug", "medication", "food")
        return Mention(*allergy.span(side), drug) if drug else None if is_general else mention
    if mention.concept.domain == "measurement" and (
        passage.section in ("medications", "allergies")
        or _DOSE.match(text, end)
        or _TAKES.search(text, max(0, start - 15), start)
    ):
        # Potassium and testosterone are labs, unless they are taken.
        return Mention(start, end, terms.named(text[start:end], "medication") or mention.concept)
    return mention
