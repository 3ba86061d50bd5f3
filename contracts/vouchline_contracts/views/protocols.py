"""People's corrections to a trial's rules, and the documents of the workflow that approves them."""

from typing import Protocol

from vouchline_contracts.model import Model
from vouchline_contracts.views.rule_text import describe
from vouchline_contracts.views.rules import Criterion, CriterionKind, Rule
from vouchline_contracts.views.targets import Target
from vouchline_contracts.views.trials import Trial

# A criterion is the same one, in any version of its trial, while this is the same.
Wording = tuple[CriterionKind, str, str]


class Worded(Protocol):
    @property
    def kind(self) -> CriterionKind: ...
    @property
    def text(self) -> str: ...
    @property
    def cohort(self) -> str | None: ...


def wording(of: Worded) -> Wording:
    return of.kind, " ".join(of.text.split()), of.cohort or ""


class Correction(Model):
    kind: CriterionKind
    text: str
    cohort: str | None = None
    rule: Rule
    # The kind that a person says it is.
    new_kind: CriterionKind | None = None
    # The person set nothing else, so `rule` only records what the compiler then made of it.
    kind_only: bool = False

    @property
    def own_rule(self) -> Rule | None:
        return None if self.kind_only else self.rule

    @property
    def in_english(self) -> str:
        return (f"an {self.new_kind}, " if self.new_kind else "") + describe(self.rule)


class Corrections(Model):
    """One whose text an amendment dropped stays here, and applies again if the text returns."""

    items: tuple[Correction, ...] = ()
    target: Target | None = None

    def by_wording(self) -> dict[Wording, Correction]:
        return {wording(each): each for each in self.items}


class ProposedCriterion(Model):
    criterion: Criterion
    # The rule as a person edits it. With a problem, what they wrote.
    editable: str
    corrected: bool = False
    problem: str | None = None
    # The language model that drafted its rule.
    drafted_by: str | None = None


class ProtocolProposal(Model):
    trial: Trial
    # The version in the catalogue that it would replace.
    based_on: str | None
    criteria: tuple[ProposedCriterion, ...]
    corrections: Corrections
    # Standing corrections that approving this would remove or replace.
    undone: tuple[Correction, ...] = ()
    # The catalogue's trial then, as an artifact. An import since may have brought newer sites.
    read_from: str | None = None
    # Edits that name no criterion, or disagree.
    problems: tuple[str, ...] = ()
    # What whoever approves it should answer first.
    questions: tuple[str, ...] = ()
    # What a language model drafted, and why each other draft was dropped.
    notices: tuple[str, ...] = ()
    target: Target = Target()
    # As a person edits it. If it can't be read, what they wrote.
    editable_target: str = ""

    @property
    def can_be_approved(self) -> bool:
        return not self.problems and not any(each.problem for each in self.criteria)
