"""Tells what each file seems to be, by its name and a table's first line."""

import re
from collections import defaultdict

from vouchline_contracts.views.research import ProjectMap
from vouchline_workflows.research.models.artifacts import Listed, Listing

_BY_NAME = {
    "pipelines": r"(?:^|/)(?:snakefile|makefile)$|\.(?:nf|smk|wdl|cwl|r|rmd|qmd|ipynb|py|sh)$",
    "configuration": r"\.(?:ya?ml|toml|ini|cfg|config|json)$",
    "reads": r"\.(?:fastq|fq|bam|cram|sam)$",
    "gene_sets": r"\.gmt$",
    "matrices": r"quant(?:\.genes)?\.sf$|readspergene\.out\.tab$|\.(?:h5ad|mtx)$",
}
_TABLE = re.compile(r"\.(?:[ct]sv|txt|tab|xlsx)$")
_OF_GENES = re.compile(r"""^["#\s]*(?:gene|ensembl|symbol|feature|program:featurecounts)""")
_OF_SAMPLES = re.compile(
    r"\b(?:sample|condition|group|batch|treatment|genotype)(?:_?id)?\b(?![_ ]?\d)"
)


def map_of(listing: Listing) -> ProjectMap:
    found: dict[str | None, list[str]] = defaultdict(list)
    for each in listing.files:
        found[_kind_of(each)].append(each.path)
    others = len(found.pop(None, ())) + listing.left_out
    return ProjectMap.model_validate({**found, "others": others})


def _kind_of(file: Listed) -> str | None:
    name, headings = file.path.lower().removesuffix(".gz"), file.first_line.lower()
    for kind, pattern in _BY_NAME.items():
        if re.search(pattern, name):
            return kind
    if not _TABLE.search(name) or re.search(r"padj|log2?f", headings):
        return None
    if _OF_GENES.search(headings) or re.search(r"count|tpm|fpkm|expression", name):
        return "matrices"
    is_sheet = _OF_SAMPLES.search(headings) or re.search(r"sample|coldata|meta|design|pheno", name)
    return "sheets" if is_sheet else None
