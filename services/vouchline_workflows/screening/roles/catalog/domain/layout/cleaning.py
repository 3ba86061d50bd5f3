"""Removes what an export added to the text: markdown escapes, entities and odd characters."""

import html
import re

_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#x[0-9a-fA-F]{1,6}|[A-Za-z]{2,8});")
_EMPHASIS = re.compile(r"\*\*(?=\w)([^*\n]{1,200})\*\*")
_HEADING_MARK = re.compile(r"^( *)#{1,6} +", re.MULTILINE)
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN = _FULL_WIDTH | str.maketrans(
    {
        **dict.fromkeys("\u00a0\u2002\u2003\u2009\u202f\u3000", " "),
        **dict.fromkeys("\u200b\ufeff\u00ad\x00", ""),
        **dict.fromkeys("≧⩾", "≥"),
        **dict.fromkeys("≦⩽", "≤"),
        **dict.fromkeys("˃﹥", ">"),
        **dict.fromkeys("˂﹤", "<"),
        **dict.fromkeys("‐‑−", "-"),
        **dict.fromkeys("’‘´", "'"),
        **dict(zip("ⅠⅡⅢⅣⅤ", ("I", "II", "III", "IV", "V"), strict=True)),
        "、": ", ",
        "。": ". ",
        "\t": "    ",
    }
)


def clean(text: str) -> str:
    """A form feed, which ends a PDF's page, is left on a line of its own."""
    pages = ("\n".join(page.splitlines()) for page in text.split("\f"))
    text = _ESCAPE.sub(r"\1", "\n\f\n".join(pages))
    text = _ENTITY.sub(lambda found: html.unescape(f"&{found[1]};"), text)
    return _HEADING_MARK.sub(r"\1", _EMPHASIS.sub(r"\1", text)).translate(_PLAIN)
