"""Tells what a heading announces: a section, a cohort, a topic, or just a list."""

import re

from vouchline_contracts.views.rules import CriterionKind
from vouchline_workflows.screening.roles.catalog.domain.word_sets import word_set

_TITLE = r"(?:(?:Key|Main|Major|General|KEY|MAIN) )?(?:Inclusion|Exclusion|INCLUSION|EXCLUSION)"
_CRITERIA = r"(?: [Cc]riteria| CRITERIA)"
# Splits before and after a heading that shares its line with criteria.
RUN_IN_HEADING = re.compile(
    rf"(?<=[.;]) +(?={_TITLE}(?:{_CRITERIA}$|{_CRITERIA}? ?:))"
    r"|(?<=.{40}[a-z0-9)]) +(?=(?:Exclusion [Cc]riteria|EXCLUSION CRITERIA) ?:)"
    r"|(?i:(?<=^who can take part[:?])|(?<=^who cannot take part[:?]))(?=.)"
    r"|(?i:(?<=clusion criteria:)|(?<=^ineligibility criteria:)"
    r"|(?<=^..clusion:)|(?<=^..clusions:)|(?<=[.;] ..clusion:))(?=.)"
)

_WORD = re.compile(r"[^\W_]+")
_EXCLUDES = re.compile(
    r"\b(?:exclu[sd]\w+|non[- ]?(?:inclusion|eligib\w+|selection)|ineligib\w+"
    r"|not (?:be )?(?:eligible|included|enrolled)"
    r"|(?:must|may|can|should) ?not|none of|precluded?|disqualif\w+)",
    re.IGNORECASE,
)
_INCLUDES = re.compile(r"\b(?:inclusions?|included|eligib\w+|entry criteria)\b", re.IGNORECASE)
_NAMES_A_SECTION = re.compile(r"\b(?:in|ex)clusions?\b", re.IGNORECASE)
_REFERS_TO_CRITERIA = re.compile(
    r"\b(?:meets?|meeting|met|fulfil\w*|satisf\w+|see|other|no|appl\w+|exceptions?)\b",
    re.IGNORECASE,
)
_COHORT = (
    r"(?i:(?:sub-?)?(?:cohort|arm|part|group|stratum|module|phase|regimen|sub-?study)s?) #?"
    r"(?:[A-H]\d?|\d{1,2}[A-Da-d]?|I{1,3}[ab]?|IV)\b(?![.-]\d)"
    r"(?:(?:, ?| and | or | & |/)(?:[A-H]\d?|\d{1,2}[A-Da-d]?|I{1,3})\b)*"
    r"|(?i:dose[- ](?:escalation|expansion)|expansion (?:cohort|phase|part)s?)"
)
_NAMED_COHORT = re.compile(rf"\b(?:{_COHORT})")
_COHORT_LABEL = re.compile(
    rf"^[(\[]?(?i:(?:only )?(?:for|in) (?:the )?)?(?:{_COHORT})"
    r"(?i: (?:patients|subjects|participants))?(?i: only)? ?(?:[)\]]:?|[:,]|- ) *"
    rf"| *[(\[](?i:(?:only )?(?:for|in) )?(?:{_COHORT})(?i: only)?[)\]]"
)
_GROUP_LABEL = re.compile(
    r"^(?:for (?:the )?)?((?:[\w-]+ ){0,3}?"
    r"(?:group|cohort|arm|controls?|cases|volunteers|donors?|partners?|caregivers?|parents))"
    r"(?: only)? ?: *",
    re.IGNORECASE,
)

_SOME_PEOPLE = re.compile(
    r"\b(?:controls?|healthy|donors?|partners?|caregivers?|parents?|extension|group|(?:fe)?male"
    r"|(?:patients|subjects|participants|individuals) with)\b",
    re.IGNORECASE,
)

