"""The passages that weren't wholly read, by what they mention."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from vouchline_clinical.facts import Lead, Moment, PatientFacts
from vouchline_clinical.stems import stems_in
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.values import Evidence

MOST_LEADS = 5
_HINTS = ("present", "wrong", "absent", "aside")


class Leads:
    def __init__(self, facts: PatientFacts, terms: Terms) -> None:
        self._terms = terms
        self._leads = sorted(facts.leads, key=_worth)
        self._by_kind: dict[str, list[int]] = defaultdict(list)
        self._by_concept: dict[str, list[int]] = defaultdict(list)
        self._by_word: dict[str, list[int]] = defaultdict(list)
        for place, lead in enumerate(self._leads):
            for concept in lead.concepts:
                self._by_concept[concept].append(place)
                for kind in (concept, *terms.ancestors(concept)):
                    self._by_kind[kind].append(place)
            for word in lead.words:
                self._by_word[word].append(place)

    def naming(self, concept: str) -> list[Lead]:
        """Those that name the concept, or a kind of it."""
        return self._at(self._by_kind.get(concept, ()))

    def above(self, concept: str) -> list[Lead]:
        """Those that name something broader."""
        above = self._terms.ancestors(concept) if self._by_concept else ()
        return self._at(place for each in above for place in self._by_concept.get(each, ()))

    def about(self, concept: str, name: str, bears: Callable[[Lead], bool]) -> list[Evidence]:
        """Those that may mean it, or hold its name in words that are no term."""
        broader = (lead for lead in self.above(concept) if lead.hint == "present")
        leads = filter(bears, (*self.naming(concept), *broader))
        words = stems_in(name) if self._by_word else ()
        return [lead.evidence for lead in leads] + self._sharing(words, len(words))

    def like(self, text: str) -> list[Evidence]:
        """Those that share the most words with a text that no test stands for."""
        words = stems_in(text) if self._by_word else ()
        return self._sharing(words, min(2, len(words)))

    def _sharing(self, words: Iterable[str], fewest: int) -> list[Evidence]:
        shared = Counter(place for word in words for place in self._by_word.get(word, ()))
        best = shared.most_common(MOST_LEADS)
        return [self._leads[place].evidence for place, count in best if count >= fewest]

    def _at(self, places: Iterable[int]) -> list[Lead]:
        return [self._leads[place] for place in sorted(set(places))]


def is_no_older(lead: Lead, than: Moment | None) -> bool:
    return lead.recorded is None or than is None or lead.recorded.latest >= than.earliest


def _worth(lead: Lead) -> tuple[int, float]:
    return _HINTS.index(lead.hint), -lead.recorded.latest.timestamp() if lead.recorded else 0
