"""A library as people's judgements leave it: which records are one, and which are included."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import takewhile
from typing import TypeVar, cast

from vouchline_contracts.views.literature import Sifted, Work
from vouchline_workflows.research.literature.api_models import RecordShelf
from vouchline_workflows.research.literature.artifacts import Library, Likeness
from vouchline_workflows.research.literature.judgements import (
    Disagreement,
    Judgement,
    OnPair,
    OnRecord,
    Opinion,
)
from vouchline_workflows.research.literature.notices import combined
from vouchline_workflows.research.literature.opinions import differ, disagreements, held

T = TypeVar("T")
_WEAKEST_FIRST = ("undecided", "exclude", "include")
_OnPairs = dict[frozenset[str], list[Opinion]]


@dataclass(frozen=True)
class Paired:
    likeness: Likeness
    # None while it waits for a person.
    same: bool | None
    decided_by: str | None = None
    # Of that decision among all judgements.
    place: int = -1


class Screening:
    def __init__(
        self, library: Library, judgements: Sequence[Judgement], *, is_open: bool = False
    ) -> None:
        """While it `is_open`, what people dispute is undecided. An approved one took the latest."""
        self.records = {each.key: each for each in library.records}
        on_pairs = _on_pairs(judgements)
        self.pairs = _reconciled(
            [
                each
                for each in _pairs(library, on_pairs, is_open)
                if each.likeness.record in self.records and each.likeness.other in self.records
            ]
        )
        self.kept_for = _kept_for(self.records, (e.likeness for e in self.pairs if e.same))
        # By the record that stands for them, which comes first.
        self.members: dict[str, list[str]] = defaultdict(list)
        for key, kept in sorted(self.kept_for.items(), key=lambda each: each[0] != each[1]):
            self.members[kept].append(key)
        # Oldest first, as are each paper's opinions.
        self.standing: dict[str, Judgement] = {}
        self.opinions = self._on_papers(judgements)
        self._verdicts: dict[str, RecordShelf] = {}
        self.disagreements = [*self._disagreements(on_pairs)]
        decided = ((key, sides) for key, made in self.opinions.items() if (sides := held(made)))
        for key, sides in sorted(decided, key=lambda each: each[1][-1].place):
            is_disputed = is_open and differ(sides)
            self._verdicts[key] = "disputed" if is_disputed else cast(RecordShelf, sides[-1].says)
            if self._verdicts[key] in ("include", "exclude"):
                self.standing[key] = sides[-1].judgement

    def _on_papers(self, judgements: Sequence[Judgement]) -> dict[str, list[Opinion]]:
        found: dict[str, list[Opinion]] = defaultdict(list)
        for place, each in enumerate(judgements):
            call = each.call
            if isinstance(call, OnRecord) and (judged := meant(self.kept_for, call.record)):
                found[judged].append(Opinion(place=place, judgement=each, says=call.verdict))
        merges = sorted((each for each in self.pairs if each.same), key=lambda each: each.place)
        merged_at = {self.kept_for[each.likeness.record]: each.place for each in merges}
        return {key: _merged(made, merged_at.get(key, -1)) for key, made in found.items()}

    def _disagreements(self, on_pairs: _OnPairs) -> Iterator[Disagreement]:
        def named(key: str) -> str:
            work = self.records[key].work
            return f"{work.short}, “{work.title}” ({key})"

        for both, made in on_pairs.items():
            if made[1:] and both <= self.records.keys():
                about = f"Whether {' and '.join(map(named, sorted(both)))} are one paper"
                yield from disagreements(made, about)
        for key, made in self.opinions.items():
            if made[1:]:
                yield from disagreements(made, f"Whether to include {named(key)}")

    def verdict(self, key: str) -> RecordShelf:
        return self._verdicts.get(key, "undecided")

    def on(self, shelf: RecordShelf) -> list[str]:
        return [key for key in self.members if self.verdict(key) == shelf]

    def work(self, key: str) -> Work:
        """With what only its duplicates have."""
        return reduce(combined, (self.records[each].work for each in self.members[key]))

    def counts(self) -> Sifted:
        latest = map(self.verdict, reversed(self.standing))
        return Sifted(
            undecided=len(self.on("undecided")),
            include=len(self.on("include")),
            exclude=len(self.on("exclude")),
            disputed=len(self.on("disputed")),
            merged=len(self.records) - len(self.members),
            open_pairs=sum(each.same is None for each in self.pairs),
            excluded_in_a_row=len([*takewhile("exclude".__eq__, latest)]),
        )


def meant(by_key: Mapping[str, T], key: str) -> T | None:
    """Copies of a record are numbered, and when an export is dropped the first stands for them."""
    return by_key.get(key) or by_key.get(key.partition("-")[0])


def _merged(opinions: list[Opinion], merged_at: int) -> list[Opinion]:
    """Merging two records never loses a person's inclusion to their own earlier exclusion."""
    if merged_at < 0:
        return opinions
    own: dict[str, dict[str, Opinion]] = defaultdict(dict)
    for each in opinions:
        own[each.judgement.reviewer][each.judgement.call.record] = each
    last = {}
    for reviewer, made in own.items():
        last[reviewer] = max(each.place for each in made.values())
        if last[reviewer] < merged_at:
            last[reviewer] = max((_WEAKEST_FIRST.index(e.says), e.place) for e in made.values())[1]
    return [each for each in opinions if each.place <= last[each.judgement.reviewer]]


