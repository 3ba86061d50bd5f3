"""Reads runs of tumour notation, such as "ER+/PR+/HER2-", alike in charts and in criteria.

It knows nothing of the words around a run. Whoever calls it must account for those.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from vouchline_clinical.tumors.entries import Entry, traits_of
from vouchline_clinical.tumors.words import GENES, SIGN, WORD, WORDS
from vouchline_contracts.views.traits import Trait

_OPENING = re.compile(r"(?i)(?<![\w.])(?<!\bnon[- ])(?<!\banti[- ])\w")
_GAP = re.compile(r"[ \t]*")
_WHOLE = ("whole", "stage", "next stage", "tnm")
_OPENS_NO_RUN = ("idle", "joiner", "figure", "next stage")
_LONGEST_RUN = 150
# How far "FISH negative" may stand from the HER2 that it is of.
_REACH = 40


class _Word(NamedTuple):
    kind: str
    sense: str
    start: int
    end: int
    text: str


@dataclass
class Item:
    """One thing that a run says. It has no traits if its result is missing or in doubt."""

    entry: Entry
    traits: list[Trait] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    start: int
    end: int
    items: list[Item]


@lru_cache(maxsize=256)
def runs_in(text: str, is_chart: bool = True) -> tuple[Run, ...]:
    """In a criterion, "no" is left to the sentence's grammar."""
    runs: list[Run] = []
    position, last = 0, None
    for line in re.finditer(r".+", text):
        follows = last is not None and line.start() - last.end < _REACH
        position = line.start() if follows or SIGN.search(line[0]) else line.end()
        while opening := _OPENING.search(text, position, line.end()):
            words = _words(text, opening.start(), is_chart)
            position = words[-1].end if words else opening.end()
            near = last if last and opening.start() - last.end < _REACH else None
            if entries := _entries(words, near):
                _share(entries, is_chart)
                items = [Item(each, list(traits_of(each, is_chart))) for each in entries]
                runs.append(Run(words[0].start, position, items))
                last = entries[-1]
    return tuple(runs)


def _words(text: str, position: int, is_chart: bool) -> list[_Word]:
    words: list[_Word] = []
    opened: list[int] = []
    while len(words) < _LONGEST_RUN and (found := WORD.match(text, position)):
        kind, sense, _ = WORDS[int((found.lastgroup or "")[1:])]
        is_grammar = not is_chart and kind in ("denial", "others") and not sense
        is_stray = kind == "next stage" and not any(word.kind == "stage" for word in words)
        if is_grammar or is_stray or (not words and kind in _OPENS_NO_RUN):
            break
        if kind == "close" and not opened:
            break
        opened = (
            [*opened, len(words)] if kind == "open" else opened[: -1 if kind == "close" else None]
        )
        words.append(_Word(kind, sense, *found.span(), found[0]))
        position = (_GAP.match(text, found.end()) or found).end()
    if opened and not (is_chart and any(word.kind == "name" for word in words[opened[0] :])):
        del words[opened[0] :]
    while words and _is_loose(words[-1]):
        words.pop()
    return words


def _is_loose(last: _Word) -> bool:
    is_a_link = last.kind == "idle" and (len(last.text) < 5 and last.text.lower() != "gene")
    return last.kind in ("joiner", "open", "denial") or (is_a_link and not last.text[-1].isdigit())


def _entries(words: list[_Word], before: Entry | None) -> list[Entry]:
    entries: list[Entry] = []
    heads: list[Entry | None] = []
    entry: Entry | None = None
    joiner: str | None = None
    for word in words:
        if word.kind == "open":
            heads.append(entry)
            joiner = "("
        elif word.kind == "close":
            if entry and entry is not heads[-1] and entry.only_restates(heads[-1]):
                entries.pop().hand_to(heads[-1])
            entry, joiner = heads.pop(), None
        elif word.kind == "joiner":
            joiner = word.sense if joiner != "(" else joiner
        elif word.kind != "idle":
            is_whole = word.kind in _WHOLE
            if not (entry and not is_whole and entry.goes_on_with(word.kind, _sense(word), joiner)):
                head = heads[-1] if heads else None
                entry = Entry(word.start, joiner or "", head, is_whole=is_whole)
                entries.append(entry)
            entry.take(word.kind, _sense(word), word.text, joiner)
            joiner = None
        elif entry and word.text.lower() == "status":
            entry.needs_a_result = True
        if entry and word.kind not in ("open", "joiner", "idle"):
            entry.end = word.end
    for at, each in enumerate(entries):
        if each.is_whole and at:
            each.follow(entries[at - 1])
        elif not (each.names or each.is_whole):
            each.inherit(entries[:at], entries[at + 1 :], before)
    return entries if any(each.names or each.is_whole for each in entries) else []


def _sense(word: _Word) -> str:
    return word.sense or (word.text if word.kind == "name" else "")


def _share(entries: list[Entry], is_chart: bool) -> None:
    """A denial reaches along its list, from either end. Where it may not, the entry is in doubt."""
    listed = [each for each in entries if not each.head]
    for at, (one, other) in enumerate(zip(listed, listed[1:], strict=False)):
        if one.denial is not None and other.denial is None and not other.is_whole:
            is_closed = any(each.joiner in ("or", "and") for each in listed[at + 1 :])
            has_its_own = other.result not in ("", "seen") or bool(other.figure)
            if has_its_own and other.joiner != "or":
                continue
            other.denial = one.denial
            is_sure = other.joiner in ("or", "/") or (other.joiner == "," and is_closed)
            is_sure |= other.joiner == "and" and one.denial == "all"
            other.is_in_doubt |= not is_sure or (other.joiner != "or" and bool(other.result))
    for one, other in reversed(list(zip(listed, listed[1:], strict=False))):
        if _is_open(one) and other.result == "no" and other.joiner and not other.is_whole:
            is_alike = bool(one.change) and bool(other.change or other.protein)
            if other.joiner == "," and not other.is_shared:
                one.is_in_doubt |= is_alike and not (one.protein or one.exon)
                one.is_in_doubt |= bool(one.protein and other.protein and other.has_own_name)
            elif is_alike and other.joiner != "," or is_alike and not (one.protein or one.exon):
                one.result, one.is_shared = "no", True
            else:
                one.is_in_doubt = True
        if is_chart and other.joiner in ("or", "/") and not other.is_denied:
            is_a_choice = other.joiner == "or" or not (other.has_own_name or other.scale)
            if is_a_choice and not (
                other.is_whole and other.joiner == "/" and other.kind == "whole"
            ):
                one.is_in_doubt = other.is_in_doubt = True
    for each in entries:
        if each.head and each.head.is_denied and _is_open(each):
            # "EGFR mutation (L858R) not detected" denies only what is in brackets.
            each.result, each.head.is_in_doubt = "no", True


def _is_open(entry: Entry) -> bool:
    """It names a change, and leaves it to its list to say whether that was found."""
    is_of_a_gene = any(name in GENES for name in entry.names) or bool(entry.change)
    return is_of_a_gene and not (entry.result or entry.figure) and entry.denial is None


def traits_in(text: str) -> Iterator[Trait]:
    return (trait for run in runs_in(text) for item in run.items for trait in item.traits)
