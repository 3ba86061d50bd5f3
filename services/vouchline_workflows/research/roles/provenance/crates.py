"""Writes a Workflow Run RO-Crate."""

import hashlib
import mimetypes
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote

from rocrate.model import ContextEntity, Entity
from rocrate.rocrate import ROCrate

from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.model import Json
from vouchline_contracts.views.research import Taken
from vouchline_workflows.research.models.artifacts import GateVerdict, doubts_digest

PROFILES = {
    "https://w3id.org/ro/wfrun/process/0.5": "Process Run Crate",
    "https://w3id.org/ro/wfrun/workflow/0.5": "Workflow Run Crate",
    "https://w3id.org/workflowhub/workflow-ro-crate/1.0": "Workflow RO-Crate",
}
_TERMS = "https://w3id.org/ro/terms/workflow-run/context"
_FORMATS = {
    ".tsv": "text/tab-separated-values",
    ".yaml": "application/yaml",
    ".gz": "application/gzip",
}
GateOutcome = tuple[GateVerdict, ReviewDecision | None]


@dataclass(frozen=True)
class CrateContents:
    title: str
    licence: str | None
    # The user's file, naming the inputs where the crate has them. It is the crate's workflow.
    workflow: tuple[str, bytes]
    # By their places in the crate. Without content, a file is only described.
    inputs: Mapping[str, tuple[Taken, bytes | None]]
    outputs: Mapping[str, tuple[str, bytes]]
    parameters: Mapping[str, str]
    versions: Mapping[str, str]
    gates: Sequence[GateOutcome]


def crate_of(what: CrateContents) -> bytes:
    # The profiles build on this version.
    crate = ROCrate(version="1.1")
    crate.metadata.extra_contexts.append(_TERMS)

    def add(identifier: str, kind: str, /, **properties: object) -> Entity:
        return crate.add(ContextEntity(crate, identifier, {"@type": kind} | properties))

    def slot(name: str, kind: str) -> Entity:
        return add(f"#parameter-{name}", "FormalParameter", name=name, additionalType=kind)

    crate.name, crate.description = what.title, "A run of Vouchline that passed its three gates."
    crate.license = what.licence or "No licence was given."
    profiles = [
        add(url, "CreativeWork", name=name, version=url.rpartition("/")[2])
        for url, name in PROFILES.items()
    ]
    crate.root_dataset["conformsTo"] = profiles
    crate.metadata.append_to("conformsTo", profiles[-1])
    objects, results = [], []
    for path, (taken, content) in what.inputs.items():
        about = {"name": taken.source, "sha256": taken.sha256, "contentSize": str(taken.size)}
        about |= {"version": taken.version, "dateModified": taken.date}
        about["description"] = " ".join(taken.log)
        file = (
            add(f"#{path}", "File", **about)
            if content is None
            else _file(crate, path, content, about)
        )
        file["exampleOfWork"] = slot(taken.slot, "File")
        objects.append(file)
    for name, value in what.parameters.items():
        objects.append(
            add(
                f"#value-{name}",
                "PropertyValue",
                name=name,
                value=value,
                exampleOfWork=slot(name, "Text"),
            )
        )
    for name, (path, content) in what.outputs.items():
        results.append(_file(crate, path, content, {"name": name}))
        results[-1]["exampleOfWork"] = slot(name, "File")
    workflow = _file(crate, *what.workflow, {"name": what.title})
    workflow.properties()["@type"] = ["File", "SoftwareSourceCode", "ComputationalWorkflow"]
    workflow["programmingLanguage"] = add(
        "#vouchline", "ComputerLanguage", name="Vouchline", version=version("vouchline")
    )
    workflow["softwareRequirements"] = [
        add(f"#software-{name}", "SoftwareApplication", name=name, softwareVersion=number)
        for name, number in what.versions.items()
    ]
    for side, files in (("input", objects), ("output", results)):
        workflow[side] = [
            *{each["exampleOfWork"].id: each["exampleOfWork"] for each in files}.values()
        ]
    crate.root_dataset["mainEntity"] = workflow
    times = (taken.taken_at for taken, _ in what.inputs.values())
    now = datetime.now(UTC).replace(microsecond=0)
    run = add(
        "#run",
        "CreateAction",
        name=f"The run of {what.title}",
        instrument=workflow,
        object=objects,
        result=results,
        startTime=min(times, default=now).isoformat(),
        endTime=now.isoformat(),
        actionStatus={"@id": "http://schema.org/CompletedActionStatus"},
    )
    mentions = [run]
    for number, (verdict, decision) in enumerate(what.gates, 1):
        about = _of_gate(verdict, decision)
        if decision:
            about["agent"] = add(
                f"#person-{decision.reviewer}", "Person", name=decision.reviewer_name
            )
        mentions.append(add(f"#gate-{number}", "AssessAction", object=run, **about))
    crate.root_dataset["mentions"] = mentions
    return _zipped(crate)


def _zipped(crate: ROCrate) -> bytes:
    """The library's own zip names a file by its id, in which an é is %C3%A9."""
    saved = BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for entity in (*crate.data_entities, *crate.default_entities):
            if content := b"".join(chunk for _, chunk in entity.stream()):
                with archive.open(unquote(entity.id), "w") as member:
                    member.write(content)
    return saved.getvalue()


def _file(crate: ROCrate, path: str, content: bytes, about: Json) -> Entity:
    kind = _FORMATS.get(Path(path).suffix) or mimetypes.guess_type(path)[0] or "text/plain"
    known = {"sha256": hashlib.sha256(content).hexdigest(), "contentSize": str(len(content))}
    return crate.add_file(
        BytesIO(content), path, properties=known | {"encodingFormat": kind} | about
    )


def _of_gate(verdict: GateVerdict, decision: ReviewDecision | None) -> Json:
    lines = [f"{each.status}: {each.check}: {each.message}" for each in verdict.findings]
    about: Json = {"name": f"{verdict.gate} gate", "description": "\n".join(lines)}
    if decision:
        about["identifier"] = doubts_digest(verdict.findings)
        about["endTime"] = decision.decided_at.isoformat()
        about["disambiguatingDescription"] = f"Approved. {decision.comment}".strip()
    return about
