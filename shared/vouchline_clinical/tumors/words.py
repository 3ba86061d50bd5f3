"""The words of the notation. Symbols count only in capitals: eGFR is a kidney's, and met a verb."""

import re

FAMILIES = {
    "HR": ("ER", "PR"),
    "RAS": ("KRAS", "NRAS"),
    "BRCA": ("BRCA1", "BRCA2"),
    "IDH": ("IDH1", "IDH2"),
    "NTRK": ("NTRK1", "NTRK2", "NTRK3"),
    "FGFR": ("FGFR1", "FGFR2", "FGFR3", "FGFR4"),
}
_GENES_BY_CHANGE = {
    "mutation": """EGFR KRAS NRAS HRAS RAS
        BRAF BRCA BRCA1 BRCA2 PALB2 ATM CHEK2 PIK3CA AKT1 ESR1 IDH
        IDH1 IDH2 FLT3 NPM1 TP53 STK11 KEAP1 PDGFRA JAK2 CALR MPL POLE EZH2 NF1 VHL BAP1 ARID1A TERT
        CTNNB1 SMARCA4 MAP2K1 GNAQ GNA11 SF3B1 ASXL1 RUNX1 DNMT3A TET2 MYD88 CDK12 RAD51C RAD51D""",
    "fusion": "ALK ROS1 RET NTRK NTRK1 NTRK2 NTRK3 NRG1 KMT2A",
    "": "MET ERBB2 KIT PTEN FGFR FGFR1 FGFR2 FGFR3 FGFR4 MYC MYCN MDM2 CDK4 CCNE1 CDKN2A MTAP RB1",
}
# What "positive" and "negative" are said of. Nothing, for a gene that is tested in several ways.
GENES = {gene: usual for usual, genes in _GENES_BY_CHANGE.items() for gene in genes.split()}
RECEPTORS = ("ER", "PR", "HR", "HER2")
REPAIR_PROTEINS = ("MLH1", "PMS2", "MSH2", "MSH6")
UNSTABLE = "MSI-H/dMMR"
EXTENTS = (
    "metastatic",
    "locally advanced",
    "advanced",
    "unresectable",
    "recurrent",
    "locally recurrent",
)

_SPELLINGS = {
    "ER": r"o?estrogen[- ]receptors?|estrogen(?= (?:and|or|and/or) progest)|(?-i:ER)",
    "PR": r"progesterone[- ]receptors?|(?-i:Pg?R)",
    "HR": r"hormon(?:e|al)[- ]receptors?|(?-i:HR)",
    "HER2": r"her[- ]?2(?:[/ -]?neu)?|human epidermal growth factor(?: receptor)?[- ](?:type )?2",
    "EGFR": r"epidermal growth factor receptor",
    "ALK": r"anaplastic lymphoma kinase",
    "KRAS": r"k-?ras",
    "NRAS": r"n-?ras",
    "BRAF": r"b-?raf",
    "ROS1": r"ros[- ]?1",
    "MET": r"c-?met",
    "KIT": r"c-kit",
    "BRCA": r"(?-i:g?BRCA)(?: ?1 ?(?:/|or) ?2)?(?! ?\d)",
    "BRCA1": r"g?brca[- ]?1",
    "BRCA2": r"g?brca[- ]?2",
    "IDH": r"idh ?1/2",
    "NTRK": r"ntrk ?1(?:-3|/2/3)",
    "PD-L1": r"pd-?l-?1|programmed (?:cell )?death[- ]ligand[- ]1",
    "TMB": r"tmb|tumou?r mutation(?:al)? (?:burden|load)",
    "MSI": r"msi|microsatellite(?:[- ]instability)?",
    "MMR": r"(?-i:MMR)|(?:dna )?mismatch[- ]repair",
}
# Words that are a whole trait. A leading "-" denies it.
_WHOLE = {
    UNSTABLE: r"msi-h/dmmr|dmmr",
    f"-{UNSTABLE}": r"mss/pmmr|(?-i:MSS)|pmmr",
    "triple negative": r"triple[- ]negative|tnbc",
    "-metastatic": r"non-?metastatic",
    "metastatic": r"metastatic",
    "locally advanced": r"(?:locally|loco-?regionally)[- ]advanced",
    "advanced": r"advanced(?![- ]stage)",
    "unresectable": r"(?:surgically )?(?:(?:un|non-?|ir)resectable|inoperable)",
    "-unresectable": r"resectable|operable",
    "locally recurrent": r"(?:locally|loco-?regionally)[- ]recurrent",
    "recurrent": r"recurrent",
    "-muscle-invasive": r"non[- ]?muscle[- ]invasive",
    "muscle-invasive": r"muscle[- ]invasive",
    "non-squamous": r"non[- ]?squamous",
    "measurable disease": r"measurable disease|(?:at least (?:one|1) )?measurable lesions?",
}
_ROMAN = r"(?:IV|I{1,3}|[1-4])[A-D]?"
_AMINO = "Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val Ter"
AMINO_ACIDS = dict(zip(_AMINO.split(), "ARNDCQEGHILKMFPSTWYV*", strict=True))
_ACID = rf"(?:{'|'.join(AMINO_ACIDS)}|[A-Z*])"
_NUMBER = r"\d{1,3}(?:\.\d+)?"
_SIGN = r"[<>]/?=?|[≤≥]|at least|(?:greater|more|less) than(?: or equal to)?"

