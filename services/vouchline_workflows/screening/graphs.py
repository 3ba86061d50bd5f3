"""The workflows that Vouchline ships. A run pins its graph, so an edit affects new runs only."""

from vouchline_contracts.workflows import Step, Workflow

SCREENING = Workflow(
    name="screening",
    steps=(
        Step(
            name="ingest",
            role="intake",
            reads=("screening_request", "upload"),
            delivers=("record", "facts", "profile", "patient_label"),
        ),
        Step(
            name="retrieve",
            role="retrieval",
            needs=("ingest",),
            reads=("search", "profile"),
            delivers=("shortlist",),
        ),
        Step(
            name="assess",
            role="eligibility",
            needs=("retrieve",),
            reads=("facts", "shortlist", "patient_label", "record"),
            delivers=("assessment",),
        ),
        Step(
            name="verify",
            role="verifier",
            needs=("assess",),
            reads=("record", "shortlist", "assessment"),
            delivers=("verification",),
            verifies=("assess",),
        ),
        Step(
            name="human_review",
            role="review",
            needs=("verify",),
            reads=("assessment", "verification"),
            delivers=("decision",),
            human=True,
        ),
        Step(
            name="finalize",
            role="governance",
            needs=("human_review",),
            reads=("assessment", "verification", "decision"),
            delivers=("log_entry",),
            after_rejection=True,
            side_effect=True,
            idempotent=True,
            max_attempts=5,
        ),
    ),
)

# For a site that has a webhook.
SCREENING_AND_SENDING = Workflow(
    name=SCREENING.name,
    steps=(
        *SCREENING.steps,
        Step(
            name="send_referrals",
            role="governance",
            needs=("finalize",),
            reads=("thread", "patient_label", "decision", "log_entry"),
            side_effect=True,
            idempotent=True,
            backoff_seconds=1,
        ),
    ),
)

ERASURE = Workflow(
    name="erasure",
    steps=(
        Step(name="erase", role="intake", reads=("erasure",), side_effect=True, idempotent=True),
    ),
)

PAIRING = Workflow(
    name="pairing",
    steps=(Step(name="pair_patients", role="intake", reads=("pairing",)),),
)

PATIENT_IMPORT = Workflow(
    name="patient_import",
    steps=(
        Step(name="register_patients", role="intake", reads=("upload",), delivers=("receipts",)),
    ),
)

TRIAL_IMPORT = Workflow(
    name="trial_import",
    steps=(
        Step(
            name="register_trials", role="catalog", reads=("trial_upload",), delivers=("receipts",)
        ),
        Step(name="index_trials", role="retrieval", needs=("register_trials",)),
    ),
)

PROTOCOL = Workflow(
    name="protocol",
    steps=(
        Step(
            name="compile_protocol",
            role="catalog",
            reads=("protocol_draft",),
            delivers=("protocol_proposal",),
        ),
        Step(
            name="human_review",
            role="review",
            needs=("compile_protocol",),
            reads=("protocol_proposal",),
            delivers=("decision",),
            human=True,
        ),
        Step(
            name="publish_protocol",
            role="catalog",
            needs=("human_review",),
            reads=("protocol_proposal",),
            side_effect=True,
            idempotent=True,
        ),
    ),
)

_TWO_DAYS = 2 * 24 * 3600

TRIAL_SYNC = Workflow(
    name="trial_sync",
    steps=(
        Step(
            name="sync_trials",
            role="catalog",
            reads=("trial_sync",),
            deadline_seconds=_TWO_DAYS,
            backoff_seconds=2,
        ),
        Step(name="index_trials", role="retrieval", needs=("sync_trials",)),
    ),
).in_background()

PATIENT_FETCH = Workflow(
    name="patient_fetch",
    steps=(
        Step(
            name="fetch_patients",
            role="intake",
            reads=("patient_fetch",),
            delivers=("receipts",),
            deadline_seconds=_TWO_DAYS,
            backoff_seconds=2,
        ),
    ),
).in_background()
