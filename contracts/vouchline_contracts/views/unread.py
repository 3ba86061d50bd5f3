"""The parts of a record that weren't read, and what each could speak of."""

from typing import Literal, get_args

from pydantic import AwareDatetime

from vouchline_contracts.model import Model
from vouchline_contracts.views.values import Evidence

# What a test asks about. Age and sex are no topic: nothing unread bears on them.
Topic = Literal["condition", "family_history", "medication", "procedure", "allergy", "measurement"]
EVERY_TOPIC: tuple[Topic, ...] = get_args(Topic)
UnreadKind = Literal[
    "pdf",
    "rtf",
    "image",
    "other_format",
    "undecodable",
    "not_fetched",
    "language",
    "code_only",
    "unnamed",
    "missing_reference",
    "uninterpreted",
    "death",
    "quarantined",
    "unattributed",
    "unavailable",
    "withheld",
    "uncategorised",
    "not_offered",
    "searched_only",
]

# What is counted, in the singular and the plural, and what is said of it.
_WORDS: dict[UnreadKind, tuple[str, str, str]] = {
    "pdf": ("attachment", "attachments", "in PDF"),
    "rtf": ("attachment", "attachments", "in RTF"),
    "image": ("image", "images", ""),
    "other_format": ("attachment", "attachments", "in a format that isn't read"),
    "undecodable": ("attachment", "attachments", "that couldn't be decoded"),
    "not_fetched": ("attachment", "attachments", "whose content isn't in the record"),
    "language": ("text", "texts", "not in English"),
    "code_only": ("entry", "entries", "with only a code that has no known name"),
    "unnamed": ("entry", "entries", "with neither a name nor a code"),
    "missing_reference": ("reference", "references", "to something that isn't in the record"),
    "uninterpreted": ("entry", "entries", "with a status, modifier or date that isn't understood"),
    "death": ("note", "notes", "of a death that the Patient resource doesn't record"),
    "quarantined": ("passage", "passages", "worded as an instruction"),
    "unattributed": ("resource", "resources", "left out that may be this patient's"),
    "unavailable": ("resource type", "resource types", "that the source failed to give"),
    "withheld": (
        "resource type",
        "resource types",
        "that the source withheld or gave only in part",
    ),
    "uncategorised": ("search", "searches", "that can miss entries without a category or status"),
    "not_offered": ("resource type", "resource types", "that the source doesn't offer or export"),
    "searched_only": ("entry", "entries", "only searched for leads"),
}
_TOPICS: dict[Topic, str] = {
    "condition": "diagnoses",
    "family_history": "family history",
    "medication": "drugs",
    "procedure": "procedures",
    "allergy": "allergies",
    "measurement": "results",
}


class UnreadEntry(Model):
    """Where to look. The quote only tells it from the others: a code, or a media type."""

    evidence: Evidence
    # The latest that it may have been written, and may have ended. None when that is open.
    written_by: AwareDatetime | None = None
    ended_by: AwareDatetime | None = None
    # Set where its words are known: it then bears on these alone.
    concepts: tuple[str, ...] = ()


class Unread(Model):
    """All that went unread for one reason, and could speak of the same topics."""

    kind: UnreadKind
    count: int
    resource_types: tuple[str, ...] = ()
    topics: tuple[Topic, ...] = ()
    # Repeats of one code are listed once. What never reached the record has none.
    entries: tuple[UnreadEntry, ...] = ()

    @property
    def in_words(self) -> str:
        one, several, said = _WORDS[self.kind]
        types = f"({', '.join(self.resource_types)})" if self.resource_types else ""
        counted = f"{self.count:,} {one if self.count == 1 else several}"
        return " ".join(filter(None, (counted, said, types)))

    @property
    def bearing_in_words(self) -> str:
        if self.kind == "quarantined" and self.topics:
            return "It could bear on what it names."
        if self.topics == EVERY_TOPIC:
            return "It could bear on anything clinical."
        named = ", ".join(_TOPICS[topic] for topic in self.topics)
        return f"It could bear on {named}." if named else "It holds nothing up."
