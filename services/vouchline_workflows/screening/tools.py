"""Manifests of the tools that screening's roles use."""

from typing import Literal

from vouchline_clinical.facts import PatientProfile
from vouchline_contracts.model import Json, Model
from vouchline_contracts.tools import Digests, Documents, Tool
from vouchline_contracts.views.protocols import ProtocolProposal
from vouchline_workflows.screening.models.artifacts import (
    Decided,
    Erasure,
    LogEntry,
    PatientFetch,
    Search,
    Shortlist,
)


class ReferralNotice(Decided):
    """What a webhook receives. `id` is also the idempotency key."""

    type: Literal["vouchline.referral.made.v1"] = "vouchline.referral.made.v1"
    id: str
    thread_id: str
    source_id: str
    synthetic: bool


class Delivery(Model):
    id: str
    # None when the receiver can't or won't say.
    received: bool | None = None


class TrialQuery(Model):
    profile: PatientProfile
    search: Search


class RecordQuery(Model):
    words: str


class EntryNumber(Model):
    number: int


class RecordLines(Model):
    """Entries of the record as a model is shown them, by number."""

    lines: dict[int, str]


class ChatMessage(Model):
    role: Literal["system", "user", "assistant"]
    content: str


class ChatRequest(Model):
    messages: tuple[ChatMessage, ...]
    reply_schema: Json
    max_tokens: int


class ChatReply(Model):
    content: str
    # Of the request and the reply together; 0 when the server doesn't say.
    tokens: int = 0


class PageToken(Model):
    token: str | None


class StudyPage(Model):
    studies: tuple[Json, ...]
    next_token: str | None
    total: int | None


class SourceId(Model):
    id: str


class Fetched(Model):
    """A record as an import takes it."""

    content: Json


class Exported(Model):
    unavailable: tuple[str, ...]


SEARCH_TRIALS = Tool(
    name="search_trials",
    description="Ranks the catalogue for a minimal profile.",
    input=TrialQuery,
    output=Shortlist,
    roles=("retrieval",),
    permission="trials:search",
    risk="low",
    timeout_seconds=600,
    max_calls=1,
)
SEARCH_RECORD = Tool(
    name="search_record",
    description="Finds entries in the part of a record that a model may see.",
    input=RecordQuery,
    output=RecordLines,
    roles=("eligibility",),
    permission="record:read",
    risk="medium",
    timeout_seconds=30,
    max_calls=2000,
)
READ_RECORD_ENTRY = Tool(
    name="read_record_entry",
    description="Reads one such entry, with the sentences around it.",
    input=EntryNumber,
    output=RecordLines,
    roles=("eligibility",),
    permission="record:read",
    risk="medium",
    timeout_seconds=30,
    max_calls=2000,
)
ASK_MODEL = Tool(
    name="ask_model",
    description="Sends a criterion, with any entries of a record, to the language model.",
    input=ChatRequest,
    output=ChatReply,
    roles=("eligibility", "catalog"),
    permission="model:ask",
    risk="high",
    timeout_seconds=600,
    max_calls=2000,
)
APPEND_SCREENING_LOG = Tool(
    name="append_screening_log",
    description="Records a person's decision and the referrals made, once for each run.",
    input=LogEntry,
    output=LogEntry,
    roles=("governance",),
    permission="screening_log:append",
    risk="high",
    timeout_seconds=30,
    max_calls=1,
    side_effect=True,
    needs="decision",
)
SEND_REFERRALS = Tool(
    name="send_referrals",
    description="Posts an approved run's referrals to the site's webhook.",
    input=ReferralNotice,
    output=Delivery,
    roles=("governance",),
    permission="referrals:send",
    risk="high",
    timeout_seconds=10,
    max_calls=1,
    side_effect=True,
    needs="approval",
)
ASK_RECEIVER = Tool(
    name="ask_receiver",
    description="Asks the webhook whether it has received a run's referrals.",
    input=Delivery,
    output=Delivery,
    roles=("governance",),
    permission="referrals:send",
    risk="low",
    timeout_seconds=5,
    max_calls=1,
)
READ_CHARTS = Tool(
    name="read_charts",
    description="Reads stored records, to tell whose an arriving one is and to merge the two.",
    input=Digests,
    output=Documents,
    roles=("intake",),
    permission="record:read",
    risk="medium",
    timeout_seconds=120,
    max_calls=10_000_000,
)
ERASE_PATIENT = Tool(
    name="erase_patient",
    description="Destroys a patient's key, and with it all that was stored about them.",
    input=Erasure,
    output=Erasure,
    roles=("intake",),
    permission="patients:delete",
    risk="high",
    timeout_seconds=300,
    max_calls=1,
    side_effect=True,
)
PUBLISH_PROTOCOL = Tool(
    name="publish_protocol",
    description="Makes an approved proposal its trial's current version.",
    input=ProtocolProposal,
    output=ProtocolProposal,
    roles=("catalog",),
    permission="protocols:publish",
    risk="high",
    timeout_seconds=120,
    max_calls=1,
    side_effect=True,
    needs="approval",
)
READ_REGISTRY = Tool(
    name="read_registry",
    description="Reads a page of studies from the trial registry.",
    input=PageToken,
    output=StudyPage,
    roles=("catalog",),
    permission="registry:read",
    risk="low",
    timeout_seconds=900,
    max_calls=20_000,
)
LIST_FHIR_GROUP = Tool(
    name="list_fhir_group",
    description="Lists the members of a Group on the site's FHIR server.",
    input=SourceId,
    output=PatientFetch,
    roles=("intake",),
    permission="fhir:read",
    risk="medium",
    timeout_seconds=900,
    max_calls=1,
)
READ_FHIR_RECORD = Tool(
    name="read_fhir_record",
    description="Reads one patient's record from the site's FHIR server.",
    input=SourceId,
    output=Fetched,
    roles=("intake",),
    permission="fhir:read",
    risk="medium",
    timeout_seconds=1800,
    max_calls=1_000_000,
)
EXPORT_FHIR = Tool(
    name="export_fhir",
    description="Asks the site's FHIR server for a bulk export, and downloads it.",
    input=PatientFetch,
    output=Exported,
    roles=("intake",),
    permission="fhir:read",
    risk="high",
    timeout_seconds=86_400,
    max_calls=1,
)
