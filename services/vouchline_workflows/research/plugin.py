"""Declares studies and literature reviews, which share their roles."""

from dataclasses import replace
from pathlib import Path

from vouchline_sdk import Artifact, Grants, Packages, Permission, Plugin, Role
from vouchline_workflows.research.commands import COMMANDS

_HERE = "vouchline_workflows.research"
_VIEWS = "vouchline_contracts.views"

_ARTIFACTS = {
    "origin": Artifact(f"{_HERE}.models.artifacts:Origin"),
    "file": Artifact(f"{_HERE}.models.artifacts:StoredFile", bulky=True),
    "download": Artifact(f"{_HERE}.models.artifacts:Download", bulky=True),
    "sources": Artifact(f"{_HERE}.models.artifacts:Sources"),
    "manifest": Artifact(f"{_VIEWS}.research:Manifest"),
    "listing": Artifact(f"{_HERE}.models.artifacts:Listing"),
    "project_map": Artifact(f"{_VIEWS}.research:ProjectMap"),
    "verdict": Artifact(f"{_HERE}.models.artifacts:GateVerdict"),
    "delivery": Artifact(f"{_HERE}.models.artifacts:Delivery", bulky=True),
    "contract": Artifact(f"{_HERE}.study.artifacts:PinnedContract"),
    "data_spec": Artifact(f"{_HERE}.study.artifacts:DataSpec"),
    "method_spec": Artifact(f"{_HERE}.study.artifacts:MethodSpec"),
    "claims_spec": Artifact(f"{_HERE}.study.artifacts:ClaimsSpec"),
    "checks_spec": Artifact(f"{_HERE}.study.artifacts:ChecksSpec"),
    "dataset_record": Artifact(f"{_VIEWS}.study:DatasetRecord"),
    "prepared": Artifact(f"{_HERE}.study.artifacts:Prepared", bulky=True),
    "analysis_plan": Artifact(f"{_HERE}.study.artifacts:AnalysisPlan"),
    "fit": Artifact(f"{_HERE}.study.artifacts:Fit", bulky=True),
    "interpretation": Artifact(f"{_HERE}.study.artifacts:Interpretation"),
    "review_protocol": Artifact(f"{_HERE}.literature.artifacts:PinnedProtocol"),
    "strategy_spec": Artifact(f"{_HERE}.literature.artifacts:StrategySpec"),
    "exports_spec": Artifact(f"{_HERE}.literature.artifacts:ExportsSpec"),
    "access_spec": Artifact(f"{_HERE}.literature.artifacts:AccessSpec"),
    "assertions": Artifact(f"{_HERE}.literature.artifacts:AssertionsSpec"),
    "strategy": Artifact(f"{_VIEWS}.literature:Strategy"),
    "harvest": Artifact(f"{_HERE}.literature.artifacts:Harvest", bulky=True),
    "library": Artifact(f"{_HERE}.literature.artifacts:Library", bulky=True),
    "retrievals": Artifact(f"{_HERE}.literature.artifacts:Retrievals"),
    "readings": Artifact(f"{_HERE}.literature.artifacts:Readings", bulky=True),
    "extraction": Artifact(f"{_HERE}.literature.artifacts:Extraction"),
    "synthesis": Artifact(f"{_HERE}.literature.artifacts:Synthesis"),
    "ledger": Artifact(f"{_HERE}.literature.judgements:Ledger"),
    "judgements": Artifact(f"{_HERE}.literature.judgements:Judgements"),
}


def restricted(role: str) -> str:
    """The role's twin that is set aside for patient data."""
    return f"restricted_{role}"


def _role(
    name: str,
    reads: tuple[str, ...],
    writes: tuple[str, ...],
    *permissions: str,
    settings: tuple[str, ...] = (),
) -> Role:
    return Role(
        name=name,
        serve=f"{_HERE}.roles.{name}.app:serve",
        reads=reads,
        writes=writes,
        permissions=permissions,
        settings=settings,
        extra="research",
        patient_data=False,
        packages=Packages("research", module="pydeseq2"),
        environment={"OPENBLAS_NUM_THREADS": "1"},
    )


def _twin(role: Role) -> Role:
    """It has no permission to reach anything outside."""
    name = restricted(role.name)
    return replace(
        role, name=name, permissions=(), settings=(), extra="restricted", patient_data=True
    )


_FILES = ("manifest", "file", "download")
_ANALYSIS = ("prepared", "analysis_plan", "fit")
_EVIDENCE = ("strategy", "library", "readings", "extraction", "synthesis")
_ROLES = (
    _role(
        "librarian",
        (
            *("data_spec", "strategy_spec", "exports_spec", "assertions"),
            *("harvest", "retrievals", "judgements", *_FILES),
        ),
        ("dataset_record", *_EVIDENCE),
    ),
    _role(
        "connector",
        ("sources", "file", "strategy", "decision", "access_spec", "library", "judgements"),
        ("manifest", "download", "harvest", "retrievals"),
        *("files:download", "literature:read"),
        settings=(f"{_HERE}.settings:DownloadSettings", f"{_HERE}.settings:LiteratureSettings"),
    ),
    _role("explorer", ("listing",), ("project_map",)),
    _role("pipeline", ("data_spec", "method_spec", *_FILES), _ANALYSIS),
    _role("omics", ("claims_spec", *_FILES, *_ANALYSIS), ("interpretation",)),
    _role(
        "method_reviewer",
        (
            *("data_spec", "method_spec", "checks_spec", "dataset_record", *_FILES, *_ANALYSIS),
            *("interpretation", "delivery", "judgements", *_EVIDENCE),
        ),
        ("verdict",),
    ),
    _role(
        "provenance",
        (
            *("contract", "dataset_record", "interpretation", "verdict", "decision", *_FILES),
            *(*_ANALYSIS, "review_protocol", "strategy", "library", "judgements", "synthesis"),
        ),
        ("delivery",),
    ),
)

_FOR_REVIEW = Grants(
    reads=(
        *("project_map", "manifest", "dataset_record", "verdict", "interpretation", "delivery"),
        *_EVIDENCE,
    ),
    writes=(
        *("origin", "file", "sources", "listing", "contract"),
        *("data_spec", "method_spec", "claims_spec", "checks_spec"),
        *("review_protocol", "strategy_spec", "exports_spec", "access_spec", "assertions"),
        *("ledger", "judgements"),
    ),
)

PLUGIN = Plugin(
    name="research",
    order=40,
    roles=(*_ROLES, *map(_twin, _ROLES)),
    artifacts=_ARTIFACTS,
    grants={"review": _FOR_REVIEW},
    permissions={"research": Permission(("reviewer",)), "fetch": Permission(("reviewer",))},
    migrations=Path(__file__).with_name("migrations"),
    commands=COMMANDS,
    run_hooks={
        "study": f"{_HERE}.commands.hooks:StudyHooks",
        "literature": f"{_HERE}.commands.hooks:LiteratureHooks",
    },
    optional_modules=("bibtexparser", "openpyxl", "pylatexenc", "pypdf", "rapidfuzz"),
    extension=f"{_HERE}.extension:EXTENSION",
)