def _on_pairs(judgements: Sequence[Judgement]) -> _OnPairs:
    found: _OnPairs = defaultdict(list)
    for place, each in enumerate(judgements):
        if isinstance(call := each.call, OnPair):
            opinion = Opinion(
                place=place, judgement=each, says="merge" if call.same else "keep apart"
            )
            found[frozenset((call.record, call.other))].append(opinion)
    return found


def _pairs(library: Library, on_pairs: _OnPairs, is_open: bool) -> Iterable[Paired]:
    found = {frozenset((e.record, e.other)): Paired(e, None) for e in library.doubtful}
    found |= {frozenset((e.record, e.other)): Paired(e, True) for e in library.merges}
    for both, made in on_pairs.items():
        first, sides = made[0].judgement.call, held(made)
        assert isinstance(first, OnPair)
        own = Likeness(record=first.record, other=first.other, why="A person paired them.")
        likeness = found[both].likeness if both in found else own
        names = " and ".join(each.judgement.reviewer_name for each in sides)
        found[both] = Paired(likeness, sides[-1].says == "merge", names, sides[-1].place)
        if is_open and differ(sides):
            found[both] = _overruled(found[both], None, f"{names} disagree.")
    return found.values()


def _reconciled(pairs: list[Paired]) -> list[Paired]:
    """Records kept apart aren't joined through a third, unless that person does so afterwards."""
    papers: dict[str, set[str]] = {}
    rivals: dict[str, set[str]] = defaultdict(set)
    merged_by: dict[str, set[str | None]] = defaultdict(set)
    for at, pair in sorted(enumerate(pairs), key=lambda each: -each[1].place):
        one, other = pair.likeness.record, pair.likeness.other
        ours, theirs = (papers.setdefault(key, {key}) for key in (one, other))
        if pair.same is False and ours is theirs:
            others = set().union(*(merged_by[key] for key in ours)) - {pair.decided_by}
            why = f"{pair.decided_by} kept them apart, and a later merge joined them."
            pairs[at] = _overruled(pair, None if others else True, why)
        elif pair.same is False:
            rivals[one].add(other)
            rivals[other].add(one)
        elif pair.same and ours is not theirs:
            few, many = sorted((ours, theirs), key=len)
            if any(rivals[key] & many for key in few):
                pairs[at] = _overruled(pair, None, "Merging would join two that were kept apart.")
            else:
                many |= few
                merged_by[one].add(pair.decided_by)
                papers.update(dict.fromkeys(few, many))
    return pairs


def _overruled(pair: Paired, same: bool | None, why: str) -> Paired:
    return Paired(pair.likeness.model_copy(update={"why": f"{pair.likeness.why} {why}"}), same)


def _kept_for(keys: Iterable[str], merges: Iterable[Likeness]) -> dict[str, str]:
    above = {key: key for key in keys}

    def top(key: str) -> str:
        while above[key] != key:
            key = above[key]
        return key

    for each in merges:
        above[top(each.other)] = top(each.record)
    return {key: top(key) for key in above}
