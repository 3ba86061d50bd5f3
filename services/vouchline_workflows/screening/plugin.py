"""Declares screening: its roles, what they store, and who may do what."""

from pathlib import Path

from vouchline_contracts.topology import READ_WRITE, REQUEST_PREFIX
from vouchline_sdk import Artifact, Grants, Permission, Plugin, Role
from vouchline_workflows.screening.commands import COMMANDS

SCREENING_SUBJECT = f"{REQUEST_PREFIX}screening.v1"
_HERE = "vouchline_workflows.screening"
_VIEWS = "vouchline_contracts.views"
_FHIR = "vouchline_clinical.sources.settings"
# Each role that screens says there which code and terms it runs, since screenings depend on that.
_VERSIONS = {"store.running_versions": "SELECT, INSERT, UPDATE"}

_ARTIFACTS = {
    "screening_request": Artifact(f"{_HERE}.models.artifacts:ScreeningRequest"),
    "search": Artifact(f"{_HERE}.models.artifacts:Search"),
    "upload": Artifact(f"{_HERE}.models.artifacts:Upload", bulky=True),
    "trial_upload": Artifact(f"{_HERE}.models.artifacts:TrialUpload", public=True, bulky=True),
    "receipts": Artifact(f"{_HERE}.models.artifacts:Receipts", public=True, bulky=True),
    "patient_label": Artifact("vouchline_clinical.records:PatientLabel"),
    "erasure": Artifact(f"{_HERE}.models.artifacts:Erasure", public=True),
    "pairing": Artifact(f"{_HERE}.models.artifacts:Pairing", public=True),
    "record": Artifact("vouchline_clinical.records:PatientRecord", bulky=True),
    "facts": Artifact("vouchline_clinical.facts:PatientFacts", bulky=True),
    "profile": Artifact("vouchline_clinical.facts:PatientProfile"),
    "trial": Artifact(f"{_VIEWS}.trials:Trial", public=True, cached=True),
    "criteria": Artifact(f"{_VIEWS}.rules:CompiledCriteria", public=True, cached=True),
    "shortlist": Artifact(f"{_HERE}.models.artifacts:Shortlist"),
    "assessment": Artifact(f"{_HERE}.models.assessments:Assessment"),
    "verification": Artifact(f"{_VIEWS}.assessments:Verification"),
    "log_entry": Artifact(f"{_HERE}.models.artifacts:LogEntry"),
    "trial_sync": Artifact(f"{_HERE}.models.artifacts:TrialSync", public=True),
    "patient_fetch": Artifact(f"{_HERE}.models.artifacts:PatientFetch"),
    "corrections": Artifact(f"{_VIEWS}.protocols:Corrections", public=True),
    "protocol_draft": Artifact(f"{_HERE}.models.protocols:ProtocolDraft", public=True),
    "protocol_proposal": Artifact(f"{_VIEWS}.protocols:ProtocolProposal", public=True),
}

_ROLES = (
    Role(
        name="intake",
        serve=f"{_HERE}.roles.intake.app:serve",
        reads=("screening_request", "upload", "erasure", "pairing", "patient_fetch"),
        writes=("record", "facts", "profile", "patient_label", "receipts"),
        own_tables=READ_WRITE,
        views=("review.unclaimed_v1",),
        tables=_VERSIONS,
        keys="SELECT, INSERT, UPDATE (belongs_to), DELETE",
        permissions=("record:read", "patients:delete", "fhir:read"),
        background=True,
        mounts=("fhir",),
        settings=(f"{_FHIR}:FhirSettings",),
    ),
    Role(
        name="catalog",
        serve=f"{_HERE}.roles.catalog.app:serve",
        reads=("trial_upload", "protocol_draft", "trial_sync"),
        writes=("trial", "criteria", "corrections", "protocol_proposal", "receipts"),
        own_tables=READ_WRITE,
        tables=_VERSIONS,
        keys=None,
        permissions=("protocols:publish", "registry:read", "model:ask"),
        background=True,
        scans=True,
        settings=(f"{_HERE}.settings:RegistrySettings", f"{_HERE}.settings:ModelSettings"),
    ),
    Role(
        name="retrieval",
        serve=f"{_HERE}.roles.retrieval.app:serve",
        reads=("search", "profile", "trial"),
        writes=("shortlist",),
        views=("catalog.trials_v1", "catalog.recruiting_sites_v1", "catalog.recompiling_v1"),
        tables=_VERSIONS,
        permissions=("trials:search",),
        background=True,
        settings=(f"{_HERE}.settings:RankingSettings",),
        caches={"VOUCHLINE_INDEX_DIR": "index"},
        # Its products are small, and idle BLAS threads spin.
        environment={"OPENBLAS_NUM_THREADS": "1"},
    ),
    Role(
        name="eligibility",
        serve=f"{_HERE}.roles.eligibility.app:serve",
        reads=("facts", "patient_label", "record", "shortlist", "trial", "criteria"),
        writes=("assessment",),
        tables=_VERSIONS,
        permissions=("record:read", "model:ask"),
        settings=(f"{_HERE}.settings:ModelSettings",),
        background=True,
    ),
    Role(
        name="verifier",
        serve=f"{_HERE}.roles.verifier.app:serve",
        reads=("record", "shortlist", "criteria", "assessment"),
        writes=("verification",),
        tables=_VERSIONS,
        permissions=("record:read",),
        background=True,
    ),
    Role(
        name="governance",
        serve=f"{_HERE}.roles.governance.app:serve",
        reads=("assessment", "verification", "decision", "thread", "patient_label"),
        writes=("log_entry",),
        own_tables="SELECT, INSERT",
        views=("intake.patients_v1", "intake.duplicate_chains_v1"),
        permissions=("screening_log:append", "referrals:send"),
        settings=(f"{_HERE}.settings:WebhookSettings",),
        background=True,
    ),
)

_FOR_REVIEW = Grants(
    reads=(
        *("patient_label", "record", "shortlist", "assessment", "verification", "log_entry"),
        *("receipts", "trial", "criteria", "corrections", "protocol_proposal"),
    ),
    writes=(
        *("screening_request", "search", "upload", "erasure", "pairing"),
        *("trial_upload", "protocol_draft", "trial_sync", "patient_fetch"),
    ),
    views=(
        *("intake.patients_v1", "intake.merged_v1", "intake.duplicates_v1"),
        "intake.duplicate_chains_v1",
        *("catalog.trials_v1", "catalog.versions_v1", "catalog.syncs_v1"),
        "governance.screening_log_v1",
    ),
    tables=_VERSIONS,
    settings=(
        f"{_FHIR}:FhirAddress",
        f"{_HERE}.settings:WebhookAddress",
        f"{_HERE}.settings:ModelName",
    ),
)

PLUGIN = Plugin(
    name="screening",
    order=10,
    roles=_ROLES,
    artifacts=_ARTIFACTS,
    grants={"review": _FOR_REVIEW},
    permissions={
        "screen": Permission(("requester", "reviewer"), within_scope=True),
        "send": Permission(("reviewer",), within_scope=True),
        "import": Permission(("reviewer",)),
        "publish": Permission(("reviewer",)),
    },
    schemas={"webhook": f"{_HERE}.tools:ReferralNotice"},
    migrations=Path(__file__).with_name("migrations"),
    key_owners={"intake.patients": "patient_id"},
    site_folders={"terms": "vouchline_clinical.site_terms:site_terms_dir"},
    commands=COMMANDS,
    run_hooks=dict.fromkeys(("screening", "protocol"), f"{_HERE}.commands.hooks:ScreeningHooks"),
    extension=f"{_HERE}.extension:EXTENSION",
)
