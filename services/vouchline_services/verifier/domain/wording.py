"""What the words around a mention say of it.

Each question comes in two strengths. `is_…` holds only for wording that admits no other reading,
and `may_be_…` for any hint. A verdict is faulted when the first contradicts it or the second is
missing, so subtle wording is left to intake's finer reading.
"""

import re
from dataclasses import dataclass
from datetime import datetime

from vouchline_contracts.trials import Duration, TimeUnit
from vouchline_services.verifier.domain.dates import ago, stretch

_KIN = (
    r"(?:grand|step-?|half-)?(?:mother|father|parent|sister|brother|sibling|son|daughter|aunt"
    r"|uncle|cousin|niece|nephew|mom|dad|wife|husband|spouse)s?"
)
_FAMILY_HISTORY = r"(?:family (?:medical )?(?:history|hx)|fhx)"
_FILLER = r"(?:(?:an?|any|known|prior|previous|past|personal|history of|evidence of|signs of) )*"
_ITEMS = r"(?:(?:[\w'-]+ ){0,2}[\w'-]+(?:,? or |, ))*"
_ENDS = r"(?= *(?:$|[,.;)]))"
# These hand the sentence over to someone or something else.
_TURN = re.compile(
    r"\b(?:s?he|patient|pt|personal|who|but|however|has|have|had|is|was|with|presents?|reports?)\b"
)
_CLAUSE = re.compile(r";|\b(?:but|however)\b")

_DENIED_BEFORE = re.compile(
    rf"\b(?:no|without|denies|denied|negative for|never had|(?:does|did) not (?:have|take|use)"
    rf"|not (?:on|taking)) {_FILLER}$"
)
_DENIED_LIST = re.compile(rf"\b(?:denies|no history of|negative for) {_FILLER}(?P<items>{_ITEMS})$")
_DENIED_AFTER = re.compile(rf"(?: (?:was|is|has been) ruled out|: (?:no|none|denies)){_ENDS}")
_NEGATIVE_BEFORE = re.compile(
    r"\b(?:no|not|non\w*|never|neither|nor|nil|den(?:y|ies|ied|ying)|without|w/o|neg\w*|absen\w+"
    r"|free|lack\w*|ruled out|cannot|nk\w?a)\b|n't\b"
)
_NEGATIVE_AFTER = re.compile(
    r"\b(?:neg\w*|absent|ruled out|excluded|denied|naive|free|(?:not|never) \w+(?:ed|en|nt|nd))\b"
    r"|^[^,;]{0,20}[:(-] *(?:no|none|never|denies|nil|-\))"
)
_UNSURE_BEFORE = re.compile(
    rf"\b(?:possible|suspected|rule out|r/o|at risk (?:of|for)|screening for) {_FILLER}$"
)
_RELATIVE_BEFORE = re.compile(
    rf"(?:\b{_FAMILY_HISTORY}(?: of| is \w+ for| \w+ for|:)"
    rf"|(?:^\W*|\b(?:his|her|their|patient's) )(?:\w+ernal )?{_KIN}"
    rf" (?:has|had|have|died (?:of|from)|(?:was|were) diagnosed with)"
    rf"|^\W*{_KIN}(?::| with)) (?P<items>{_FILLER}{_ITEMS}(?:[\w ]+ and )?)$"
)
_RELATIVE_AFTER = re.compile(rf" in (?:his|her|their) {_KIN}{_ENDS}")
_FAMILY = re.compile(rf"\b(?:{_KIN}|fam\w*|fm?hx?|relatives?|[mp]aternal|child\w*|twin|grand\w+)\b")
_OTHERS = re.compile(r"\b(?:partner|\w*friend|\w+mate|coworker|baby|infant|donor)s?\b")
_ALLERGEN_BEFORE = re.compile(r"\ballerg(?:y|ies|ic)(?: to|:) $")
_REACTION = re.compile(r"allerg|intoleran|hypersensitiv|anaphyla|reaction|\b(?:adrs?|all|nk\w?a)\b")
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
    # All that might be, across line breaks, and the whole of the quote.
    wide_before: str
    wide_after: str
    mention: str

    def is_denied(self) -> bool:
        listed = _DENIED_LIST.search(self.before)
        # Without an "or", a comma may as well begin a new statement.
        in_list = listed and not _TURN.search(listed["items"]) and listed["items"].endswith("or ")
        return bool(
            in_list or _DENIED_BEFORE.search(self.before) or _DENIED_AFTER.match(self.after)
        )

    def may_be_denied(self) -> bool:
        under_heading = ":" in self.wide_before or "\n" in self.wide_before
        lead = self.wide_before if under_heading else _CLAUSE.split(self.wide_before)[-1]
        return bool(
            _NEGATIVE_BEFORE.search(lead + self.mention)
            or _NEGATIVE_AFTER.search(_CLAUSE.split(self.wide_after)[0])
        )

    def is_unsure(self) -> bool:
        return bool(_UNSURE_BEFORE.search(self.before))

    def is_of_a_relative(self) -> bool:
        found = _RELATIVE_BEFORE.search(self.before)
        return bool(
            (found and not _TURN.search(found["items"])) or _RELATIVE_AFTER.match(self.after)
        )

    def may_be_of_a_relative(self) -> bool:
        return bool(_FAMILY.search(self._whole) or _OTHERS.search(self._whole))

    def is_an_allergen(self) -> bool:
        return bool(_ALLERGEN_BEFORE.search(self.before) or self.after.startswith(" allerg"))

    def may_be_an_allergen(self) -> bool:
        return bool(_REACTION.search(self._whole))

    def is_over(self) -> bool:
        ended = _OVER_BEFORE.search(self.before) or _OVER_AFTER.match(self.after)
        return bool(ended) and not re.search(r"\b(?:not|never)\b|n't\b", self.before)

    def is_undated_past(self) -> bool:
        return bool(_PAST_BEFORE.search(self.before)) and not _ANY_TIME.search(self._whole)

    def dated(self, written: datetime) -> datetime | None:
        """The latest time that "3 years ago" or "in 2019", straight after the mention, may mean."""
        found = _DATED_AFTER.match(self.after)
        if found and found["count"]:
            return ago(
                written, Duration(amount=int(found["count"]) - 0.5, unit=_UNITS[found["unit"]])
            )
        year = stretch(found["year"]) if found else None
        return year.last if year else None

    @property
    def _whole(self) -> str:
        return self.wide_before + self.mention + self.wide_after


def names_family(text: str) -> bool:
    return bool(_FAMILY.search(text.lower()))
