"""Makes one name of a cancer and the words that describe its tumour."""

from collections.abc import Iterator
from dataclasses import replace

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.accounting.tumor_phrases import tumor_phrases
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import Tag, Token


def tumor_tokens(text: str, terms: Terms, offset: int) -> Iterator[Token]:
    for phrase in tumor_phrases(text, terms):
        spans, cancer = phrase.test.spans, phrase.cancer
        test = phrase.test.model_copy(
            update={"spans": tuple((a + offset, b + offset) for a, b in spans)}
        )
        start, end = (cancer.start, cancer.end) if cancer else spans[0]
        concept = cancer.concept if cancer else terms.named("cancer", "condition")
        name = Token(Tag.CONCEPT, start, end, text, text[start:end].lower(), offset=offset)
        if phrase.is_in_doubt:
            yield replace(name, tag=Tag.WORD)
        else:
            yield replace(name, concept=concept, tumor=test)
        for start, end in spans if cancer else ():
            yield replace(name, tag=Tag.FILLER, start=start, end=end, word="tumor")
