"""Shows a resource as an outline, with a cited part marked."""

import json
from collections.abc import Iterator

_LONGEST_STRING = 400


def marked_lines(
    value: object, cited: str, pointer: str = "", opening: str = ""
) -> Iterator[tuple[str, bool]]:
    """A resource as an indented outline, and whether each line lies within the cited pointer."""
    is_cited = bool(cited) and f"{pointer}/".startswith(f"{cited}/")
    if isinstance(value, list) and len(value) == 1:
        yield from marked_lines(value[0], cited, f"{pointer}/0", opening)
    elif isinstance(value, dict | list) and value:
        if opening:
            yield opening.rstrip(), is_cited
        indent = " " * (len(opening) - len(opening.lstrip()) + 2) if opening else ""
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            part = str(key).replace("~", "~0").replace("/", "~1")
            name = f"{key + 1}." if isinstance(key, int) else f"{key}:"
            yield from marked_lines(each, cited, f"{pointer}/{part}", f"{indent}{name} ")
    else:
        text = value if isinstance(value, str) else json.dumps(value)
        yield opening + text[:_LONGEST_STRING] + "…" * (len(text) > _LONGEST_STRING), is_cited
