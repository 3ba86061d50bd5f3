"""The telling words of a text, cut so that their forms and most misspellings are alike."""

import re

from vouchline_clinical.terms.words import normal_word

_WORD = re.compile(r"[^\W\d_]{4,}")
_LENGTH = 7
# Words that any criterion or note may hold.
_COMMON = """
    able above according active acute adequate after allowed also another based been before being
    below between both cannot case chronic class clinical clinically condition confirmed considered
    control could criteria current currently daily date days defined diagnosed diagnosis disease
    documented does dose drug during each eligible enrollment entry equal evidence example except
    excluded finding first following form from function general grade greater have health history
    hours including informed investigator known last least less level like limit limited major
    medical medication mild moderate month more must need normal only opinion other over participant
    participate past patient period previous prior procedure protocol provide received recent
    related required requiring result risk same screening serious severe should significant since
    situation specified stable status study subject such symptom syndrome system tablet test than
    that their then therapy there these they this those time treated treatment trial type under
    unless used using visit week well were when where which while will with within without would
    year
"""


def _stem(word: str) -> str:
    return normal_word(word)[:_LENGTH].rstrip("aeiy")


_UNTELLING = frozenset(map(_stem, _COMMON.split()))


def stems_in(text: str) -> tuple[str, ...]:
    stems = dict.fromkeys(map(_stem, _WORD.findall(text)))
    return tuple(stem for stem in stems if stem not in _UNTELLING)
