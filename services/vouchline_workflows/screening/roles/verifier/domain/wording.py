"""What the words around a mention say of it.

Each question comes in two strengths. `is_…` holds only for wording that admits no other reading,
and `may_be_…` for any hint. A verdict is faulted when the first contradicts it or the second is
missing, so subtle wording is left to intake's finer reading.
"""

import re
from dataclasses import dataclass
from datetime import datetime

from vouchline_contracts.views.trials import Duration, TimeUnit
from vouchline_workflows.screening.roles.verifier.domain.dates import ago, stretch

_KIN = (
    r"(?:grand|step-?|half-)?(?:mother|father|parent|sister|brother|sibling|son|daughter|aunt"
    r"|uncle|cousin|niece|nephew|m[ou]m|dad|wife|husband|spouse)s?"
)
_FAMILY_HISTORY = r"(?:family (?:\w+ )?(?:history|hx)|fhx?)(?: of|(?: is)? \w+ for|:)"
_KIN_HAS = (
    rf"{_KIN} (?:has|had|have|died (?:of|from)|(?:was|were) diagnosed with)"
    r"(?! (?:also |\w+ly |just |never )*(?:\w+ed|been|seen|brought|found|given|not|no|concerns?)\b)"
)
_FILLER = (
    r"(?:(?:an?|any|known|prior|previous|past|personal|recent|ever|having|had|h/o"
    r"|(?:history|hx|evidence|signs?|use) of) )*"
)
_ENDS = r"(?= *(?:$|[,.;)]))"
# These hand the sentence over to someone or something else.
_TURN = re.compile(
    r"[;:(.\n]|\b(?:s?he|patient|pt|personal|who|which|but|however|except|other than|until|despite"
    r"|since|after|because|due|has|have|had|is|was|with|presents?|reports?|positive|only)\b"
)

