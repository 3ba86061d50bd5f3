"""What an import leaves unknown about a chart, and which later import settles that."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from vouchline_clinical.inputs.arrivals import Arrival
from vouchline_clinical.records import Gap, PatientRecord, sorted_gaps
from vouchline_contracts.model import Json
from vouchline_workflows.screening.roles.intake.history import Doubt, History
from vouchline_workflows.screening.roles.intake.references import type_of


def as_first(arrival: Arrival) -> PatientRecord:
    """The record of a patient of whom nothing is stored yet."""
    gaps = sorted_gaps({*arrival.record.gaps, *arrival.left_open})
    return arrival.record.model_copy(update={"gaps": gaps}) if arrival.left_open else arrival.record


def doubts_of(arrival: Arrival, left_open: set[Gap]) -> set[Doubt]:
    record, at = arrival.record, arrival.exported_at
    flawed = (*record.unattributed, *(gap.resource_type for gap in record.gaps))
    return {(gap.resource_type, 0.0) for gap in left_open} | {(kind, at) for kind in flawed if at}


def after_loss(
    held: PatientRecord, history: History, lost: Collection[str], at: float | None
) -> tuple[PatientRecord, History]:
    """`lost` are the types of which the changes exported `at` lack a part that may be anybody's.

    It takes the place of what an earlier copy of the same export had lost.
    """
    if held.note is not None:
        return held, history
    if at and (history.complete_at or 0) > at:
        # A later complete export has given all that these changes held of its types.
        lost = [kind for kind in lost if history.complete and kind not in history.complete]
    found = {each for each in history.losses if each[1] == at and each[0] not in lost}
    added = {(kind, at) for kind in lost if at} - {*history.doubts}
    doubts = ({*history.doubts} - found) | added
    filled = {kind for kind, _ in found} - {kind for kind, _ in doubts}
    strays = Counter(kind for kind in held.unattributed if kind not in filled)
    if at:
        # An undated flaw has no doubt of its own, and must outlast this one.
        dated = {kind for kind, _ in history.doubts}
        doubts |= {(kind, 0.0) for kind, _ in added if kind in strays and kind not in dated}
    strays |= Counter({*lost})
    losses = tuple(sorted(({*history.losses} - found) | added))
    fields = {
        "unattributed": tuple(sorted(strays.elements())),
        "left_out": held.left_out - len(held.unattributed) + strays.total(),
    }
    return (
        held if fields["unattributed"] == held.unattributed else held.model_copy(update=fields),
        history.model_copy(update={"doubts": tuple(sorted(doubts)), "losses": losses}),
    )


@dataclass(frozen=True)
class Gaps:
    """Of a stored chart, once this has arrived."""

    history: History
    arrival: Arrival
    replaces: bool
    is_fetch: bool
    is_repeat: bool
    has_own: bool

    def fields(self, held: PatientRecord) -> Json:
        """Those of the merged record that say what it lacks."""
        new, looks_complete = self.arrival.record, self.arrival.looks_complete
        # What the source once failed to give is in doubt until a whole record brings it.
        brought = self._brought if looks_complete else set()
        unavailable = {*new.unavailable} | (
            set() if self.replaces else {*held.unavailable} - brought
        )
        is_whole = self.replaces or looks_complete
        still_open = {kind for kind, _ in self._unsettled}
        filled = (brought | {kind for kind, _ in self.history.doubts}) - still_open
        old_gaps = [] if self.replaces else [g for g in held.gaps if g.resource_type not in filled]
        old_strays = (
            k for k in held.unattributed if k in still_open or not (is_whole or k in filled)
        )
        strays = Counter(old_strays) | Counter(new.unattributed)
        kept_out = held.left_out - len(held.unattributed) + strays.total()
        return {
            "unavailable": tuple(sorted(unavailable)),
            "gaps": sorted_gaps({*new.gaps, *old_gaps, *self._left_open}),
            "left_out": new.left_out if is_whole else max(new.left_out, kept_out),
            "unattributed": tuple(sorted(strays.elements())),
        }

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        return tuple(sorted(self._unsettled | self._raised))

    @property
    def losses(self) -> tuple[Doubt, ...]:
        return tuple(sorted(({*self.history.losses} & self._unsettled) - self._raised))

    @cached_property
    def _brought(self) -> set[str]:
        return {*map(type_of, self.arrival.record.resources)}

    @cached_property
    def _left_open(self) -> set[Gap]:
        return self.arrival.left_open if self.replaces else set()

    @cached_property
    def _raised(self) -> set[Doubt]:
        # What a server wouldn't give, an export of it is silent on too.
        return set() if self.is_fetch else doubts_of(self.arrival, self._left_open)

    @cached_property
    def _unsettled(self) -> set[Doubt]:
        arrival = self.arrival
        partial = {gap.resource_type for gap in arrival.left_open}
        says_enough = arrival.types or len(arrival.record.resources) > 1

        def settles(kind: str, at: float) -> bool:
            # The same export again, perhaps with the file that it lacked.
            if at == arrival.exported_at and self.has_own:
                return True
            if kind in partial or not says_enough:
                return False
            if arrival.exported_at is not None:
                return arrival.exported_at >= at
            return not self.is_repeat and (kind in self._brought or not at)

        return {each for each in self.history.doubts if not (self.replaces or settles(*each))}
