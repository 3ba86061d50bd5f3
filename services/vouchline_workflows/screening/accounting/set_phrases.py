"""Set phrases that name a treatment or an event together with how much of it there was.

"Grade 2 or higher neuropathy" and "two or more lines of chemotherapy for metastatic disease" are
each read as one name, by the compiler and the checker alike. A phrase whose words may reach past
its ends is not taken.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from vouchline_clinical.terms.vocabulary import Concept, Mention, Terms
from vouchline_contracts.views.rules import Amount, ConditionTest, FindingTest, Quantity
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.accounting.word_lists import NUMBER_WORDS
from vouchline_workflows.screening.accounting.wording import NUMBER, lowered

# Terms are masked: treatments by \x01, cancers by \x03 and other conditions by \x02.
_OR = r"(?:,? (?:and/)?or (?:an? )?|, (?:an? )?| ?/ ?)"
_TREATMENT = r"\x01+(?:[- ](?:based|containing))?(?: (?:therapy|treatment|regimen|agent)s?)?"
_TREATMENTS = rf"(?P<names>{_TREATMENT}(?:{_OR}{_TREATMENT})*)"
_CONDITIONS = rf"(?P<names>\x02+(?:{_OR}\x02+)*)"
_PRIOR = r"(?:(?:prior|previous) )?"
_THERAPY = r"(?:therap(?:y|ies)|treatments?|regimens?)\b"
_ANY = rf"(?:systemic )?{_PRIOR}(?:{_TREATMENTS}|(?:systemic )?{_THERAPY})"
_UP = (
    r"(?:(?:[>≥]|>/?=|=>|at least|a minimum of|(?:greater|more|higher) than(?: or equal to)?"
    r"|over|above|exceeding|in excess of) ?)"
)
_DOWN = (
    r"(?:(?:[<≤]|</?=|=<|at most|up to|a maximum of|not? (?:more|greater) than"
    r"|(?:less|fewer) than(?: or equal to)?) ?)"
)
_ONWARDS = r"(?: or (?:more|higher|greater|above|worse)| and above|\+)"
_N = rf"(?:{NUMBER}|\b(?:iv|i{{1,3}})\b)"
_AT_LEAST = rf"(?:{_UP}{_N}|{_N}{_ONWARDS})"
_COUNT = (
    rf"(?P<bound>{_UP}{_N},? (?:but|and) {_DOWN}{_N}|{_AT_LEAST}|{_DOWN}{_N}"
    rf"|{_N}(?: ?[-–] ?| to | or ){_N}|{_N} or (?:fewer|less)|(?:only|exactly) {_N})"
)
_CTCAE = (
    r"(?:(?:nci[- ])?ctc ?(?:ae)?|common terminology criteria for adverse events(?: \(ctcae\))?)"
    r"(?:,? \(?(?:v\.? ?|version )?[345](?:\.0\d?)?\)?(?! ?(?:or|-)))?"
)
_GRADED = rf"(?:{_CTCAE} )?grade ?"
_GRADE = (
    rf"(?P<bound>(?:{_CTCAE} )?(?:{_UP}|{_DOWN}){_GRADED}{_N}"
    rf"|{_GRADED}(?:{_AT_LEAST}|{_DOWN}{_N}|{_N} or (?:less|lower)"
    rf"|{_N}(?: ?[-–/] ?| to | or ){_N}))"
)
_BY_CTCAE = (
    rf"(?:,? (?:(?:as )?(?:per|by|according to|(?:defined|assessed|graded) by) )?(?:the )?{_CTCAE}"
    rf"(?: criteria)?| \((?:per |by )?{_CTCAE}\))?"
)
_SPREAD = r"(?:(?:locally )?advanced|metastatic|unresectable|recurrent)"
_SETTING = (
    rf"(?P<advanced> (?:for|in) (?:the |their )?(?=[a-z ,/]*?(?:advanced|metastatic))"
    rf"{_SPREAD}(?:(?:{_OR}| ){_SPREAD})*[- ](?:setting|(?:stage )?disease|(?P<tumor>\x03+)))"
)
_ADJUVANT = r" in the (?P<aim>(?:neo)?adjuvant) setting"
_LINES = r"(?:(?:systemic |treatment )?(?:lines?|regimens?))"
_PROGRESSED = (
    r"(?:(?:radiographic|radiologic(?:al)?) )?"
    r"(?:(?:disease )?progress(?:ion|ed)|progressive disease)"
    r" (?:(?:while )?on|during|after|following)(?:(?: or | and/or |/)(?:after|following))?"
    rf" (?:{_PRIOR}(?:treatment|therapy) with )?{_PRIOR}(?:an? )?"
)
_ADMISSION = r"(?:hospitali[sz]ations?|(?:hospital )?admissions?)"
_TIMES = rf"(?:(?P<bound>{_AT_LEAST}) )"
_DAILY = r"(?:daily|(?:per|a) day|/ ?d(?:ay)?)\b"
_MG = rf"(?P<bound>(?:{_UP}|{_DOWN}){NUMBER}(?= ?mg)|{NUMBER}(?= ?mg[a-z/ ]{{0,10}}{_ONWARDS})) ?mg"
_STEROID = r"(?:(?:gluco)?(?:cortico)?steroid|glucocorticoid)s?"
_EQUIVALENT = rf"(?:{_DAILY}|{_ONWARDS}|prednis(?:ol)?one|equivalents?(?: dose)?|\))"
_OF_A_DOSE = (
    rf"(?:[ (-]{{0,2}}(?:{_EQUIVALENT}"
    r"|(?:in|at|an?|the|of|or|its|to|oral|use|dos(?:es?|age|ing))\b))"
)
_STEROIDS = (
    r"(?:(?:(?:an? )?conditions? (?:that )?)?requir(?:es|ing) "
    r"(?:(?:systemic )?treatment with (?:either )?)?)?"
    rf"(?:(?P<chronic>chronic )?(?:(?:systemic|oral) )*{_STEROID}(?: (?:therapy|treatment))?"
    rf"{_OF_A_DOSE}{{0,8}}?[ (]{{0,2}}"
    rf"|(?=daily|prednis){_OF_A_DOSE}{{1,8}}? ?)?{_MG}(?:{_OF_A_DOSE}{{0,10}} ?{_EQUIVALENT})?"
)


@dataclass(frozen=True)
class _Form:
    pattern: str
    quantity: Quantity | None = None
    qualifier: str = ""
    is_past: bool = True
    # What it is about when it holds no name.
    about: str = "anticancer therapy"


_FORMS = (
    _Form(
        rf"(?P<progression>{_PROGRESSED})?{_COUNT} {_PRIOR}(?:{_LINES}(?: of {_PRIOR}{_ANY})?"
        rf"|(?:systemic )?(?P<name>\x01+) {_LINES}|systemic {_THERAPY}(?: regimens?)?"
        rf"|(?<=prior )therapies){_SETTING}?",
        "lines",
    ),
    _Form(
        rf"(?P<progression>{_PROGRESSED})(?P<names>{_TREATMENT}"
        rf"(?:(?:{_OR}{_TREATMENT})+|(?P<both> and (?:an? )?{_TREATMENT}))?){_SETTING}?"
    ),
    _Form(rf"(?:{_ANY})(?:{_SETTING}|{_ADJUVANT})"),
    _Form(rf"(?:(?<=prior )|(?<=previous ))systemic {_THERAPY}(?! (?:with|for|of)\b)"),
    _Form(r"(?:systemic )?(?:treatment|therapy)(?=[- ]na[iï]ve(?: patients| subjects)?\W*$)"),
    _Form(r"(?P<names>\x01+),? including investigational (?:agents|drugs)", is_past=False),
    _Form(rf"(?<=since )(?:the |their )?last (?:dose of )?{_TREATMENTS}"),
    _Form(r"(?P<both>(?P<names>(?:\x01+-,? )+and \x01+))(?:-based (?:\x01+|therapy|regimens?))"),
    _Form(rf"{_GRADE} {_CONDITIONS}{_BY_CTCAE}", "grade", is_past=False),
    _Form(rf"{_CONDITIONS},? (?:of |that is )?\(?{_GRADE}{_BY_CTCAE}\)?", "grade", is_past=False),
    *(
        _Form(rf"{_TIMES}?{words}", "episodes", qualifier)
        for qualifier, words in (
            ("hospitalized", rf"(?:{_ADMISSION}|hospitali[sz]ed) (?:for|due to) {_CONDITIONS}"),
            ("hospitalized", rf"{_CONDITIONS}(?:[- ]related| requiring)? {_ADMISSION}"),
            ("exacerbation", rf"(?:acute )?exacerbations? of {_CONDITIONS}"),
            ("exacerbation", r"(?P<names>\x02+) exacerbations?"),
        )
    ),
    _Form(
        rf"{_TIMES}(?P<marked>moderate(?: or |/|[- ]to[- ])severe )?"
        r"(?:(?P<names>\x02+) )?exacerbations?",
        "episodes",
        "exacerbation",
        about="chronic lung disease",
    ),
    _Form(rf"{_TIMES}(?:(?:episodes?|attacks?) of )(?P<names>\x02+)", "episodes"),
    _Form(rf"stable (?:daily )?dos(?:es?|age) of (?:an? )?{_TREATMENTS}", None, "steady", False),
    _Form(rf"{_TREATMENTS} (?:at|on) (?:a )?stable dos(?:es?|age)", None, "steady", False),
    _Form(
        rf"(?P<names>\x01+) (?:at (?:a dose of )?)?\(?{_MG} ?{_DAILY}\)?", "daily_dose", "", False
    ),
    _Form(rf"{_MG} ?{_DAILY} (?:of )?(?P<names>\x01+)", "daily_dose", is_past=False),
)
_BY_EQUIVALENT = _Form(_STEROIDS, "prednisone_equivalent", is_past=False, about="corticosteroid")
_T_CELL_RECEPTORS = _Form(
    r"(?:with )?(?:an? |any )?(?:agent|drug)s? (?:directed (?:to|at|against)|targeting)"
    r" (?:an)?other (?:stimulatory or co-?inhibitory )?t[- ]cell receptors?"
    r"(?: \((?:e\.?g|such as)[^()]{1,160}\))?",
    is_past=False,
    about="checkpoint inhibitor",
)
_SIGNS = re.compile(
    r"\blines?\b|regimen|progress|systemic|therapies|setting|advanced|metastatic|na[iï]ve|grade"
    r"|hospitali|admission|exacerb|episode|attack|stable|mg|receptor|investigational|since|based"
)
_OF_A_SETTING = re.compile(r"metastatic(?: disease)?|(?:locally )?advanced.*|progressive disease")
_MAY_GO_ON = re.compile(
    r"(?:,? (?:and|or|and/or|nor) |, | ?/ ?)(?!(?:has|have|is|are|who|must|no|history|known)\b)"
)
_IS_EXPLAINED = re.compile(r",? ?(?:[(\[:]|including|such as|e\.? ?g\b|i\.? ?e\b)")
_IN_A_LIST = re.compile(r"(?:\bn?or|\band|[,/]) ?(?:an? |prior |previous )?$")
# A further word could narrow what is counted, and a narrower count may be under the cap.
_BEFORE_A_CAP = re.compile(
    r"(?:(?:patients?|subjects?|participants?|who|must|ha(?:s|ve|d|ving)|received|with|been"
    r"|previously|treated|prior|treatment) )*"
)
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4}
_WORST_GRADE = 4
_PRESUMED = {"anticancer therapy": "neoplasm", "chronic lung disease": "chronic lung disease"}


@dataclass(frozen=True)
class SetPhrase:
    start: int
    end: int
    concepts: tuple[Concept, ...]
    amount: Amount | None
    qualifiers: tuple[str, ...]
    is_past: bool
    needs_all: bool
    # It says only "therapy" or "exacerbations", so it holds only in a trial of such a disease.
    presumes: str | None
    # The cancer that the treatment was for.
    tumor: Concept | None

    def states(self, test: FindingTest) -> bool:
        if self.tumor and isinstance(test, ConditionTest):
            return test.concept == self.tumor.id and not test.amount
        is_named = any(each.name == test.name for each in self.concepts)
        return is_named and test.amount == self.amount and {*self.qualifiers} <= {*test.qualifiers}


@lru_cache(maxsize=256)
def set_phrases(text: str, terms: Terms) -> dict[tuple[int, int], SetPhrase]:
    """By their spans."""
    lower = lowered(text)
    if not _SIGNS.search(lower):
        return {}
    names = [m for m in terms.mentions(text) if not _OF_A_SETTING.fullmatch(lower, m.start, m.end)]
    masked, cancer = lower, terms.named("cancer", "condition")
    for name in names:
        sign = {"medication": "\x01", "condition": "\x02"}.get(name.concept.domain, "\x04")
        sign = "\x01" if terms.named(name.concept.name, "medication") and sign == "\x04" else sign
        sign = "\x03" if cancer and terms.is_a(name.concept.id, cancer.id) else sign
        masked = masked[: name.start] + sign * (name.end - name.start) + masked[name.end :]
    taken: list[tuple[int, int]] = []
    phrases = {}
    for form, found in _matches(lower, masked):
        start, end = found.span()
        while masked[end - 1] == ")" and masked.count("(", start, end) < masked.count(
            ")", start, end
        ):
            end -= 1
        if not any(start < last and first < end for first, last in taken):
            taken.append((start, end))
            if phrase := _phrase(form, found, end, names, terms):
                phrases[start, end] = phrase
    return phrases


def _matches(lower: str, masked: str) -> Iterator[tuple[_Form, re.Match[str]]]:
    for found in _compiled(_BY_EQUIVALENT).finditer(lower) if "prednis" in lower else ():
        said = ("prednis", _DAILY, f"equivalent|{_STEROID}")
        if all(re.search(each, found[0]) for each in said):
            yield _BY_EQUIVALENT, found
    yield from ((_T_CELL_RECEPTORS, each) for each in _compiled(_T_CELL_RECEPTORS).finditer(lower))
    yield from ((form, found) for form in _FORMS for found in _compiled(form).finditer(masked))


@lru_cache
def _compiled(form: _Form) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.\x01-\x04-])(?=\S)(?:{form.pattern})(?![\w\x01-\x04])")


def _phrase(
    form: _Form, found: re.Match[str], end: int, names: list[Mention], terms: Terms
) -> SetPhrase | None:
    said, text, start = found.groupdict(), found.string, found.start()

    def named(*groups: str) -> tuple[Concept, ...]:
        spans = [found.span(group) for group in groups if said.get(group)]
        return tuple(m.concept for m in names for first, last in spans if first <= m.start < last)

    bound = _interval(said["bound"], form.quantity) if said.get("bound") else None
    is_capped = bound is not None and bound.high is not None
    is_set = said.get("advanced") or said.get("aim")
    is_list = len(named("names")) > 1
    is_whole = form in (_BY_EQUIVALENT, _T_CELL_RECEPTORS)
    if (
        text.count("(", start, end) != text.count(")", start, end)
        or (is_capped and not _BEFORE_A_CAP.fullmatch(text, 0, start))
        or (is_capped and text[end:].strip(" .;"))
        or (_IS_EXPLAINED.match(text, end) and (bound or said.get("progression") or is_set))
        or (not is_whole and text[end - 1] == "\x01" and said.get("tumor"))
        or (not is_whole and _MAY_GO_ON.match(text, end))
        or (not is_whole and text[start] in "\x01\x02s" and _IN_A_LIST.search(text, 0, start))
        or (is_capped and said.get("progression"))
        or (is_list and _IN_A_LIST.search(text, 0, start))
        or (
            is_list
            and found.start("names") == start
            and "," in said["names"]
            and not said.get("both")
        )
    ):
        return None
    concepts = named("names", "name") or tuple(filter(None, [terms.named(form.about)]))
    qualifiers = [form.qualifier, said.get("aim")]
    qualifiers += [word for word in ("progression", "advanced", "chronic") if said.get(word)]
    qualifiers += ["moderate-or-worse"] if said.get("marked") else []
    return (
        SetPhrase(
            start,
            end,
            tuple(terms.named(each.name, "medication") or each for each in concepts)
            if "\x01" in found[0]
            else concepts,
            Amount(of=form.quantity, range=bound) if form.quantity and bound else None,
            tuple(filter(None, qualifiers)),
            form.is_past,
            presumes=None
            if named("names", "name") or said.get("advanced")
            else _PRESUMED.get(form.about),
            needs_all=bool(said.get("both")),
            tumor=next(iter(named("tumor")), None),
        )
        if len(concepts) == 1 or form.quantity not in ("lines", "episodes") or not bound
        else None
    )


def _interval(words: str, quantity: Quantity | None) -> Interval:
    words = re.sub(rf"{_CTCAE} ?|grade ?", "", words)
    ends: dict[str, float | bool] = {}
    figures = list(re.finditer(rf"(?:(?P<down>{_DOWN})|(?P<up>{_UP}))?(?P<n>{_N})", words))
    for at, figure in enumerate(figures):
        written, sign = figure["n"], figure["down"] or figure["up"] or ""
        number = (NUMBER_WORDS | _ROMAN).get(written) or float(written.replace(",", ""))
        is_open = not re.search("[=≥≤]|equal|least|most|mum|up to|^not? ", sign) and bool(sign)
        if figure["down"] or re.search("or (?:fewer|less|lower)$", words) or (at and not sign):
            ends |= {"high": number, "high_open": is_open}
        else:
            ends |= {"low": number, "low_open": is_open}
    if words.startswith(("only", "exactly")):
        ends["high"] = ends["low"]
    if quantity == "grade" and "low" in ends and ends.get("high", 0) >= _WORST_GRADE:
        del ends["high"]
    return Interval.model_validate(ends)
