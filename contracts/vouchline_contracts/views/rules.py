"""Eligibility criteria as typed rules, evaluated in three-valued logic.

A rule is true, false or unknown of a patient, or in conflict when evidence says both. The
docstrings below define each test. A span of time counts back from the run's `as_of` by the
calendar (whole months and years; a fraction of one as 30.44 or 365.25 days), both ends included.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from vouchline_contracts.model import Model
from vouchline_contracts.views.targets import Target
from vouchline_contracts.views.traits import Trait, Traits
from vouchline_contracts.views.trials import Duration, TimeUnit
from vouchline_contracts.views.values import Interval, Sex

CriterionKind = Literal["inclusion", "exclusion"]
Understood = Literal["whole", "part", "visit", "none"]
Timing = Literal["active", "current", "ever"]
Span = tuple[int, int]
Quantity = Literal["grade", "daily_dose", "prednisone_equivalent", "lines", "line", "episodes"]

# How far a laboratory's limit of normal may lie from the typical one, as a share of it.
TYPICAL_LIMIT_MARGIN = 0.3
# How long an order, an active problem or a denial speaks for the present: a yearly renewal, late.
RECENT_DAYS = 400
# A protocol that names one of these means the whole body's exposure, not a cream or an inhaler.
MEANT_AS_SYSTEMIC = (
    *("corticosteroid", "immunosuppressant", "antibiotic", "antifungal", "NSAID", "beta blocker"),
    *("chemotherapy", "anticancer therapy", "anti-infective", "antiviral", "retinoid"),
)
# These have a number, and are also positive or negative: "detectable HCV RNA".
VIRAL_LOADS = ("hiv_rna", "hcv_rna", "hbv_dna")
# Qualifiers that tell of one course or event, which a bare diagnosis or order doesn't repeat.
DETAILS = frozenset(
    {"advanced", "adjuvant", "neoadjuvant", "progression", "exacerbation", "hospitalized"}
)
# The milligrams of prednisone that one milligram of each is worth.
PREDNISONE_EQUIVALENTS = {
    **{"prednisone": 1, "prednisolone": 1, "methylprednisolone": 1.25, "hydrocortisone": 0.25},
    **{"cortisone": 0.2, "dexamethasone": 5 / 0.75, "deflazacort": 5 / 6},
}


class Leaf(Model):
    """A rule with no parts. Two are equal when they test the same, wherever their words stand."""

    # The words of the criterion's `text` that the compiler made it from, as (start, end) offsets.
    spans: tuple[Span, ...] = ()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._meaning() == other._meaning()

    def __hash__(self) -> int:
        return hash(self._meaning())

    def _meaning(self) -> tuple[object, ...]:
        return tuple(value for name, value in self.__dict__.items() if name != "spans")


class AllOf(Model):
    """False if any rule is; else in conflict if any is; else unknown if any is; else true.

    A false result cites the false rules' evidence, and a true one every rule's.
    """

    test: Literal["all"] = "all"
    rules: tuple[Rule, ...] = Field(min_length=1)


class AnyOf(Model):
    """True if any rule is; else in conflict if any is; else unknown if any is; else false.

    A true result cites the true rules' evidence, and a false one every rule's.
    """

    test: Literal["any"] = "any"
    rules: tuple[Rule, ...] = Field(min_length=1)


class Not(Model):
    """Swaps true and false, on the same evidence."""

    test: Literal["not"] = "not"
    rule: Rule


class AgeTest(Leaf):
    """On completed units: someone is 55 years old until their 56th birthday.

    A partial birth date gives several possible ages, and the test is `ambiguous` unless all agree.
    It is also `ambiguous` at an open lower bound: "over 18" is read both ways for someone of 18.
    Statements of age that give different answers are a conflict.
    """

    test: Literal["age"] = "age"
    range: Interval
    unit: TimeUnit = "years"


class SexTest(Leaf):
    """True when the recorded sex is `sex`, and false when it is the other; both is a conflict."""

    test: Literal["sex"] = "sex"
    sex: Sex


class AliveTest(Leaf):
    """False when a death is on record by `as_of`. Otherwise unknown, to be seen at a visit."""

    test: Literal["alive"] = "alive"


class Term(Model):
    concept: str
    name: str


class Amount(Model):
    """How much of a finding there is. In a test, a denial of the finding counts as 0.

    - "grade": its CTCAE grade, as stated in the last 90 days. A test of the past takes any.
    - "daily_dose", "prednisone_equivalent": milligrams a day. Several steroids add up.
    - "lines": lines of anticancer therapy. A treatment on record shows at least one, and a
      finding's "line", as in "third-line", at least that many. Only a stated total shows that
      there were no more.
    - "episodes": a stated count, or events over 30 days apart. It is only ever a lower bound.
    """

    of: Quantity
    range: Interval


class FindingTest(Leaf):
    """What the tests for a condition, medication, procedure or allergy share.

    A finding *supports* the test when it is of the test's domain and subject, is asserted present,
    has a concept that is `concept` or a kind of it, has none that is a kind of anything in
    `excepting`, and fits these:

    - `timing`: "ever" takes any finding. "active" takes one known to be current, and recent:
      recorded (failing that, begun) no more than `RECENT_DAYS` ago, or undated. "current" takes one
      not known to have ended, though if the record doesn't say, it must be recent or lifelong by
      nature. For a medication, "current" means "active".
    - `within`, which replaces `timing`: its onset lies wholly in the window. For a medication it is
      enough that it is active, or ended in the window.
    - `for_at_least`: its onset lies wholly that long ago, or longer. Unless `timing` is "ever", it
      is also known to be current, or lifelong.
    - `qualifiers`: each is among the finding's, or is a word of its display, as noun or adjective.
      A finding with two grades ("moderate to severe") has neither. A treatment's "advanced" is its
      setting, and "progression" its outcome. "steady" asks that its dose was set `for_at_least`
      that long ago, or else four weeks, and a later change refutes it.
    - `amount`: the findings that fit all the rest show an amount in its range. One outside it
      refutes the test.

    A finding *refutes* the test when it is recent and asserted absent, has no qualifiers beyond the
    test's, and `concept` is each of its concepts or a kind of it: "no diabetes" refutes type 1
    diabetes, but not the other way round. A denial of the present alone (`current` is False)
    refutes no test of the past ("ever", `within`), unless it reaches back over the whole window.
    One recorded before a supporting finding's onset is outdated, and ignored.

    Neither counts, if it is a note's, beside a lead that may undo it. A note's mention of a past
    infection, injury or symptom is not "current".

    Support gives true, refutation false, and both a conflict. Nothing else ever gives false. The
    rest is unknown: `ambiguous` when a finding might fit (it is uncertain, its dates or words don't
    settle the matter, or it is broader than the concept or one of the exceptions), `stale` when it
    is only too old, and otherwise `no_record`.
    """

    concept: str
    name: str
    timing: Timing = "current"
    within: Duration | None = None
    for_at_least: Duration | None = None
    qualifiers: tuple[str, ...] = ()
    excepting: tuple[Term, ...] = ()
    amount: Amount | None = None


class ConditionTest(FindingTest):
    test: Literal["condition"] = "condition"
    # "relative" asks for a family history. Neither subject is evidence about the other.
    subject: Literal["patient", "relative"] = "patient"
    # Only a diagnosis made on tissue or cells supports it: one that says so ("biopsy-proven"), or
    # of a kind that nothing else shows, such as an adenocarcinoma. Any other is `ambiguous`.
    tissue_proven: bool = False


class MedicationTest(FindingTest):
    """Use of a drug, or of any drug in a class. An allergy to it is no evidence of use.

    A cream or an inhaler is `ambiguous` for a class that is meant as systemic, such as steroids.
    """

    test: Literal["medication"] = "medication"


class ProcedureTest(FindingTest):
    test: Literal["procedure"] = "procedure"
    timing: Timing = "ever"


class AllergyTest(FindingTest):
    """An allergy or intolerance to `concept`, which is a drug, a class or another substance.

    A recent statement of no known allergies, to anything or to drugs, also refutes it; the latter
    only when the substance is a drug.
    """

    test: Literal["allergy"] = "allergy"


class WrittenRange(Model):
    """A bound that the text gives in `unit`, converted to the analyte's canonical unit."""

    unit: str
    range: Interval


