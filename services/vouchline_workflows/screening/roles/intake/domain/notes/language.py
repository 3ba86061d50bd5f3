"""Tells text that isn't English, in which a term or a "no" may look the same and mean otherwise."""

import re

from vouchline_shared.text import folded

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
# A short line has no grammar to tell it by. These are parts of medical words that English lacks.
_FOREIGN_STEM = re.compile(
    r"anfall|herz(?:in|sch|rhy|kl)|hirn|nieren|leberz|lungen|\wkrebs|krankh|erkrank|blut(?:h|ung)"
    r"|schmerz|infarkt|karzinom|vorhof|schwangersch|ziekte|hersen|kanker|hart(?:falen|inf)|boezem"
    r"|sjukdom|sygdom|isquem|\b(?:hip(?:er|o[tg])|neumon|tromb[oe]|nowotw|accidente? vascula[ir]"
    r"|(?:infarto|infarctus|apoplex|insuf+i[cizs]{1,2}(?:en[zc]i?a?|ance)|enfermedad|derrame|fallo"
    r"|embarazo|gravidez|doenca|malattia|scompenso|tumore|maladie|grossesse|ac?cidente|beroerte"
    r"|choroba|cukrzyca|udar|zawa[lł]|agud[oa]|cronic[oa]|cardiac[oa]|pulmon(?:ar|are|aire)?|poumon"
    r"|demenz|gicht|asthme|cirrosi|embolie|avc|bpco|khk|z[. ]+n)\b)"
)
# The "del" of "exon 19 del" is no Spanish.
_DELETION = re.compile(r"\d ?del(?![a-z])|\bdel ?\(?\d")
_SYMBOLS = frozenset("µμαβγκλø")
# Two letters in a row of a script that isn't Latin. One alone is a symbol, as in "Δ".
_OTHER_SCRIPT = re.compile(
    rf"[^\W\d_\x00-\u036f\u1d00-\u2bff\ufb00-\ufb06{''.join(_SYMBOLS)}]{{2}}"
)


def has_another_script(text: str) -> bool:
    return not text.isascii() and bool(_OTHER_SCRIPT.search(text))


def has_a_foreign_term(text: str) -> bool:
    return bool(_FOREIGN_STEM.search(text.lower() if text.isascii() else folded(text)))


def has_english_words(text: str) -> bool:
    return not _ENGLISH.isdisjoint(_WORD.findall(text.lower()))


def names_another_language(tag: str | None) -> bool:
    return tag is not None and not tag.strip().lower().startswith(("en", "und"))


def is_foreign(text: str) -> bool:
    english = foreign = 0
    words = _WORD.findall(_DELETION.sub("", text.lower()))
    if text.isascii() and _FOREIGN.isdisjoint(words):
        return False
    for word in words:
        english += word in _ENGLISH
        # Some scripts leave no space between words.
        unusual = sum(letter > "\u024f" and letter not in _SYMBOLS for letter in word)
        foreign += max(word in _FOREIGN, (unusual + 3) // 4)
    return foreign > english
