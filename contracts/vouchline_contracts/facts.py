"""What intake makes of a record: facts for eligibility, and a minimal profile for retrieval."""

from typing import Literal

from pydantic import AwareDatetime

from vouchline_contracts.model import Model
from vouchline_contracts.records import Evidence

Sex = Literal["female", "male"]


class Moment(Model):
    """A time known only to lie between two bounds, as a partial date does."""

    earliest: AwareDatetime
    latest: AwareDatetime


class Interval(Model):
    """A value known only to lie in a range: "<10" has no `low` and an open `high`."""

    low: float | None = None
    high: float | None = None
    low_open: bool = False
    high_open: bool = False


class Birth(Model):
    """From a birth date, or from an age stated in a note."""

    when: Moment
    evidence: Evidence


class RecordedSex(Model):
    sex: Sex
    evidence: Evidence


class Death(Model):
    when: Moment | None = None
    evidence: Evidence


class Finding(Model):
    """Something that the record says the patient has, had, may have or lacks."""

    domain: Literal["condition", "medication", "procedure", "allergy"] = "condition"
    # The most specific concepts that it names. Empty when no term is known for it.
    concepts: tuple[str, ...] = ()
    display: str
    assertion: Literal["present", "absent", "uncertain"] = "present"
    subject: Literal["patient", "relative"] = "patient"
    # Whether it still holds at the run's time; None when the record doesn't say.
    current: bool | None = None
    onset: Moment | None = None
    ended: Moment | None = None
    evidence: Evidence


class Measurement(Model):
    analyte: str
    # In the analyte's canonical unit. None when the value is absent or its unit unknown.
    value: Interval | None
    normal_low: float | None = None
    normal_high: float | None = None
    when: Moment | None = None
    evidence: Evidence


class PatientFacts(Model):
    """Holds only what had happened, and was available, by `as_of`."""

    as_of: AwareDatetime
    terminology: str
    birth: Birth | None = None
    sex: RecordedSex | None = None
    death: Death | None = None
    findings: tuple[Finding, ...] = ()
    measurements: tuple[Measurement, ...] = ()


class Problem(Model):
    """A search term. Its name comes from the terminology or a code's display, never a note."""

    name: str
    concept: str | None = None
    weight: float = 1.0


class PatientProfile(Model):
    """All that retrieval may know of a patient."""

    age_years: Interval | None = None
    sex: Sex | None = None
    problems: tuple[Problem, ...] = ()
