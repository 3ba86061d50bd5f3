"""`reproduce`: runs a crate's contract anew, and compares the tables."""

import csv
import hashlib
import io
import json
import math
import tempfile
import zipfile
import zlib
from pathlib import Path
from urllib.parse import unquote

from vouchline_contracts.api import RunView
from vouchline_contracts.model import Json
from vouchline_contracts.views.research import Source
from vouchline_sdk.cli import Api, as_json, print_json, run_path, say
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import checked, read_project, text_of
from vouchline_workflows.research.commands import follow, studies
from vouchline_workflows.research.commands.printing import print_research
from vouchline_workflows.research.study.contract import Contract

# Another processor or library changes the last digits of a fit.
RELATIVE, ABSOLUTE = 1e-3, 1e-6
MOST_UNPACKED = 2**31


def reproduce(crate: Path, /) -> int:
    """:param crate: A study's crate, as a zip file."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        entities = _unpack(crate, folder)
        if (folder / "review.yaml").exists():
            raise InputError("A review's crate holds no records. Use `run --fresh` and `compare`.")
        path = folder / "contract.yaml"
        contract = checked(Contract, read_project(path), path)
        _require_own_inputs(contract, folder)
        before = next((folder / "outputs").glob("result.*"), path).read_bytes()
        body = studies.request_for(contract, path) | {"name": "reproduction", "path": str(path)}
    api = Api()
    run = follow.followed(api, api.post(RunView, "/v1/studies", body))
    while comment := _decided_before(run, entities):
        assert run.review
        answer = {"approved": True, "digest": run.review.digest, "comment": comment}
        resumed = api.post(RunView, f"{run_path(run.thread_id)}/resume", answer)
        run = follow.followed(api, resumed)
    if not (run.study and run.study.outputs):
        say("This run didn't get as far as the crate's.")
        print_json(run) if as_json() else print_research(run)
        return 1
    after = follow.delivery_of(api, run).files["result_table"].content
    differing = differing_rows(before, after)
    found = {"thread_id": run.thread_id, "reproduced": not differing, "identical": before == after}
    if as_json():
        print_json(found | {"differing_rows": differing})
    elif differing:
        print(f"Not reproduced: {differing:,} rows differ.")
    else:
        print(f"Reproduced: the tables {'are identical' if before == after else 'agree to 0.1%'}.")
    return 1 if differing else 0


def differing_rows(before: bytes, after: bytes) -> int:
    first, second = _rows(before), _rows(after)
    return sum(not _agree(first.get(gene), second.get(gene)) for gene in first | second)


def _rows(table: bytes) -> dict[str, list[str]]:
    text = text_of(table)
    separator = "\t" if "\t" in text.partition("\n")[0] else ","
    return {row[0]: row[1:] for row in csv.reader(io.StringIO(text), delimiter=separator) if row}


def _agree(first: list[str] | None, second: list[str] | None) -> bool:
    if first is None or second is None:
        return False
    try:
        pairs = [(float(a), float(b)) for a, b in zip(first, second, strict=True) if a != b]
    except ValueError:
        return False
    return all(math.isclose(a, b, rel_tol=RELATIVE, abs_tol=ABSOLUTE) for a, b in pairs)


def _unpack(crate: Path, folder: Path) -> list[Json]:
    try:
        with zipfile.ZipFile(crate) as archive:
            if sum(each.file_size for each in archive.infolist()) > MOST_UNPACKED:
                raise InputError(f"{crate} unpacks to more than 2 GB.")
            entities: list[Json] = json.loads(archive.read("ro-crate-metadata.json"))["@graph"]
            for each in (e for e in entities if "sha256" in e and not e["@id"].startswith("#")):
                name = unquote(each["@id"])
                if hashlib.sha256(archive.read(name)).hexdigest() != each["sha256"]:
                    raise InputError(f"{name} has changed since {crate} was made.")
                archive.extract(name, folder)
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{crate} is no crate of a study that can be read: {error}") from None
    return entities


def _require_own_inputs(contract: Contract, folder: Path) -> None:
    """Someone else's crate must not make us send our own files, or download."""
    if contract.patient_data:
        raise InputError(
            "A crate of patient data holds no inputs. Use `run --fresh` and `compare`."
        )
    named = (
        e
        for each in dict(contract.inputs).values()
        for e in (each if isinstance(each, tuple) else [each])
    )
    for source in (each for each in named if isinstance(each, Source)):
        place = (folder / (source.path or "/")).resolve()
        if not (place.is_relative_to(folder) and place.is_file()) or contract.claims:
            raise InputError("The crate's contract names something that the crate doesn't hold.")


def _decided_before(run: RunView, entities: list[Json]) -> str | None:
    """A gate that asks only what a person approved in the crate is approved again."""
    asking = [each for each in run.gates.values() if each.status == "needs_review"]
    if run.status != "paused_for_human_review" or not asking:
        return None
    # It may ask less: nothing is downloaded now, and no earlier results were seen.
    asked = [
        f"\n{each.status}: {each.check}: {each.message}\n"
        for each in asking[0].findings
        if each.status != "passed"
    ]
    approved = (e for e in entities if e.get("@type") == "AssessAction" and e.get("identifier"))
    earlier = next(
        (e for e in approved if all(line in f"\n{e.get('description')}\n" for line in asked)), None
    )
    if earlier:
        say(f"The crate's {earlier.get('name')} asked the same, and was approved. So is this one.")
    return earlier and f"As in the crate, on {earlier.get('endTime')}." or None