class MeasurementTest(Leaf):
    """On the analyte's latest value, and any others of the same time.

    True when the value's interval lies inside `range`, false when it lies outside, and `ambiguous`
    when it straddles a bound or can't be read. Values of the same time that disagree are a
    conflict. A value that is not wholly inside `within`, or failing that the analyte's look-back,
    is `stale`. An undated value is `ambiguous`, unless it is the note's: that one counts as recent,
    but is not known to lie in a `within` window.

    A multiple of a limit of normal uses the result's own reference range. Without one it uses the
    analyte's typical limit, and decides only if the answer is the same for every limit within
    `TYPICAL_LIMIT_MARGIN` of that. A computed value is used only when no reported one is as late,
    and cites its inputs.
    """

    test: Literal["measurement"] = "measurement"
    analyte: str
    name: str
    range: Interval
    # The analyte's canonical unit, or "ULN" or "LLN" for multiples of a limit of normal.
    unit: str
    within: Duration | None = None
    # Every form of a bound that the text gives in several units, which seldom convert exactly:
    # "70 mg/dL (1.8 mmol/L)". A result is held to the one in its own unit, or else to all of them.
    as_written: tuple[WrittenRange, ...] = ()


class ResultTest(Leaf):
    """On a result in words, such as a serology's. The result is chosen as a measurement's value is.

    True when it is `result`, false when it is the opposite, and otherwise `ambiguous`.
    """

    test: Literal["result"] = "result"
    analyte: str
    name: str
    result: Literal["positive", "negative"]
    within: Duration | None = None


