"""What the index keeps of a trial."""

import re
from dataclasses import dataclass

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.roles.retrieval.filters import Limits, limits_of

__all__ = ["Card", "Document", "document_of"]

# A word in the title, conditions or keywords counts as this many in the rest.
_TOPIC_WEIGHT = 3
# A trial says early whom it wants. Reading on costs time, and finds mostly lab limits.
_READ_CHARACTERS = 1500
_PASSAGE_TOPIC, _PASSAGE_SUMMARY, _PASSAGE_INCLUSION = 300, 400, 300

_HEADING = re.compile(
    r"""
    # At the start of a line, after any numbering.
    ^ [\W\d]{0,12} (?:[IVX]+[\W\d]{1,6})? (?:(?:key|main|major|general|patient|subject)[ ])?
      (?P<leading>in|ex|non-?in)clusions? (?: [ ]c\w+ia | (?=[ *_]*(?::|\r?$)) ) [ *_]*:?
    # Or anywhere before a colon, but not as half of "inclusion and exclusion criteria:".
    | (?<!sion/)(?<!sion[ ]and[ ]) \b(?P<anywhere>in|ex|non-?in)clusion[ ]criteria[ *_]*:
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


@dataclass(frozen=True)
class Card:
    """The part that is stored, to be read back."""

    trial_id: str
    version: str
    limits: Limits
    # The title, conditions and keywords.
    topic: str
    topic_concepts: list[str]
    # Those of the summary and the inclusion criteria.
    other_concepts: list[str]
    # The text to embed.
    passage: str


@dataclass(frozen=True)
class Document:
    card: Card
    text: str
    # Once for each mention, so that BM25 can count them.
    concepts: list[str]
    # The concepts, and all that is above them in the hierarchy.
    families: set[str]


def document_of(trial: Trial, terms: Terms) -> Document:
    """Exclusion criteria are left out: they name what the trial doesn't want."""
    subject = (trial.title or trial.official_title, *trial.conditions)
    topic = "; ".join(dict.fromkeys((*subject, *trial.keywords)))
    summary = _one_line(trial.summary or trial.official_title)
    inclusion = _one_line(_inclusion_part(trial.criteria_text))
    rest = "; ".join((summary[:_READ_CHARACTERS], inclusion[:_READ_CHARACTERS]))
    in_topic, in_rest = _concepts(topic, terms), _concepts(rest, terms)
    named = {*in_topic, *in_rest}
    passage = (
        "; ".join(subject)[:_PASSAGE_TOPIC],
        summary[:_PASSAGE_SUMMARY],
        inclusion[:_PASSAGE_INCLUSION],
    )
    return Document(
        card=Card(
            trial_id=trial.trial_id,
            version=trial.version,
            limits=limits_of(trial),
            topic=topic,
            topic_concepts=list(dict.fromkeys(in_topic)),
            other_concepts=list(dict.fromkeys(in_rest)),
            passage=" ".join(passage),
        ),
        text=" ".join([*[topic] * _TOPIC_WEIGHT, *trial.interventions, summary, inclusion]),
        concepts=in_topic * _TOPIC_WEIGHT + in_rest,
        families=named.union(*map(terms.ancestors, named)),
    )


def _inclusion_part(criteria: str) -> str:
    """All but what stands under an exclusion heading."""
    parts, start, wanted = [], 0, True
    for heading in _HEADING.finditer(criteria):
        if wanted:
            parts.append(criteria[start : heading.start()])
        start = heading.end()
        wanted = (heading["anywhere"] or heading["leading"]).lower() == "in"
    return " ".join([*parts, criteria[start:] if wanted else ""])


def _concepts(text: str, terms: Terms) -> list[str]:
    return [mention.concept.id for mention in terms.mentions(text)]


def _one_line(text: str) -> str:
    return " ".join(text.split())
