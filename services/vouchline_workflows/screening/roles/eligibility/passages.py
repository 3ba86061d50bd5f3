"""Ranks a chart's sentences and coded entries by how much they bear on a criterion."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache

from vouchline_clinical.stems import stems_in
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.roles.eligibility.entries import ASKS_ABOUT_FAMILY, Entry
from vouchline_workflows.screening.roles.eligibility.topics import topics_of

# "EF", "G12C", "HbA1c": too short or too mixed to have a stem.
_SYMBOL = re.compile(r"\b(?:[A-Z]{2,3}|[A-Za-z]+\d[A-Za-z\d]*)\b")
_SHOUTED = re.compile("AND|ANY|ARE|FOR|HAS|IN|NO|NOT|OF|ON|OR|THE|TO|ULN|LLN")
_ACRONYM = re.compile(r"\b[A-Z]{3,4}\b")
_ENDING = re.compile(r"(?<=\w{4})(?:ed|er|ing?)$")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d|\b\d\d?/\d\d?/\d{2,4}")
_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?(?:-(\d\d))?")
# What each kind of match counts for, beside 1 for a word.
_CONCEPT, _TOPIC, _RELATED, _ROOT, _SYNONYM, _OWN_LEAD = 2.0, 1.2, 1.0, 0.6, 0.4, 1.0
# Below this share of the best passage's score, another is only noise.
_WEAKEST_SHARE = 0.2
_MOST_COMPARED = 200
_MOST_NAMES = 6

# By an entry's place: how well it matches one thing that the criterion asks about.
Matches = Mapping[int, float]


class Passages:
    def __init__(self, entries: Sequence[Entry], as_of: datetime, terms: Terms) -> None:
        self._entries, self._as_of, self._terms = entries, as_of, terms
        self._places: dict[Hashable, dict[int, float]] = defaultdict(dict)
        self._at: dict[tuple[str, str], list[int]] = defaultdict(list)
        for place, entry in enumerate(entries):
            self._at[entry.place].append(place)
            concepts = {*entry.concepts, *self._concepts(entry.text)}
            for key, weight in self._keys(entry.label, self._concepts(entry.label)).items():
                self._places[key][place] = weight / 2
            for key, weight in self._keys(entry.text, concepts).items():
                self._places[key][place] = weight

    def best(self, criterion: str, most: int, leads: Sequence[Evidence] = ()) -> list[int]:
        """The places of entries. Each next one counts most for what the earlier ones left out."""
        asked = [_by_rarity(each, len(self._entries)) for each in self._asked(criterion) if each]
        scores: Counter[int] = Counter()
        for matches in asked:
            scores.update(matches)
        own = {place for lead in leads for place in self._holding(lead)}
        scores.update(dict.fromkeys(own, _OWN_LEAD))
        of_family = bool(ASKS_ABOUT_FAMILY.search(criterion))
        worth = {place: self._worth(self._entries[place], of_family) for place in scores}
        left = sorted(scores, key=lambda place: -scores[place] * worth[place])[:_MOST_COMPARED]
        floor = _WEAKEST_SHARE * scores[left[0]] * worth[left[0]] if left else 0
        left = [place for place in left if scores[place] * worth[place] >= floor]
        chosen: list[int] = []
        while left and len(chosen) < most:
            left.remove(place := max(left, key=lambda each: scores[each] * worth[each]))
            if not any(_repeats(self._entries[place], self._entries[each]) for each in chosen):
                chosen.append(place)
                for matches in [each for each in asked if place in each]:
                    asked.remove(matches)
                    scores.subtract({each: weight / 2 for each, weight in matches.items()})
        return chosen

    def to_show(self, criterion: str, most: int, leads: Sequence[Evidence]) -> list[Evidence]:
        """The best passages, and then those of the rules' `leads` that they don't already hold."""
        best = self.best(criterion, most, leads)
        rest = [
            lead
            for lead in leads
            if not any(
                _repeats(self._entries[place], self._entries[each])
                for place in self._holding(lead)
                for each in best
            )
        ]
        return list(dict.fromkeys([*(self._entries[each].evidence[0] for each in best), *rest]))

    def _asked(self, criterion: str) -> Iterator[Matches]:
        words = _words(criterion)
        for word in words:
            yield self._places.get(_root(word), {}) | self._places.get(word, {})
        yield from (self._places.get(each, {}) for each in _initials(criterion))
        for concept in sorted(self._concepts(criterion)):
            above = self._terms.ancestors(concept)
            ways = [(("kind", concept), _CONCEPT)]
            for each in above:
                # The nearer a broader term is to the concept, the more it says of it.
                nearness = (len(self._terms.ancestors(each)) + 1) / (len(above) + 1)
                ways.append((("is", each), _RELATED * nearness))
                if nearness > 0.7:
                    ways.append((("kind", each), _RELATED * nearness / 2))
            matches: dict[int, float] = {}
            for key, weight in ways:
                for place, share in self._places.get(key, {}).items():
                    matches[place] = max(matches.get(place, 0), weight * share)
            yield matches
            for word in _words(self._name(concept)):
                if word not in words:
                    yield {p: _SYNONYM * w for p, w in self._places.get(word, {}).items()}
        for topic in topics_of(criterion):
            if topic not in self._places:
                texts = enumerate(f"{each.label} {each.text}" for each in self._entries)
                self._places[topic] = {place: _TOPIC for place, text in texts if topic.search(text)}
            yield self._places[topic]

    def _keys(self, text: str, concepts: set[str]) -> dict[Hashable, float]:
        kinds = concepts.union(*map(self._terms.ancestors, concepts))
        words = _words(text)
        spelt_out = [word for each in concepts for word in _spelt_out(each, self._terms)]
        return {
            **dict.fromkeys((*spelt_out, *map(_root, spelt_out)), _SYNONYM),
            **dict.fromkeys(map(_root, words), _ROOT),
            **dict.fromkeys(words, 1.0),
            **dict.fromkeys(_ACRONYM.findall(text), 1.0),
            **{("is", each): 1.0 for each in concepts},
            **{("kind", each): 1.0 for each in kinds},
        }

    def _concepts(self, text: str) -> set[str]:
        named = [each.concept.id for each in self._terms.mentions(text)] if text else []
        return {part for each in named for part in (each, *self._terms.parts(each))}

    def _name(self, concept_id: str) -> str:
        return concept.name if (concept := self._terms.concept(concept_id)) else ""

    def _holding(self, lead: Evidence) -> Iterator[int]:
        for place in self._at.get((lead.source, lead.path), ()):
            span = self._entries[place].evidence[0].span
            if not (span and lead.span) or (span[0] < lead.span[1] and lead.span[0] < span[1]):
                yield place

    def _worth(self, entry: Entry, of_family: bool) -> float:
        """More for what is recent and short, and less for a title or for someone else."""
        years = 0.0
        if date := _MONTH.match(entry.evidence[0].effective_time or ""):
            year, month, day = (int(part or 1) for part in date.groups())
            now = self._as_of
            years = max(0, now.year - year + (now.month - month) / 12 + (now.day - day) / 365)
        is_title = entry.is_prose and entry.text.isupper() and entry.text.replace(" ", "").isalpha()
        is_aside = is_title or (entry.may_be_of_relative and not of_family)
        return (1 + 0.5 / (1 + years)) / (1 + len(entry.text) / 1000) / (2.5 if is_aside else 1)


def _words(text: str) -> list[str]:
    symbols = (each.lower() for each in _SYMBOL.findall(text) if not _SHOUTED.fullmatch(each))
    return list(dict.fromkeys((*stems_in(text), *symbols)))


@lru_cache(maxsize=8192)
def _spelt_out(concept_id: str, terms: Terms) -> list[str]:
    """The words of its names, and of a drug's classes."""
    concept = terms.concept(concept_id)
    classes = terms.ancestors(concept_id) if concept and concept.domain == "medication" else ()
    names = (name for each in (concept_id, *classes) for name in terms.names(each)[:_MOST_NAMES])
    return _words("; ".join(names))


