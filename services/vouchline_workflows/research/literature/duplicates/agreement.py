"""Whether two records agree on a field: True, False, or None if they don't say."""

from difflib import SequenceMatcher
from typing import Literal

from rapidfuzz import fuzz

from vouchline_workflows.research.literature.duplicates.traits import Traits

# "extended": one has words that the other lacks. "altered": each has words of its own.
Titles = Literal["same", "extended", "altered", "different", "missing"]
_FILLERS = frozenset(("a", "and", "of", "in", "on", "for", "to", "with", "s"))


def equal(one: object, other: object) -> bool | None:
    return one == other if one and other else None


def could_match(a: Traits, b: Traits) -> bool:
    """A quick look, which spares most pairs the comparison of every field."""
    if equal(a.doi, b.doi) or equal(a.pmid, b.pmid):
        return True
    if equal(a.first_page, b.first_page) and authors(a, b) is not False:
        return True
    if a.title in b.other_titles or b.title in a.other_titles:
        return True
    likeness = fuzz.ratio(a.title, b.title)
    if likeness >= 90:
        return True
    if equal(a.volume, b.volume) is False or not a.name_words & b.name_words:
        return False
    short, long = sorted((a.title, b.title), key=len)
    return likeness >= 70 or short[:30] in long or short[-30:] in long


def titles(a: Traits, b: Traits) -> Titles:
    if not a.title or not b.title:
        return "missing"
    if a.title == b.title or a.title in b.other_titles or b.title in a.other_titles:
        return "same"
    short, long = sorted((a.title, b.title), key=len)
    likeness = fuzz.ratio(short, long)
    is_within = len(short) >= 15 and fuzz.partial_ratio(short, long) >= 92
    if likeness < 75 and not is_within and not long.startswith(short):
        return (
            "altered"
            if fuzz.token_sort_ratio(" ".join(a.words), " ".join(b.words)) >= 85
            else "different"
        )
    changes = _changes(a.words, b.words)
    if not changes:
        return "same"
    is_one_sided = not any(ours for ours, _ in changes) or not any(theirs for _, theirs in changes)
    # A title that was cut off may end in the middle of a word.
    return "extended" if is_one_sided or long.startswith(short) else "altered"


def _changes(a: tuple[str, ...], b: tuple[str, ...]) -> list[tuple[str, str]]:
    """The stretches that differ by more than spelling."""
    stretches = (
        (
            "".join(w for w in a[i:j] if w not in _FILLERS),
            "".join(w for w in b[k:m] if w not in _FILLERS),
        )
        for change, i, j, k, m in SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
        if change != "equal"
    )
    return [each for each in stretches if not _is_respelling(*each)]


def _is_respelling(a: str, b: str) -> bool:
    """Not "men" and "women", "hypo…" and "hyper…", "direct" and "indirect", or two numbers."""
    short, long = sorted((a, b), key=len)
    if a == b or long == f"{short}s":
        return True
    if any(each.isdigit() for each in a + b) or (
        len(long) > len(short) + 1 and long.endswith(short)
    ):
        return False
    edits = (len(a) + len(b)) * (100 - fuzz.ratio(a, b)) / 100
    return len(short) >= 4 and round(edits) <= (2 if len(short) >= 7 else 1)


def authors(a: Traits, b: Traits) -> bool | None:
    if not a.families or not b.families:
        return None
    few, many = sorted((a, b), key=lambda each: len(each.families))
    names = few.families[:8]
    shared = sum(_is_among(name, many) for name in names)
    return shared >= 0.6 * len(names) or (_is_among(names[0], many) and shared * 2 >= len(names))


def _is_among(family: str, other: Traits) -> bool:
    if family in other.families or family in other.name_words:
        return True
    return any(
        fuzz.ratio(family, each) >= 80
        or (min(len(family), len(each)) > 3 and (family in each or each in family))
        for each in other.families
    )


def journals(a: Traits, b: Traits) -> bool | None:
    if not a.journal or not b.journal:
        return None
    short, long = sorted((a.journal, b.journal), key=lambda each: len("".join(each)))
    initials = "".join(word[0] for word in long)
    if "".join(short) == initials or (len(initials) > 2 and short[0] == initials):
        return True
    if fuzz.ratio("".join(short), "".join(long)) >= 93:
        return True
    return len(short) == len(long) and all(map(_abbreviates, short, long))


def _abbreviates(one: str, other: str) -> bool:
    """As "natl" does "national"."""
    short, long = sorted((one, other), key=len)
    letters = iter(long)
    return short[0] == long[0] and all(each in letters for each in short)


def pages(a: Traits, b: Traits) -> bool | None:
    if not a.first_page or not b.first_page:
        return None
    if a.first_page == b.first_page or a.last_page == b.last_page:
        return True
    if _is_paged_alone(a, b) or _is_paged_alone(b, a) or a.is_article_number != b.is_article_number:
        return None
    return False


def _is_paged_alone(a: Traits, b: Traits) -> bool:
    """As "1-12", online first or where the other record gives an article's number."""
    length = b.last_page - b.first_page + 1
    is_numbered = length == 1 and not b.is_in_supplement
    return a.first_page == 1 < a.last_page and (is_numbered or abs(a.last_page - length) < 2)


def abstracts(a: Traits, b: Traits) -> bool | None:
    if min(len(a.abstract), len(b.abstract)) < 100:
        return None
    return fuzz.ratio(a.abstract, b.abstract) >= 85
