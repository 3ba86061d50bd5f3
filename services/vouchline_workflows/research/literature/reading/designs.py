"""A study's design and size, as its record and its text state them."""

import re

from vouchline_contracts.views.literature import Work
from vouchline_workflows.research.literature.bibliography import Paper
from vouchline_workflows.research.literature.evidence import StudyType
from vouchline_workflows.research.literature.reading.counts import PEOPLE, people_in
from vouchline_workflows.research.literature.reading.findings import parts_in
from vouchline_workflows.research.literature.reading.sentences import sentences_in, without_brackets

_RANDOM = r"(?<!non-)(?<!non )(?<!not )(?<!quasi-)(?<!quasi )(?<!mendelian )\brandomi[sz]ed"
_ANIMALS = (
    r"\b(?:mice|mouse|murine|rats?|rabbits?|zebrafish|piglets|drosophila|xenografts?|pigs?|swine"
    r"|dogs|cats|sheep|lambs|ewes|goats|cows|calves|cattle|horses|monkeys|macaques|hamsters|ferrets"
    r"|chickens|broilers|hens|rodents|animals)\b"
)
_IN_THE_LABORATORY = (
    r"(?:in|ex)[- ](?:vitro\b(?! fertili| matur)|silico)|ex[- ]vivo|cell (?:lines?|cultures?)"
    r"|(?:animal|porcine|canine|ovine|bovine|bench) (?:models?|stud)|organ (?:baths?|chambers?)"
    r"|myograph|langendorff|organoids|\bcadavers|cadaveric (?:study|model|specimens)"
    r"|(?:laboratory|biomechanical) (?:study|experiment|investigation)"
    r"|\b(?:isolated|cultured|excised|extracted|perfused) (?:(?!from|in|with)[\w-]+ ){0,4}"
    r"(?:arter(?:y|ies|ioles)|veins?|vessels|aortas?|hearts?|lungs|muscles?|tissues?|rings|strips"
    r"|segments|\w*cells|\w+cytes|\w+blasts|islets|teeth|\w*molars|incisors)\b"
)
_MATERIAL = (
    r"\b(?:arteries|vessels|rings|strips|segments|specimens|samples|cells|cultures|wells|plates"
    r"|dis[ck]s|slices|tissues|biopsies|hearts|explants|plots|plants|seedlings|blocks)\b"
)
_BY_LOT = (
    r"(?:assigned|allocated|divided)\b[^.;]{0,80}?\b(?:by|using|with|according to|through|via) "
    r"(?:(?!non|quasi|pseudo)[\w-]+ ){0,4}(?:coin (?:toss|flip)|drawing lots"
    r"|random(?:i[sz]ation|[- ](?:number|sequence|list|permuted|block|allocation)))"
    r"|(?<!non-)(?<!not )(?<!without )"
    r"\brandom (?:allocation|assignment) (?:to|of)|underwent randomi[sz]ation"
)
# These borrow a trial's words, and allot nobody.
_EMULATED = re.compile(
    r"target[- ]trial|trial emulation|\b(?:emulat|mimick?)\w* (?:[\w,-]+ ){0,5}(?:trials?|rcts?)\b"
)
_MODELLED = re.compile(
    r"\b(?:simulated|virtual|hypothetical|synthetic|in[- ]silico) (?:(?:randomi[sz]ed|controlled"
    r"|clinical) )*(?:trials?|cohorts?)\b|\b(?:we simulated|hypothetical) (?:[\w,-]+ ){0,3}"
    rf"(?:{PEOPLE}|trials?)|\d (?:simulated|virtual) {PEOPLE}|trial simulation"
)
_A_MODEL = re.compile(
    r"markov|microsimulation|(?:simulation|decision[- ]analytic\w*) model|monte carlo"
)
# In order of precedence: a review of trials is a review, and a trial in rats is preclinical.
_DESIGNS: tuple[tuple[StudyType, str], ...] = (
    (
        "systematic_review",
        r"systematic (?:literature )?review|meta[- ]?analys[ie]s|umbrella review"
        r"|(?:searched|search of).{0,60}(?:medline|pubmed|embase|cochrane)"
        r"|(?:medline|pubmed|embase|cochrane).{0,120}(?:was|were) searched",
    ),
    (
        "narrative_review",
        r"(?:narrative|literature|scoping|this|\ba|mini)[- ]review\b(?! of (?:\w+ ){0,2}"
        r"(?:records|charts|cases|patients))|\bwe (?:review|summari[sz]e)\b|\ban overview of",
    ),
    (
        "preclinical",
        rf"{_ANIMALS}(?! (?:monoclonal|anti|allerg|dander))|{_IN_THE_LABORATORY}",
    ),
    ("non_randomised_trial", r"\b(?:non|quasi)[- ]?randomi[sz]ed|quasi-?experiment"),
    (
        "randomised_trial",
        rf"{_RANDOM}(?![\w ,-]{{0,30}}\b(?:trials|studies)| (?:complete )?block design| response)"
        r"|\brct\b|(?<!non-)(?<!not )\brandomly "
        r"(?:assigned|allocated|divided)|(?:assigned|allocated|divided) (?:randomly|at random)"
        rf"|{_BY_LOT}",
    ),
    (
        "non_randomised_trial",
        r"\bnot randomi[sz]ed|single[- ](?:arm|group)|before[- ](?:and[- ])?after (?:study|design)"
        r"|uncontrolled (?:trial|study)",
    ),
    ("case_control", r"case[- –]control"),
    (
        "cohort",
        r"cohort (?:study|analysis)|(?:prospective|retrospective|birth|based|nationwide) cohort"
        r"|longitudinal study|(?:pro|retro)spective,? observational|retrospective (?:study|review)"
        rf"|{_EMULATED.pattern}",
    ),
    ("cross_sectional", r"cross[- ]sectional(?! area)|\bsurvey of|we surveyed"),
    (
        "case_report",
        r"case (?:report|series)\b|\b(?:report|present|describe) (?:a|the|two|three) "
        r"(?:\w+ )?cases?|\ba case of|\ban? \d+-year-old",
    ),
    (
        "qualitative",
        r"qualitative (?:study|interview|research)|semi-?structured interviews|focus groups"
        r"|thematic analysis|grounded theory",
    ),
)
_TYPES: tuple[tuple[StudyType, str], ...] = (
    ("systematic_review", r"systematic[ -]review|(?:network )?meta-analysis"),
    ("randomised_trial", r"randomi[sz]ed controlled trial"),
    ("case_report", r"case[ -]reports?"),
    ("preclinical", r".*veterinary"),
)
# These stand only when the text says nothing more exact.
_LOOSE_TYPES: tuple[tuple[StudyType, str], ...] = (
    ("narrative_review", r"review|review-article|scoping review"),
    ("non_randomised_trial", r"controlled clinical trial|clinical trial, phase i"),
)
_PROTOCOL = re.compile(
    r"(?:study|trial|review) protocol|protocol (?:for|of) an?\b|: (?:a )?protocol"
    r"|rationale and design|design and rationale|\bprotocol\W*\Z"
    r"|statistical analysis plan|trial in progress"
    r"|(?:rationale|design),? (?:and )?(?:\w+,? ){0,2}(?:methods|methodology|baseline|protocol)"
    r"|(?:\A|: )(?:the )?(?:study )?design of (?:an?|the) .*(?:trial|study)"
)
_SECONDARY = re.compile(
    r"(?:secondary|post[- ]?hoc|ancillary|pooled|subgroup|exploratory|mediation) (?:data )?"
    r"(?:analys[ie]s|study|report)|\bsub-?(?:study|analysis)|re-?analysis|nested (?:with)?in"
    r"|observational (?:analysis|follow-up)|process evaluation"
)
# An abstract may also mention such an analysis beside its main one.
_IS_SECONDARY = re.compile(
    rf"(?:{_SECONDARY.pattern}) (?:of|from|using|used) "
    r"(?:[\w,()-]+ ){0,12}?(?:data|trials?|rct)\b"
    rf"|\b(?:this|design:?) (?:\w+ ){{0,4}}(?:{_SECONDARY.pattern})|nested (?:with)?in an? "
    r"|\bdata (?:\w+ ){0,3}from (?:[\w,()-]+ ){1,8}?(?:randomi[sz]ed|trials?\b)"
)
_OF_ANOTHER_PAPER = re.compile(
    r"\A\W*(?:re:|(?:comment(?:ary)?|editorial|letter|reply|response to (?:the )?"
    r"(?:letter|comment)|erratum|corrigendum|correction(?= to|:))\b)"
)
_ALLOTTED = re.compile(
    r"(?:was|were) (?:\w+ )?(?:randomi[sz]ed|randomly \w+|\w+ at random)" rf"|{_BY_LOT}"
)
_PLANNED = re.compile(
    r"\bwill (?:be (?:randomi[sz]ed|randomly|recruited|enrolled|searched|allocated|assigned)"
    r"|randomi[sz]e|randomly|recruit|enrol)"
    r"|\b(?:describes?|presents?) the (?:\w+ ){0,3}protocol (?:for|of)"
)
_OF_OTHER_STUDIES = re.compile(
    r"\b(?:needed|warranted|required to|lacking|should|future|further|previous(?:ly)?|prior (?:stud"
    r"|trial)|recent (?:\w+ ){0,2}(?:stud|trial|meta|review)"
    r"|ha(?:s|ve) (?:been )?(?:shown|suggested)|et al|no randomi[sz]ed|excluded)"
)
_TOOK_PART = re.compile(
    r"randomi[sz]|randomly|enrol|recruited|included|including|participated|total of|involving"
    r"|assigned|allocated"
)
_ALLOCATED = re.compile(r"random|assigned|allocated")
_ARM_SIZE = re.compile(rf"(?:\bn ?= ?|\((?=\d{{1,6}} {PEOPLE}))(\d{{1,6}})\b")


