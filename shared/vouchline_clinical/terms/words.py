"""Reduces text to words that are equal however a term was spelled."""

import re
import unicodedata
from functools import lru_cache

# Hyphens inside a term are skipped. Other punctuation is a token, so no term runs across it.
TOKEN = re.compile(
    r"[^\W\d_]+(?:[\u0300-\u036f]+[^\W\d_]*)*(?:['’`´]s\b)?|\d+(?:\.\d+)?|[,;:.()\[\]/+<>=≤≥&*•|?!]|\n\s*\n|(?<=\s)[-–—]+(?=\s)"
)

# Words that only name the form in which a drug is made: "warfarin sodium".
SALTS = frozenset(
    "acetate besylate bisulfate bitartrate bromide calcium citrate cypionate decanoate "  # noqa: SIM905
    "dihydrate dihydrochloride dipropionate disodium enanthate fumarate furoate hcl hyclate "
    "hydrobromide hydrochloride lactate magnesium malate maleate medoxomil mesylate monohydrate "
    "oxalate palmitate pamoate phosphate potassium propionate sodium succinate sulfate tartrate "
    "tosylate trihydrate valerate acetonide cilexetil axetil proxetil".split()
)

_BRITISH = re.compile(
    r"ae(?=[a-z]{2})|oe(?=[a-z]{2}|a)|(?<=[a-z]{3})our(?=s?$)|is(?=ation|e[dr]s?$)|sulph|leuc|ological$"
)
_AMERICAN = {
    "ae": "e",
    "oe": "e",
    "our": "or",
    "is": "iz",
    "sulph": "sulf",
    "leuc": "leuk",
    "ological": "ologic",
}
_SAME_WORDS = {
    "1": "i",
    "2": "ii",
    "3": "iii",
    "4": "iv",
    "5": "v",
    "abdomen": "abdominal",
    "alpha": "α alfa",
    "and": "&",
    "anus": "anal",
    "artery": "arterial",
    "beta": "β ß",
    "cancer": "malignancy",
    "center": "centre",
    "colon": "colonic",
    "disease": "disorder illness condition pathology problem",
    "esophagus": "esophageal",
    "face": "facial",
    "gamma": "γ",
    "gastrointestinal": "gi",
    "heart": "cardiac",
    "injection": "injectable",
    "kidney": "renal",
    "larynx": "laryngeal",
    "liver": "hepatic",
    "lung": "pulmonary",
    "metastasis": "metastase mets",
    "ovary": "ovarian",
    "pancreas": "pancreatic",
    "pelvis": "pelvic",
    "penis": "penile",
    "prostate": "prostatic",
    "psychosis": "psychose",
    "rectum": "rectal",
    "skin": "cutaneous",
    "spine": "spinal",
    "stenosis": "stenose",
    "stomach": "gastric",
    "testis": "testicular testes testicle",
    "thorax": "thoracic",
    "thrombosis": "thrombose",
    "transplant": "transplantation",
    "tumor": "neoplasm",
    "urethra": "urethral",
    "uterus": "uterine",
    "vagina": "vaginal",
    "vein": "venous",
    "vertebra": "vertebral vertebrae",
    "virus": "viral",
}
_PREFERRED = {other: word for word, others in _SAME_WORDS.items() for other in others.split()}
_NOT_PLURAL = frozenset({"aids", "ards", "gerds", "graves", "sars", "news", "mets", "testes"})


@lru_cache(maxsize=50_000)
def normal_word(token: str) -> str:
    word = token.lower()
    if not word.isascii():
        word = "".join(
            c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c)
        )
    word = re.sub(r"\W+s$", "", word)
    word = _singular(_BRITISH.sub(lambda found: _AMERICAN[found[0]], word))
    return _PREFERRED.get(word, word) if word.strip() else "."


def _singular(word: str) -> str:
    if len(word) < 4 or word[-1] != "s" or word in _NOT_PLURAL or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "shes", "xes", "ruses")) else word[:-1]


def phrase_key(name: str) -> str:
    return " ".join([word for word in map(normal_word, TOKEN.findall(name)) if word != "the"])


def is_abbreviation(name: str) -> bool:
    return name.isalpha() and (name.isupper() or len(name) == 2)
