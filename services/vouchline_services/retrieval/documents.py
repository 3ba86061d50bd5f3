"""What the index keeps of a trial."""

import re
from dataclasses import dataclass

from vouchline_contracts.trials import Trial
from vouchline_services.retrieval.admission import Limits, limits_of
from vouchline_shared.clinical.terms.vocabulary import Terms

__all__ = ["Document", "document_of"]

_EXCLUSION_HEADING = re.compile(r"exclusion criteri|^\W*exclusions?\b", re.I | re.M)
_PASSAGE_CHARACTERS = 1500


@dataclass(frozen=True)
class Document:
    trial_id: str
    version: str
    limits: Limits
    topic: tuple[str, ...]
    summary: str
    inclusion: str
    # The concepts that `topic` names.
    concepts: tuple[str, ...]
    # The text to embed.
    passage: str


def document_of(trial: Trial, terms: Terms) -> Document:
    topic = (trial.title or trial.official_title, *trial.conditions, *trial.keywords)
    inclusion = _EXCLUSION_HEADING.split(trial.criteria_text, maxsplit=1)[0]
    named = {mention.concept.id for text in topic for mention in terms.mentions(text)}
    passage = " ".join([topic[0], *trial.conditions, trial.summary, inclusion])
    return Document(
        trial_id=trial.trial_id,
        version=trial.version,
        limits=limits_of(trial),
        topic=topic,
        summary=trial.summary,
        inclusion=inclusion,
        concepts=tuple(sorted(named)),
        passage=" ".join(passage.split())[:_PASSAGE_CHARACTERS],
    )
