"""List markers: bullets, numbers and letters, at the start of a line or run into one."""

import re
from typing import NamedTuple

_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_CIRCLED = "".join(map(chr, range(ord("①"), ord("⑳") + 1)))
_BULLET = re.compile(r"(?:[-*+–—](?: +|$)|-(?=[A-Za-z])|[•·●○◦▪■□➢✓\uf0b7\uf0a7] *|o {2,})")
_ORDINAL = re.compile(
    r"(?:(?P<section>\d{1,2}(?:\.\d{1,2})+)\.? +(?=[A-Z][a-z]|[A-Z]{3,} [A-Z]{2}|[A-Z]{7})"
    rf"|(?P<circled>[{_CIRCLED}])"
    r"|(?P<open>[(\[])?(?P<label>\d{1,2}|[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})"
    r"(?P<close>[)\]]\.?|\.(?= |(?<=\d\.)[A-Z])|(?<=\d)- (?=[A-Z]))) *"
)
_AFTER_A_BREAK = re.compile(rf"(?<=[\s:;,])(?=\S)|(?=[{_CIRCLED}])")
# "C. difficile" and "H. pylori" open with an initial, not a marker.
_SPECIES = re.compile(r"[A-Z]\. (?:diff|pylori|coli|aureus|falciparum|vivax|pneumoniae)")
# "Type 1. ..." and "visit 2) ..." end with a number that is no marker.
_NUMBERED_THING = re.compile(
    r"(?:type|grade|stage|class|visit|day|week|cycle|part|phase|group|cohort|arm|version|table"
    r"|hepatitis|appendix|section|of|to|than|[<>=≤≥-]|\d or)\s*$",
    re.IGNORECASE,
)


class Marker(NamedTuple):
    # Markers of one list share a style: "*", "1.", "(a)".
    style: str
    # Counted from 1; 0 for a bullet.
    place: int
    start: int
    end: int


def marker_at(text: str, position: int = 0) -> Marker | None:
    if bullet := _BULLET.match(text, position):
        return Marker(bullet[0][0], 0, position, bullet.end())
    found = _ORDINAL.match(text, position)
    if not found or _SPECIES.match(text, position):
        return None
    if found["section"]:
        style, place = "1" + ".1" * found["section"].count("."), 0
    elif found["circled"]:
        style, place = "①", _CIRCLED.index(found["circled"]) + 1
    else:
        first, place = _counted(found["label"])
        style = f"{found['open'] or ''}{first}{found['close'][0]}"
    return Marker(style, place, position, found.end())


def run_in_markers(text: str, after: Marker | None) -> list[Marker]:
    """The markers of a list written on one line: one that follows `after`, or else a new one."""
    found = [
        marker
        for gap in _AFTER_A_BREAK.finditer(text)
        if (marker := marker_at(text, gap.start()))
        and marker.place
        and marker.end < len(text)
        and text.count("(", 0, marker.start) <= text.count(")", 0, marker.start)
        and not _NUMBERED_THING.search(text, max(0, marker.start - 12), marker.start)
    ]
    if after and after.place and (run := _run(found, after.style, after.place + 1)):
        return run
    runs = (_run(found, marker.style, 1) for marker in found if marker.place == 1)
    return next((run for run in runs if len(run) > 1), [])


def _run(markers: list[Marker], style: str, first: int) -> list[Marker]:
    run: list[Marker] = []
    for marker in markers:
        if marker.style == style and marker.place == first + len(run):
            run.append(marker)
    return run


def _counted(label: str) -> tuple[str, int]:
    """The first label of its series, and its place in that."""
    if label.isdigit():
        return "1", int(label)
    if label.lower() in _ROMAN:
        return "i" if label.islower() else "I", _ROMAN.index(label.lower()) + 1
    return "a" if label.islower() else "A", ord(label.lower()[0]) - ord("a") + 1