def study_type_of(work: Work, paper: Paper | None) -> StudyType:
    """A protocol has no findings, so its design is unclear."""
    types = [each.lower() for each in work.types]
    title = _plain(work.title or (paper.title if paper else ""))
    abstract, methods = _own_sentences(work, paper)
    planned = _PROTOCOL.search(title) or _PLANNED.search(" ".join(abstract))
    if planned or any("protocol" in each for each in types):
        return "unclear"
    if re.search(r"\ba case (?:report|of)\b", title):
        return "case_report"
    design = _design(types, title, abstract, methods)
    return (
        _trial_or_else(types, title, abstract, methods) if design == "randomised_trial" else design
    )


def _trial_or_else(
    types: list[str], title: str, abstract: list[str], methods: list[str]
) -> StudyType:
    """A randomised trial allots people, and reports that comparison at first hand."""
    summary, sentences = " ".join([title, *abstract]), [title, *abstract, *methods]
    if _OF_ANOTHER_PAPER.search(title) or {"comment", "editorial"} & {*types}:
        return "unclear"
    if _EMULATED.search(summary):
        return "cohort"
    if _MODELLED.search(summary) or (_A_MODEL.search(summary) and not _ALLOTTED.search(summary)):
        return "unclear"
    if _SECONDARY.search(title) or any(map(_IS_SECONDARY.search, abstract)):
        return "secondary_analysis"
    # What a sentence allots is what it names first: "arteries from 24 patients".
    subjects = (
        re.search(rf"(?P<people>{PEOPLE})|{_MATERIAL}|{_ANIMALS}|{_IN_THE_LABORATORY}", clause)
        for each in sentences
        if (verb := _ALLOTTED.search(each))
        for clause in [each[: verb.start()]]
    )
    allotted = [bool(each["people"]) for each in subjects if each]
    if any(allotted):
        return "randomised_trial"
    laboratory = rf"\bin (?:\w+ ){{0,2}}{_ANIMALS}|{_IN_THE_LABORATORY}"
    if allotted or re.search(laboratory, title):
        return "preclinical"
    if re.search(rf"{_ANIMALS}|{_IN_THE_LABORATORY}", summary) and not people_in(summary):
        return "unclear" if re.search(PEOPLE, summary) else "preclinical"
    is_declared = _listed(types, _TYPES) or re.search(r"\b(?:trial|rct|placebo)\b", summary)
    return (
        "randomised_trial"
        if is_declared or re.search(rf"{PEOPLE}|males\b|cross-?over", " ".join(sentences))
        else "unclear"
    )


