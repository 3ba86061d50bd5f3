"""Templates, and the words and formats that all of them share."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

import jinja2

from vouchline_contracts.views.rule_text import describe
from vouchline_services.review import extras
from vouchline_workflows.screening.models.assessments import in_reading_order
from vouchline_workflows.team.models.states import outcome_of, state_of
from vouchline_workflows.team.pages.graphs import graph_of

PAGE_SIZE = 50
_HERE = Path(__file__).parent
_WORDS = {
    "needs_information": "Needs information",
    "paused_for_human_review": "Awaiting review",
    "needs_visit": "Needs a visit",
    "stale": "Too old",
    "ambiguous": "Unclear",
    "not_understood": "Read it yourself",
    "unchanged": "Unchanged since decided",
    "stuck": "Blocked or failed",
    "qc_report": "QC report",
    "ris": "RIS",
    "bibtex": "BibTeX",
    "csv": "CSV",
    "pubmed": "PubMed",
    "europepmc": "Europe PMC",
    "openalex": "OpenAlex",
}


def words(code: str | None) -> str:
    return _WORDS.get(code or "") or (code or "").replace("_", " ").capitalize()


def _moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _static_version() -> str:
    content = b"".join(each.read_bytes() for each in sorted((_HERE / "static").iterdir()))
    return hashlib.sha256(content).hexdigest()[:8]


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
)
TEMPLATES.filters |= {
    "words": words,
    "in_reading_order": in_reading_order,
    "english": describe,
    "moment": _moment,
    "counted": _counted,
    "numbered": lambda items: list(enumerate(items)),
    "number": "{:,}".format,
}
TEMPLATES.globals |= {"static_version": _static_version(), "page_size": PAGE_SIZE}
TEMPLATES.globals |= {"is_running": extras.is_running, "graph_of": graph_of, "state_of": state_of}
TEMPLATES.globals["outcome_of"] = outcome_of
