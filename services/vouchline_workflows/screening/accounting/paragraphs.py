"""Finds what a standard paragraph is about, so that a chart with no trace of it is no obstacle.

"Brain metastases, unless treated and stable" can only turn away someone with brain metastases,
whatever follows. A paragraph is read by its vocabulary: outside its exceptions, a word that might
bar something else makes the text an ordinary criterion.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from vouchline_clinical.terms.vocabulary import Concept, Mention, Terms
from vouchline_contracts.views import rules
from vouchline_contracts.views.rules import Criterion, CriterionKind, Rule, Span
from vouchline_workflows.screening.accounting.word_lists import word_set
from vouchline_workflows.screening.accounting.wording import blanked, lowered

_CNS = r"(?:brain|cns|central nervous system(?: \(cns\))?|cerebral|intracranial|parenchymal)"
_GERMS = r"(?:bacterial|viral|fungal|systemic|local|localized|acute|chronic)"
_OR = r"(?:,? (?:and/)?or |,? and |, | ?/ ?| )"
# How a paragraph names each, which the terminology might take for something narrower or broader.
_TOPICS = {
    "central nervous system metastasis": rf"{_CNS}(?:{_OR}{_CNS})* metastas[ei]s",
    "cancer": r"(?:(?:an)?other|additional|second(?:ary)?|prior|previous|concurrent|concomitant"
    r"|history of)(?: (?:active|primary|invasive|systemic|known|current|any|types? of))*"
    r" (?:malignanc(?:y|ies)|malignant (?:tumou?r|neoplasm|disease)s?|cancers?)",
    "autoimmune disease": r"auto-?immune (?:disease|disorder)s?",
    "infection": rf"(?:{_GERMS}(?:{_OR}{_GERMS})*|active|ongoing|serious|severe|uncontrolled)"
    r" infections?",
}
_COMMON = word_set(
    """
    a an the any of to or and with who are is be been has have had having that which known at in
    documented history prior previous previously past patient patients subject subjects there those
    participant participants presence evidence diagnosis diagnosed suffering from active current
    currently ongoing concurrent concomitant symptomatic asymptomatic untreated treated unstable
    uncontrolled progressing progressive progressed actively severe serious significant clinically
    clinical within last year years month months week weeks day days one two three four five before
    first dose study trial entry enrollment enrolment randomization randomisation screening start
    starting initiation baseline registration time inclusion administration consent informed
    signing cycle systemic including include includes such as e g eg i ie etc but limited may
    suspected for on by preceding than less this over other another additional primary new co
    existing synchronous metachronous radiological radiographic radiologic imaging determined during
    ct mri computed tomography magnetic resonance evaluation assessments suffer suffered relapse
    recur others bacterial viral fungal ctcae ctc ae nci grade
    """
)
# After "requiring", these say how ill someone is. Before it they would be barred themselves.
_NEEDS = re.compile(r"\b(?:requir|need|necessitat)\w*")
_OF_A_NEED = word_set(
    """
    treatment treatments therapy therapies intervention use drug drugs agent agents medication
    medications disease modifying intravenous iv parenteral oral hospitalization hospitalisation
    immediate anti infective control symptoms associated immunomodulatory immunosuppressive
    steroid dose doses increasing antimicrobial surgical radiation local
    """
)
_OF_A_START = re.compile(
    r"\b(?:of|to|before|starting) (?:the )?(?:study|trial|protocol|investigational)"
    r" (?:drug|treatment|therapy|intervention|medication|product)s?|not limited"
)
# A second demand, which the paragraph's subject doesn't govern: "infection or needs antibiotics".
_ANOTHER_NEED = re.compile(
    r"\b(?:or|and),? (?:\w+ ){0,3}(?:requir|need|use\b|on\b|ha[sd]\b|have\b|is\b|are\b)"
)
_ANY_ILLNESS = re.compile(
    r"(?:inter-?current|concurrent|uncontrolled) (?:medical |systemic )?illness(?:es)?"
    r"(?=,? \(?(?:includ|such as))"
)
_OF_COMPLIANCE = re.compile(
    r"(?: ?/ ?| or )social situations?(?: that (?:would|could|may) (?:limit|prevent) compliance"
    r"(?: with (?:the )?study requirements?)?(?:, substantially increase [\w ]+ consent)?)?"
    r"|serious,? chronic gastrointestinal conditions associated with|new york heart association"
    r"|\bnyha\b|class (?:iii|3)(?: or |[-/])(?:iv|4)"
)
_SENTENCE = re.compile(
    r"(?:(?<!e\.g)(?<!i\.e)\.\s|\n|;|\. ?$)(?![^(]*\))[\s*]*(?:note: )?|[\s*]*\bnote: "
)
_LABEL = re.compile(
    r"(?:(?:other|general|medical|exclusions?|criteria|conditions?|cohort \w|only) ?)+:"
)
# A clause that lists nothing can only narrow: "that might deteriorate with an immunostimulant".
_LAST_CLAUSE = re.compile(r"\b(?:that|which|not controlled)\b(?:(?!\b(?:or|and)\b)[\w '\0-])*$")
_EXCEPTION = re.compile(
    r"\b(?:(?:with (?:the )?(?:following )?)?except(?:ing|ions?)?"
    r"|unless|other than|excluding|apart from|aside from)\b"
)
_ALLOWS = re.compile(
    r"\b(?:(?:is|are|be|remain) (?:also |still )?(?:eligible|allowed|permitted|acceptable)"
    r"|(?:may|can) (?:still )?(?:participate|enrol+|be (?:included|enrolled|considered))"
    r"|(?:is|are|would be) (?:an )?exceptions?|(?:is|are|will|would) not (?:be )?"
    r"(?:excluded|exclusionary|required|considered (?:as )?(?:a form|systemic)))\b"
)
_FORBIDS = re.compile(
    r"\b(?:(?:is|are|will be) (?:excluded|ineligible|not (?:eligible|allowed|permitted))"
    r"|(?:will|may) not be (?:eligible|allowed|enrolled|included))\b"
)
_DENIAL = re.compile(
    r"\W*(?:(?:the )?\w+ )?"
    r"(?:(?P<must>must|should) (?:not have|have no|be free of)|(?:ha(?:s|ve) )?no)\b"
)
_STILL_BARRED = re.compile(
    r"(?:this exception does not include )?(?:carcinomatous meningitis|leptomeningeal disease),?"
    r" (?:which )?is excluded regardless of clinical stability"
)
_ORGAN = (
    r"(?:(?:bone )?marrow|(?:end[- ])?organs?(?: system)?|liver|hepatic|renal|kidney|cardiac|heart"
    r"|ha?ematologic(?:al)?|ha?ematopoietic|coagulation|pulmonary|lung|major|main|vital|baseline)"
)
_ORGAN_FUNCTION = re.compile(
    r"\W*(?:(?:the )?(?:patient|subject|participant)s? )?(?:must )?"
    r"(?:(?:ha(?:s|ve)|demonstrates?|with) )?(?:adequate|sufficient|acceptable|good(?: level of)?)"
    rf"(?:(?:,| and|,? ?/| functions?| reserves?)* ?{_ORGAN})+ (?:functions?|reserves?)"
    r"(?:,? \(?(?:as )?(?:(?:defined|specified|described|outlined) )?(?:in|per|by) (?:the )?"
    r"(?:study )?protocol\)?| at (?:screening|baseline))?[.;]?"
)


class Paragraph(NamedTuple):
    # It turns away nobody who has none of these.
    subjects: tuple[rules.ConditionTest, ...]
    # It lists them as examples, and whether there is some other illness is for a visit to say.
    is_open_ended: bool
    # It says who may join. In a trial of that very thing it may be a demand.
    only_allows: bool


def asks_for_organ_function(text: str) -> bool:
    """Without a value, which leaves it to the protocol's table and the screening tests."""
    return len(text) < 200 and bool(_ORGAN_FUNCTION.fullmatch(lowered(text)))


