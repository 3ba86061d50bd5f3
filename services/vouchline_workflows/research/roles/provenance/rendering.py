"""Reports, as HTML files that need nothing else; and tables."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.filters["words"] = lambda code: code.replace("_", " ").capitalize()


def report(template: str, **values: object) -> bytes:
    return TEMPLATES.get_template(template).render(**values).encode()


def table(
    headings: Sequence[str], rows: Iterable[Iterable[object]], separator: str = "\t"
) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(headings)
    writer.writerows(map(cell, row) for row in rows)
    return text.getvalue().encode()


def cell(value: object) -> str:
    return "NA" if value is None else f"{value:.8g}" if isinstance(value, float) else str(value)
