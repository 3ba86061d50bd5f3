"""Which elements a page's styles hide, strike out or leave preformatted."""

import re
from collections.abc import Iterable

from vouchline_clinical.markup.tokens import Token

_EFFECTS = {
    "struck": re.compile(
        r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|line-through"
        r"|opacity\s*:\s*0(?![.\d]{0,6}[1-9])|mso-hide\s*:\s*all",
        re.IGNORECASE,
    ),
    "preformatted": re.compile(r"white-space\s*:\s*(?:pre|break-spaces)", re.IGNORECASE),
}
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_NAME = re.compile(r"[.#][\w-]+")


class Styles:
    def __init__(self, sheets: Iterable[str]) -> None:
        self._selected: dict[str, set[str]] = {effect: set() for effect in _EFFECTS}
        for rule in _COMMENT.sub(" ", "\n".join(sheets)).split("}"):
            before, _, declarations = rule.rpartition("{")
            selectors = before.rpartition("{")[2].rpartition(";")[2].lower().split(",")
            for effect, pattern in _EFFECTS.items():
                if pattern.search(declarations):
                    self._selected[effect].update(map(_subject, selectors))

    def give(self, effect: str, element: Token) -> bool:
        attributes = element.attributes
        names = [element.tag, f"#{attributes.get('id', '').lower()}"]
        names += [f".{name}" for name in attributes.get("class", "").lower().split()]
        inline = _EFFECTS[effect].search(attributes.get("style", ""))
        return bool(inline) or not self._selected[effect].isdisjoint(names)


def _subject(selector: str) -> str:
    """The last class or id that it names, so that "ul.old > li" takes in the whole list."""
    names = [] if ":" in selector else _NAME.findall(selector)
    return names[-1] if names else selector.strip()
