"""Sorts the resources of one bundle by the patient whom each is about."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from vouchline_clinical.inputs.fhir_entries import SHARED, Entry
from vouchline_clinical.inputs.identity import person_of
from vouchline_contracts.model import Json

Lookups = tuple[str, ...]


@dataclass
class Chart:
    """One patient's entries, the Patient first."""

    entries: list[Entry] = field(default_factory=list)
    # References as the source wrote them, and the entries they were found to mean.
    links: dict[str, Entry] = field(default_factory=dict)
    # The types of the strays that may be this patient's.
    unattributed: Sequence[str] = ()

    def add_shared(self, find: Callable[[Entry, Lookups], Sequence[Entry]]) -> None:
        """Adds what the entries link to, and what that links to: a mixture's ingredients."""
        added = set()
        for entry in self.entries:
            for written, lookups in entry.links():
                for target in find(entry, lookups):
                    self.links[written] = target
                    if id(target) not in added:
                        added.add(id(target))
                        self.entries.append(target)

    def as_bundle(self, meta: object = None) -> Json:
        entries = [entry.as_json() for entry in self.entries]
        # An empty stray stands for each, so that the record still tells of it.
        entries += [
            {"resource": {"resourceType": kind, "subject": {"display": "Unknown"}} if kind else {}}
            for kind in self.unattributed
        ]
        bundle: Json = {"resourceType": "Bundle", "type": "collection", "entry": entries}
        return bundle | ({"meta": meta} if meta else {})


def sort_by_patient(entries: Sequence[Entry]) -> tuple[list[Chart], list[Entry]]:
    """The charts, and the strays: clinical resources that can't be tied to one of the patients."""
    charts: dict[str, Chart] = defaultdict(Chart)
    people: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        if entry.type == "Patient":
            person = person_of(entry)
            charts[person].entries.append(entry)
            for address in entry.addresses():
                people[address].add(person)

    strays: list[Entry] = []
    unaddressed: list[Entry] = []
    for entry in _clinical(entries):
        if (owner := entry.owner) is None or not entry.type:
            (unaddressed if entry.type else strays).append(entry)
            continue
        found = next((people[at] for at in entry.lookups(owner, "Patient") if at in people), ())
        if len(found) == 1:
            chart = charts[next(iter(found))]
            chart.entries.append(entry)
            chart.links[str(owner.get("reference", ""))] = chart.entries[0]
        else:
            strays.append(entry)

    # A resource that names nobody is the patient's only if the bundle speaks of nobody else.
    if len(charts) == 1 and not any(stray.owner for stray in strays):
        next(iter(charts.values())).entries += unaddressed
    else:
        strays += unaddressed
    kinds = sorted(e.type for e in strays if not e.names_its_owner and e.type != "OperationOutcome")
    # Among many patients one of each type will do, and keeps the cost linear.
    kinds = kinds if len(charts) == 1 else sorted({*kinds})
    find = finder(entries)
    for chart in charts.values():
        chart.unattributed = kinds
        chart.add_shared(find)
    return list(charts.values()), strays


def finder(entries: Iterable[Entry]) -> Callable[[Entry, Lookups], Sequence[Entry]]:
    """For `Chart.add_shared`, among these entries."""
    shared: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        for address in entry.addresses() if entry.type in SHARED else ():
            shared[address].append(entry)
    return lambda _, lookups: next((shared[at] for at in lookups if at in shared), [])


def _clinical(entries: Iterable[Entry]) -> Iterator[Entry]:
    for entry in entries:
        if entry.type != "Patient" and entry.type not in SHARED:
            yield entry