# By kind and sense. The first that fits is taken.
WORDS: list[tuple[str, str, str]] = [
    *(("whole", sense, words) for sense, words in _WHOLE.items()),
    ("partner", "", r"(?-i:[A-Z][A-Z0-9]{2,7})(?:-|::)(?=(?-i:ALK|ROS1|RET|NTRK\d|NRG1)\b)"),
    ("partner", "", r"(?:(?<=FGFR\d)-|::)(?-i:[A-Z]{3,}\d[A-Z0-9]*)"),
    *(("name", name, words) for name, words in _SPELLINGS.items()),
    ("name", "", rf"(?-i:{'|'.join((*GENES, *REPAIR_PROTEINS))})"),
    ("stage", "", rf"stages? {_ROMAN}(?:(?: ?[-–] ?| to )(?:stage )?{_ROMAN})?"),
    ("next stage", "", r"(?-i:IV|I{1,3})[A-D]?"),
    (
        "tnm",
        "",
        r"(?:(?:clinical|pathologic(?:al)?) )?(?:stage )?"
        r"(?-i:(?:y?[cp])?(?:T[0-4]|N[0-3]|M[01])[a-d]?(?:-[cp]?[TN]?[1-4][a-d]?)?)",
    ),
    ("idle", "", r"(?-i:[cp]?[NM][xX])"),
    ("exon", "deletion", r"del ?\(?19\)?|(?:e|ex|exon)? ?19[- ]?del(?:etions?)?"),
    ("exon", "insertion", r"ex(?:on)? ?20[- ]?ins"),
    ("exon", "", r"ex(?:on)?[- ]?\d\d?(?! ?[-–,/] ?\d)"),
    ("idle", "", r"c\.[\d_+-]+(?:[ACGT]>[ACGT]|(?:del|dup|ins)+[ACGT]*\d*)|N[MP]_[\d.]+\d"),
    ("idle", "", rf"(?:vaf|allele frequency|ratio|copy number)[ :=]*{_NUMBER} ?%?"),
    ("protein", "", r"codon \d{1,4}(?! ?(?:[,/]|or|and) ?\d)"),
    (
        "protein",
        "",
        rf"(?-i:(?:p\.\(?)?{_ACID}\d{{2,4}}(?:(?:_{_ACID}\d+)?(?:del|dup|ins)+[A-Z]*"
        rf"|{_ACID}?fs(?:\*|Ter)?\d*|{_ACID}(?:/[A-Z]\b)*)?)",
    ),
    ("others", "", r"no (?:other|additional)"),
    ("denial", "all", r"(?:tested )?(?:negative|neg|wild[- ]?type|wt) for"),
    (
        "denial",
        "",
        r"(?:no(?: evidence of| detectable)?|without)(?= \w)(?! loss| mutations? (?:det|id|fo))",
    ),
    (
        "result",
        "stable",
        r"no loss of(?: nuclear)? expression|(?:ms-)?stable|intact|retained|proficien\w+",
    ),
    (
        "result",
        "unstable",
        r"unstable|deficien(?:t|cy)|loss of(?: nuclear)?(?: expression of)?|lost|loss",
    ),
    ("result", "high", r"high|(?<=-)H"),
    ("result", "low", r"low(?! positive)|(?<=-)L"),
    ("change", "-amplification", r"(?:non|not|un)[- ]?amplified"),
    (
        "result",
        "no",
        r"negative|neg|-ve|(?:not|none|no mutations?) (?:detected|identified|found|present)|absent"
        r"|wild[- ]?type|wt|(?:un|non-?|not )mutated|not rearranged|\([-−]\)"
        r"|(?<=\w)[-−](?=[\s,;/).]|$)(?!,? (?:and|or|and/or) \w+-[a-z])",
    ),
    (
        "result",
        "yes",
        r"(?:tested |strongly |weakly |low )?(?:positive(?: for)?|positivity|pos)|\+ve|\(\+\)"
        r"|\+(?! ?/ ?-|\+)",
    ),
    ("result", "overexpressed", r"over-?express(?:ed|ion|ing)"),
    ("result", "seen", r"detected|identified|present|found"),
    ("change", "+mutation", r"mutated|mutant|(?<=[A-Z\d])m"),
    ("change", "+fusion", r"rearranged"),
    ("change", "+amplification", r"amplified"),
    ("change", "mutation", r"(?:point )?mutations?|mut(?!s?/)|substitutions?"),
    ("change", "variant", r"variants?"),
    ("change", "alteration", r"alterations?|aberrations?"),
    ("change", "fusion", r"fusions?|rearrangements?|translocations?"),
    ("change", "amplification", r"amplifications?|amp"),
    ("change", "deletion", r"deletions?|del"),
    ("change", "insertion", r"insertions?|ins"),
    ("change", "skipping", r"skipping"),
    ("change", "ITD", r"itd|internal tandem duplication"),
    ("change", "TKD", r"tkd"),
    ("origin", "germline", r"germ-?line"),
    ("origin", "somatic", r"somatic"),
    ("activating", "", r"activating|sensiti[sz]ing|sensitive"),
    (
        "pathogenic",
        "",
        r"(?:pathogenic|deleterious)(?:(?: or |/)(?:likely pathogenic|suspected deleterious))?",
    ),
    ("scale", "IHC", r"ihc|immunohistochemi(?:stry|cal)|immune stain"),
    ("scale", "ISH", r"(?-i:[FCSD]?ISH)|(?:fluorescen\w+ )?in[- ]situ hybridi[sz]ation"),
    ("scale", "TPS", r"tps|tumou?r proportion score"),
    ("scale", "CPS", r"cps|combined positive score"),
    (
        "idle",
        "",
        r"(?:clone )?(?:22c3|d5f3|4b5|sp263|28-8)(?: pharmdx)?|(?:of|in) (?:the )?tumou?r cells",
    ),
    (
        "figure",
        "",
        rf"(?:(?:{_SIGN}) ?)?{_NUMBER}(?:(?:%? ?[-–] ?| to ){_NUMBER})?(?![/:.-]\d)"
        r"(?: ?%|\+| ?mut\w*(?:/| per )(?:mb|megabase))?(?: or (?:more|greater|higher))?",
    ),
    (
        "idle",
        "",
        r"genes?|genomic(?: tumou?r)?|driver|status|expression|proteins?|nuclear|score|result"
        r"|equivocal|by|of|in|with(?= (?:an? )?(?:CPS|TPS))|the|an?|is|was|are|were|both|either"
        r"|(?:test(?:ing)?|analysis)(?=[ :]+(?:(?:is|was) )?(?:neg|pos|not det))|[:=|–-]",
    ),
    ("open", "", r"[(\[]"),
    ("close", "", r"[)\]]"),
    ("joiner", "or", r"(?:, ?)?(?:and/or|n?or)"),
    ("joiner", "and", r"(?:, ?)?(?:and|&)"),
    ("joiner", ",", ","),
    ("joiner", "/", "/"),
]
# A word ends where letters do, but for what is run together: "cT2N0M0", "EGFRm".
_ENDS = r"(?:(?<!\w)|(?!\w)|(?-i:(?<=[\da-d])(?=[cp]?[NM][\dxX])|(?<=[A-Z\d])(?=(?:m|mut|wt)\b)))"
WORD = re.compile(
    "|".join(f"(?P<w{at}>(?:{words}){_ENDS})" for at, (_, _, words) in enumerate(WORDS)),
    re.IGNORECASE,
)
# Far quicker to look for than the words themselves.
SIGN = re.compile(
    rf"{'|'.join((*GENES, *REPAIR_PROTEINS))}|\b(?:ER|Pg?R|HR|MSS)\b|MMR|T\d|[NM][01]\b|L858R|V600"
    r"|(?i:receptor|her[- ]?2|ras\b|raf\b|ros[- ]?1|brca|c-?met\b|pd-?l|ligand|tmb|msi\b"
    r"|burden|tnbc"
    r"|microsat|mismatch|triple|metastatic|advanced|resectable|operable|recurrent|squamous|kinase"
    r"|measurable|invasive|stage|growth factor)"
)
