"""Whether two spellings are of the same title, or of the same name."""

import re
import unicodedata
from difflib import SequenceMatcher

from rapidfuzz.distance import OSA

from vouchline_workflows.research.literature.fields import plain
from vouchline_workflows.research.literature.notices import RETRACTED_MARK

_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "&": " and "}
    | {"'": "", "’": ""}
)
_SUBTITLE = re.compile(r"[:?.]\s|\s[-–—]+\s|—|--")
_ARTICLES = ("an", "the")
_PARTICLES = frozenset(
    ("al", "da", "de", "del", "den", "der", "di", "el", "la", "le", "van", "von")
)


def words_of(text: str) -> list[str]:
    """Without case, accents, markup or punctuation. Greek letters are spelled out."""
    letters = unicodedata.normalize("NFKD", plain(text)).casefold().translate(_LETTERS)
    bare = "".join(each for each in letters if not unicodedata.combining(each))
    spelled = re.sub("[α-ω]", lambda each: f" {unicodedata.name(each[0]).split()[-1]} ", bare)
    return re.findall(r"[^\W_]+", spelled.lower())


def is_same_title(one: str, other: str) -> bool:
    """One may lack its subtitle. A different word or number makes a different paper."""
    one, other = (RETRACTED_MARK.sub("", plain(each)) for each in (one, other))
    return _is_same_wording(one, other) or any(
        _is_same_wording(short, full[: cut.start()])
        for short, full in ((one, other), (other, one))
        for cut in _SUBTITLE.finditer(full)
    )


def _is_same_wording(one: str, other: str) -> bool:
    left, right = ([w for w in words_of(e) if w not in _ARTICLES] for e in (one, other))
    changes = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()
    pairs = [("".join(left[a:b]), "".join(right[c:d])) for _, a, b, c, d in changes]
    slips = [(was, now) for was, now in pairs if was != now]
    if "".join(left) == "".join(right):
        return bool(left)
    return len(slips) <= 3 and len(slips) < len(left) / 2 and all(_is_slip(*e) for e in slips)


def _is_slip(one: str, other: str) -> bool:
    if {one, other} == {"", "a"}:
        return True
    is_long_word = (one + other).isalpha() and min(len(one), len(other)) >= 5
    # A first letter can reverse the sense, as in "atypical".
    return is_long_word and one[0] == other[0] and OSA.distance(one, other) <= 1


def is_same_author(one: str, other: str) -> bool:
    """By family name, of which a source may keep a part, or which it may take for a given name."""
    families = [_name_parts(each.partition(",")[0]) for each in (one, other)]
    if "," not in one and "," not in other:
        return families[0] <= families[1] or families[1] <= families[0]
    if families[0] & families[1] or len({_joined(e.partition(",")[0]) for e in (one, other)}) == 1:
        return True
    return bool(families[0] & _name_parts(other) and families[1] & _name_parts(one))


def _name_parts(name: str) -> set[str]:
    parts = {_joined(word) for word in words_of(name)}
    return parts - _PARTICLES or parts


def _joined(name: str) -> str:
    """Müller is also written Mueller."""
    return re.sub("(?<=[aou])e", "", "".join(words_of(name)))