class SubstageTest(Leaf):
    """On the latest cancer stage, chosen as a measurement's value is.

    True when it is `stage` with one of `letters`, and false when it is another stage or has another
    letter. This stage without a letter is `ambiguous`.
    """

    test: Literal["substage"] = "substage"
    stage: int = Field(ge=1, le=4)
    letters: tuple[Literal["A", "B", "C", "D"], ...] = Field(min_length=1)


class TumorTest(Leaf):
    """On the markers and the extent of one tumour: that of the cancer `of`, or the only one.

    A trait is true or false when it follows from what the record states, and the traits combine as
    rules do. Statements that disagree are `ambiguous`, unless each has a date of its own: then the
    later one counts, but none undoes a variant that was found. Nothing else ever gives false.
    """

    test: Literal["tumor"] = "tumor"
    traits: Trait | Traits
    of: Term | None = None


class Allowed(Leaf):
    """Text that only permits something. It stays unknown (`needs_visit`), and is no obstacle."""

    test: Literal["allowed"] = "allowed"
    text: str


class Unknown(Leaf):
    """Text that no test stands for. It stays in the tree, so it can't be read as met."""

    test: Literal["unknown"] = "unknown"
    text: str
    reason: Literal["not_understood", "needs_visit"] = "not_understood"
    # What the text mentions. It decides nothing, but the verdict cites what the record has on it.
    mentions: tuple[Term, ...] = ()


Rule = Annotated[
    AllOf
    | AnyOf
    | Not
    | AgeTest
    | SexTest
    | AliveTest
    | ConditionTest
    | MedicationTest
    | ProcedureTest
    | AllergyTest
    | MeasurementTest
    | ResultTest
    | SubstageTest
    | TumorTest
    | Allowed
    | Unknown,
    Field(discriminator="test"),
]


def leaves(rule: Rule) -> Iterator[Rule]:
    if isinstance(rule, AllOf | AnyOf):
        for part in rule.rules:
            yield from leaves(part)
    elif isinstance(rule, Not):
        yield from leaves(rule.rule)
    else:
        yield rule


def can_be(rule: Rule, holds: bool) -> bool:
    """Whether any evidence could make the rule true or, if not `holds`, false."""
    if isinstance(rule, Not):
        return can_be(rule.rule, not holds)
    if isinstance(rule, AllOf | AnyOf):
        needs = all if isinstance(rule, AllOf) == holds else any
        return needs(can_be(part, holds) for part in rule.rules)
    return not isinstance(rule, Unknown | Allowed)


def how_understood(rule: Rule) -> Understood:
    """Follows from the leaves: all tests, some tests, all for a visit, or none of these."""
    every = list(leaves(rule))
    unknown = [leaf for leaf in every if isinstance(leaf, Unknown)]
    if len(unknown) < len(every):
        return "part" if unknown else "whole"
    return "visit" if all(leaf.reason == "needs_visit" for leaf in unknown) else "none"


class Criterion(Model):
    """`rule` is true when `text` is true of the patient, whichever the kind.

    A demand listed among the exclusions ("must not be pregnant") is true when it is broken.
    """

    kind: CriterionKind
    text: str
    understood: Understood
    rule: Rule
    # "registry" marks one made from the record's own fields, such as its age and sex.
    origin: Literal["text", "registry"] = "text"
    # Once a person has set its kind: the kind, text and cohort that the compiler gave it.
    listed_as: tuple[CriterionKind, str, str] | None = None
    # The cohort, arm or part that alone is bound by it, as the protocol names it.
    cohort: str | None = None
    # The trial's drugs, where the text speaks of "the study drug".
    study_drugs: tuple[Term, ...] = ()
    # A person wrote the rule and approved it, which accounts for every word of the text.
    corrected: bool = False


class CompiledCriteria(Model):
    trial_id: str
    trial_version: str
    compiler: str
    terminology: str
    criteria: tuple[Criterion, ...]
    target: Target = Target()


# Every trial needs this without saying so. It gets a verdict only when the patient has died.
ALIVE = Criterion(
    kind="inclusion",
    text="The patient is alive",
    understood="whole",
    rule=AliveTest(),
    origin="registry",
)
