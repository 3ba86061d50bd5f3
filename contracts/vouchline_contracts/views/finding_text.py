"""A test of a condition, drug, procedure or allergy, as a clinician would say it."""

import re
from typing import NamedTuple

from vouchline_contracts.views.rules import AllergyTest, ConditionTest, FindingTest, MedicationTest

__all__ = ["describe_finding"]


class _Verb(NamedTuple):
    present: str
    denied: str
    participle: str


def _being(what: str) -> _Verb:
    return _Verb(f"is {what}", f"is not {what}", f"been {what}")


_HAS = _Verb("has", "does not have", "had")
_CURRENTLY_HAS = _Verb("currently has", "does not currently have", "had")
_TAKING = _Verb("is taking", "is not taking", "taken")
_RECEIVING = _Verb("is receiving", "is not receiving", "received")
_UNDERGOING = _Verb("is undergoing", "is not undergoing", "had")
# What a person is or does, rather than has.
_STATES = {
    "pregnancy": _being("pregnant"),
    "menopause": _being("postmenopausal"),
    "overweight": _being("overweight"),
    "underweight": _being("underweight"),
    "former smoker": _being("a former smoker"),
    "heavy smoking": _being("a heavy smoker"),
    "heavy drinking": _being("a heavy drinker"),
    "breastfeeding": _Verb("is breastfeeding", "is not breastfeeding", "breastfed"),
    "smoking": _Verb("smokes", "does not smoke", "smoked"),
    "drug abuse": _Verb("abuses drugs", "does not abuse drugs", "abused drugs"),
    "alcohol use": _Verb("drinks alcohol", "does not drink alcohol", "drunk alcohol"),
}
# Adjectives go in this order, and before those of kind or site: "severe congenital stenosis".
_FIRST = (
    *("untreated", "uncontrolled", "unstable", "symptomatic", "mild", "moderate", "severe"),
    *("relapsed", "refractory", "recurrent", "chronic", "acute"),
)
_GIVEN = re.compile(r"therapy|vaccine|antibody|contrast|globulin|anesthetic|factor|mab\b")
_DEVICE = r"pacemaker|defibrillator|prosthesis|device|stimulator|pump|catheter|tube|stent|implant"
_IS_A_DEVICE = re.compile(rf"(?:{_DEVICE})$")
# Names that take "a" or "an". A proper name, as in "Wilms tumor", reads well with one too.
_COUNTED = re.compile(
    rf"(?:^|[ -])(?:\w*(?:{_DEVICE})|disorder|stroke|infarction|attack|arrhythmia|injury|fracture"
    r"|neoplasm|tumor|malignancy|ulcer|wound|event|attempt|reaction|deformity|abnormality|anomaly"
    r"|seizure|disc|effusion|embolism|aneurysm|abscess|hernia|deficit|disability|crisis|coma"
    r"|fever|headache|adenoma|keloid|infectious disease"
    r"|transplant|transfusion|biopsy|graft|replacement|resection|puncture|infusion|injection"
    r"|donation|ligation|fusion|\w+ectomy|\w*ostomy|(?<!HIV )infection"
    r"|inhibitor|inducer|blocker|(?:ant)?agonist|agent|drug|antibody|vaccine|factor|analog(?:ue)?"
    r"|\w*steroid|anti\w+(?:ant|ic|ive|al|let|gen|mine)|immuno(?:suppressant|modulator)|opioid"
    r"|nitrate(?<!\w nitrate)|androgen|biologic|psychotropic|analgesic|anesthetic|diuretic|statin"
    r"|laxative|sedative|stimulant|anxiolytic|thrombolytic|probiotic|prokinetic|antacid|taxane"
    r"|benzodiazepine|phenothiazine|fluoroquinolone|sulfonamide|sulfonylurea|anthracycline"
    r"|bisphosphonate|nitrosourea|contraceptive|NSAID|S[SN]RI)$"
)
_NEVER_COUNTED = re.compile(r"(?:bipolar|depressive|stress|spectrum|panic|compulsive) disorder$")
_SOUNDS_A_VOWEL = re.compile(r"(?!u[rnt][aeiou](?<!un[aeo])|eu)[aeiou]|[AEIO]|[FHLMNRSX][A-Z]|mTOR")


