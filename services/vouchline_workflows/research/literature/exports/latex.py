"""Turns the LaTeX in a BibTeX field into plain text."""

import re
import unicodedata

from vouchline_workflows.research.literature.fields import plain

_ACCENTS = {
    **{"`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304", "u": "\u0306"},
    **{".": "\u0307", '"': "\u0308", "r": "\u030a", "H": "\u030b", "v": "\u030c", "d": "\u0323"},
    **{"c": "\u0327", "k": "\u0328", "b": "\u0331"},
}
_SYMBOLS = {
    **{"ss": "ß", "o": "ø", "O": "Ø", "l": "ł", "L": "Ł", "ae": "æ", "AE": "Æ", "oe": "œ"},
    **{"OE": "Œ", "aa": "å", "AA": "Å", "i": "ı", "dj": "đ", "DJ": "Đ", "less": "<"},
    **{"greater": ">", "asciitilde": "~", "asciicircum": "^", "backslash": "\\", "bar": "|"},
    **{"braceleft": "{", "braceright": "}", "endash": "–", "emdash": "—", "quoteright": "’"},
    **{"quoteleft": "‘", "quotesingle": "'", "quotedbl": '"', "quotedblleft": "“"},
    **{"quotedblright": "”", "degree": "°", "circ": "°", "pm": "±", "times": "×", "leq": "≤"},
    **{"le": "≤", "geq": "≥", "ge": "≥", "sim": "~", "approx": "≈", "registered": "®"},
    **{"trademark": "™", "copyright": "©", "ldots": "…", "dots": "…", "cdot": "·"},
    **{"underscore": "_", "lambda": "λ", "Lambda": "Λ", "dollar": "$"},
}
_STYLES = frozenset(
    ("it", "bf", "em", "sc", "rm", "tt", "sf", "sl", "relax", "itshape", "bfseries")
)
_ACCENT = re.compile(
    r"\\([`'^~=.\"]|[urHvdckb](?![A-Za-z]))\s*(?:\{\s*\\?([A-Za-z])\s*\}|\\([ij])\b ?|([A-Za-z]))"
)
# Not the dollars of "$5 to $10".
_MATHS = re.compile(r"(?<!\\)\$(?!\s)([^$]{1,200})(?<![\\\s])\$(?![0-9])")
_TOKEN = re.compile(r"\\([A-Za-z]+)(\{\}|(?=\{)| ?)|\\(.)|[{}]|(?<=[\w.])~(?=[^\W\d])|-{2,3}", re.S)


def from_latex(text: str) -> str:
    text = _MATHS.sub(lambda found: re.sub(r"(?<!\\)[_^]", "", found[1]), text)
    text = _ACCENT.sub(lambda e: (e[2] or e[3] or e[4]) + _ACCENTS[e[1]], text)
    return plain(_TOKEN.sub(_written, text))


def _written(token: re.Match[str]) -> str:
    command, after, escaped = token.groups()
    if escaped:
        return {"\\": " ", ",": " ", ";": " ", "-": "", "/": ""}.get(escaped, escaped)
    if not command:
        return {"~": " ", "--": "–", "---": "—"}.get(token[0], "")
    name = command.removeprefix("text")
    if symbol := _SYMBOLS.get(name) or _greek(name):
        return symbol
    takes_text = not after and token.string.startswith("{", token.end())
    # An unknown command is more likely a word than a style.
    return "" if takes_text or command in _STYLES else command + after.strip("{}")


def _greek(name: str) -> str:
    try:
        return unicodedata.lookup(f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER {name}")
    except KeyError:
        return ""