def _initials(text: str) -> list[str]:
    """As a chart may shorten a phrase that is no term: "CRS" for "cytokine release syndrome"."""
    letters = "".join(word[0] if len(word) > 3 else " " for word in re.findall(r"\w+|[,;(]", text))
    runs = (letters[at : at + size] for size in (3, 4) for at in range(len(letters) - size + 1))
    return sorted({run.upper() for run in runs if run.isalpha()})


def _root(word: str) -> Hashable:
    """The same for "walk" and "walked", and for "retina" and "retinopathy"."""
    return "root", _ENDING.sub("", word)[:5]


def _by_rarity(matches: Matches, entries: int) -> Matches:
    """From 1 for what a single entry holds, down towards 0 for what all do."""
    full = sum(matches.values()) / max(matches.values())
    rarity = math.log(1 + entries / full) / math.log(1 + entries)
    return {place: weight * rarity for place, weight in matches.items()}


def _repeats(one: Entry, other: Entry) -> bool:
    """Copied forward with small changes. Another number or a "no" is no small change."""
    first, second = (set(re.findall(r"\w+", _DATE.sub("", e.text.lower()))) for e in (one, other))
    changed = first ^ second
    is_telling = any(word in ("no", "not", "denies") or not word.isalpha() for word in changed)
    return not is_telling and len(changed) <= len(first | second) / 4
