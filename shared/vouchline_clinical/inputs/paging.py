"""Finds the saved pages of a search whose next page isn't among the files."""

from collections.abc import Iterator
from dataclasses import dataclass

from vouchline_clinical.inputs import outcomes
from vouchline_clinical.inputs.fhir_entries import LEFT_OUT, SHARED, Entry, entries_of, key_in
from vouchline_contracts.model import Json
from vouchline_shared.inputs.shapes import string


@dataclass(frozen=True)
class MissingPage:
    """What the pages after one could hold."""

    file: str
    next_page: str
    types: frozenset[str]
    # The id of the patient whom it was asked about. None when it may be anybody.
    patient: str | None


class Pages:
    def __init__(self) -> None:
        self._cuts: list[MissingPage] = []
        self._saved: set[str] = set()
        # By type and patient, with None for any.
        self._ended: set[tuple[str, str | None]] = set()

    def add(self, file: str, bundle: Json) -> None:
        if bundle.get("type") != "searchset":
            return
        self._saved.add(outcomes.link_of(bundle, "self"))
        types, patient = _asked(bundle)
        if next_page := outcomes.link_of(bundle, "next"):
            self._cuts.append(MissingPage(file, next_page, types, patient))
        else:
            owners = {patient, None, *map(_owner_id, entries_of(bundle))}
            self._ended.update((kind, owner) for kind in types for owner in owners)

    def cuts(self) -> Iterator[MissingPage]:
        """Some servers give a page another address than the link to it. Then a last page counts."""
        are_linked = any(cut.next_page in self._saved for cut in self._cuts)
        for cut in self._cuts:
            has_ended = any((kind, cut.patient) in self._ended for kind in cut.types)
            if cut.types and cut.next_page not in self._saved and (are_linked or not has_ended):
                yield cut


def _asked(bundle: Json) -> tuple[frozenset[str], str | None]:
    kind, patient = outcomes.searched(bundle)
    found = {kind} if kind else {each.type for each in entries_of(bundle)} - {"OperationOutcome"}
    found -= SHARED | LEFT_OUT
    is_everything = len(found) > 1 or "$everything" in outcomes.link_of(bundle, "self")
    return frozenset(outcomes.RECORD_TYPES if is_everything else found - {"Patient"}), patient


def _owner_id(entry: Entry) -> str | None:
    key = key_in(string((entry.owner or {}).get("reference")))
    return key and key.partition("/")[2]
