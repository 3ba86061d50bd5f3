"""Denials that name no term: "Tobacco: none", "a nonsmoker", "two weeks postpartum"."""

import re
from collections.abc import Iterator

from vouchline_contracts.facts import Finding
from vouchline_services.intake.domain.notes.cues import masked, plain
from vouchline_services.intake.domain.notes.findings import read_finding
from vouchline_services.intake.domain.notes.scopes import governing_cues
from vouchline_services.intake.domain.notes.sentence import Sentence
from vouchline_services.intake.domain.notes.timing import COUNT, count_of
from vouchline_services.intake.domain.reading import Reading
from vouchline_shared.clinical.terms.vocabulary import Mention

# The bare word may be a swab or a crop, so it counts only where it is denied.
_HABITS = re.compile(r"\b(?:(?P<alcohol>alcohol|etoh)|(?P<tobacco>tobacco))\b|(?<=\bnon)smoker\b")
_HABIT_NAMES = {"alcohol": "alcohol use", "tobacco": "tobacco use", None: "smoking"}
_LATELY = rf"\b(?P<count>{COUNT}) (?P<unit>day|week)s?"
_DELIVERED = [
    re.compile(rf"\b(?:is|now|currently) {_LATELY} post[- ]?partum"),
    re.compile(rf"\bshe (?:gave birth|delivered)(?: [a-z-]+){{0,6}}? {_LATELY} ago"),
]
_TOO_SOON_TO_CONCEIVE_DAYS = 28


def denied_habits(reading: Reading, sentence: Sentence) -> Iterator[Finding]:
    habits = [
        Mention(*found.span(), concept)
        for found in _HABITS.finditer(sentence.masked)
        if (concept := reading.terms.named(_HABIT_NAMES[found.lastgroup], "condition"))
    ]
    if not habits:
        return
    mentions = sorted([*sentence.mentions, *habits], key=lambda mention: mention.start)
    text = masked(sentence.passage.text, mentions)
    widened = Sentence(sentence.note, sentence.passage, mentions, text, sentence.birth)
    governing = governing_cues(text, [habit.start for habit in habits])
    for habit, cues in zip(habits, governing, strict=True):
        finding = read_finding(reading, widened, habit, cues, opening=False)
        if finding and finding.assertion == "absent":
            # "Denies alcohol" speaks of the present, whatever heading it stands under.
            yield finding.model_copy(update={"current": False})


def not_pregnant(reading: Reading, sentence: Sentence) -> Iterator[Finding]:
    """She who has just given birth is not pregnant."""
    text = plain(sentence.passage.text)
    found = next(filter(None, (words.search(text) for words in _DELIVERED)), None)
    if found is None or sentence.passage.section in ("family", "advice"):
        return
    days = count_of(found["count"]) * (7 if found["unit"] == "week" else 1)
    cues = next(governing_cues(sentence.masked, [found.start("count")]))
    is_plain = not cues.keys() & {"relative", "informant", "hypothetical", "negated", "uncertain"}
    if is_plain and days <= _TOO_SOON_TO_CONCEIVE_DAYS:
        yield Finding(
            concepts=reading.named("pregnancy"),
            display="pregnancy",
            assertion="absent",
            current=False,
            recorded=sentence.note.written,
            evidence=sentence.cite([found.span()], "Recent delivery"),
        )