_DENIAL = (
    r"(?:no(?! longer)|(?<!/)(?<!with or )without|den(?:y|ies|ied)|negative for|absence of"
    r"|free of|never(?: had)?|(?:not|\w+n't)(?: (?:have|take|taking|use|drink|(?:been )?on"
    r"|known to have|experiencing))?|neither|nor|none of|-ve for|unremarkable for"
    r"|failed to (?:show|demonstrate|reveal)|(?:denie[sd]|neg|absent):)"
)
_DENIED_BEFORE = re.compile(rf"(?<!\w){_DENIAL} {_FILLER}$|\bnon-$")
_DENIED_LIST = re.compile(
    r"\b(?:(?P<sure>denie[sd]|negative for|absence of|(?:denie[sd]|neg):"
    r"|no (?:\w+ )?(?:history|hx|evidence) of)|no(?! longer)|without|not|\w+n't) "
    r"(?P<items>(?:[\w'-]+(?: [\w'-]+){0,3}(?:,? or |, | ?/ ?)){1,12})$"
)
_LIST_GOES_ON = re.compile(r"(?:, [\w' -]{1,40}?){0,12},? or ")
# "No cancer recurrence" and "not taking insulin as prescribed" deny something else.
_OTHERWISE_DENIED = re.compile(
    r"[ -](?:\w+ly|as|until|since|for|related|recur\w+|relapse|progress\w+|flare|exacerb\w+"
    r"|complica\w+|control|treat\w+|therapy|medic\w+|symptom)s?\b"
)
# On a form, the "no" before it answers the question before.
_ANSWERED_YES = re.compile(r"[ :|?=]+y(?:es)?\b")
_NOT_AN_ITEM = re.compile(r"\b(?:and|change|improvement|relief|response|history|distress|in|to)\b")
_IS = r"(?: (?:is|are|was|were|has been|have been|has|seems)| -)?"
_DENIED_AFTER = re.compile(
    rf"(?:{_IS} (?:ruled out|excluded|absent|denied|not (?:present|seen|evident|reported))"
    rf"|: (?:no|none|never|denie[sd])){_ENDS}| *\| *no *(?:\||$)"
)
_TESTED_NEGATIVE = re.compile(rf"(?: test)?{_IS} neg(?:ative)?{_ENDS}")
_NEGATIVE = re.compile(
    r"\b(?:no|not|none|never|neither|nor|nil|den(?:y|ies|ied|ying)|without|w/o|neg\w*|absen\w+"
    r"|free|lack\w*|rule[ds] out|exclude[ds]|cannot|naive|nk\w?a|zero|clear of|fail\w* to"
    r"|un(?:remarkable|revealing) for)\b|n't\b|\(-\)|-ve\b|[ø∅]|\bnon[- ]?(?:$|react|smok)"
    r"|[:=|?\s-]n$"
)
_NEGATIVE_AFTER = re.compile(
    r"[^,;]{0,30}\b(?:neg\w*|absent|ruled out|excluded|denied|naive|not \w+(?:ed|en|nt|nd))\b"
    r"|[^,;]{0,20}[:(-] *(?:no|none|never|denies|nil|-\))"
)
_ALTERATION = re.compile(r" (?:mutation|amplification|overexpression|rearrangement|fusion)")
_BUT = re.compile(r";|\b(?:but|however)\b")
_NEW_STATEMENT = re.compile(
    r"[;.:]|\b(?:but|however|s?he|patient|who|which|presents?|reports?|with|and (?:has|is|was))\b"
)
_UNSURE_BEFORE = re.compile(
    r"(?<!/)(?<!or )(?<!the )\b(?:possible|suspected|rule out|r/o|at risk (?:of|for)"
    r"|probable|presumed|perhaps|maybe|concern for|suspicion (?:of|for)|to exclude|waiting list for"
    r"|screening for|scheduled for|(?:will|to) undergo"
    rf"|(?:may|might|could) (?:have had|have|be)) {_FILLER}$"
)
_UNSURE_AFTER = re.compile(
    rf"{_IS} (?:unlikely|less likely|suspected|being considered|(?:not|never) (?:been )?confirmed)"
    rf"{_ENDS}"
)
_CONFIRMED = re.compile(r"positive|confirm|proven")
_RELATIVE_BEFORE = re.compile(
    rf"(?:\b{_FAMILY_HISTORY}|(?:^\W*|\b(?:his|her|their|patient's) )(?:\w+ernal )?{_KIN_HAS}"
    rf"|(?:^|;)\W*{_KIN}(?::| with| -| +)) (?P<gap>(?:[\w'-]+,? ){{0,3}})$"
)
_OPENS_ON_RELATIVE = re.compile(rf"(?:{_FAMILY_HISTORY}|(?:his |her )?{_KIN_HAS}) (?P<gap>[^\n]*)$")
_RELATIVE_AFTER = re.compile(
    rf"(?: in (?:his |her |their |an? )?{_KIN}| runs in the family){_ENDS}"
)
_FAMILY = re.compile(
    rf"\b(?:{_KIN}|fam\w*|fm?hx?|fmh|relatives?|[mp]aternal|child\w*|twin|gran\w+|nana?|bros?|sis"
    r"|m[ou]mmy|daddy)\b"
)
_OTHERS = re.compile(r"\b(?:partner|\w*friend|\w+mate|coworker|baby|infant|donor)s?\b")
_ALLERGEN_BEFORE = re.compile(r"\ballerg(?:y|ies|ic)(?: to|:) $")
_REACTION = re.compile(
    r"allerg|intoleran|hypersensitiv|anaphyla|angio|hives|reaction|\b(?:adrs?|all|nk\w?a)\b"
)
_OVER_BEFORE = re.compile(r"\b(?:former|ex|stopped|discontinued|no longer (?:on|tak\w+))[ -]$")
_OVER_AFTER = re.compile(rf",? (?:was|has|has been|now) (?:stopped|discontinued|resolved){_ENDS}")
_PAST_BEFORE = re.compile(r"\b(?:history of|h/o|remote|prior|previous) $")
_ANY_TIME = re.compile(r"\d|hour|day|night|morning|week|month|year|recent|new|acute|current|now")
_DATED_AFTER = re.compile(
    r"(?: (?:was )?(?:diagnosed|performed|done|measured))?"
    r" (?:(?P<count>\d{1,3}) (?P<unit>day|week|month|year)s? ago|in (?P<year>(?:19|20)\d\d)\b(?!-))"
)
_UNITS: dict[str, TimeUnit] = {"day": "days", "week": "weeks", "month": "months", "year": "years"}


