"""What the words beside a term say of its amount, its setting and its outcome.

A term's token takes in the words that only measure it, as "grade 2" and "3 prior lines of" do, so
that the grammar judges the whole of it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from vouchline_clinical.terms.vocabulary import Mention, Terms
from vouchline_workflows.screening.roles.intake.domain.doses import DOSE, daily_dose
from vouchline_workflows.screening.roles.intake.domain.notes.text import masked
from vouchline_workflows.screening.roles.intake.domain.notes.timing import COUNT, times_in

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_ORDINAL = rf"(?P<line>(?:{'|'.join(ORDINALS)}|\d(?:st|nd|rd|th))(?=[- ]line)|\d(?=l\b))(?:.line|l)"
_PRIOR = r"(?:(?:prior|previous) )?"
_COUNT = r"(?<!to )(?<!than )(?<!or )(?<!over )(?P<floor>(?:at least|≥|>=) ?)?"
_COUNT += rf"(?P<count>{COUNT})(?P<more>\+| or more)?"
_GRADE = r"(?:ctcae )?(?:grade |gr\.? ?|g)(?P<grade>[1-4]|iv|i{1,3})"
_ADMISSIONS = r"(?:hospitali[sz]ations?|(?:hospital )?admissions?)"
_SPREAD = r"(?:(?:locally )?advanced|metastatic|stage iv)"
_SETTING = rf" (?:for|in) (?:the |h(?:is|er) )?{_SPREAD}(?:(?: or |/){_SPREAD})?"
_WHEN = r"(?P<when>[^,;()]{4,32}?)(?=[,;)]|\.?$)"
_DOSING = r"(?: [\d./]+(?: ?(?:m?c?g|units|po|[btq]i?d|q[ap]m|qhs|daily|once|twice|a day)\b)*)?"
_CYCLES = rf"(?:(?:{COUNT}) (?:cycles?|months) of )?"
_OTHERS = r"(?:\x02+(?: ?[/+] ?| and | plus ))*"
_AND_OTHERS = r"(?:(?: ?[/+] ?| and | plus |,? or |, (?=.* or ))[\x02\x03]+)*"
_PROGRESSION = (
    r"(?:(?:disease |radiographic |clinical )?progress(?:ed|ion|ing)|progressive disease|pd|pod)"
)
# Words that stand for a term only in a note of a cancer, or of a lung disease.
_UNNAMED = {
    "anticancer therapy": re.compile(
        r"\bsystemic (?:therapy|treatment)\b|\b(?:treatment|therapy|tx)(?=[- ]na[iï]ve)"
        r"|(?:(?<=\bno )prior (?:therapy|treatment)|(?<=, )previously untreated)(?=[.;]|$)"
        r"|(?<=s/p \d )lines(?! of)|(?:(?<=lines of )|(?<=line of )"
        r"|(?<=line of prior )|(?<=lines of prior ))"
        r"(?:therapy|treatment|tx)\b|(?<=prior )(?:lines|regimens)\b(?! of)"
    ),
    "cancer immunotherapy": re.compile(r"(?<=prior )io\b|\bio(?=[- ]na[iï]ve)"),
    "chronic lung disease": re.compile(
        r"(?:(?<=\d )|(?<=two )|(?<=three )|(?<=\bno )|(?<=moderate )"
        r"|(?<=severe ))exacerbations?"
    ),
}
_SIGNS = re.compile(
    r"line|\dl\b|regimen|therap|na[iï]ve|systemic|adjuvant|advanced|metastatic|stage iv|progress"
    r"|\bpo?d\b|gr(?:ade|\.? ?\d)|\bg\d|hospitali|admi|exacerb|episodes|attacks|dos|\d ?m?c?g"
    r"|creased|\bio\b|prior treatment|untreated|titrated|reduced|\blast\b"
)


@dataclass(frozen=True)
class _Form:
    """Words before or after a term. Those that are `taken` become part of its token."""

    of: str
    pattern: re.Pattern[str]
    is_before: bool
    qualifier: str
    taken: bool


def _before(of: str, words: str, qualifier: str = "", taken: bool = True) -> _Form:
    return _Form(of, re.compile(rf"(?<![\w./-]){words}$"), True, qualifier, taken)


def _after(of: str, words: str, qualifier: str = "", taken: bool = True) -> _Form:
    return _Form(of, re.compile(rf"{words}(?![\w/+-])"), False, qualifier, taken)


# In order from the term outwards. "cancer drug" is any anticancer therapy.
_FORMS = (
    _after(
        "condition", r"(?:,| -|:| is| remains)? " + _GRADE + r"(?! [\x01a-z](?<! [ifs]))", "graded"
    ),
    _after(
        "condition",
        rf"(?: in (?:the )?(?:feet|hands|fingertips|fingers|toes))? \({_GRADE}\)",
        "graded",
    ),
    _before("condition", _GRADE + " ", "graded"),
    _after("condition", " exacerbations?", "exacerbation"),
    _before("condition", "exacerbations? of ", "exacerbation"),
    _after("condition", rf"(?:-related)? {_ADMISSIONS}", "hospitalized"),
    _before("condition", rf"{_ADMISSIONS} (?:for|due to) ", "hospitalized"),
    _before(
        "condition",
        r"(?:hospitali[sz]ed|(?:re)?admitted) (?:to (?:the )?hospital )?"
        r"(?:(?:in |on )?[\w/]*(?: ?\d)+ )?"
        r"(?:for|with) (?:an? |acute |decompensated |worsening )*",
        "hospitalized",
        taken=False,
    ),
    _before("condition", r"(?P<marked>moderate|severe) ", "marked"),
    _after("condition", r" ?x ?(?P<count>[2-9])", "episodes"),
    _before("condition", r"hospitali[sz]ed (?P<count>twice) for ", "hospitalized"),
    _before("condition", r"(?<=never )(?:been )?hospitali[sz]ed for ", "hospitalized"),
    _before("condition", rf"{_COUNT} (?P<episodes>(?:episodes|attacks) of )?", "episodes"),
    _before("cancer drug", rf"(?P<aim>(?:neo)?adjuvant) {_OTHERS}", taken=False),
    _before("cancer drug", rf"{_ORDINAL}:? "),
    _before("cancer drug", rf"{_ORDINAL}:? {_OTHERS}", taken=False),
    _before("cancer drug", r"(?:c|cycle )\d\d? of "),
    _before("cancer drug", "maintenance "),
    _after("cancer drug", r"(?P<lines> (?:regimens?|lines?))"),
    _before(
        "cancer drug", rf"{_COUNT} {_PRIOR}(?P<lines>(?:lines?|regimens?) of {_PRIOR})?", "lines"
    ),
    _before(
        "cancer drug",
        rf"{_PROGRESSION} (?:(?:while )?on|during|after|following|through) {_CYCLES}",
        "progression",
    ),
    _before(
        "cancer drug",
        rf"{_PROGRESSION} (?:(?:while )?on|during|after|following|through) {_CYCLES}"
        rf"(?:{_ORDINAL} )?{_OTHERS}",
        "progression",
        taken=False,
    ),
    _after("cancer drug", rf"(?:[- ]na[iï]ve)?{_AND_OTHERS}{_SETTING}", "advanced", taken=False),
    _after("cancer drug", rf"{_SETTING} (?:setting|(?<!metastatic )disease)"),
    _after(
        "cancer drug",
        rf"{_AND_OTHERS}(?: ?x ?\d+(?: cycles)?)?(?: \(?(?:from )?[\d/ -]+(?:to [\d/]+)?\)?)?"
        r",? "
        r"(?:with|(?P<until>until)|then|followed by|(?:stopped|discontinued) (?:for|due to))"
        rf" {_PROGRESSION}",
        "progression",
        taken=False,
    ),
    _before("medication", r"(?:a )?stable dose of ", "steady"),
    _after(
        "medication",
        rf"{_DOSING},? (?:(?:dose )?unchanged|(?:same|stable) dose|no dose changes?) {_WHEN}",
        "steady",
    ),
    _after(
        "medication",
        rf"(?: dose)?(?: was)? (?:(?:in|de)creased|reduced|(?:up|down)-?titrated)"
        rf"(?: from{_DOSING})?(?: to{_DOSING})? {_WHEN}",
        "changed",
    ),
    _before("treatment", r"(?:last|final) (?:(?:dose|cycle|infusion|fraction) of )?", "last"),
)
# An outcome after a treatment, with its own date, which is not the treatment's.
OUTCOME = re.compile(
    rf"(?:(?<=\x02)|(?<=[\d)s])),? (?:with|until|then|followed by|(?:stopped"
    rf"|discontinued) (?:for|due to))"
    rf" {_PROGRESSION}"
    r"(?: (?:in |on )?(?:[a-z]{3,9} (?=\d{4}))?\d[\d/]{3,9})?(?=[,;]|\.?$)"
)
PLUS = re.compile(r"(?<=\x02) ?\+ ?(?=\x02)")
_DENIAL = re.compile(r"\b(?:no|not|never|den\w+|without|negative|free)\b|n't")
_LISTED_BEFORE = re.compile(r"(?:\bn?or |/|\x01, )$")
_LISTED_AFTER = re.compile(r",? n?or |/|, [\x01-\x03]")


@dataclass(frozen=True)
class Details:
    # All the words that were read with the term, which may be more than its token.
    start: int
    end: int
    # By the names of the forms' groups and qualifiers.
    said: frozenset[tuple[str, str]]
    dose: float | None


def with_details(
    lower: str, mentions: list[Mention], terms: Terms
) -> tuple[list[Mention], dict[int, Details]]:
    """The mentions with the words that they take in, and their details by where they then start."""
    if not _SIGNS.search(lower):
        return mentions, {}
    plain = [m for m in mentions if not lower.startswith("metastatic", m.start)]
    unnamed = list(_unnamed(masked(lower, plain), terms))
    hidden = masked(lower, sorted([*plain, *unnamed], key=lambda m: m.start))
    other_diseases = {m.end for m in mentions if "condition" in _kinds(m, terms)}
    widened: list[Mention] = []
    details = {}
    for mention in sorted([*mentions, *unnamed], key=lambda m: m.start):
        if not widened or widened[-1].end <= mention.start:
            floor = widened[-1].end if widened else 0
            wide, own = _read(hidden, mention, floor, mention in unnamed, other_diseases, terms)
            widened.append(wide)
            details[wide.start] = own
    return widened, {at: each for at, each in details.items() if each.said or each.dose}


def _unnamed(hidden: str, terms: Terms) -> Iterator[Mention]:
    for name, words in _UNNAMED.items():
        if concept := terms.named(name):
            yield from (Mention(*found.span(), concept) for found in words.finditer(hidden))


def _kinds(mention: Mention, terms: Terms) -> set[str]:
    concept = mention.concept
    above = {each.name for each in map(terms.concept, terms.ancestors(concept.id)) if each}
    kinds = {
        concept.domain,
        *(["treatment"] if concept.domain in ("medication", "procedure") else []),
    }
    if "anticancer therapy" in {concept.name, *above}:
        kinds.add("cancer drug")
    return kinds - {"condition"} if "neoplasm" in {concept.name, *above} else kinds


def _read(
    hidden: str,
    mention: Mention,
    floor: int,
    is_unnamed: bool,
    other_diseases: set[int],
    terms: Terms,
) -> tuple[Mention, Details]:
    first, last = start, end = mention.start, mention.end
    near = max(0, start - 120)
    is_denied, kinds = _DENIAL.search(hidden, near, start), _kinds(mention, terms)
    said = {"unnamed": ""} if is_unnamed else {}
    if is_unnamed and "condition" in kinds:
        said["exacerbation"] = ""
    dose = DOSE.match(hidden, end) if "medication" in kinds else None
    strength = _DOSE_FIRST.search(hidden, near, start) if "medication" in kinds else None
    if strength:
        dose = DOSE.match(f" {strength[1]}{hidden[end : end + 40]}")
        first = start = strength.start()
    # A dose that was written first has been matched in a text of its own.
    shift = end - len(strength[1]) - 1 if dose and dose.string is not hidden and strength else 0
    if dose and (
        _SEVERAL.search(hidden, near, start) or not _AFTER_A_DOSE.match(hidden, dose.end() + shift)
    ):
        dose = None
    for form in (each for each in _FORMS if each.of in kinds):
        search = form.pattern.search
        found = search(hidden, near, start) if form.is_before else form.pattern.match(hidden, end)
        if found is None:
            continue
        groups = {name: words for name, words in found.groupdict().items() if words}
        if not _fits(form, groups, said) or (form.taken and found.start() < floor):
            continue
        # A denial of "grade 3 nausea or vomiting" must not pass for one of all vomiting.
        is_listed = _LISTED_BEFORE.search(hidden, near, start) or _LISTED_AFTER.match(hidden, end)
        if is_denied and form.taken and form.of != "cancer drug" and is_listed:
            continue
        if is_denied and form.taken and form.is_before and form.qualifier not in _DENIABLE:
            continue
        said |= groups | {form.qualifier: ""}
        first, last = min(first, found.start()), max(last, found.end())
        if form.taken:
            start, end = min(start, found.start()), max(end, found.end())
    if is_denied and "advanced" in said and (rest := _DISEASE.match(hidden, last)):
        last = rest.end()
        end = last if hidden.startswith((" for", " in"), end) else end
    said.pop("", None)
    # "Her rash progressed on it"
    subject = _SUBJECT.search(hidden, near, first) if "progression" in said else None
    if subject and subject.end(1) in other_diseases:
        del said["progression"]
    if "progression" in said and last > end and hidden.startswith((" of ", " in \x01"), last):
        del said["progression"]
    if "grade" in said and not _AFTER_A_GRADE.match(hidden, last):
        said["passing"] = ""
    own = Details(first, last, frozenset(said.items()), daily_dose(dose) if dose else None)
    return Mention(start, end, mention.concept), own


_DENIABLE = ("exacerbation", "hospitalized")
_SUBJECT = re.compile(r"(\x01),? (?:(?:has|have|had|which|that|also) )*$")
_SEVERAL = re.compile(rf"(?:\b(?:{COUNT}|half)|\d ?x) (?:of (?:the |h(?:is|er) )?)?$")
# All that may stand between a dose of every day and the next item.
_AFTER_A_DOSE = re.compile(
    r"\)?(?: (?:po|orally|by mouth|with (?:food|meals|breakfast)"
    r"|in the morning|at (?:bedtime|night)"
    r"|for (?:[a-z]+ )?\x01+|\(\x01+\)|since (?:[a-z]+ )?[\d/-]+"
    r"|for \w+ (?:months|years)|\w+ (?:days|weeks|months|years) ago))*"
    r"(?:[.,;]?$|(?:[,;]|,? and|,? plus) (?=[\x01\x02]|(?:dose )?unchanged|(?:same|stable) dose))"
)
# The same, for a grade that holds today.
_AFTER_A_GRADE = re.compile(
    r"$|[.,;:)]| \(| (?:and|from|since|due to|secondary to|related to|is|per)\b| on \x02"
    r"| (?:in|of) (?:(?:the|both|h(?:is|er)|left|right) )*"
    r"(?:feet|foot|hands?|finger\w*|toes|legs?)\b"
)
_DOSE_FIRST = re.compile(r"(?<![\w.-])(\d+(?:\.\d+)? ?mg) (?:of )?$")
_DISEASE = re.compile(" disease")


def _fits(form: _Form, groups: dict[str, str], said: dict[str, str]) -> bool:
    if when := groups.get("when"):
        words = re.sub(r"^(?:since|in|on) (?!the)", "", when)
        return any(span == (0, len(words)) for span, _ in times_in(words))
    if form.qualifier == "episodes":
        return not {"episodes", *_DENIABLE}.isdisjoint({*groups, *said})
    if form.qualifier == "marked":
        return "exacerbation" in said
    if form.qualifier == "lines":
        return not {"lines", "unnamed"}.isdisjoint({*groups, *said})
    return not (form.qualifier == "graded" and "graded" in said)