@lru_cache(maxsize=64)
def paragraph_in(text: str, kind: CriterionKind, terms: Terms) -> Paragraph | None:
    lower = lowered(text)
    label = _LABEL.match(lower)
    begins = label.end() if label else 0
    illness = _ANY_ILLNESS.search(lower)
    if not (illness or any(re.search(sign, lower) for sign in _TOPICS.values())):
        return None
    # An exception in brackets ends with them.
    aside = [
        (bracket.start() + (exception.start() if exception else 0), bracket.end())
        for bracket in re.finditer(r"\((?:[^()]|\([^()]*\))*\)", lower)
        if (exception := _EXCEPTION.search(bracket[0])) or _ALLOWS.search(bracket[0])
        if not _FORBIDS.search(bracket[0])
    ]
    lower = blanked(lower, aside)
    bars = _bars(lower, begins, is_a_list=bool(illness))
    if not bars:
        return None
    opening = lower[slice(*bars[0])]
    denial, forbids = _DENIAL.match(lower, begins), _FORBIDS.search(opening)
    only_allows = bool(_ALLOWS.match(lower, bars[0][1])) and not (forbids or denial)
    is_a_bar = bool(denial or forbids) if kind == "inclusion" else not denial or denial["must"]
    topics = {
        found.span(): topic
        for topic, sign in _TOPICS.items()
        for found in re.compile(rf"\b{sign}\b").finditer(lower, *bars[0])
    }
    if not (topics and (is_a_bar or only_allows)) or (denial and forbids):
        return None
    idle = (_OF_A_START, _FORBIDS, _STILL_BARRED, *[_OF_COMPLIANCE] * bool(illness))
    read = [found.span() for pattern in idle for found in pattern.finditer(lower)]
    rest = blanked(lower, [*read, *topics, *(each.span() for each in (denial, illness) if each)])
    names = [
        name
        for name in terms.mentions(text)
        if not any(start <= name.start and name.end <= end for start, end in topics)
    ]
    if not all(_bars_only_conditions(rest, start, end, names) for start, end in bars):
        return None
    looks_back = re.search(r"history|prior|previous|within|past|last|\bhad\b", lower)
    kinds = [each for topic in topics.values() if (each := terms.named(topic, "condition"))]
    barred = [name for name in names if any(start <= name.start < end for start, end in bars)]
    barred = [name for name in barred if lower[name.start] != "\0"]
    subjects = (
        rules.ConditionTest(
            concept=concept.id,
            name=concept.name,
            timing="ever" if looks_back or _is_a_cancer(concept, terms) else "current",
        )
        for concept in dict.fromkeys((*kinds, *_besides(kinds, names, barred, terms)))
    )
    return Paragraph(tuple(subjects), bool(illness), only_allows)


