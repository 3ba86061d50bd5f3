"""Which code made a rule or an assessment. What other code made is made anew."""

from vouchline_workflows.screening.source_digest import source_digest

COMPILER_VERSION = source_digest(
    "vouchline_workflows.screening.roles.catalog.domain",
    "vouchline_workflows.screening.roles.catalog.corrections",
    "vouchline_workflows.screening.accounting",
)
READER_VERSION = source_digest(
    "vouchline_workflows.screening.roles.intake.domain",
    "vouchline_workflows.screening.roles.eligibility.domain",
    "vouchline_workflows.screening.roles.eligibility.open_verdicts",
    "vouchline_clinical.terms",
)
