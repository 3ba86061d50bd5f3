"""What intake makes of a record: facts for eligibility, and a minimal profile for retrieval."""

from typing import Literal

from pydantic import AwareDatetime

from vouchline_contracts.model import Model
from vouchline_contracts.views.rules import Amount
from vouchline_contracts.views.traits import Trait
from vouchline_contracts.views.unread import Unread
from vouchline_contracts.views.values import Evidence, Interval, Sex

FindingDomain = Literal["condition", "medication", "procedure", "allergy"]
Assertion = Literal["present", "absent", "uncertain"]
Basis = Literal["planned", "ordered", "dispensed", "given", "reported"]
Result = Literal["positive", "negative", "equivocal", "high", "low", "normal"]


class Moment(Model):
    """A time known only to lie between two bounds, as a partial date does."""

    earliest: AwareDatetime
    latest: AwareDatetime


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


class Caveat(Model):
    """Another passage of a fact's note wasn't read, so the fact can't rule a patient out."""

    unread: Evidence
    # Only a finding's amounts, grade and setting are in doubt, and the finding itself stands.
    of_details: bool = False


class Finding(Model):
    """Something that the record says the patient has, had, may have or lacks.

    An allergy's concepts are the substance's. Smoking and pregnancy are conditions, and an
    immunization is a medication.
    """

    domain: FindingDomain = "condition"
    # The most specific concepts that it names. Empty when no term is known for it.
    concepts: tuple[str, ...] = ()
    display: str
    # Whether `display` is a code's own, rather than something a person typed.
    coded: bool = False
    # "absent" denies the whole past, unless `current` is False: then it speaks only of the
    # time at which it was `recorded` ("no fever today", "not taking aspirin").
    assertion: Assertion = "present"
    subject: Literal["patient", "relative"] = "patient"
    # Whether it still holds at the run's time; None when the record doesn't say.
    current: bool | None = None
    # When it will cease to be read as current, if that can be foreseen: a course's last day.
    expires: AwareDatetime | None = None
    # When it began or took place. None when the record doesn't say ("history of stroke").
    onset: Moment | None = None
    ended: Moment | None = None
    # When the source stated it. An active order recorded years ago may no longer be taken.
    recorded: Moment | None = None
    # How a drug or a procedure is known. What is only planned is also "uncertain".
    basis: Basis | None = None
    # Lower-case words in the quote that narrow it: "severe", "metastatic", "uncontrolled".
    qualifiers: tuple[str, ...] = ()
    amounts: tuple[Amount, ...] = ()
    # When a drug's present dose was set.
    dose_set: Moment | None = None
    # How far back a denial of the present reaches: "no stroke in the past year".
    none_since: AwareDatetime | None = None
    # "reason" is why the patient came: a visit's diagnosis, or a note's opening complaint.
    prominence: Literal["reason", "listed", "mentioned"] = "listed"
    caveat: Caveat | None = None
    evidence: Evidence


class NoKnownAllergies(Model):
    """Someone asked, and the answer was none. An empty allergy list is not this."""

    scope: Literal["any", "drug", "food", "environment", "latex"]
    recorded: Moment | None = None
    evidence: Evidence


class Measurement(Model):
    analyte: str
    # In the analyte's canonical unit. None when the value is absent or its unit unknown.
    # An ordinal result is its rank (stage IIIA is 3), and a qualitative one is 1 or 0.
    value: Interval | None
    # The unit that the source wrote it in.
    unit: str | None = None
    # A result in words, such as a serology's or a tumour marker's.
    result: Result | None = None
    # An ordinal result in full, in capitals: "IIIA".
    grade: str | None = None
    # The concept of the cancer that a stage is of.
    tumor: str | None = None
    # When a stage becomes too old to decide.
    expires: AwareDatetime | None = None
    # The source's own reference range, in the canonical unit.
    normal_low: float | None = None
    normal_high: float | None = None
    when: Moment | None = None
    # The source doesn't say when it was issued, so it is taken as known once it was measured.
    availability_assumed: bool = False
    caveat: Caveat | None = None
    evidence: Evidence
    # Set on a computed value, which is dated by its oldest measured input. `inputs` then cites
    # everything that went into it, and `evidence` is the first of them.
    formula: Literal["bmi", "ckd_epi_2021", "cockcroft_gault"] | None = None
    inputs: tuple[Evidence, ...] = ()


class TumorFact(Model):
    """One trait of a tumour, as one source states it."""

    trait: Trait
    # The concept of the cancer that it is of, if that is known.
    tumor: str | None = None
    # Whether the patient has no other cancer.
    is_alone: bool = True
    # None for tissue, and where the source doesn't say.
    specimen: Literal["plasma"] | None = None
    # The result's own date, and that of the source, which may only repeat it.
    when: Moment | None = None
    recorded: Moment | None = None
    expires: AwareDatetime | None = None
    # Otherwise it decides nothing, but keeps the opposite from being proven.
    is_proof: bool = True
    # It denies only what isn't reported beside it: "no other EGFR alteration".
    of_others: bool = False
    caveat: Caveat | None = None
    evidence: Evidence


class Lead(Model):
    """A passage or an entry that was not wholly read. It decides nothing, and is shown."""

    # What it mentions, analytes included.
    concepts: tuple[str, ...] = ()
    # The stems of its words that no term stands for.
    words: tuple[str, ...] = ()
    # What its known words hint at. "aside" is someone else, a risk or mere talk, and "wrong"
    # takes back what was recorded.
    hint: Literal["present", "absent", "aside", "wrong"] = "present"
    recorded: Moment | None = None
    prominence: Literal["reason", "listed", "mentioned"] = "mentioned"
    evidence: Evidence


class Phrase(Model):
    """What a sentence affirms of the patient, without names and figures. Only a search uses it."""

    words: str
    recorded: Moment | None = None


class PatientFacts(Model):
    """Holds only what had happened, and was available, by `as_of`.

    Repeats are thinned: a finding keeps its first and latest statements, and an analyte its
    latest few results, newest first.
    """

    as_of: AwareDatetime
    # The version of the code that read them.
    reader: str = ""
    terminology: str
    birth: Birth | None = None
    sex: RecordedSex | None = None
    # Statements elsewhere in the record that disagree with `birth` or `sex`.
    other_births: tuple[Birth, ...] = ()
    other_sexes: tuple[RecordedSex, ...] = ()
    death: Death | None = None
    findings: tuple[Finding, ...] = ()
    no_known_allergies: tuple[NoKnownAllergies, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    traits: tuple[TumorFact, ...] = ()
    leads: tuple[Lead, ...] = ()
    # The first few: of diagnoses that have no concept, and then from the newest note on.
    phrases: tuple[Phrase, ...] = ()
    # Passages that addressed the system rather than described the patient. They yield no facts.
    quarantined_passages: int = 0
    unread: tuple[Unread, ...] = ()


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
    # The record's own clinical words, for what the terminology lacks. They hold no name or figure.
    complaint: str = ""
    # How far it stands for the whole record, from 0 to 1.
    complaint_share: float = 1.0
