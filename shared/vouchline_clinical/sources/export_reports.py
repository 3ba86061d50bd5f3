"""What a bulk export lacks and for whom, and how a patient's record is made whole."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from vouchline_clinical.inputs import outcomes
from vouchline_clinical.inputs.fhir_entries import Entry, entries_of
from vouchline_clinical.records import Gap
from vouchline_clinical.sources.notes import linked_notes
from vouchline_clinical.sources.records import Record, read_rest
from vouchline_clinical.sources.server import FhirServer
from vouchline_contracts.model import Json

# After so many patients in a row, each further one would only wait through the same retries.
_MOST_OUTAGES = 5


@dataclass
class MissingTypes:
    unavailable: set[str] = field(default_factory=set)
    withheld: set[str] = field(default_factory=set)


@dataclass
class ExportReport:
    patients: Collection[str]
    everyone: MissingTypes = field(default_factory=MissingTypes)
    by_patient: dict[str, MissingTypes] = field(default_factory=lambda: defaultdict(MissingTypes))
    not_offered: set[str] = field(default_factory=set)
    # Types that the server has, and that the export didn't cover.
    to_search: set[str] = field(default_factory=set)
    _outages: int = 0

    def add(self, reported: Iterable[Json]) -> None:
        """An issue that names no patient may concern any, and so may one that names no type."""
        for issue in (each for outcome in reported for each in outcomes.concerns(outcome)):
            possible = outcomes.possible_patients(issue)
            named = outcomes.patients_named(issue) | {i for i in possible if i in self.patients}
            for lacking in [self.by_patient[each] for each in named] or [self.everyone]:
                types = lacking.unavailable if outcomes.is_loss(issue) else lacking.withheld
                types.update(outcomes.types_named(issue) or outcomes.RECORD_TYPES)

    def of(self, patient_id: str) -> MissingTypes:
        own, settled = (
            self.by_patient.get(patient_id, MissingTypes()),
            self.not_offered | self.to_search,
        )
        return MissingTypes(
            (self.everyone.unavailable | own.unavailable) - settled,
            (self.everyone.withheld | own.withheld) - settled,
        )

    async def completed(self, server: FhirServer, content: Json) -> Json:
        """One patient's item of the export, with what had to be asked for and what is lacking."""
        entries = sorted(entries_of(content["bundle"]), key=lambda entry: entry.type != "Patient")
        rest, lacking = await self._rest(server, entries), self.of(entries[0].key.partition("/")[2])
        gaps = [
            *rest.gaps,
            *(Gap(kind="withheld", resource_type=kind) for kind in lacking.withheld),
            *(Gap(kind="not_offered", resource_type=kind) for kind in self.not_offered),
        ]
        whole = [*content["bundle"]["entry"], *rest.bundle["entry"][1:]]
        # As in a record that was read by id, the Patient's address tells where it came from.
        whole[0] = {"fullUrl": f"{server.base}{entries[0].key}"} | whole[0]
        unavailable = tuple(sorted({*lacking.unavailable, *rest.unavailable}))
        record = Record(content["bundle"] | {"entry": whole}, unavailable, 0, tuple(gaps))
        return content | record.as_content()

    async def _rest(self, server: FhirServer, entries: list[Entry]) -> Record:
        if self._outages == _MOST_OUTAGES:
            with_notes = {each.type for each in entries if linked_notes(each.resource)}
            return Record({"entry": []}, (*self.to_search, *with_notes), 0)
        rest = await read_rest(server, entries, sorted(self.to_search))
        self._outages = self._outages + 1 if rest.met_an_outage else 0
        return rest

    @property
    def left_out(self) -> list[str]:
        """Patients whom it reports on, and doesn't hold."""
        return sorted(each for each in self.by_patient if each not in self.patients)
