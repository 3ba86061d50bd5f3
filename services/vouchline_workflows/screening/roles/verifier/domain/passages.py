"""A quote from prose in its surroundings, so that cutting off a "no" hides nothing."""

import re
from dataclasses import dataclass

from vouchline_clinical.terms.vocabulary import Domain, Mention, Terms
from vouchline_workflows.screening.roles.verifier.domain.wording import Wording

_REACH = 400
_SENTENCE_END = re.compile(r"(?<=[a-z0-9%)]{3})[.!?]\s+(?=[A-Z])|(?<!:)\n(?=\s*[\nA-Z*•|#-])")
_ANY_BREAK = re.compile(r"[.!?](?![0-9])|[\r\n]")


@dataclass(frozen=True)
class Passage:
    """The sentences that hold the quote, which lies at `start:end` of them."""

    text: str
    start: int
    end: int

    @classmethod
    def around(cls, text: str, span: tuple[int, int]) -> "Passage":
        offset = max(0, span[0] - _REACH)
        near = text[offset : span[1] + _REACH]
        start, end = span[0] - offset, span[1] - offset
        first, last = _bounds(_SENTENCE_END, near, start, end)
        return cls(near[first:last], start - first, end - first)

    @property
    def quote(self) -> str:
        return self.text[self.start : self.end]

    def mentions(self, terms: Terms, domain: Domain | None) -> list[Mention]:
        """Read both with and without the neighbouring lines, which may or may not run on."""
        found = {
            Mention(first + each.start, first + each.end, each.concept)
            for first, last in {
                (0, len(self.text)),
                _bounds(_ANY_BREAK, self.text, self.start, self.end),
            }
            for each in terms.mentions(self.text[first:last], (domain,) if domain else None)
        }
        return sorted(found, key=lambda each: (each.start, each.end, each.concept.id))

    def quotes(self, mention: Mention) -> bool:
        return mention.start < self.end and self.start < mention.end

    def wording(self, start: int, end: int) -> Wording:
        first, last = _bounds(_ANY_BREAK, self.text, start, end)

        def part(begin: int, finish: int) -> str:
            return self.text[begin:finish].lower().replace("’", "'")

        return Wording(
            before=part(first, start),
            after=part(end, last),
            quoted_before=part(self.start, start),
            quoted_after=part(end, self.end),
            wide_before=part(0, start),
            whole=part(0, len(self.text)),
        )


def _bounds(boundary: re.Pattern[str], text: str, start: int, end: int) -> tuple[int, int]:
    first = max(
        (found.end() for found in boundary.finditer(text, 0, start + 1) if found.end() <= start),
        default=0,
    )
    closing = boundary.search(text, end)
    return first, closing.start() if closing else len(text)
