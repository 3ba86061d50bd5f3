"""Tells an extract of several patients, saved as text, from a note that holds a table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

_DELIMITERS = {
    **{"\t": "tabs", "|": "vertical bars", ";": "semicolons", ",": "commas"},
    **{"^": "carets", "~": "tildes", "¦": "broken bars", "\x1f": "unit separators"},
}
_PADDING = re.compile(r"[ \xa0]{2,}")
_SAMPLE = 200_000
_MOST_TITLE_ROWS = 30
_PATIENT_COLUMN = re.compile(
    r"(pat|patient|pt|subject|person|participant|member)(id|no|nr|num|number|key|name|mrn(id)?)?"
    r"|u?subjid|mrn|empi|nhs(no|number)|(medical)?record(id|no|number)|studyid|dob|birthdate"
    r"|dateofbirth"
)
# These name a patient only beside a column that describes one.
_VAGUE_COLUMN = re.compile(r"id|no|(full|last|family|sur)?name")
_DESCRIBING_COLUMN = re.compile(r"age|sex|gender|diagnos[ie]s|dx|(note)?text|notes?")
_AN_ID = re.compile(r"(?i)[0-9]{3,}|[a-z]{1,8}[-_]?[0-9]{5,}|(p|pt|pat|patient|mrn)[-_]?[0-9]+")
_DESCRIBES_A_PERSON = re.compile(r"(?i)\b((fe)?male|(wo)?man|years?[- ]old|y/?o)\b|^[mf]$")
_A_SEX = re.compile(r"(?i)m|f|(fe)?male")
_A_YEAR = re.compile(r"(19|20)[0-9]{2}")


def delimiter_of_extract(text: str) -> str | None:
    """What parts its columns, in words, if its rows are of different patients."""
    sample = text[:_SAMPLE]
    for delimiter, name in _DELIMITERS.items():
        if sample.count(delimiter) < 2:
            continue
        rows = _rows(sample, delimiter)
        if _has_patient_column(rows) or _begins_with_ids(rows):
            return name
    # Notes line up their labels and values with spaces too, but a header holds no value.
    rows = _rows("\n".join(_PADDING.sub("\t", each.strip()) for each in sample.splitlines()), "\t")
    rows = [[" ".join(row)] if _is_a_form(row) else row for row in rows]
    return "spaces" if _has_patient_column(rows) or _begins_with_ids(rows) else None


def _is_a_form(row: list[str]) -> bool:
    has_label = any(_PATIENT_COLUMN.fullmatch(re.sub(r"[\W_]", "", cell.lower())) for cell in row)
    return row[0].endswith(":") or (has_label and any(re.search(r"^\d|:", cell) for cell in row))


def _rows(text: str, delimiter: str) -> list[list[str]]:
    rows = []
    try:
        for row in islice(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), 1000):
            # Less blank lines, and those that only draw the table.
            if any(character.isalnum() for cell in row for character in cell):
                rows.append([cell.strip() for cell in row])
    except csv.Error:
        pass
    return rows


def _has_patient_column(rows: Sequence[list[str]]) -> bool:
    for number, header in enumerate(rows[:_MOST_TITLE_ROWS]):
        names = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
        sure = [n for n, name in enumerate(names) if _PATIENT_COLUMN.fullmatch(name)]
        vague = [n for n, name in enumerate(names) if _VAGUE_COLUMN.fullmatch(name)]
        described = any(map(_DESCRIBING_COLUMN.fullmatch, names))
        if len(header) < 2 or not (sure or (vague and described)):
            continue
        body = [row for row in rows[number + 1 :] if len(row) >= len(header)]
        # The last row has lost any tabs that ended it.
        if rows[-1] is not header and 1 < len(rows[-1]) < len(header):
            body.append(rows[-1] + [""] * len(header))
        values = {row[(sure or vague)[0]] for row in body} - {""}
        # A row without its id is someone else's if its age or sex is another.
        traits = [n for n, name in enumerate(names) if name in ("age", "sex", "gender")]
        people = {tuple(row[n] for n in traits) for row in body if any(row[n] for n in traits)}
        has_nameless = any(not row[(sure or vague)[0]] for row in body)
        is_several = len(values) > 1 or (has_nameless and len(people) > 1)
        if not sure:
            # A note may list the family by name and age.
            is_extract = 2 * len(body) >= len(rows) and not any("relat" in each for each in names)
        else:
            # Not so under "MRN", where a note's heading has "Name" and "Age".
            is_extract = described or all(re.search("[0-9]", value) for value in values)
            is_extract |= len(sure) + len(vague) > 1 and not re.search("[0-9]", "".join(names))
        if is_extract and is_several and not any(map(_is_a_label, values)):
            return True
    return False


def _is_a_label(cell: str) -> bool:
    name = re.sub(r"[\W_]", "", cell.lower())
    return any(each.fullmatch(name) for each in (_VAGUE_COLUMN, _DESCRIBING_COLUMN))


def _begins_with_ids(rows: Sequence[list[str]]) -> bool:
    """With no header that we know, the rows must fill the file and be of people."""
    width, _ = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    body = [
        cells for row in rows if len(row) == width > 1 and len(cells := [*filter(None, row)]) > 1
    ]
    if 5 * (len(body) + 1) < 4 * len(rows):
        return False
    of_people = {row[0] for row in body if any(map(_DESCRIBES_A_PERSON.search, row[1:]))}
    ids = {row[0] for row in body if _AN_ID.fullmatch(row[0]) and not _A_YEAR.fullmatch(row[0])}
    keyed = {first for first in of_people if re.fullmatch(r"[\w-]*[0-9][\w-]*", first)}
    is_numbered = width > 2 and len(ids) > 1 and sum(r[0] in ids for r in body) >= len(body) - 1
    sexed = {row[0] for row in body if any(map(_A_SEX.fullmatch, row[1:]))}
    return is_numbered or len(keyed) > 1 or (width > 2 and len(sexed) == len(body) > 1)
