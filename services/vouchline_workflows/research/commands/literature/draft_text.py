"""The text of a draft, from Word, LaTeX, Markdown or plain text. Lines keep their numbers."""

import io
import re
import zipfile
from xml.etree.ElementTree import Element

from vouchline_shared.errors import InputError
from vouchline_shared.inputs.streams import DAMAGE
from vouchline_workflows.research.literature.contents import MOST_BYTES, text_in, unpacked, xml_in
from vouchline_workflows.research.literature.exports.latex import accented

_WANTED = "Markdown, LaTeX, plain text or a .docx file"
_NUMBERS = r"\d{1,3}(?:\s*[-–,]\s*\d{1,3})*"
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_SUPERSCRIPT = re.compile(
    rf"<sup>({_NUMBERS})</sup>|\^({_NUMBERS})\^|([⁰¹²³⁴-⁹](?:[,–⁻]?[⁰¹²³⁴-⁹])*)"
)
_BASE_OF_A_POWER = re.compile(r"(?:\d|(?<![^\W\d])(?:[^\W\d]|[cmkµμnd]m|[Cc]hi|Tau|tau)|\s)$")
_LATEX = re.compile(r"\\(?:documentclass|begin\{|section\*?\{|[a-zA-Z]*cite[a-z]*\*?[\[{])")
_NOT_PROSE = re.compile(
    r"(?ms)^(```|~~~).*?^\1|<!--.*?-->|(?<!`)`[^`'\n]+`(?!`)|\A--- *\n.*?^--- *$"
)
_LATEX_QUOTATION = r"(?s)\\begin\{(quot(?:e|ation)|displayquote)}(.*?)\\end\{\1}"


def draft_text(content: bytes) -> str:
    """Raised numbers become "[1,2]". An InputError is a clause that follows the file's name."""
    content = unpacked(content)
    if content.startswith(b"PK\x03\x04"):
        text = _from_word(content)
    elif content.startswith((b"%PDF-", b"{\\rtf")):
        raise InputError(f"isn't {_WANTED}")
    else:
        text = text_in(content, _WANTED)
        prose = _NOT_PROSE.sub(_blank, text)
        text = _from_latex(text) if _LATEX.search(prose) else re.sub(r"\\([\[\]])", r"\1", prose)
    return _SUPERSCRIPT.sub(_bracketed, text.replace("\xa0", " "))


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _bracketed(raised: re.Match[str]) -> str:
    if _BASE_OF_A_POWER.search(raised.string[max(0, raised.start() - 5) : raised.start()]):
        return raised[1] or raised[2] or raised[0]
    return f"[{(raised[1] or raised[2] or raised[3]).translate(_RAISED)}]"


def _from_latex(text: str) -> str:
    text = re.sub(r"(?<!\\)%.*", "", text)
    text = re.sub(
        r"(?s)\A.*?\\begin\{document}|\\begin\{(verbatim|comment)}.*?\\end\{\1}", _blank, text
    )
    text = re.sub(r"(?s)\\begin\{thebibliography}.*?\\end\{thebibliography}", _blank, text)
    text = re.sub(r"\{?\\([\"'`^~])\{?([A-Za-z])}?", lambda e: accented(e[1], e[2]), text)
    text = re.sub(r"\\(?:emph|text(?:it|bf|sc|tt)|url)\{([^{}]*)}", r"\1", text)
    text = re.sub(r"\\l?dots\b(?:\{})?", "…", text)
    text = re.sub(r"\\(?:enquote|say)\{((?:[^{}]|\{[^{}]*})*)}", r"“\1”", text)
    text = re.sub(_LATEX_QUOTATION, r"“\2”", text)
    for written, meant in (("``", "“"), ("''", "”"), ("---", "—"), ("--", "–"), ("~", " ")):
        text = text.replace(written, meant)
    text = re.sub(r"`([^`'\n]+)'", r"‘\1’", text)
    return re.sub(r"\\([%&_#$ ])|\\,|\$", lambda each: each[1] or "", text)


def _from_word(content: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = {
                name: xml_in(archive.open(path).read(MOST_BYTES).decode(errors="replace"))
                for name in ("document", "footnotes", "endnotes")
                if (path := f"word/{name}.xml") in archive.namelist()
            }
    except (*DAMAGE, RuntimeError):
        raise InputError("is cut off or damaged; save it again") from None
    if "document" not in parts:
        raise InputError(f"isn't {_WANTED}")
    notes = {
        (f"{note.tag}Reference", _value(note, "id")): _words(note, {})
        for name in ("footnotes", "endnotes")
        for note in parts.get(name, ())
    }
    lines = []
    for paragraph in parts["document"].iter("p"):
        style = "".join(_value(each, "val") for each in paragraph.iterfind("pPr/pStyle"))
        words = _words(paragraph, notes).replace("</sup><sup>", "")
        lines.append(f"> {words}" if "quote" in style.lower() else words)
    return "\n\n".join(lines)


def _words(parent: Element, notes: dict[tuple[str, str], str]) -> str:
    """A note stands in the place of its mark. Deleted text and field codes have other tags."""
    text = ""
    for run in parent.iter("r"):
        words = ""
        for part in run:
            if note := notes.get((part.tag, _value(part, "id"))):
                words += f" ({note.strip(' .')})"
            else:
                signs = {"t": part.text or "", "tab": " ", "br": " ", "noBreakHyphen": "-"}
                words += signs.get(part.tag, "")
        is_raised = any(_value(e, "val") == "superscript" for e in run.iterfind("rPr/vertAlign"))
        text += f"<sup>{words}</sup>" if is_raised and re.fullmatch(r"[\d,–\- ]+", words) else words
    return text


def _value(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")
