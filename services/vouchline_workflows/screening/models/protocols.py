"""A person's draft of a protocol."""

from pydantic import Field

from vouchline_contracts.model import Json, Model, content_digest
from vouchline_contracts.views.protocols import Corrections, Wording, wording
from vouchline_contracts.views.rules import Criterion, CriterionKind
from vouchline_contracts.views.trials import Trial

NO_EXCLUSIONS = (
    "No exclusion criteria were found. Does the protocol have none? If it has, put the heading "
    '"Exclusion criteria" above them, or change the kind of each.'
)


def listed_wording(criterion: Criterion) -> Wording:
    """Its wording before any correction, which is what corrections go by."""
    return criterion.listed_as or wording(criterion)


class RuleEdit(Model):
    kind: CriterionKind
    text: str = Field(max_length=100_000)
    cohort: str | None = Field(default=None, max_length=100_000)
    rule: str | None = Field(
        max_length=100_000, description="In YAML. Null goes back to the compiler's rule."
    )
    new_kind: CriterionKind | None = Field(
        default=None, description="Sets its kind. Without a rule, it is compiled anew as that."
    )
    drafted_by: str | None = Field(
        default=None, max_length=500, description="The model that wrote the rule, if one did."
    )


class ProtocolDraft(Model):
    """Of a trial in the catalogue, or of `protocol`: a site's own, new or amended."""

    trial_id: str
    protocol: Json | None = None
    # In place of the text that the trial in the catalogue has.
    criteria_text: str | None = None
    edits: tuple[RuleEdit, ...] = ()
    # The language model is to draft rules for what then is still not understood.
    ask_model: bool = False
    # In YAML. None leaves it as it is.
    target: str | None = None


def protocol_version(trial: Trial, corrections: Corrections) -> str:
    """Changes with whatever could change an assessment. A new site or date doesn't."""
    basis = trial.model_dump(mode="json", exclude_defaults=True, exclude={"sites", "last_updated"})
    return content_digest([basis, corrections.model_dump(mode="json", exclude_defaults=True)])[:16]
