"""Research's parts of the review service, wired together once."""

from vouchline_sdk.review import AppContext
from vouchline_workflows.research.review.ledgers import Ledgers
from vouchline_workflows.research.review.record_screening import RecordScreening
from vouchline_workflows.research.review.reviews import Reviews
from vouchline_workflows.research.review.studies import Studies


class Research:
    def __init__(self, context: AppContext) -> None:
        ledgers = Ledgers(context.service, context.runs, context.projects)
        self.record_screening = RecordScreening(context.artifacts, ledgers)
        self.reviews = Reviews(context.artifacts, context.projects, ledgers, self.record_screening)
        self.studies = Studies(context.artifacts, context.projects)
