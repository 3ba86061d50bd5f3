"""Answers look-ups from saved Crossref replies, the Retraction Watch CSV and exports."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import orjson

from vouchline_contracts.model import Json
from vouchline_contracts.views.literature import Work
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.shapes import mapping, string
from vouchline_workflows.research.literature.bibliography import Lookup, Notice
from vouchline_workflows.research.literature.contents import MOST_BYTES, text_in, unpacked
from vouchline_workflows.research.literature.crossref_records import (
    notices_by,
    notices_on,
    work_from,
)
from vouchline_workflows.research.literature.exports import read_export
from vouchline_workflows.research.literature.fields import (
    author,
    doi_in,
    plain,
    pmcid_in,
    pmid_in,
    year_in,
)
from vouchline_workflows.research.literature.notices import (
    in_force,
    is_reinstatement,
    notice_of,
    says_retracted,
)

_WANTED = (
    "saved Crossref replies in JSON, the Retraction Watch CSV, or an export of retracted papers"
)
# A whole record has these, and one cut down by `select` doesn't.
_OF_A_WHOLE_RECORD = frozenset(("source", "indexed", "reference-count"))
_HEADER = re.compile(r"(?im)^.*Original[ _]?Paper[ _]?(?:DOI|PubMed[ _]?ID|PMC?ID).*$")
_SPELLED_DATE = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4})\b")


class SavedLookups:
    def __init__(self, files: Sequence[tuple[str, bytes]]) -> None:
        """Takes names and contents. Raises InputError."""
        # All are by a DOI, a PMID or a PMCID, whose forms can't be confused.
        self._records: dict[str, Lookup] = {}
        self._listed: dict[str, Work] = {}
        self._notices: defaultdict[str, list[Notice]] = defaultdict(list)
        self._reinstated: defaultdict[str, str] = defaultdict(str)
        self._files: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._aliases: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for name, content in files:
            try:
                self.add(name, content)
            except InputError as error:
                raise InputError(f"{name} {error}.") from None

    def add(self, name: str, content: bytes) -> None:
        """An InputError is a clause that follows the file's name."""
        text = text_in(unpacked(content), _WANTED).lstrip()
        if text.startswith(("{", "[")):
            self._read_crossref(name, text)
        elif header := _HEADER.search(text):
            self._read_retraction_watch(name, _rows_in(text, header))
        else:
            self._read_export(name, content)

    def look_up(self, cited: Work, live: Lookup | None = None) -> Lookup | None:
        """A live record comes first, and everyone's notices count, under any identifier."""
        own = _identifiers(cited) + (_identifiers(live.work) if live and live.work else [])
        linked = dict.fromkeys(e for key in own for e in (key, *self._aliases.get(key, ())))
        keys = [each for each in linked if each in self._files]
        doi = doi_in(cited.doi) or cited.doi
        if not keys:
            unknown = Lookup(doi=doi, outcome="unknown", source="no saved reply holds it")
            return live or (unknown if doi else None)
        # What a DOI leads to is never answered by another identifier's record.
        naming = [doi] if doi else keys
        found = [e for e in (live, *map(self._records.get, naming)) if e and e.outcome == "found"]
        work = next(filter(None, (*(e.work for e in found), *map(self._listed.get, naming))), None)
        notices = [*(live.notices if live else ()), *(e for k in keys for e in self._notices[k])]
        answered = [live.source] if live and live.outcome == "found" else []
        files = dict.fromkeys(name for key in keys for name in self._files[key])
        return Lookup(
            doi=doi or (work.doi if work else ""),
            outcome="found" if work else "unknown",
            work=work,
            notices=in_force(notices, max(self._reinstated[each] for each in keys)),
            notices_known=any(each.notices_known for each in found),
            source=" and ".join([*answered, *files]),
        )

    def _read_crossref(self, name: str, text: str) -> None:
        read = [(record, work_from(record)) for record in _records_in(_json_in(text))]
        if not all(work.doi for _, work in read):
            raise InputError("holds a record without a DOI; save the replies without `select`")
        for record, work in read:
            is_whole = record.keys() >= _OF_A_WHOLE_RECORD
            if is_whole or work.doi not in self._records:
                self._records[work.doi] = Lookup(
                    doi=work.doi, outcome="found", work=work, notices_known=is_whole
                )
            self._files[work.doi][name] = None
            self._notices[work.doi] += notices_on(record)
            for doi, notice in notices_by(record):
                self._files[doi][name] = None
                self._notices[doi].append(notice)

    def _read_retraction_watch(self, name: str, rows: list[defaultdict[str, str]]) -> None:
        spelled = (_SPELLED_DATE.match(row.get("retractiondate", "")) for row in rows)
        # The file puts the month first, unless a spreadsheet has saved it again.
        is_day_first = any(int(each[1]) > 12 or each[2] == "." for each in spelled if each)
        for row in rows:
            work = Work(
                doi=doi_in(row["originalpaperdoi"]),
                pmid=pmid_in(row["originalpaperpubmedid"] or row["originalpaperpmid"]),
                pmcid=pmcid_in(row["originalpaperpmcid"] or row["originalpaperpubmedid"]),
                title=plain(row["title"]),
                authors=tuple(filter(None, [author(row["author"].partition(";")[0])])),
                year=year_in(row["originalpaperdate"]),
            )
            nature, date = row["retractionnature"], _iso(row["retractiondate"], is_day_first)
            if is_reinstatement(nature):
                for key in self._list(name, work, None):
                    self._reinstated[key] = max(self._reinstated[key], date)
            else:
                # A listed paper whose kind of notice is missing or new mustn't pass as clean.
                notice = notice_of(nature, doi_in(row["retractiondoi"]), date)
                self._list(name, work, notice or Notice(kind="concern", date=date))

    def _read_export(self, name: str, content: bytes) -> None:
        batch = read_export(name, content)
        retracted = [each for each in batch.works if says_retracted([each])]
        if not retracted:
            raise InputError(f"isn't {_WANTED}")
        for work in retracted:
            self._list(name, work, Notice(kind="retraction"))
        if cause := batch.failure or next((f"{e.where}: {e.why}" for e in batch.refused), None):
            raise InputError(f"can't be read in full ({cause})")

    def _list(self, name: str, work: Work, notice: Notice | None) -> list[str]:
        keys = _identifiers(work)
        for key in keys:
            self._files[key][name] = None
            self._listed[key] = work
            self._notices[key] += [notice] if notice else []
            self._aliases[key] |= dict.fromkeys(keys)
        return keys


