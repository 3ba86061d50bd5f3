"""How a patient is called and looked up."""

from string import ascii_lowercase

from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_shared.text import folded

SHORTEST_PREFIX = 3
LONGEST_PREFIX = 16
# Latin, Greek and Cyrillic.
_ALPHABETS = (ascii_lowercase, [*map(chr, range(0x3B1, 0x3CA))], [*map(chr, range(0x430, 0x460))])
# Social security, driver's licence and passport numbers are neither shown nor searched.
_NOT_RECORD_NUMBERS = {"SS", "SB", "DL", "PPN", "TAX"}


def names_of(patient: Json) -> list[str]:
    """The official one first."""
    names = sorted(mappings(patient.get("name")), key=lambda name: name.get("use") != "official")
    return [written for name in names if (written := _written(name))]


def record_numbers(patient: Json) -> list[str]:
    """Medical record numbers first."""
    found = []
    for identifier in mappings(patient.get("identifier")):
        codings = mappings(mapping(identifier.get("type")).get("coding"))
        kinds = {string(coding.get("code")) for coding in codings}
        is_private = kinds & _NOT_RECORD_NUMBERS or "ssn" in string(identifier.get("system"))
        if (value := string(identifier.get("value"))) and not is_private:
            found.append(("MR" not in kinds, value))
    return [value for _, value in sorted(found, key=lambda each: each[0])]


def search_terms(patient: Json, *other_ids: str) -> set[str]:
    """What finds this patient: the beginning of any word of a name, or a whole number."""
    words = {word[:LONGEST_PREFIX] for name in names_of(patient) for word in folded(name).split()}
    prefixes = {word[:length] for word in words for length in range(SHORTEST_PREFIX, len(word))}
    return words | prefixes | {as_number(each) for each in (*record_numbers(patient), *other_ids)}


def as_words(query: str) -> list[str]:
    return [word[:LONGEST_PREFIX] for word in folded(query).split()]


def completions(word: str) -> list[str]:
    """The terms that a typed word finds. Shorter beginnings aren't kept, so they are spelt out."""
    if len(word) >= SHORTEST_PREFIX or not word.isalpha():
        return [word]
    letters = next((each for each in _ALPHABETS if word[-1] in each), "")
    return [word, *(term for letter in letters for term in completions(word + letter))]


def as_number(text: str) -> str:
    return "#" + folded(text).replace(" ", "")


def _written(name: Json) -> str:
    given = name.get("given")
    parts = [*(given if isinstance(given, list) else [given]), name.get("family")]
    return " ".join(filter(None, map(string, parts))) or string(name.get("text"))
