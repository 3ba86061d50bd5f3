"""Checks what a contract says of its dataset against GEO's series matrix or SOFT file."""

import re
from collections import defaultdict

from vouchline_contracts.views.study import Dataset, DatasetRecord
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import text_of
from vouchline_workflows.research.tables import unpacked


def record_of(said: Dataset, geo: tuple[str, bytes] | None) -> DatasetRecord:
    if geo is None:
        return DatasetRecord(dataset=said)
    name, content = geo
    try:
        fields = _fields(content)
    except InputError as error:
        return DatasetRecord(dataset=said, differences=(f"{name}: {error}.",))
    if not fields["series_geo_accession"]:
        return DatasetRecord(dataset=said, differences=(f"{name} is no GEO series record.",))
    accession, articles = fields["series_geo_accession"][0], fields["series_pubmed_id"]
    differences = []
    if said.accession and said.accession.upper() != accession.upper():
        differences.append(f"The contract names {said.accession}, but {name} is {accession}'s.")
    cited = re.findall(r"(?i)(?:pmid|pubmed)\D{0,3}(\d+)", said.citation or "")
    if cited and articles and not {*cited} & {*articles}:
        differences.append(f"The contract cites PMID {cited[0]}, and GEO PMID {articles[0]}.")
    known = {
        "accession": said.accession or accession,
        "design": said.design or " ".join(fields["series_overall_design"]) or None,
        "citation": said.citation or ", ".join(f"PMID {each}" for each in articles) or None,
    }
    return DatasetRecord(
        dataset=said.model_copy(update=known),
        checked_against=name,
        title=" ".join(fields["series_title"]),
        organisms=tuple(
            dict.fromkeys(fields["sample_organism_ch1"] + fields["series_sample_organism"])
        ),
        samples=tuple(
            " ".join(fields["series_sample_id"] + fields["sample_geo_accession"]).split()
        ),
        differences=tuple(differences),
    )


def _fields(content: bytes) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = defaultdict(list)
    for key, values in re.findall(r"(?m)^!(\w+)(?:\t| = )(.*)", text_of(unpacked(content))):
        fields[key.lower()] += filter(None, (each.strip(' "') for each in values.split("\t")))
    return fields