_BOILERPLATE = word_set(
    """
    a above additional all also an and any applies apply are as at be been before below both but by
    can candidates cannot case check clinical cohorts common conditions considered criteria
    criterion citeria each eligibility eligible enrol enroll enrolled enrollment enrolment enter
    entry exclude excluded excludes exclusion exclusionary exclusions exhibit following follows for
    from fulfil fulfill fulfilled fulfilling general groups has have having he her if in include
    included includes including inclusion inclusions individual individuals ineligible into is it
    key least limited listed main major may meet meeting meets met more must need needs non none not
    of one only or order other part participant participants participate participating participation
    patient patients people person persons potential precluded presence present presenting primary
    principal prior protocol qualify randomization registration required requirements research s
    satisfy screening selection shall she should study subject subjects take that the their these
    they this those to trial was were when who will with based cases chosen deemed list shows show
    qualified recruited selected specific on fall falls hereby qualifies reasons rule out situations
    circumstances everyone
    """
)
_TOPICS = word_set(
    """
    age allergies allergy biologic biological blood bone cardiac cardiovascular characteristics
    chemotherapy clinical co coagulation concomitant concurrent condition conditions consent
    contraception criteria current demographic demographics diagnosis diagnostic assessments disease
    diseases endocrine exclusions existing expectancy experience findings function gastrointestinal
    gender general hematologic hematological hematology hematopoietic haematological hepatic history
    hormone immunologic immunotherapy infectious informed laboratory lab labs life lifestyle liver
    marrow medical medication medications menopausal metabolic miscellaneous neurologic neurological
    ocular ophthalmic organ other others participant patient performance physical population prior
    psychiatric pulmonary radiotherapy receptor related renal reproductive respiratory risk behavior
    sex specific status study surgery target test tests therapy therapies treatment treatments type
    values weight kidney chemistry biochemistry surgical therapeutic abnormal safety hormonal
    prohibited required and of or system ecg electrocardiogram ultrasound echocardiography doppler
    assessment examination range routine vital signs inflammatory
    """
)
_LONGEST_HEADING = 30
_SECTION_NUMBER = re.compile(
    r"^(?:(?:section )?\d\d?(?:\.\d\d?)*[.:)]?|[ivx]+\.) +(?:[-–—] )?(?!add|more)", re.I
)

# Headings in plain language: "Who cannot take part", "You may join if".
_TAKING_PART = re.compile(
    r"\b(?:tak(?:e|ing) part|join(?:ing)?|participat(?:e|ing|ion)|enrol\w*|enter|entry|volunteer"
    r"|be (?:in|part of)|(?:in|non)?eligib\w+|included|inclusions?|exclu\w+"
    r"|(?:dis)?qualif\w+|(?:un)?suitable|selection|for (?:you|me)$|looking for)\b"
)
_DENIAL = re.compile(
    r"\b(?:not|cannot|no|non|none|never|unable|unsuitable|(?:in|non)eligib\w+|exclu\w+|disqualif\w+"
    r"|prevents?|stops?|precludes?|barred)\b"
)
_ASKS_WHO = re.compile(
    r"(?:(?:people )?who (?:can|cannot|is|may|should|will|we)"
    r"|why|when you|what|reasons|can i|am i|you)\b"
    r"(?!.*[^.]\.$)"
)
_ENDS_OPEN = re.compile(
    r"(?:[:?…]|\.\.\.|\bif(?: you| they)?(?: are| have)?|\b(?:following|these)"
    r" (?:appl(?:y|ies)|(?:is|are) true))$"
)
_SHORT_LABEL = re.compile(
    r"(?:patients |subjects |participants )?(?:(?:not |in)?eligible|not suitable for|excluded)"
    r"(?: patients)?:?"
)
_LABEL = re.compile(
    r"(?:(?:key|main) )?(?:(?:ineligibility|non-?eligibility|disqualification|disqualifying"
    r"|exclusionary|non-?selection)(?: criteria| conditions| factors)?"
    r"|criteria (?:for|of) (?:in|non-?)eligibility) ?:?"
)
_STUDY_NAME = re.compile(r"(?<=the )[A-Z]{4}[A-Z\d-]* (?=study|trial)")
_PLAIN_WORDS = word_set(
    """
    able allowed am anyone barred could disqualified disqualify disqualifying disqualification do
    does factors i ineligibility join joining looking me might never no noneligibility prevent
    prevents preclude precludes reason right stop stops suitable taking true unable unfortunately
    unsuitable volunteer we what why would you your
    """
)
# These say something of the criteria below, so a heading with one of them is shown.
_TELLING_WORDS = word_set("currently ever had")
_ANY_HEADINGS_WORDS = _BOILERPLATE | _PLAIN_WORDS | _TELLING_WORDS
_EITHER_KIND = re.compile(r"\bnot (?:be )?excluded|\b(?:and|or) (?:who )?(?:\w+ )?(?:can)?not\b")
_BARS = re.compile(r"\b(?:contra-?indications\b|restrictions\b|prohibit|forbid|barriers\b|neither)")


def section_of(text: str) -> CriterionKind | None:
    """The kind of criteria that this line announces, if it is a section's heading."""
    text = without_number(text)
    return _in_formal_words(text) or _in_plain_language(text)


def _in_formal_words(text: str) -> CriterionKind | None:
    words = _words(text)
    if not words or len(words) > _LONGEST_HEADING:
        return None
    kind: CriterionKind = "exclusion" if _EXCLUDES.search(text) else "inclusion"
    opens_a_list = text.rstrip().endswith(":")
    if _NAMES_A_SECTION.search(text):
        is_title = len(words) <= 10 and not _REFERS_TO_CRITERIA.search(text)
        names_criteria = "criteri" in text.lower() or len(words) <= 3
        if names_criteria and (opens_a_list or (is_title and ":" not in text)):
            return "inclusion" if _names_both(text) else kind
    announces = opens_a_list or "following" in words or words[-1] == "criteria"
    if announces and is_boilerplate(text) and (_EXCLUDES.search(text) or _INCLUDES.search(text)):
        return kind
    return None


