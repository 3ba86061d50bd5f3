"""What the notes affirm of the patient, in words that a search may see: no name and no figure."""

import re
from collections.abc import Iterable, Iterator, Sequence

from vouchline_clinical.facts import Moment, Phrase
from vouchline_clinical.inputs.note_headers import names_in
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_shared.text import folded
from vouchline_workflows.screening.roles.intake.domain.notes.affirming import affirmed
from vouchline_workflows.screening.roles.intake.domain.notes.discourse import Sentence
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.tokens import Tokens, flat

_MOST_PHRASES, _LONGEST_PHRASE = 40, 2000
_DESCRIBING = frozenset({Tag.UNKNOWN, Tag.MODIFIER, Tag.SUFFIX, Tag.THING, Tag.OF_A_VALUE})
# An embedding reads a sentence better than a list of its nouns.
_JOINING = {
    *(Tag.PATIENT, Tag.AUX, Tag.VERB, Tag.STATE, Tag.OVER, Tag.PREPOSITION, Tag.LINK),
    *(Tag.COMMA, Tag.AND, Tag.OR),
}
_ABNORMAL = frozenset({"high", "low", "elevated", "raised"})
_TITLE = r"(?!(?-i:M[RS]\b))(?:mrs?|ms|miss|mx|dr|prof|named?|signed|dear)"
# What follows a title, and the parts of an address on the internet.
_NAMING = re.compile(
    rf"(?i)\b{_TITLE}\b[.: ]+(?P<titled>[\w'-]+(?:,? [\w'-]+)?)|(?<!\S)(?=\S*(?:@|://|www\.))\S+"
)
_NO_NAME = re.compile(
    r".{3,}(?:itis|[oa]sis|emia|oma|pathy|algia|plasia|trophy|uria|penia|rrho?ea|plegia|ism|tomy"
    r"|plasty|scopy|cele|metry|graphy)s?|.{6,}(?:ous|ic|oid|al|ar|ary|ive|ion)"
)
# What is measured or tested for is no person, whether or not the dictionary has it.
_MARKER = re.compile(
    r"(?<![\w-])(?:[Aa]nti-[A-Za-z]{2,12}(?:-?\d)?(?![\w-])|[ACGT]{3}(?= repeat)"
    r"|[A-Z][a-z]{5,20}(?= (?:receptor|antigen))"
    # Not a name's spelling, nor its place in "the PSA for LEE is elevated".
    r"|(?<!\bfor )(?<!\b(?:of|in|on) )(?:[a-z]{4,20}|[A-Z]{2,5}(?:-?\d\d?)?)"
    r"(?= (?:(?:auto)?antibod|antigen|receptor|mutation|deficiency|tit(?:er|re)|genes?\b"
    r"|(?:levels? )?(?:is|are|was|were) (?:\w+ly )?elevated\b)))"
)
_NUMERAL = re.compile(
    r"zero|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand"
)


class Complaint:
    """Keeps the first few phrases that it is given. `names` are the patient's."""

    def __init__(self, terms: Terms, names: Iterable[str]) -> None:
        self._terms = terms
        self._names = set(folded(" ".join(names)).split())
        self.phrases: list[Phrase] = []

    @property
    def is_full(self) -> bool:
        return len(self.phrases) >= _MOST_PHRASES

    def add(self, text: str, sentences: Sequence[Sentence], recorded: Moment | None) -> None:
        if self.is_full:
            return
        named = [word for name in names_in(text) for word in name]
        named += [found["titled"] or found[0] for found in _NAMING.finditer(text)]
        self._names.update(re.findall(r"[^\W_]+", folded(" ".join(named))))
        for words in self._phrases(sentences):
            self.phrases.append(Phrase(words=words[:_LONGEST_PHRASE], recorded=recorded))
            if self.is_full:
                break

    def _phrases(self, sentences: Sequence[Sentence]) -> Iterator[str]:
        for sentence, starts in affirmed(sentences):
            tokens = list(flat(sentence.tokens))
            places = (at for at, token in enumerate(tokens) if token.start in starts)
            words = {at: word for at in places if (word := self._word(tokens, at))}
            for marker in _MARKER.finditer(sentence.passage.text):
                at = next((at for at, t in enumerate(tokens) if t.start == marker.start()), None)
                if at is None or tokens[at].tag is not Tag.UNKNOWN or marker.start() not in starts:
                    continue
                if self._names.isdisjoint(re.findall(r"[a-z]+", marker[0].lower())):
                    inside = {n for n in words if marker.start() <= tokens[n].start < marker.end()}
                    words = {n: words[n] for n in words.keys() - inside} | {at: marker[0]}
            if any(tokens[at].tag not in _JOINING for at in words):
                yield " ".join(words[at] for at in sorted(words)).replace(" ,", ",")

    def _word(self, tokens: Tokens, at: int) -> str | None:
        """A term's own name, or a word of the dictionary that isn't written as a name is."""
        token, word = tokens[at], tokens[at].word
        if token.tag in _JOINING:
            return word if re.fullmatch(r"[a-z ]+|,", word) else None
        if word.removesuffix("'s") in self._names or _NUMERAL.fullmatch(word):
            return None
        if token.concept and token.tag in (Tag.TERM, Tag.ANALYTE):
            # A list of routine results says nothing without its figures.
            is_routine = token.tag is Tag.ANALYTE and Tag.VALUE in {
                t.tag for t in tokens[at : at + 5]
            }
            is_flagged = any(each.word in _ABNORMAL for each in tokens[max(0, at - 2) : at])
            return token.concept.name if is_flagged or not is_routine else None
        if token.tag is Tag.VALUE and token.concept and token.word.split()[-1] in _ABNORMAL:
            return f"{token.word.split()[-1]} {token.concept.name}"
        if token.tag not in _DESCRIBING or not re.fullmatch(r"[a-z][a-z' -]{2,}", word):
            return None
        is_no_name = token.text.islower() or token.sense == "site" or _NO_NAME.fullmatch(word)
        is_known = token.tag is not Tag.UNKNOWN or self._terms.dictionary.reads(word)
        return word if is_no_name and is_known else None
