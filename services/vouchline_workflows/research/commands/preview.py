"""`studies preview`: the figures and rows that the gates show."""

import tempfile
from pathlib import Path

from vouchline_sdk.cli import Api, as_json, console, harmless, print_json, quoted, say, table
from vouchline_workflows.research.models.artifacts import Previews


def preview(thread: str, /, *, output: Path | None = None) -> None:
    """:param output: A folder for the figures. Default: a temporary one."""
    gates = Api().get(Previews, f"/v1/previews/{quoted(thread)}").gates
    if not gates:
        say("No gate of this run has figures.")
        return print_json({}) if as_json() else None
    folder = output or Path(tempfile.mkdtemp(prefix="vouchline-preview-"))
    folder.mkdir(parents=True, exist_ok=True)
    shown = {}
    for gate, each in gates.items():
        files = {folder / f"{gate}_{Path(e.png.name).name}": e.png.content for e in each.figures}
        for place, content in files.items():
            place.write_bytes(content)
        shown[gate] = {"figures": [*map(str, files)], "caption": each.caption, "table": each.table}
        if not as_json():
            print(harmless(f"{gate.capitalize()} gate. {each.caption}"), *files, sep="\n  ")
        if each.table and not as_json():
            headings, *rows = ([*map(harmless, row)] for row in each.table)
            made = table(*headings, numbers=tuple(headings[1:]))
            for row in rows:
                made.add_row(*row)
            console().print(made)
    return print_json(shown) if as_json() else None