def _identifiers(work: Work) -> list[str]:
    return [each for each in (doi_in(work.doi), work.pmid, work.pmcid) if each]


def _json_in(text: str) -> object:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        try:
            return [orjson.loads(line) for line in text.split("\n") if line.strip()]
        except orjson.JSONDecodeError:
            raise InputError(f"is JSON that is cut off or broken at line {error.lineno}") from None


def _records_in(value: object) -> Iterator[Json]:
    reply = mapping(value)
    if isinstance(value, list):
        for each in value:
            yield from _records_in(each)
    elif string(reply.get("DOI")):
        yield reply
    elif isinstance(reply.get("items"), list):
        yield from map(mapping, reply["items"])
    elif isinstance(reply.get("message"), dict):
        yield from _records_in(reply["message"])
    else:
        raise InputError("is JSON, but not Crossref's record of a work or its list of works")


def _rows_in(text: str, header: re.Match[str]) -> list[defaultdict[str, str]]:
    csv.field_size_limit(MOST_BYTES)
    delimiter = max(",;\t|", key=header[0].count)
    lines = csv.reader(
        io.StringIO(text[header.start() :]), delimiter=delimiter, skipinitialspace=True
    )
    names = [re.sub(r"[\W_]", "", each).lower() for each in next(lines)]
    if "retractionnature" not in names:
        raise InputError("lacks the column RetractionNature; download it again")
    rows = []
    for cells in lines:
        if any(cells[1:]) and len(cells) <= names.index("retractionnature"):
            line = lines.line_num + text.count("\n", 0, header.start())
            raise InputError(f"is cut off or broken at line {line}; download it again")
        rows.append(defaultdict(str, zip(names, map(str.strip, cells), strict=False)))
    return rows


def _iso(written: str, is_day_first: bool) -> str:
    if spelled := _SPELLED_DATE.match(written):
        month, day = spelled.group(3, 1) if is_day_first else spelled.group(1, 3)
        return f"{spelled[4]}-{month:0>2}-{day:0>2}"
    found = re.match(r"\d{4}-\d\d-\d\d", written.replace("/", "-"))
    return found[0] if found else str(year_in(written) or "")
