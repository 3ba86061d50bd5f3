"""Values that rules and verdicts are made of."""

from typing import Literal

from vouchline_contracts.model import Model

Sex = Literal["female", "male"]


class Interval(Model):
    """A value known only to lie in a range: "<10" has no `low` and an open `high`."""

    low: float | None = None
    high: float | None = None
    low_open: bool = False
    high_open: bool = False


class Evidence(Model):
    """A citation that can be rechecked from the snapshot alone.

    `path` is a JSON Pointer into the resource. The quote is, by what stands there:
    a string, number or boolean, as JSON writes it but without quotation marks;
    a CodeableConcept's text, or one of its displays or codes;
    a Quantity as "{comparator}{value} {unit or code}", leaving out what it lacks.
    With `span`, the quote is those characters of the text at `path` (the decoded data of an
    Attachment or a Binary), or of the note when `source` is "note".
    """

    source: str
    # meta.versionId, else the first 16 characters of the source's `content_digest`.
    version: str
    # As the source wrote it, so a partial date stays partial.
    effective_time: str | None = None
    quote: str
    path: str = ""
    span: tuple[int, int] | None = None
    # What the quote is about, for a reader: "Hemoglobin A1c".
    label: str | None = None

    def label_around(self, quote: str) -> tuple[str, str]:
        """What to show before and after the quote, so that its words aren't said twice."""
        label = self.label or quote
        if label == quote or label.startswith(f"{quote} ("):
            return "", label.removeprefix(quote)
        return f"{label}: ", ""
