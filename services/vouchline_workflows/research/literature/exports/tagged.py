"""The tagged text of EndNote and of Web of Science, read by way of RIS's tags."""

import re

from vouchline_contracts.views.literature import Batch
from vouchline_workflows.research.literature.exports.ris import read_tagged

_UNUSED = "ZZ"
_ENDNOTE = {
    **{"0": "TY", "T": "TI", "A": "AU", "D": "PY", "8": "DA", "J": "JF", "B": "T2", "V": "VL"},
    **{"N": "IS", "P": "SP", "R": "DO", "U": "UR", "X": "AB", "K": "KW", "M": "AN", "F": "ID"},
    **{"9": "M3", "2": "C2", "~": "DB", "W": "DP"},
}
_WEB_OF_SCIENCE = {
    **{"PT": "TY", "ER": "ER", "TI": "TI", "AF": "AU", "AU": "A1", "PY": "PY", "SO": "JF"},
    **{"VL": "VL", "IS": "IS", "BP": "SP", "EP": "EP", "AR": "C7", "DI": "DO", "AB": "AB"},
    **{"DE": "KW", "ID": "KW", "UT": "AN", "PM": "PM", "DT": "M3", "EA": "DA"},
    **{"FN": "", "VR": "", "EF": ""},
}


def read_endnote(name: str, text: str) -> Batch:
    lines: list[tuple[str, str]] = []
    for line in text.split("\n"):
        found = re.fullmatch(r"%(\S)(?: (.*))?", line)
        lines.append((_ENDNOTE.get(found[1], _UNUSED), found[2] or "") if found else ("", line))
    # Nothing marks a record's end.
    return read_tagged(name, "EndNote tagged", [*lines, ("ER", "")])


def read_web_of_science(name: str, text: str) -> Batch:
    lines: list[tuple[str, str]] = []
    for line in text.split("\n"):
        found = re.fullmatch(r"([A-Z][A-Z0-9])(?: (.*))?", line)
        tag = _WEB_OF_SCIENCE.get(found[1], _UNUSED) if found else ""
        value = (found[2] or "") if found else line.strip()
        if not found and lines and lines[-1][0] == "KW" and value:
            # A keyword may be wrapped. The empty line keeps the lines' numbers.
            lines[-1:] = [("", ""), ("KW", f"{lines[-1][1]} {value}")]
        else:
            lines.append((tag, value))
    return read_tagged(name, "Web of Science tagged", lines)
