"""Tells text that isn't English, in which a term or a "no" may look the same and mean otherwise."""

import re
from functools import lru_cache

from vouchline_clinical.names import folded

_WORD = re.compile(r"[^\W\d_]+")
# Common words of the languages that share English's letters, which English notes don't use.
_FOREIGN = frozenset(
    """
    años antecedentes con del desde el ella en es está las los niega paciente para pero por que sin
    tiene una ans aucun aucune avec chez dans des du elle est et les patiente pas pour sans une
    bei der eine für ist jahre kein keine mit nicht ohne patientin seit und von wurde zur anni che
    della nega paziente senza anos não sem uma een geen het jaar niet van voor zonder bez jest lat
    nie och inte ikke har ile için yok var hasta ve dan tidak yang pasien không có
    """.split()  # noqa: SIM905
)
_ENGLISH = frozenset(
    """
    the and with of has had is was were he she his her patient history for on to not denies year
    old years presents
    """.split()  # noqa: SIM905
)
_IN_FOREIGN_NAMES = (_FOREIGN | {"tipo", "typ"}) - {"der", "von", "en", "es", "et", "lat", "est"}
_ACCENTED = re.compile(r"[\xc0-\xd6\xdf-\xf6\xf8-\u017f]")
# A name has no grammar to tell it by. These are parts of medical words that English lacks.
_FOREIGN_STEM = re.compile(
    r"anfall|herz(?:in|sch|rhy|kl)|hirn|nieren|leberz|lungen|\wkrebs|krankh|erkrank|blut(?:h|ung)"
    r"|schmerz|infarkt|karzinom|vorhof|schwangersch|ziekte|hersen|kanker|hart(?:falen|inf)|boezem"
    r"|sjukdom|sygdom|isquem|\b(?:hip(?:er|o[tg])|neumon|tromb[oe]|nowotw|accidente? vascula[ir]"
    r"|(?:infarto|infarctus|apoplex|insuf+i[cizs]{1,2}(?:en[zc]i?a?|ance)|enfermedad|derrame|fallo"
    r"|embarazo|gravidez|doenca|malattia|scompenso|tumore|maladie|grossesse|ac?cidente|beroerte"
    r"|choroba|cukrzyca|udar|zawa[lł]|agud[oa]|cronic[oa]|cardiac[oa]|pulmon(?:ar|are|aire)?|poumon"
    r"|demenz|gicht|asthme|cirrosi|embolie|avc|bpco|khk|z[. ]+n)\b)"
)
_FOREIGN_ENDING = re.compile(
    r"(?:\w{4}(?:ung|ungen|rina|lina|mina)|[hk]eit|\wisch(?:e[mnrs]?)?|[aci]cion|[sz]ione|idade?"
    r"|(?:ton|pat|path|[ae]m|tom|ps|pleg|mon|graph|scop|rap|erg|pen|at|ens)ie|[emt]ique|ulaire"
    r"|(?:pat|ectom|terap)ia|iaque|emic[oa]|(?:thromb|arthr|irrh|s[ck]ler|sten|fibr|por)ose"
    r"|(?:hepat|arthr|bronch|pancreat|gastr|nephr)ite|artritis|encia|ismo)\b"
)
# These show a name to be English, whoever it is called after.
_IN_ENGLISH_NAMES = re.compile(
    r"\b(?:disease|syndrome|disorder|finding|procedure|test|tablet|capsule|oral|injection|vaccine"
    r"|extract|of|and|with|in|by|to|for)\b|['\u2019]s\b"
)
_SYMBOLS = frozenset("µμαβγκλø")
# Two letters in a row of a script that isn't Latin. One alone is a symbol, as in "Δ".
_OTHER_SCRIPT = re.compile(
    rf"[^\W\d_\x00-\u036f\u1d00-\u2bff\ufb00-\ufb06{''.join(_SYMBOLS)}]{{2}}"
)


def has_another_script(text: str) -> bool:
    return not text.isascii() and bool(_OTHER_SCRIPT.search(text))


@lru_cache(maxsize=8192)
def is_a_foreign_name(text: str) -> bool:
    """It takes a sign of another language. Most names that we don't know are English."""
    if has_another_script(text):
        return True
    if _IN_ENGLISH_NAMES.search(text.lower()):
        return False
    # In capitals, "CON" or "SIN" is an abbreviation.
    if _ACCENTED.search(text) or not _IN_FOREIGN_NAMES.isdisjoint(_WORD.findall(text)):
        return True
    return has_a_foreign_term(text) or bool(_FOREIGN_ENDING.search(text.lower()))


def has_a_foreign_term(text: str) -> bool:
    return bool(_FOREIGN_STEM.search(text.lower() if text.isascii() else folded(text)))


def has_english_words(text: str) -> bool:
    return not _ENGLISH.isdisjoint(_WORD.findall(text.lower()))


def names_another_language(tag: str | None) -> bool:
    return tag is not None and not tag.strip().lower().startswith(("en", "und"))


def is_foreign(text: str) -> bool:
    english = foreign = 0
    words = _WORD.findall(text.lower())
    if text.isascii() and _FOREIGN.isdisjoint(words):
        return False
    for word in words:
        english += word in _ENGLISH
        # Some scripts leave no space between words.
        unusual = sum(letter > "\u024f" and letter not in _SYMBOLS for letter in word)
        foreign += max(word in _FOREIGN, (unusual + 3) // 4)
    return foreign > english