def _design(types: list[str], title: str, abstract: list[str], methods: list[str]) -> StudyType:
    if listed := _listed(types, _TYPES):
        return listed
    loosely = _listed(types, _LOOSE_TYPES)
    for sentences in ([title], abstract, methods):
        if stated := _stated(" ".join(sentences), title):
            tells_of_others = loosely == "narrative_review" and stated != "systematic_review"
            return "narrative_review" if tells_of_others else stated
    return loosely or "unclear"


def participants_in(work: Work, paper: Paper | None) -> int | None:
    """How many people took part, by the first statement of it. Those only screened don't count."""
    abstract, methods = _own_sentences(work, paper)
    summary = [_plain(work.title), *abstract]
    # A count with no verb of taking part may be of one arm or of one event.
    loose = [count for each in summary for count in people_in(each)]
    return _stated_size(summary) or max([*loose, _stated_size(methods)]) or None


def _stated_size(sentences: list[str]) -> int:
    for sentence in filter(_TOOK_PART.search, sentences):
        arms = [int(each) for each in _ARM_SIZE.findall(sentence)]
        stated = people_in(without_brackets(sentence))
        if stated:
            return max(stated)
        if arms[1:] and _ALLOCATED.search(sentence):
            return sum(arms)
        if counts := people_in(sentence):
            return max(counts)
    return 0


def _listed(types: list[str], known: tuple[tuple[StudyType, str], ...]) -> StudyType | None:
    found = (design for design, name in known if any(re.fullmatch(name, each) for each in types))
    return next(found, None)


def _stated(text: str, title: str) -> StudyType | None:
    found = [design for design, words in _DESIGNS if re.search(words, text)]
    # Studies of people also run assays in vitro.
    of_people = people_in(text) or re.search(rf"\bin (?:\w+ ){{0,2}}{PEOPLE}", title)
    if "preclinical" in found and text != title and of_people:
        found.remove("preclinical")
    return next(iter(found), None)


def _own_sentences(work: Work, paper: Paper | None) -> tuple[list[str], list[str]]:
    """Of the abstract and of the methods, in lower case."""
    abstract, methods = work.abstract, ""
    if paper:
        methods = "\n\n".join(
            paper.text[start:end] for start, end, part in parts_in(paper) if part == "methods"
        )
        abstract = abstract or "\n\n".join(
            paper.text[each.start : each.end]
            for each in paper.sections
            if "abstract" in each.title.lower() or paper.extent == "abstract_only"
        )

    def own(text: str) -> list[str]:
        sentences = (_plain(text[start:end]) for start, end in sentences_in(text))
        return [each for each in sentences if not _OF_OTHER_STUDIES.search(each)]

    return own(abstract), own(methods)


def _plain(text: str) -> str:
    return " ".join(re.sub("[‐‑]", "-", text).lower().split())
