"""Which organism a name or a list of gene ids points at."""

import re
from collections.abc import Sequence

# Other names, and the shape of its gene ids.
_KNOWN = {
    "Homo sapiens": ("human|hsa|hs|9606|grch3\\d|hg\\d+", r"ENSG\d{11}"),
    "Mus musculus": ("mouse|mice|murine|mmu|mm|10090|grcm3\\d|mm\\d+", r"ENSMUSG\d{11}"),
    "Rattus norvegicus": ("rat|rno|10116", r"ENSRNOG\d{11}"),
    "Drosophila melanogaster": ("fly|fruitfly|drosophila|dme|dmel|7227", r"FBgn\d{7}"),
    "Danio rerio": ("zebrafish|dre|7955", r"ENSDARG\d{11}"),
    "Caenorhabditis elegans": ("worm|nematode|cel|6239", r"WBGene\d{8}"),
    "Arabidopsis thaliana": ("arabidopsis|ath|3702", r"AT[1-5CM]G\d{5}"),
    "Saccharomyces cerevisiae": ("yeast|buddingyeast|sce|4932", r"Y[A-P][LR]\d{3}[CW]"),
    "Sus scrofa": ("pig|9823", r"ENSSSCG\d{11}"),
    "Bos taurus": ("cow|cattle|bovine|9913", r"ENSBTAG\d{11}"),
    "Gallus gallus": ("chicken|9031", r"ENSGALG\d{11}"),
}
_RODENTS = ("Mus musculus", "Rattus norvegicus")
_ENOUGH_SYMBOLS = 500


def organism_named(name: str) -> str | None:
    plain = re.sub(r"[\W_]+", "", name.lower())
    for latin, (others, _) in _KNOWN.items():
        genus, species = latin.lower().split()
        if re.fullmatch(f"{others}|(?:{genus}|{genus[0]}){species}.*", plain):
            return latin
    return None


def organism_of_ids(genes: Sequence[str]) -> str | None:
    sample = genes[:: len(genes) // 2000 + 1]
    for latin, (_, shape) in _KNOWN.items():
        if sum(map(bool, map(re.compile(shape).match, sample))) > len(sample) / 2:
            return latin
    return None


def symbols_speak_against(organism: str, genes: Sequence[str]) -> str | None:
    """Human symbols are in capitals, and rodents' begin with one. Made-up names are neither."""
    stems = {re.sub(r"\d.*", "", each) for each in genes if re.match(r"[A-Za-z]{3}", each)}
    capitals = sum(map(str.isupper, stems))
    if len(stems) < _ENOUGH_SYMBOLS:
        return None
    if organism == "Homo sapiens" and capitals < len(stems) / 4:
        return "a mouse's or a rat's"
    return "a human's" if organism in _RODENTS and capitals > len(stems) * 3 / 4 else None
