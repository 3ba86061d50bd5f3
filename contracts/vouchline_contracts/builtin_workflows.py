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
            max_attempts=5,
        ),
    ),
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

BUILTIN_WORKFLOWS = (SCREENING, PATIENT_IMPORT, TRIAL_IMPORT)
