"""Tells a resource that its source has moved to another patient from two that share an id."""

from vouchline_clinical.inputs.arrivals import Arrival
from vouchline_clinical.inputs.versions import is_later, last_updated, latest_date
from vouchline_clinical.records import PatientRecord
from vouchline_workflows.screening.roles.intake.history import History
from vouchline_workflows.screening.roles.intake.merging import are_unrelated, written_at


def has_moved(
    key: str, arrival: Arrival, other: PatientRecord, history: History, *, has_source: bool
) -> bool | None:
    """True if it has left the other's chart, False if it has gone there since, None if neither.

    Many files number their entries afresh, so an id and a name are too little to go by.
    """
    new, old = arrival.record.resources[key], other.resources.get(key)
    if old is None or key in other.unconfirmed or are_unrelated(arrival.record, other, key):
        return None
    order, is_same_day = is_later(new, old), latest_date(new) == latest_date(old)
    if not arrival.is_delta:
        return order if has_source and is_same_day else None
    at, before = arrival.exported_at or last_updated(new), written_at(other, history, key)
    if order is None and at and before:
        if at == before:
            return None
        order = at > before
    signs = (order is not None) + is_same_day + has_source
    return order is not False if signs > 1 else None
