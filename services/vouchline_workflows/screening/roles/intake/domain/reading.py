"""What every part of one extraction shares."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from vouchline_clinical.facts import Finding, Lead, Measurement, Moment, NoKnownAllergies, TumorFact
from vouchline_clinical.fhir.chart import Chart, Resource
from vouchline_clinical.fhir.codes import Coded
from vouchline_clinical.fhir.medications import Drug, read_drug
from vouchline_clinical.fhir.times import so_far
from vouchline_clinical.quarantine import addresses_system
from vouchline_clinical.terms.vocabulary import Domain, Terms
from vouchline_workflows.screening.roles.intake.domain.unread.tally import Tally

Fact = Finding | Lead | Measurement | NoKnownAllergies | TumorFact


@dataclass
class Reading:
    chart: Chart
    as_of: datetime
    terms: Terms
    birth: Moment | None = None
    quarantined: set[str] = field(default_factory=set)
    unread: Tally = field(default_factory=Tally)
    searched: dict[tuple[tuple[Domain, ...], Coded], bool] = field(default_factory=dict)
    _concepts: dict[tuple[Domain, Coded], tuple[str, ...]] = field(default_factory=dict)
    _named: dict[tuple[Domain, str], tuple[str, ...]] = field(default_factory=dict)
    _drugs: dict[tuple[str, str], Drug | None] = field(default_factory=dict)
    _checked: set[str] = field(default_factory=set)

    def concepts(self, domain: Domain, coded: Coded) -> tuple[str, ...]:
        if (domain, coded) not in self._concepts:
            safe = self.trusted(coded)
            self._concepts[domain, coded] = self.terms.coded(domain, safe.codings, safe.displays)
        return self._concepts[domain, coded]

    def drug(self, resource: Resource) -> Drug | None:
        if (place := (resource.key, resource.pointer)) not in self._drugs:
            self._drugs[place] = read_drug(self.chart, resource)
        return self._drugs[place]

    def named(self, name: str, domain: Domain = "condition") -> tuple[str, ...]:
        if (domain, name) not in self._named:
            concept = self.terms.named(name, domain)
            self._named[domain, name] = (concept.id,) if concept else ()
        return self._named[domain, name]

    def is_kind_of(self, concept: str, name: str) -> bool:
        return any(self.terms.is_a(concept, parent) for parent in self.named(name))

    def is_symptom(self, concept: str) -> bool:
        return self.is_kind_of(concept, "symptom or habit")

    def quarantines(self, text: str) -> bool:
        """Whether the text addresses the system; if so it is counted."""
        if text not in self._checked:
            self._checked.add(text)
            if addresses_system(text):
                self.quarantined.add(text)
        return text in self.quarantined

    def trusted(self, coded: Coded) -> Coded:
        """Without the displays that address the system. The codes still count."""
        displays = tuple(text for text in coded.displays if not self.quarantines(text))
        if displays == coded.displays:
            return coded
        code_display = coded.code_display if coded.code_display in displays else None
        return replace(coded, displays=displays, code_display=code_display)

    def so_far(self, moment: Moment | None) -> Moment | None:
        return so_far(moment, self.as_of)