def without_number(heading: str) -> str:
    return _SECTION_NUMBER.sub("", heading)


def leaves_the_kind_open(heading: str) -> bool:
    """As "Inclusion and exclusion criteria" does, or "You are not excluded if"."""
    return _names_both(heading) or bool(_EITHER_KIND.search(_spelt_out(heading)))


def speaks_of_eligibility(text: str) -> bool:
    said = _spelt_out(text)
    return bool(_TAKING_PART.search(said) or _BARS.search(said) or said.endswith(" criteria"))


def has_only_a_headings_words(text: str) -> bool:
    return _ANY_HEADINGS_WORDS.issuperset(_words(_spelt_out(text)))


def only_admits(text: str) -> bool:
    """As "The main eligibility criteria were" does."""
    return bool(_INCLUDES.search(text)) and not denies(text)


def denies(text: str) -> bool:
    return bool(_DENIAL.search(said := _spelt_out(text)) or _BARS.search(said))


def _in_plain_language(text: str) -> CriterionKind | None:
    """Only if it has no word beyond those that any such heading has, and at most one denial."""
    said = _spelt_out(text if text.isupper() else _STUDY_NAME.sub("", text))
    words = _words(said)
    if not words or not _ANY_HEADINGS_WORDS.issuperset(words):
        return None
    # In lower case it may be the end of a wrapped line, such as "are not eligible".
    is_capitalised, asks = text[0].isupper(), _ASKS_WHO.match(said)
    is_label = _LABEL.fullmatch(said) or (is_capitalised and _SHORT_LABEL.fullmatch(said))
    is_question = asks and not said.startswith("you")
    # "All enrolled patients:" says whom the list is about, and not its kind.
    is_a_condition = not {"if", "following", "these", "ineligibility"}.isdisjoint(words)
    leads_on = ("you" in words or (is_capitalised and is_a_condition)) and _ENDS_OPEN.search(said)
    denials = _DENIAL.findall(said)
    if not ((is_label or is_question or leads_on) and _TAKING_PART.search(said)) or denials[1:]:
        return None
    return "exclusion" if denials else "inclusion"


def _spelt_out(text: str) -> str:
    said = text.lower().strip().replace("can't", "cannot").replace("won't", "will not")
    return said.replace("n't", " not")


def is_boilerplate(text: str) -> bool:
    """Whether it says only what any heading says: "Patients must meet all of the following"."""
    return _BOILERPLATE.issuperset(_words(text))


def is_bare_title(text: str) -> bool:
    """Whether a criterion's kind says all that this heading does: "Key exclusion criteria"."""
    if _is_plain_title(text):
        return True
    is_short = len(_words(text)) <= 3 and bool(_NAMES_A_SECTION.search(text))
    return is_short and is_boilerplate(text) and cohort_named(text) is None


def _is_plain_title(text: str) -> bool:
    if _in_plain_language(text) is None or leaves_the_kind_open(text):
        return False
    is_wordy = _in_formal_words(text) and not (
        _ASKS_WHO.match(text.lower()) or _LABEL.match(text.lower())
    )
    return not is_wordy and _TELLING_WORDS.isdisjoint(_words(text))


def is_topic(text: str) -> bool:
    """Whether it only sorts the criteria: "Hepatic", "Prior/concurrent therapy"."""
    words = _words(text)
    return 0 < len(words) <= 6 and _TOPICS.issuperset(words)


def is_about_everyone(heading: str) -> bool:
    if _in_plain_language(heading):
        return cohort_named(heading) is None
    is_plain = all(word in _BOILERPLATE or word in _TOPICS for word in _words(heading))
    return is_plain and cohort_named(heading) is None


def is_for_a_group(section_heading: str) -> bool:
    """Whether it is like "Exclusion criteria for donors", rather than just wordy."""
    if is_about_everyone(section_heading) or re.search(r"\ball (?!of|the)", section_heading, re.I):
        return False
    is_short = len(_words(section_heading)) <= 10
    return is_short or bool(cohort_named(section_heading) or _SOME_PEOPLE.search(section_heading))


def names_some_people(text: str) -> bool:
    return bool(cohort_named(text) or _SOME_PEOPLE.search(text) or re.match(r"\W*for ", text, re.I))


def cohort_named(text: str) -> str | None:
    found = _NAMED_COHORT.search(text) or _GROUP_LABEL.match(text)
    return found[found.lastindex or 0] if found else None


def without_cohort_label(text: str) -> str:
    return _GROUP_LABEL.sub("", _COHORT_LABEL.sub("", text)) or text


def _names_both(text: str) -> bool:
    lower = text.lower()
    return "exclusion" in lower and "inclusion" in lower and "non-inclusion" not in lower


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
