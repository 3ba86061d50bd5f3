"""A record reduced to what stays the same from one database to the next."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from vouchline_contracts.views.literature import Work
from vouchline_workflows.research.literature.fields import is_group

_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "&": " and "}
)
_GREEK = re.compile("[α-ω]")
# What databases append: "[Chinese]", "[Review] [40 refs]", "[Erratum appears in …]".
_APPENDED = re.compile(
    r"(?<=.)(?:\[(?:published )?(?:erratum|retraction|correction|comment)\w* (?:appears?|in)\b.*"
    r"|\[[^\[\]]*\]|\((?:review|(?:structured|provisional) abstract|brief record)\))[\s.]*$",
    re.I,
)
# Web of Science and Embase cite the corrected paper at the end of an erratum's title.
_CORRECTED = re.compile(r"\(vol \w+, .*|\([^()]{3,120}\([^()]*[12][0-9]{3}\) ?[0-9]+.*", re.I)
_NOTICES = {
    "an erratum": r"errat(?:um|a)|corrigend(?:um|a)|(?:author |publisher )?correction|addendum",
    "a retraction notice": r"retraction(?: note| notice)?|expression of concern",
    "a reply or comment": r"(?:the )?(?:authors?['’]?s?['’]? |in )?(?:reply|response|responds?)|re"
    r"|rejoinder|(?:editorial |invited )?comment(?:ary|s)?|discussion",
}
_NOTICE_IN_TITLE = {
    kind: re.compile(
        rf"^\W*(?:{words})(?:\s*[:.\]]|\s+-|\s*$| (?:to|for|on|of|regarding)\s*[:\"“‘'])"
        rf"|[.:?(\[–—-]\s*(?:{words})\W*$",
        re.I,
    )
    for kind, words in _NOTICES.items()
}
_OTHER_NOTICES = {
    "an erratum": re.compile(r"^\W*(?:errat|corrigend|correction to\b)", re.I),
    "a reply or comment": re.compile(
        r"^\W*(?:(?:authors?\W*s?\W* )?reply|comments? on)\b|\breply\W*$", re.I
    ),
}
_PREPRINT = re.compile(r"preprint|posted.content|rxiv|research square|\bssrn\b", re.I)
_PREPRINT_DOI = re.compile(r"10\.(?:1101/[0-9]|(?:21203|48550|2139|20944|3123[45]|31219|22541)/)")
_MEETING = re.compile(r"(?:conference|meeting|congress) abstract|^abstract$", re.I)
_PART = re.compile(r"\b(?:part|pt|chapter|teil|partie|parte) ([0-9]+|[a-d])\b")
_PAGES = re.compile(
    r"(?:pp?\. ?)?[A-Za-z]{0,4}([0-9]{1,12}+)"
    r"(?! ?pp?\b|-[A-Za-z]{3})[A-Za-z]?(?:\s*-+\s*[A-Za-z]{0,2}([0-9]{1,12}))?"
)
_NUMERALS = {
    word: str(number)
    for words in (
        "i ii iii iv v vi vii viii ix x",
        "one two three four five six seven eight nine ten",
    )
    for number, word in enumerate(words.split(), 1)
}
_SMALL_WORDS = re.compile("an?|the|of|and|in|for|on|de[rs]?|l[ae]|d[iu]|und|fur|et|y")
_MOST_AUTHORS = 30
_NOBODY = frozenset(("anonymous", "anon", "unknown", "noauthorshipindicated", "etal", ""))


@dataclass(frozen=True, slots=True)
class Traits:
    words: tuple[str, ...]
    # The words without spaces.
    title: str
    # With the title in another language, or a note, that follows it in brackets.
    other_titles: tuple[str, ...]
    is_translated: bool
    part: str
    notice: str
    is_preprint: bool
    is_meeting_abstract: bool
    families: tuple[str, ...]
    # Every word of the names, since databases split them differently.
    name_words: frozenset[str]
    year: int | None
    journal: tuple[str, ...]
    volume: str
    issue: str
    # 0 if unknown.
    first_page: int
    last_page: int
    is_article_number: bool
    is_in_supplement: bool
    doi: str
    pmid: str
    abstract: str


def traits_of(work: Work) -> Traits:
    title, appended = work.title, []
    while len(title) < 2000 and (found := _APPENDED.search(title)):
        title = title[: found.start()].rstrip(" .")
        appended.append(found[0])
    title = re.sub(r"^(?:retracted(?: article)?|withdrawn): *", "", title, flags=re.I)
    notice = _notice([title, *(each.strip(" .") for each in appended if len(each) < 20)])
    if cited := _CORRECTED.search(title):
        title, notice = title[: cited.start()], notice or "an erratum"
    if notice == "an erratum":
        title = re.sub(r"^\w+(?: to)?: *(?=\S)", "", title)
    words = tuple(_NUMERALS.get(each, each) for each in _words(title) if each not in ("the", "an"))
    notes = " ".join(_NUMERALS.get(each, each) for each in _words(" ".join(appended)))
    part = _PART.search(f"{' '.join(words)} {notes}")
    people = [each for each in work.authors[:_MOST_AUTHORS] if not is_group(each)]
    families = ("".join(_words(each.partition(",")[0])) for each in people)
    first_page, last_page = _pages(work.pages)
    kinds = [work.journal, *work.types]
    return Traits(
        words=words,
        title="".join(words),
        other_titles=tuple("".join(_words(each)) for each in appended if len(each) > 30),
        is_translated=title.startswith("[") or bool(appended),
        part=part[1] if part else "",
        notice=notice,
        is_preprint=any(map(_PREPRINT.search, kinds)) or bool(_PREPRINT_DOI.match(work.doi)),
        is_meeting_abstract=any(map(_MEETING.search, work.types)),
        families=tuple(each for each in families if each not in _NOBODY),
        name_words=frozenset(word for word in _words(" ".join(people)) if len(word) > 2),
        year=work.year,
        journal=_journal(work.journal),
        volume=_number(work.volume),
        issue=_number(work.issue),
        first_page=first_page,
        last_page=last_page,
        is_article_number=bool(re.fullmatch(r"[a-z][0-9]{4,}|[0-9]{5,}", work.pages)),
        is_in_supplement=work.pages[:1].isupper() or "sup" in work.issue.lower(),
        doi=work.doi,
        pmid=work.pmid,
        abstract=work.abstract[:400].casefold(),
    )


def _words(text: str) -> list[str]:
    text = text.casefold()
    if "&" in text or not text.isascii():
        text = unicodedata.normalize("NFKD", re.sub("[®™©]", "", text))
        text = "".join(each for each in text if not unicodedata.combining(each))
        text = _GREEK.sub(lambda e: f" {unicodedata.name(e[0]).split()[-1].lower()} ", text)
        text = text.translate(_LETTERS)
    return re.findall(r"[0-9]+|[^\W0-9_]+", text.replace("'", "").replace("’", ""))


def _notice(texts: list[str]) -> str:
    """By the title alone: databases don't agree on a publication's type."""
    patterns = (*_NOTICE_IN_TITLE.items(), *_OTHER_NOTICES.items())
    # In brackets, "[comment]" is MEDLINE's note on the record itself.
    texts = [each for each in texts if each.lower() != "[comment]"]
    return next((kind for kind, pattern in patterns if any(map(pattern.search, texts))), "")


@lru_cache(maxsize=4096)
def _journal(name: str) -> tuple[str, ...]:
    name = re.split(r"(?<=\w)\.?\s*(?:[(\[=]|\s:|:\s|\s[/-]\s|Conference:)", name)[0]
    return tuple(each for each in _words(name) if not _SMALL_WORDS.fullmatch(each))


def _number(text: str) -> str:
    found = re.search("[0-9]+", text)
    return found[0].lstrip("0") if found else ""


def _pages(text: str) -> tuple[int, int]:
    """With "288-97" written out. Ovid's "Suppl-12", or a spreadsheet's "1-Aug", says nothing."""
    found = _PAGES.match(text)
    if not found:
        return 0, 0
    first, last = found[1], found[2] or found[1]
    return int(first), int(first[: max(len(first) - len(last), 0)] + last)
