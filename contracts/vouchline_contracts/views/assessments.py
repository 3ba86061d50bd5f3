"""Verdicts on criteria, and the verifier's word on them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime, Field

from vouchline_contracts.model import Model
from vouchline_contracts.views.rules import ALIVE, CriterionKind
from vouchline_contracts.views.targets import SIGN_KINDS, Sign, SignKind
from vouchline_contracts.views.values import Evidence

CriterionStatus = Literal["met", "not_met", "unknown", "conflict"]
UnknownReason = Literal[
    "no_record", "stale", "ambiguous", "needs_visit", "not_understood", "source_unavailable"
]
Recommendation = Literal["candidate", "needs_information", "not_eligible"]
# In the order of their weight for a reader.
Bearing = Literal["against", "conflict", "open", "for", "presumed"]


class Override(Model):
    """A person's verdict. The machine's stays on record beside it."""

    trial_id: str
    criterion: int = Field(ge=0, description="Its position in the candidate, from 0.")
    status: Literal["met", "not_met", "unknown"]
    reason: str = Field(max_length=2000, pattern=r"\S")
    presumed: bool = Field(default=False, description="Unknown, yet no obstacle.")


class Verdict(Model):
    """`status` says whether the text is true of the patient, so a met exclusion rules out."""

    kind: CriterionKind
    text: str
    status: CriterionStatus
    reason: UnknownReason | None = None
    # An unknown verdict may cite what was looked at, such as a stale value.
    evidence: tuple[Evidence, ...] = ()
    # Of an unknown verdict: the passages most worth reading, best first. They prove nothing.
    leads: tuple[Evidence, ...] = ()
    # The rules had no lead. Any here come from a search of the chart, and order nothing.
    searched: bool = False
    # The rule that was evaluated, in plain English.
    rule: str | None = None
    by: Literal["rules", "model"] = "rules"
    cohort: str | None = None
    # Unknown, yet no obstacle: it needs a visit, or forbids something of which there is no record.
    presumed: bool = False
    # The positions of the unread parts that alone make it an obstacle. Clearing them all lifts it.
    unread: tuple[int, ...] = ()
    # What would settle an open verdict: "HbA1c from the last 90 days".
    would_settle: str | None = None
    # Of a verdict that rules out: from when it may no longer, with nothing new in the record.
    expires: AwareDatetime | None = None
    # Only in what the API shows of a decided run.
    override: Override | None = None

    @property
    def passes(self) -> bool:
        return self.status == ("met" if self.kind == "inclusion" else "not_met")

    @property
    def fails(self) -> bool:
        return self.status == ("not_met" if self.kind == "inclusion" else "met")

    @property
    def rules_out(self) -> bool:
        return self.fails and self.by == "rules" and self.cohort is None

    @property
    def is_obstacle(self) -> bool:
        return not (self.passes or self.presumed)

    @property
    def has_own_leads(self) -> bool:
        return bool(self.leads) and not self.searched

    @property
    def bearing(self) -> Bearing:
        """What it means for the patient's taking part."""
        if self.status == "conflict":
            return "conflict"
        if self.status == "unknown":
            return "presumed" if self.presumed else "open"
        return "for" if self.passes else "against"

    @property
    def evidence_besides_leads(self) -> list[tuple[int, Evidence]]:
        """Each with its position. What is also a lead is shown once, as that."""
        leads = {(each.source, each.path, each.span) for each in self.leads}
        numbered = enumerate(self.evidence)
        return [
            (n, each) for n, each in numbered if (each.source, each.path, each.span) not in leads
        ]

    def as_reviewed(self) -> "Verdict":
        """With the person's verdict in the machine's place."""
        if self.override is None:
            return self
        status = self.override.status
        presumed = self.override.presumed and status == "unknown"
        said = {"status": status, "by": "rules", "presumed": presumed, "reason": None}
        return self.model_copy(update=said)


def obstacles(verdicts: Sequence[Verdict]) -> list[int]:
    """The positions of what stands in the way: the shared criteria's, and the nearest cohort's."""
    by_cohort: dict[str | None, list[int]] = defaultdict(list)
    for position, verdict in enumerate(verdicts):
        by_cohort[verdict.cohort] += [position] if verdict.is_obstacle else []
    return by_cohort.pop(None, []) + min(by_cohort.values(), key=len, default=[])


def recommend(verdicts: Sequence[Verdict]) -> Recommendation:
    """The recommendation as `Candidate` defines it."""
    if any(verdict.rules_out for verdict in verdicts):
        return "not_eligible"
    return "candidate" if verdicts and not obstacles(verdicts) else "needs_information"


class Candidate(Model):
    """`criteria` has a verdict for each compiled criterion, in order. For a patient who has died,
    one on `rules.ALIVE` follows them.

    A verdict *passes* when it is a met inclusion or an unmet exclusion, and *fails* the other way
    round. The recommendation is `not_eligible` when a verdict fails that is by the rules and has no
    cohort. It is `candidate` when every verdict without a cohort passes or is presumed, and so do
    all of one cohort's, if there are cohorts. Otherwise it is `needs_information`.
    """

    trial_id: str
    trial_version: str
    title: str = ""
    trial_status: str = "UNKNOWN"
    synthetic: bool = False
    recommendation: Recommendation
    retrieved_because: tuple[str, ...] = ()
    criteria: tuple[Verdict, ...]
    # What follows once a person's overrides are counted. None without any.
    reviewed_recommendation: Recommendation | None = None
    # One for each need of the trial's target.
    signs: tuple[Sign, ...] = ()

    @property
    def weakest_sign(self) -> SignKind | None:
        return max((each.kind for each in self.signs), key=SIGN_KINDS.index, default=None)

    @property
    def outcome(self) -> Recommendation:
        return self.reviewed_recommendation or self.recommendation

    @property
    def expires(self) -> datetime | None:
        """When the last of what rules the patient out may lapse. None if something never will."""
        times = [each.expires for each in self.criteria if each.as_reviewed().rules_out]
        return max(filter(None, times)) if times and all(times) else None

    @property
    def has_died(self) -> bool:
        return any(last.text == ALIVE.text and last.rules_out for last in self.criteria[-1:])

    def with_overrides(self, overrides: Sequence[Override]) -> "Candidate":
        own = {each.criterion: each for each in overrides if each.trial_id == self.trial_id}
        if not own:
            return self
        criteria = tuple(
            verdict.model_copy(update={"override": own.get(position)})
            for position, verdict in enumerate(self.criteria)
        )
        reviewed = recommend([verdict.as_reviewed() for verdict in criteria])
        return self.model_copy(update={"criteria": criteria, "reviewed_recommendation": reviewed})


class Fault(Model):
    """Something in an assessment that the verifier could not confirm."""

    check: str
    trial_id: str
    # The criterion's position in its candidate, from 0; None when the fault is the candidate's.
    criterion: int | None = None
    message: str


class Verification(Model):
    citations_checked: int
    faults: tuple[Fault, ...] = ()


class Referral(Model):
    trial_id: str
    trial_version: str
