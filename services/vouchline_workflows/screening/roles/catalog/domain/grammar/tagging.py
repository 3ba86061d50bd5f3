"""Cuts text into words, and tags each longest phrase from the lexicon or the terminology."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from vouchline_clinical.terms.vocabulary import Mention, Terms
from vouchline_workflows.screening.accounting.asides import asides_in
from vouchline_workflows.screening.accounting.set_phrases import set_phrases
from vouchline_workflows.screening.accounting.word_lists import NUMBER_WORDS
from vouchline_workflows.screening.accounting.wording import PROVEN, TISSUES
from vouchline_workflows.screening.roles.catalog.domain.grammar.lexicon import PHRASES
from vouchline_workflows.screening.roles.catalog.domain.grammar.tokens import Tag, Token
from vouchline_workflows.screening.roles.catalog.domain.grammar.tumors import tumor_tokens

ABBREVIATION = re.compile(r"[(\[] ?(?:[a-z]?[A-Z][a-z]{0,2}-?[A-Z0-9][\w-]{0,6}|s) ?[)\]]")

_THOUSANDS = r"[1-9][0-9]{0,2}(?:,[0-9]{3}|[ ]000)+(?![0-9])"
_NUMBER = rf"{_THOUSANDS}|[0-9]+\.[0-9]+|(?<![0-9],)[1-9],[0-9](?![0-9,])|[0-9]+|(?<![\w.])\.[0-9]+"
_PIECE = re.compile(rf"(?P<number>{_NUMBER})|[^\W\d_][^\W_]*|[<>]/?=|=[<>]|--|\S")
_PER_UNIT = re.compile(
    r" ?(?:kg|m2|mm3?|[dmuµμ]?l|min|hr?|day|d|week|wk|month|year)\b", re.IGNORECASE
)
_NURSING = re.compile(r"\bnursing\b(?! (?:home|facilit|care|staff))", re.IGNORECASE)
_BY_TISSUE = re.compile(
    rf"\b(?:{TISSUES}[- ](?:{PROVEN}|(?:diagnosis|confirmation|evidence|proof)(?= of))"
    rf"|(?:as )?{PROVEN} (?:(?:by|on) |(?=\w+ly\b)){TISSUES}(?: examination)?"
    r"(?= (?:and|with|who|that)\b|(?! ?[\w-])))",
    re.IGNORECASE,
)
_CHOICE = re.compile(r"\(([^()]*)\)")
_PUNCTUATION = {",": Tag.COMMA, "(": Tag.OPEN, "[": Tag.OPEN, ")": Tag.CLOSE, "]": Tag.CLOSE}
_SPAN_AFTER_A_GAP = re.compile(r" (?:day|week|month|year)")
_LONGEST_NUMBER = 12
_ALLERGY = re.compile(r" (?:allerg(?:y|ies)|hypersensitivity)$", re.IGNORECASE)
_TOTAL = re.compile(r"total (?=.*(?:ectom|plast|replacement))", re.I)

Meaning = tuple[Tag, str]


class _Piece(NamedTuple):
    tag: Tag
    start: int
    end: int
    word: str


def tag(text: str, terms: Terms, offset: int = 0) -> list[Token]:
    described = list({each.start: each for each in tumor_tokens(text, terms, offset)}.values())
    rest = text
    for each in described:
        rest = rest[: each.start] + ";" * (each.end - each.start) + rest[each.end :]
    tokens = [
        replace(token, source=text) if described else token
        for token in _tagged(rest, terms, offset)
        if not any(each.start <= token.start < each.end for each in described)
    ]
    return sorted([*tokens, *described], key=lambda token: token.start)


def _tagged(text: str, terms: Terms, offset: int) -> list[Token]:
    pieces = list(_pieces(text))
    mentions = _mentions(text, 0, terms)
    for (start, end), phrase in set_phrases(text, terms).items():
        whole = _Piece(Tag.WORD, start, end, "set phrase")
        pieces = sorted(
            [whole, *(p for p in pieces if not start <= p.start < end)], key=lambda p: p.start
        )
        mentions = {at: m for at, m in mentions.items() if m.end <= start or end <= at}
        mentions[start] = Mention(start, end, phrase.concepts[0])
    tokens: list[Token] = []
    at = 0
    while at < len(pieces):
        first = pieces[at]
        length, found, sense = _longest_phrase(pieces, at)
        if sense == "any before a colon":
            length, sense = length - 1, "any"
        end, concept = pieces[at + length - 1].end, None
        mention = mentions.get(first.start)
        if mention and (mention.end > end or _outranks(mention, found, end, text, terms)):
            found, sense, end, concept = Tag.CONCEPT, "", mention.end, mention.concept
        start = at
        while at < len(pieces) and pieces[at].start < end:
            if (cut := mentions.get(pieces[at].start)) and cut.end > end:
                # "Acute or chronic" has taken a word of "chronic pancreatitis".
                mentions |= _mentions(text[: cut.end], end, terms)
            at += 1
        word = " ".join(piece.word for piece in pieces[start:at])
        number = _value(word) if found is Tag.NUMBER else 0
        tokens.append(
            Token(found, first.start, end, text, word, sense, concept, number, offset=offset)
        )
    return tokens


def _mentions(text: str, start: int, terms: Terms) -> dict[int, Mention]:
    """By where they start. "Latex allergy" is read as the substance, as the record holds it."""
    mentions = {}
    for found in terms.mentions(text[start:]):
        mention = Mention(found.start + start, found.end + start, found.concept)
        allergy = _ALLERGY.search(text, mention.start, mention.end)
        named = allergy and terms.named(text[mention.start : allergy.start()], "medication")
        if allergy and named:
            mention = Mention(mention.start, allergy.start(), named)
        if (total := _TOTAL.match(text, mention.start, mention.end)) and (
            terms.named(text[total.end() : mention.end]) == mention.concept
        ):
            # The terminology doesn't tell a total hip replacement from a partial one.
            mention = Mention(total.end(), mention.end, mention.concept)
        mentions[mention.start] = mention
    for mention in _split_by_an_abbreviation(text, start, terms):
        mentions = {at: m for at, m in mentions.items() if not mention.start <= at < mention.end}
        mentions[mention.start] = mention
    if "pregnan" in text.lower() and (breastfeeding := terms.named("breastfeeding")):
        for word in _NURSING.finditer(text, start):
            mentions.setdefault(word.start(), Mention(*word.span(), breastfeeding))
    return mentions


def _split_by_an_abbreviation(text: str, start: int, terms: Terms) -> Iterator[Mention]:
    """Names such as "central nervous system (CNS) metastases"."""
    for brackets in ABBREVIATION.finditer(text, start):
        if text[brackets.end() : brackets.end() + 2].strip(" -").isalpha():
            first = max(start, text.rfind(",", 0, brackets.start()) + 1)
            joined = text[first : brackets.start()].ljust(brackets.end() - first)
            for found in terms.mentions(joined + text[brackets.end() :].partition(",")[0]):
                if found.start + first < brackets.start() < found.end + first:
                    yield Mention(found.start + first, found.end + first, found.concept)


def _outranks(mention: Mention, rival: Tag, end: int, text: str, terms: Terms) -> bool:
    """At equal length the lexicon wins, but not over "drug" in "drug or alcohol abuse"."""
    if rival in (Tag.WORD, Tag.NUMBER) or (rival is Tag.DESCRIPTOR and mention.end == end):
        return True
    return mention.end == end and terms.named(text[mention.start : end]) is None


def _pieces(text: str) -> Iterator[_Piece]:
    lower = text.lower()
    by_tissue = _BY_TISSUE.finditer(text) if "log" in lower or "biopsy" in lower else ()
    set_phrases = {
        start: _Piece(meaning, start, end, meaning.name.lower())
        for meaning, spans in (
            (Tag.FILLER, asides_in(text)),
            (Tag.TISSUE, (found.span() for found in by_tissue)),
        )
        for start, end in spans
    }
    resume = 0
    for found in _PIECE.finditer(text):
        start, end = found.span()
        word = found[0].lower()
        if start < resume:
            continue
        if start in set_phrases:
            resume = set_phrases[start].end
            yield set_phrases[start]
        elif (found["number"] and len(word) <= _LONGEST_NUMBER) or word in NUMBER_WORDS:
            yield _Piece(Tag.NUMBER, start, end, word)
        elif word == "/" and _PER_UNIT.match(text, end):
            yield _Piece(Tag.WORD, start, end, "per")
        elif not (word == "-" and _joins_words(text, start)):
            yield _Piece(_PUNCTUATION.get(word, Tag.WORD), start, end, word)


def _joins_words(text: str, hyphen: int) -> bool:
    """As in "breast-feeding" and "6-month", but not in the range "II-IV"."""
    before, after = text[max(0, hyphen - 1) : hyphen], text[hyphen + 1 : hyphen + 3]
    is_range = before in "IVABC" and re.match(r"[IVBC][IVABC]?\b|II", after)
    is_spaced = before.isdigit() and _SPAN_AFTER_A_GAP.match(text, hyphen + 1)
    return bool(is_spaced) or (before.isalnum() and after[:1].isalpha() and not is_range)


def _value(number: str) -> float:
    if number in NUMBER_WORDS:
        return NUMBER_WORDS[number]
    if re.fullmatch(_THOUSANDS, number):
        return float(re.sub("[, ]", "", number))
    return float(number.replace(",", "."))


def _longest_phrase(pieces: list[_Piece], first: int) -> tuple[int, Tag, str]:
    meanings, openings = _lexicon()
    best = 1, pieces[first].tag, ""
    phrase = ""
    for at in range(first, len(pieces)):
        phrase += pieces[at].word
        meaning = meanings.get(phrase)
        if meaning and not _opens_a_comparison(meaning[0], pieces[at + 1 : at + 3]):
            best = at - first + 1, *meaning
        if phrase not in openings:
            break
        phrase += " "
    return best


def _opens_a_comparison(found: Tag, following: list[_Piece]) -> bool:
    """In "under 18 or over 65", "or over" doesn't belong to 18."""
    if found is not Tag.OR_BEYOND or not following:
        return False
    words = [piece.word for piece in following]
    return following[0].tag is Tag.NUMBER or words[0] == "than" or words == ["the", "age"]


@cache
def _lexicon() -> tuple[dict[str, Meaning], frozenset[str]]:
    """Each phrase's meaning, and the runs of words with which longer phrases open."""
    meanings = {
        " ".join(phrase.split()): meaning
        for meaning, listed in PHRASES.items()
        for pattern in listed.split(",")
        for phrase in _spelled_out(pattern)
        if phrase.strip()
    }
    openings = {phrase[: gap.start()] for phrase in meanings for gap in re.finditer(" ", phrase)}
    return meanings, frozenset(openings)


def _spelled_out(pattern: str) -> Iterator[str]:
    choice = _CHOICE.search(pattern)
    if choice is None:
        yield pattern
        return
    for option in choice[1].split("|"):
        yield from _spelled_out(pattern[: choice.start()] + option + pattern[choice.end() :])