def _bars(lower: str, begins: int, is_a_list: bool) -> list[Span]:
    """Each sentence up to its exceptions, but for later ones that only let someone in."""
    stops = [] if is_a_list else [found.span() for found in _SENTENCE.finditer(lower)]
    starts, ends = [begins, *(end for _, end in stops)], [*(at for at, _ in stops), len(lower)]
    bars: list[Span] = []
    is_in_exceptions = False
    for start, end in zip(starts, ends, strict=True):
        said = lower[start:end]
        exception, allows = _EXCEPTION.search(said), _ALLOWS.search(said)
        if not said or _STILL_BARRED.fullmatch(said):
            continue
        if _FORBIDS.search(said) and (allows or is_in_exceptions or (bars and exception)):
            return []
        if not (bars and (allows or is_in_exceptions)):
            cut = min((each.start() for each in (exception, allows) if each), default=len(said))
            bars.append((start, start + cut))
        is_in_exceptions |= bool(exception or allows) and said.endswith(":")
    return bars


def _bars_only_conditions(text: str, start: int, end: int, names: Sequence[Mention]) -> bool:
    need = _NEEDS.search(text, start, end)
    middle = need.start() if need else end
    named = [n for n in names if n.concept.domain == "condition" or n.start > middle]
    rest = blanked(text, ((name.start, name.end) for name in named))
    if (last := _LAST_CLAUSE.search(rest, start, end)) and rest[start : last.start()].strip():
        end = last.start()
    before, after = rest[start : min(middle, end)], _NEEDS.sub("", rest[middle:end])
    # In "a cancer that is progressing or requires treatment", both are said of the cancer.
    is_one_clause = re.search(r"\b(?:that|which)\b[^\0]*$", before)
    return (
        bool(is_one_clause or not _ANOTHER_NEED.search(rest, start, end))
        and not re.search(r", (?:or|and) (?![^(]*\))|\bor an?y? ", after)
        and _COMMON.issuperset(re.findall(r"[^\W\d]+", before))
        and (_COMMON | _OF_A_NEED).issuperset(re.findall(r"[^\W\d]+", after))
    )


def _besides(
    topics: list[Concept], names: list[Mention], barred: list[Mention], terms: Terms
) -> Iterator[Concept]:
    """The other conditions that it names. Even one among the exceptions may start a new bar."""
    for name in names:
        concept = name.concept
        if concept.domain != "condition":
            continue
        is_covered = any(terms.is_a(concept.id, topic.id) for topic in topics)
        # What is barred by name is never spared as the trial's cancer, or denied by "no infection".
        if name in barred or not (is_covered or _is_a_cancer(concept, terms)):
            yield concept


def _is_a_cancer(concept: Concept, terms: Terms) -> bool:
    neoplasm = terms.named("neoplasm", "condition")
    return neoplasm is not None and terms.is_a(concept.id, neoplasm.id)


def beside_subjects(criterion: Criterion, terms: Terms) -> Rule | None:
    """The rest of the rule, if the rule opens by asking for any of its paragraph's subjects."""
    rule, is_demanded = criterion.rule, criterion.kind == "inclusion"
    if not isinstance(rule, rules.AnyOf if is_demanded else rules.AllOf):
        return None
    gate, *rest = rule.rules
    if not rest or isinstance(gate, rules.Not) != is_demanded:
        return None
    gate = gate.rule if isinstance(gate, rules.Not) else gate
    tests = gate.rules if isinstance(gate, rules.AnyOf) else (gate,)
    if any(getattr(test, "spans", None) != ((0, len(criterion.text)),) for test in tests):
        return None
    paragraph = paragraph_in(criterion.text, criterion.kind, terms)
    asked = [each.model_copy(update={"excepting": ()}) for each in tests]
    if paragraph is None or paragraph.is_open_ended or not {*paragraph.subjects} <= {*asked}:
        return None
    return rest[0] if len(rest) == 1 else type(rule)(rules=tuple(rest))
