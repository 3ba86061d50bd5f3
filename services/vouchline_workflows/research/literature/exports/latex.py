"""Turns the LaTeX in a BibTeX field into plain text."""

import re
from functools import cache, lru_cache

from vouchline_workflows.research.literature.fields import plain

# What pylatexenc lacks, or gives as a look-alike that no search would match.
_SYMBOLS = {
    **{"less": "<", "greater": ">", "bar": "|", "braceleft": "{", "braceright": "}"},
    **{"quotedbl": '"', "underscore": "_", "asciicircum": "^", "circ": "°", "sim": "~"},
    **{"epsilon": "ε", "phi": "φ", "periodcentered": "·"},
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
    """Not pylatexenc's parser: exports leave %, & and $ bare, and it drops the text at them."""
    text = _MATHS.sub(lambda found: re.sub(r"(?<!\\)[_^]", "", found[1]) + "{}", text)
    text = _ACCENT.sub(lambda e: accented(e[1], e[2] or e[3] or e[4]), text)
    return plain(_TOKEN.sub(_written, text))


@cache
def accented(accent: str, letter: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    return str(LatexNodes2Text().latex_to_text(f"\\{accent}{{{letter}}}"))


def _written(token: re.Match[str]) -> str:
    command, after, escaped = token.groups()
    if escaped:
        return {"\\": " ", ",": " ", ";": " ", "-": "", "/": ""}.get(escaped, escaped)
    if not command:
        return {"~": " ", "--": "–", "---": "—"}.get(token[0], "")
    name = command.removeprefix("text")
    if symbol := _SYMBOLS.get(name) or _symbol(name) or _symbol(f"text{name}"):
        return symbol
    takes_text = not after and token.string.startswith("{", token.end())
    # An unknown command is more likely a word than a style.
    return "" if takes_text or command in _STYLES else command + after.strip("{}")


@lru_cache(1024)
def _symbol(command: str) -> str:
    from pylatexenc.latex2text import get_default_latex_context_db

    written = getattr(get_default_latex_context_db().get_macro_spec(command), "simplify_repl", "")
    return written if isinstance(written, str) and len(written) == 1 else ""