@dataclass(frozen=True)
class Wording:
    """All in lower case."""

    # What surely is the mention's own sentence, on each side of it.
    before: str
    after: str
    # As much of each side as the quote shows.
    quoted_before: str
    quoted_after: str
    # All that might be its sentence, across line breaks.
    wide_before: str
    whole: str

    def is_denied(self) -> bool:
        if _OTHERWISE_DENIED.match(self.after) or _ANSWERED_YES.match(self.after):
            return False
        if _DENIED_BEFORE.search(self.before) or _DENIED_AFTER.match(self.after):
            return True
        listed = _DENIED_LIST.search(self.before)
        if not listed or _TURN.search(listed["items"]) or _NOT_AN_ITEM.search(listed["items"]):
            return False
        # A comma may begin a new statement, unless the list has its "or" still to come.
        items = listed["items"]
        is_open = " or " not in items and _LIST_GOES_ON.match(self.after)
        is_quoted = (
            listed["sure"] and " or " not in items and self.quoted_before.startswith(listed[0])
        )
        return bool(items.endswith("or ") or is_open or is_quoted)

    def is_tested_negative(self) -> bool:
        """It denies a disease, but not a biopsy."""
        return bool(_TESTED_NEGATIVE.match(self.after))

    def may_be_denied(self) -> bool:
        under_heading = ":" in self.quoted_before or "\n" in self.quoted_before
        lead = self.quoted_before if under_heading else _BUT.split(self.quoted_before)[-1]
        places = (lead, self.quoted_after, _NEW_STATEMENT.split(self.wide_before)[-1])
        return any(map(_NEGATIVE.search, places)) or bool(_NEGATIVE_AFTER.match(self.after))

    def denies_an_alteration(self) -> bool:
        return bool(_DENIED_BEFORE.search(self.before) and _ALTERATION.match(self.after))

    def quotes_a_denial(self) -> bool:
        return bool(_NEGATIVE.match(self.quoted_before))

    def is_unsure(self) -> bool:
        unsure = _UNSURE_BEFORE.search(self.before) or _UNSURE_AFTER.match(self.after)
        return bool(unsure) and not _CONFIRMED.search(self.after)

    def is_of_a_relative(self) -> bool:
        near, quoted = (
            _RELATIVE_BEFORE.search(self.before),
            _OPENS_ON_RELATIVE.match(self.quoted_before),
        )
        gaps = [found["gap"] for found in (near, quoted) if found]
        return not all(map(_TURN.search, gaps)) or bool(_RELATIVE_AFTER.match(self.after))

    def may_be_of_a_relative(self) -> bool:
        return bool(_FAMILY.search(self.whole) or _OTHERS.search(self.whole))

    def is_an_allergen(self) -> bool:
        return bool(_ALLERGEN_BEFORE.search(self.before) or self.after.startswith(" allerg"))

    def may_be_an_allergen(self) -> bool:
        return bool(_REACTION.search(self.whole))

    def is_over(self) -> bool:
        ended = _OVER_BEFORE.search(self.before) or _OVER_AFTER.match(self.after)
        return bool(ended) and not re.search(r"\b(?:not|never)\b|n't\b", self.before)

    def is_undated_past(self) -> bool:
        return bool(_PAST_BEFORE.search(self.before)) and not _ANY_TIME.search(self.whole)

    def dated(self, written: datetime) -> datetime | None:
        """The latest time that "3 years ago" or "in 2019", straight after the mention, may mean."""
        found = _DATED_AFTER.match(self.after)
        if found and found["count"]:
            return ago(
                written, Duration(amount=int(found["count"]) - 0.5, unit=_UNITS[found["unit"]])
            )
        year = stretch(found["year"]) if found else None
        return year.last if year else None


def names_family(text: str) -> bool:
    return bool(_FAMILY.search(text.lower()))
