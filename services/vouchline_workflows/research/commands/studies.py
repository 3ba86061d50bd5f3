"""Makes a request of a delivery contract, and erases a study."""

from itertools import islice
from pathlib import Path

from vouchline_contracts.model import Json
from vouchline_contracts.views.research import Source
from vouchline_sdk.cli import Api, print_result, quoted
from vouchline_workflows.research.commands import folders
from vouchline_workflows.research.study.contract import Contract

_BY_GENE = ("quant.genes.sf*", "*.genes.results*")
_BY_TRANSCRIPT = ("quant.sf*", "abundance.tsv*", "*.isoforms.results*")


def request_for(contract: Contract, path: Path) -> Json:
    folder, inputs = path.parent, contract.inputs
    kinds: tuple[str, ...] = (
        _BY_TRANSCRIPT + _BY_GENE if inputs.transcript_map else _BY_GENE + _BY_TRANSCRIPT
    )
    kinds += ("*ReadsPerGene.out.tab*",)
    tables = [e for one in inputs.expression_matrix for e in folders.expanded(folder, one, kinds)]
    inputs = inputs.model_copy(update={"expression_matrix": tuple(tables)})
    named = [each for each in dict(inputs).values() if isinstance(each, Source)] + tables
    found = {
        "checksums": inputs.checksums or tuple(folders.checksum_files(folder, named)),
        "geo_record": inputs.geo_record or _geo_record(folder, contract.dataset.accession),
    }
    inputs = inputs.model_copy(update=found)
    cited = [each.citation.source for each in contract.claims if each.citation]
    sources = [each for each in (*named, *inputs.checksums, inputs.geo_record, *cited) if each]
    outputs = places_of(contract, path)
    folders.require_apart(path, sources, outputs)
    return {
        "contract": contract.model_copy(update={"inputs": inputs}).model_dump(mode="json"),
        "files": [each.model_dump() for each in folders.uploads(folder, sources)],
        "listing": folders.listing_of(folder, outputs.values()).model_dump(),
    }


def places_of(contract: Contract, path: Path) -> dict[str, Path]:
    endings = {"enrichment_table": "enrichment.tsv", "methods": "methods.txt", "crate": "crate.zip"}
    outputs = contract.outputs
    return folders.output_places(path, dict(outputs), outputs.result_table, endings)


def _geo_record(folder: Path, accession: str | None) -> Source | None:
    names = (f"{accession}_series_matrix.txt", f"{accession}_family.soft")
    found = (
        e
        for e in islice(folders.walk(folder), folders.MOST_WALKED)
        if Path(e).name.removesuffix(".gz") in names
    )
    return next((Source(path=each) for each in found), None) if accession else None


def erase(thread: str, /) -> None:
    answer = Api().call("DELETE", f"/v1/studies/{quoted(thread)}")
    print_result(answer, "Erased. Replace your backups of the keys.")