_AFTER_THE_NAME = {
    "advanced": " for advanced disease",
    "progression": " with progression on or after it",
    "steady": " at a stable dose",
}
_OF_AN_EVENT = {"treated": ", moderate or severe,"} | {
    "exacerbation": " with an exacerbation",
    "hospitalized": " with an admission for it",
}
_AMOUNTS = {
    "grade": " (grade {})",
    "daily_dose": " ({} mg a day)",
    "prednisone_equivalent": " ({} mg of prednisone a day, or its equivalent)",
    "lines": " (lines of it: {})",
    "episodes": " (episodes: {})",
}


def describe_finding(
    test: FindingTest, holds: bool, within: str, lasting: str, figures: str
) -> str:
    """Its window, its least duration and the range of its amount come in words, or are empty."""
    suffixes = _OF_AN_EVENT if isinstance(test, ConditionTest) else _AFTER_THE_NAME
    kinds = tuple(word for word in test.qualifiers if word not in suffixes)
    verb, what = _verb_and_object(test.model_copy(update={"qualifiers": kinds}))
    if details := "".join(words for word, words in suffixes.items() if word in test.qualifiers) + (
        _AMOUNTS[test.amount.of].format(figures) if test.amount else ""
    ):
        what += details
    if isinstance(test, ConditionTest) and test.subject == "relative":
        said = f"has {'a' if holds else 'no'} family history of {_named(test, with_article=False)}"
        return said + (f" for at least {lasting}" if lasting else "") + within
    if lasting and test.timing == "ever":
        opening = "has" if holds else "has not"
        return f"{opening} {verb.participle}{what}{within}, dating back at least {lasting}"
    if lasting or within:
        since = f" for at least {lasting}" if lasting else ""
        participle = verb.participle
        if lasting and verb in (_TAKING, _RECEIVING):
            participle = verb.present.replace("is", "been", 1)
        return f"{'has' if holds else 'has not'} {participle}{what}{since}{within}"
    if test.timing != "ever":
        return (verb.present if holds else verb.denied) + what
    if isinstance(test, AllergyTest):
        return f"has {'a' if holds else 'no'} history of allergy to{what}"
    if isinstance(test, ConditionTest) and verb is _HAS and not details:
        return f"has {'a' if holds else 'no'} history of {_named(test, with_article=False)}"
    return f"{'has' if holds else 'has never'} {verb.participle}{what}"


def _verb_and_object(test: FindingTest) -> tuple[_Verb, str]:
    what = f" {_named(test)}"
    if isinstance(test, AllergyTest):
        return _being("allergic to"), what
    if not isinstance(test, ConditionTest) and _GIVEN.search(test.name):
        return _RECEIVING, what
    if isinstance(test, MedicationTest):
        return _TAKING, what
    if not isinstance(test, ConditionTest):
        return _HAS if _IS_A_DEVICE.search(test.name) else _UNDERGOING, what
    if not (test.qualifiers or test.excepting):
        if test.name in _STATES:
            return _STATES[test.name], ""
        if test.name.endswith(" use"):
            return _Verb("uses", "does not use", "used"), what.removesuffix(" use")
    return _CURRENTLY_HAS if test.timing == "active" else _HAS, what


def _place(qualifier: str) -> int:
    return _FIRST.index(qualifier) if qualifier in _FIRST else len(_FIRST)


def _named(test: FindingTest, with_article: bool = True) -> str:
    proven = ["tissue-proven"] if isinstance(test, ConditionTest) and test.tissue_proven else []
    name = " ".join([*proven, *sorted(test.qualifiers, key=_place), test.name])
    is_one_of_many = name.endswith("disorder")
    if (with_article or is_one_of_many) and _COUNTED.search(name):
        article = "an" if _SOUNDS_A_VOWEL.match(name) else "a"
        name = name if _NEVER_COUNTED.search(name) else f"{article} {name}"
    others = ", ".join(term.name for term in test.excepting)
    return f"{name} (other than {others})" if others else name
