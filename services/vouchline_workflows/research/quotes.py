"""Finds a quote in a text. Typography may differ; words, numbers and signs may not."""

import html
import re
import unicodedata
from functools import lru_cache

from vouchline_workflows.research.claim_wording import DIRECTION, NEGATION

_ALIKE = str.maketrans(
    dict.fromkeys("‐‑‒–—―−", "-") | dict.fromkeys("‘’‚′`´", "'") | dict.fromkeys("“”„″", '"')
)
_UNSEEN = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_])[-‐‑](?=\s*[^\W\d_])")
_SPLIT_WORD = re.compile(r"[A-Za-z]\|[a-z]|[A-Z]\|[A-Z]")
_SPLIT_NUMBER = re.compile(r"\d\|[.,·]?\d|\d[.,·]\|\d")
_REVERSED_BY_WHAT_PRECEDES = re.compile(
    r"(?i)(?:(?:\b(?:not?|never|neither|without|cannot)|n['’]t)\s{1,2}|\b(?:non|un|anti)[-‐‑–]\s?)\|"
    # A dash after a number marks a range.
    r"|(?:(?<![\w%)])[-‐‑–−]|(?<![\d%)]\s)(?<![\d%)])−\s|[<>≤≥]=?\s?|(?<![\w)\]%])\.)\|\.?\d"
)
_REVERSED_BY_WHAT_FOLLOWS = re.compile(r"(?i)[-‐‑](?:free|negative)\b|['’]t\b")
# A selection that slipped is forgiven only in a quote long enough to be no accident.
_FEWEST_WORDS_WITH_A_SLIP = 5


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """Its start and end in the text. It may not be cut so that it says something else."""
    plain, places = _plain(text)
    may_slip = len(quote.split()) >= _FEWEST_WORDS_WITH_A_SLIP
    for wanted in dict.fromkeys(_plain(each)[0] for each in (quote, html.unescape(quote))):
        found = plain.find(wanted) if wanted else -1
        while found >= 0:
            cut = places[found], places[found + len(wanted) - 1] + 1
            span = _in_whole_words(text, *cut)
            if span and (may_slip or span == cut) and not _is_reversed(text, *span):
                return span
            found = plain.find(wanted, found + 1)
    return None


def _in_whole_words(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Widened where a selection slipped into a word, as in "he trial" or "t nine patients"."""
    if any(_SPLIT_NUMBER.search(_around(text, place, 2)) for place in (start, end)):
        return None
    if _SPLIT_WORD.search(_around(text, start, 1)):
        lost, kept = _halves(text, start)
        # One letter can matter: atypical, slower, never.
        if not _is_harmless(lost, kept) or (len(kept) > 3 and lost in ("a", "s", "e")):
            return None
        start -= len(lost)
    if _SPLIT_WORD.search(_around(text, end, 1)):
        kept, lost = _halves(text, end)
        if not _is_harmless(lost, kept) or NEGATION.fullmatch(kept + lost):
            return None
        end += len(lost)
    return start, end


def _is_harmless(lost: str, kept: str) -> bool:
    """One letter is lost, or too little is kept to be read as a word of its own."""
    is_a_name = sum(map(str.isupper, lost + kept)) > 1
    if is_a_name or NEGATION.fullmatch(kept) or NEGATION.fullmatch(lost + kept):
        return False
    return len(lost) == 1 or (len(kept) <= 2 and not DIRECTION.fullmatch(kept))


def _halves(text: str, place: int) -> tuple[str, str]:
    """Of the word that the place is in."""
    before = re.split(r"[^A-Za-z]", text[max(place - 40, 0) : place])[-1]
    return before, re.split(r"[^A-Za-z]", text[place : place + 40])[0]


def _is_reversed(text: str, start: int, end: int) -> bool:
    return bool(
        _REVERSED_BY_WHAT_PRECEDES.search(_around(text, start, 12))
        or _REVERSED_BY_WHAT_FOLLOWS.match(text, end)
    )


def _around(text: str, place: int, reach: int) -> str:
    """With a bar at the place, and at no other."""
    sides = text[max(place - reach, 0) : place], text[place : place + reach]
    return "|".join(each.replace("|", " ") for each in sides)


@lru_cache(maxsize=8)
def _plain(text: str) -> tuple[str, list[int]]:
    """With each character's place. Spaces count only between digits, and hyphens not in words."""
    dropped = {each.start() for each in _BROKEN_WORD.finditer(text)}
    parting = {each.start() for each in re.finditer(r"(?<=\d)\s+(?=\d)", text)}
    letters: list[str] = []
    places: list[int] = []
    for place, character in enumerate(text):
        if place in parting:
            plain = " "
        elif character.isspace() or place in dropped or character in _UNSEEN:
            continue
        elif character.isascii():
            plain = character.lower().translate(_ALIKE)
        else:
            plain = unicodedata.normalize("NFKD", character.translate(_ALIKE)).casefold()
        letters.append(plain)
        places += [place] * len(plain)
    return "".join(letters), places
