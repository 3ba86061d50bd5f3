"""Counts of people, in digits or in words."""

import re

PEOPLE = (
    r"(?:patients|participants|subjects|adults|children|women|men|individuals|people|persons"
    r"|volunteers|infants|neonates|adolescents|students|respondents|residents|outpatients"
    r"|inpatients|survivors|smokers|mothers|nurses|workers|athletes|veterans|cases|controls)\b"
)
_SMALL_NUMBERS = re.findall(
    r"\w+",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen",
)
_TENS = re.findall(r"\w+", "twenty thirty forty fifty sixty seventy eighty ninety")
_SPELT = {word: value for value, word in enumerate(_SMALL_NUMBERS)} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS)
}
_NUMBER_WORD = rf"(?:{'|'.join(_SPELT)}|hundred|thousand)\b"
NUMBER_WORDS = rf"{_NUMBER_WORD}(?:[ -](?:and )?{_NUMBER_WORD}){{0,5}}"
_DIGITS = r"\d{1,3}(?:[, ]\d{3}){1,2}(?!\d)|\d{1,8}"
_COUNT = re.compile(
    rf"(?<![\w.,/–-])(?P<count>{_DIGITS}|{NUMBER_WORDS}) "
    r"(?:(?!(?:years?|months?|weeks?|days?|hours?|of|in|for|and|to|mg|per|groups?|trials|studies"
    rf"|cent\w+|hospitals|with|the)\b)[a-z][\w-]*,? ){{0,4}}?(?P<who>{PEOPLE})"
    rf"|{PEOPLE} \(n ?= ?(?P<total>{_DIGITS})\)"
)
_NOT_A_COUNT = re.compile(r"\b(?:type|stage|grade|phase|aged?|per|covid|in|since|and) \Z")
_TURNED_AWAY = re.compile(r"[^,;]{0,25}\b(?:screened|assessed for|invited|approached|excluded)")


def people_in(sentence: str) -> list[int]:
    counts: dict[str, int] = {}
    for found in _COUNT.finditer(sentence):
        count = count_in(found["count"] or found["total"])
        before = _NOT_A_COUNT.search(sentence, max(found.start() - 8, 0), found.start())
        is_year = 1900 < count < 2100 and found[0][:4].isdigit()
        if before and (before[0] not in ("in ", "and ") or (is_year and before[0] == "in ")):
            continue
        if count > 1 and not _TURNED_AWAY.match(sentence, found.end()):
            counts[found["who"] or ""] = max(count, counts.get(found["who"] or "", 0))
    pairs = (("cases", "controls"), ("patients", "controls"), ("men", "women"))
    sums = [counts[one] + counts[other] for one, other in pairs if {one, other} <= counts.keys()]
    return [*counts.values(), *sums]


def count_in(number: str) -> int:
    if number[0].isdigit():
        return int(re.sub(r"\D", "", number))
    thousands = rest = 0
    for word in re.findall(r"\w+", number):
        if word == "thousand":
            thousands, rest = max(rest, 1) * 1000, 0
        else:
            rest = max(rest, 1) * 100 if word == "hundred" else rest + _SPELT.get(word, 0)
    return thousands + rest
