"""What the verifier can hold against an assessment. The words are fixed, so none is a patient's."""

from collections.abc import Iterable
from enum import Enum


class Objection(Enum):
    """A fault's `check` is the name in lower case, and its `message` the value."""

    TRIAL = "The trial, or this version of it, is not one that was compiled for the run."
    CRITERIA = "The verdicts are not on the trial's criteria: one is missing, added or altered."
    UNCITED = "A verdict other than unknown cites no evidence."
    PRESUMED = "The verdict is presumed to be no obstacle, though it must be settled first."
    UNREAD = "The verdict is taken as no obstacle, though an unread part could bear on it."
    ONE_SIDED = "A conflict doesn't cite evidence for both sides."
    RECOMMENDATION = "The recommendation doesn't follow from the verdicts."
    DECEASED = "The patient has died, yet the recommendation is not not_eligible."

    SOURCE = "The cited source is not in the snapshot."
    PATIENT = "The cited source belongs to another patient."
    VERSION = "The cited version is not the snapshot's."
    QUOTE = "The quote is not what stands at the cited place."
    DATE = "The date given with the quote is not one that its source states."
    UNAVAILABLE = "The cited source was not yet available at the run's time."
    VOIDED = "The cited source was cancelled or entered in error."
    UNCONFIRMED = "The cited source was missing from a later file, so it is only a lead."

    TOPIC = "The evidence is about something other than what the criterion asks."
    SUBJECT = "The evidence is about someone other than whom the criterion asks about."
    NEGATION = "The evidence affirms what the verdict denies, denies what it affirms, or is unsure."
    TIME = "The evidence lies outside the time that the criterion asks about."
    VALUE = "The cited value doesn't lie on the verdict's side of the criterion."
    SUPERSEDED = "A later result in the snapshot gives another answer."
    UNACCOUNTED = "The verdict rests on a test that doesn't account for the criterion's words."
    INCOMPLETE = "The evidence leaves open a part of the criterion that the verdict needs."


def least(objections: Iterable[Objection | None]) -> Objection | None:
    """Of several readings of one citation: None if any stands, else the one that came closest."""
    found = list(objections)
    if None in found:
        return None
    return next((each for each in found if each is not Objection.TOPIC), Objection.TOPIC)
