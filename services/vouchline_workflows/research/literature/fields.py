"""Brings the fields of a bibliographic record into one form, whatever their source."""

import html
import re
import unicodedata
from urllib.parse import unquote

_DOI = re.compile(r"(?<![0-9])10\.[0-9]{4,9}(?:\.[0-9]+)*/[^\s\"{}]+")
_AFTER_DOI_IN_ADDRESS = re.compile(
    r"(?:/(?:full|abstract|e?pdf|fulltext|meta)|\.pdf)?(?:[?&#].*)?$"
)
_PMID = re.compile(r"(?:.*(?:pmid|pubmed|nih\.gov)\D*)?([1-9][0-9]{0,8})(?:\.0+|/)?", re.I)
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
# Only known tags, since "p<0.05 and n>3" is text.
_TAG = r"""</?(?:{})(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s<>"']+))*\s*/?>"""
_BLOCK = re.compile(
    _TAG.format(r"(?:jats:)?(?:p|br|div|h[1-6]|li|ul|ol|sec|title|list|list-item|abstract)"), re.I
)
_INLINE = re.compile(
    _TAG.format(
        r"[abiu]|em|strong|su[bp]|inf|span|font|scp?|italic|bold|underline|small|tt|it"
        r"|ext-link|xref|inline-formula|math|(?:jats|mml|ns[0-9]):[\w-]+"
    ),
    re.I,
)
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ud800-\udfff]"
)
_YEAR = re.compile(r"(?<![0-9])(1[6-9][0-9]{2}|20[0-9]{2})(?:[01][0-9][0-3][0-9])?(?![0-9])")
_GROUP = re.compile(
    r"\b(?:group|consortium|collaborat\w+|committee|investigators|trialists|society|association"
    r"|organi[sz]ation|institutes?|council|network|team|study|trial|cent(?:er|re)s?|college"
    r"|university|department|ministry|agency|foundation|academy|panel|task force|working party"
    r"|initiative|project|administration|commission|federation|alliance|inc|ltd)\b",
    re.I,
)
_SUFFIX = re.compile(r"[JS]r\.?|2nd|3rd|[4-9]th|II|III")
_PARTICLES = frozenset(
    ("al", "bin", "da", "das", "de", "del", "della", "den", "der", "di", "dos", "du", "el")
    + ("la", "le", "st", "st.", "ten", "ter", "van", "von")
)


def doi_in(text: str) -> str:
    """The first one, in lower case, from a field, a citation or an address."""
    text = _unescaped(text).replace("\\_", "_")
    decoded = unquote(text)
    found = _DOI.search(decoded)
    if not found:
        return ""
    doi, before = found[0].lower(), decoded[: found.start()].rpartition(" ")[2]
    if "://" in before and not before.endswith("doi.org/"):
        doi = _AFTER_DOI_IN_ADDRESS.sub("", doi)
    doi = doi.removesuffix("[doi]").rstrip(".,;:'")
    while any(doi.endswith(b) and doi.count(b) > doi.count(a) for a, b in ("()", "[]", "<>")):
        doi = doi[:-1].rstrip(".,;:'")
    return "" if doi.endswith("/") else doi


def pmid_in(text: str) -> str:
    """From a field that should hold nothing else. A spreadsheet may have formatted it."""
    text = unicodedata.normalize("NFKC", text).strip()
    if re.fullmatch(r"[0-9]{1,3}(?:[,. '][0-9]{3})+", text):
        text = re.sub("[^0-9]", "", text)
    # With an exponent, only if no digit was rounded away.
    elif (long := re.fullmatch(r"([1-9])[.,]([0-9]+)[eE]\+?0?([0-9])", text)) and len(
        long[2]
    ) == int(long[3]):
        text = long[1] + long[2]
    found = _PMID.fullmatch(text)
    return found[1] if found else ""


def pmcid_in(text: str) -> str:
    found = re.search(r"\bPMC[0-9]+", text, re.I)
    return found[0].upper() if found else ""


def plain(text: str) -> str:
    """Without markup, on one line."""
    text = _unescaped(text)
    if "<" in text:
        text = _INLINE.sub("", _BLOCK.sub(" ", text))
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def author(name: str) -> str:
    """As "Family, Given". A group's name stays as it is."""
    name = plain(name).strip(" ;")
    # A name's only comma at its end marks a group in RIS.
    if is_group(name) or name.find(",") == len(name) - 1:
        return name.strip(" ,")
    if "," in name:
        return ", ".join(part.strip() for part in name.split(",") if part.strip())
    words = name.split()
    suffix = [words.pop()] if len(words) > 2 and _SUFFIX.fullmatch(words[-1]) else []
    if len(words) < 2:
        return name
    cut = len(words)
    while (
        cut > 1
        and are_initials(words[cut - 1])
        and (cut == len(words) or len(words[cut - 1].strip(".")) == 1)
    ):
        cut -= 1
    if cut < len(words) and not re.fullmatch(r"\w\.?|(?:\w\.-?)+", words[0]):
        return ", ".join([" ".join(words[:cut]), " ".join(words[cut:]), *suffix])
    cut = _start_of_family(words)
    return ", ".join([" ".join(words[cut:]), " ".join(words[:cut]), *suffix])


def is_group(name: str) -> bool:
    return bool(_GROUP.search(name))


def are_initials(word: str) -> bool:
    letters = re.sub(r"[.\s-]", "", word)
    return letters.isalpha() and letters.isupper() and len(letters) <= max(3, word.count(".") + 1)


def year_in(text: str) -> int | None:
    found = _YEAR.search(text)
    return int(found[1]) if found else None


def _start_of_family(words: list[str]) -> int:
    """At a particle, or else after the initials, or else at the last word."""
    inner = range(1, len(words) - 1)
    particles = [i for i in inner if words[i].lower() in _PARTICLES]
    initials = [i + 1 for i in (0, *inner) if are_initials(words[i])]
    return (particles or initials[-1:] or [len(words) - 1])[0]


def _unescaped(text: str) -> str:
    # Twice, since exports escape what their source had escaped.
    for _ in range(2):
        text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    return text
