"""What studies and literature reviews add to the review service."""

from pathlib import Path

from vouchline_contracts.api import RunView
from vouchline_contracts.model import Json, Model
from vouchline_contracts.runs import Review, Run
from vouchline_sdk.pages import PageRequest
from vouchline_sdk.review import Caller, Documents, Extension, Hooks, KnownRun
from vouchline_workflows.research.api import literature as literature_api
from vouchline_workflows.research.api import studies as studies_api
from vouchline_workflows.research.literature.graph import LITERATURE
from vouchline_workflows.research.pages import literature, outputs
from vouchline_workflows.research.review.ledgers import Ledgers
from vouchline_workflows.research.review.record_screening import RecordScreening
from vouchline_workflows.research.review.reviews import Reviews
from vouchline_workflows.research.review.studies import Studies
from vouchline_workflows.research.study.graph import STUDY


class _ResearchHooks(Hooks):
    is_project = True

    async def page_values(self, page: PageRequest, run: KnownRun, view: RunView) -> Json:
        studies = self.context.of(Studies)
        return {"previews": view.study and (await studies.previews(run, page.caller)).gates}

    def measures(self, view: RunView) -> Json:
        findings = (each for gate in view.gates.values() for each in gate.findings)
        faults = [each.check for each in findings if each.status != "passed"]
        in_citations = sum(map(faults.count, ("citations", "quotes")))
        return {
            "citation_errors": in_citations if view.gates else None,
            "parameter_errors": sum(map(faults.count, ("parameters", "formula", "contrast"))),
            "result_digest": view.research and view.research.result_digest,
        }


class StudyHooks(_ResearchHooks):
    page = "study_run.html"

    async def fields(self, run: KnownRun, documents: Documents, caller: Caller) -> Json:
        return await self.context.of(Studies).fields(run.state) if run.state else {}


class LiteratureHooks(_ResearchHooks):
    page = "literature_run.html"

    async def fields(self, run: KnownRun, documents: Documents, caller: Caller) -> Json:
        return await self.context.of(Reviews).fields(run.state) if run.state else {}

    async def result_of(self, run: Run, pause: Review) -> Model | None:
        return await self.context.of(RecordScreening).handed_over(run, pause)

    async def on_approved(self, run: KnownRun, caller: Caller) -> None:
        await self.context.of(Ledgers).catch_up(run, caller)


EXTENSION = Extension(
    workflows={STUDY: StudyHooks, LITERATURE: LiteratureHooks},
    routes=[studies_api.router, literature_api.router],
    pages=[outputs.router, literature.router],
    templates=Path(__file__).parent / "pages" / "templates",
    words={
        "qc_report": "QC report",
        "ris": "RIS",
        "bibtex": "BibTeX",
        "csv": "CSV",
        "pubmed": "PubMed",
        "europepmc": "Europe PMC",
        "openalex": "OpenAlex",
    },
)
