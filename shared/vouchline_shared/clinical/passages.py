"""Splits a note into sentences, each with its place in the text and its section."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

Section = Literal[
    "other", "complaint", "past", "family", "medications", "stopped", "allergies", "plan",
    "differential", "denied", "advice", "fluid", "immunizations", "procedures",
]  # fmt: skip

BLOOD_RELATIVE = (
    r"(?:grand|half-)?(?:mother|father|parent|sister|brother|sibling|son|daughter|aunt|uncle"
    r"|cousin|niece|nephew|m[ou]m(?:my)?|dad(?:dy)?|bro|sis|relative|family member"
    r"|grand(?:ma|pa|ad|child(?:ren)?)|granny|nana?)s?"
)
# Anyone but the patient.
RELATIVE = (
    rf"(?:(?:step-?)?{BLOOD_RELATIVE}(?:-in-law)?|(?:wife|husband|spouse|fianc[eé]e?"
    r"|partner(?! abuse| violence)|(?:boy|girl)?friend|(?:room|class|flat|house|cell)mate"
    r"|co-?worker|colleague|neighbou?r|(?:household|close) contact|f[o]?etus"
    r"|(?:(?<=his )|(?<=her ))(?:dog|cat|pet))s?)"
)
_HEADINGS: dict[Section, str] = {
    "family": r".*\bfamily\b(?! (?:meeting|conference|discussion|update|planning|physician|doctor"
    rf"|medicine|practice)).*|fhx?|fam hx|fmh|(?:\w+ )?{RELATIVE}(?: \W.*)?|children",
    "allergies": r"(?:known |drug |medication |food )*(?:allerg(?:y|ies)|intolerances?|adrs?"
    r"|adverse (?:drug )?reactions)(?:(?: and |\W+)[\w ]+)?|all",
    "denied": r".*\b(?:denies|denied|negative for|negatives|no history of)(?: any)?"
    r"(?: of)?(?: the following.*)?|neg|absent",
    "differential": r"differential.*|ddx|rule out|r/o",
    "advice": r".*\b(?:instructions|precautions|education|risks|side effects|warning signs|goals?"
    r"|(?:in|ex)clusion criteria|care ?plans?|reports were generated)(?: \w+)?|.*\bif\b.*"
    r"|return (?:for|to).*",
    "stopped": r"(?:past|prior|previous|discontinued|stopped|inactive) (?:medications?|meds"
    r"|therap(?:y|ies)|treatments?)",
    "past": r"(?:past|prior|previous) .*(?:history|hx|illness(?:es)?|surger(?:y|ies))|p[ms]hx?"
    r"|(?:medical|surgical|oncologic(?:al)?) (?:history|hx)|surgeries|.*\bhistory of",
    "procedures": r"procedures|.*\bprocedures? (?:were |was )?(?:conducted|performed|done)",
    "medications": r"(?:current |home |active |outpatient |discharge |admission )*"
    r"(?:medications?|meds)(?: list| (?:on|at) \w+)?|rx",
    "complaint": r"chief complaints?|cc|reason for \w+|presenting (?:complaint|problem)"
    r"|(?:principal|primary|admitting|final|discharge) diagnosis|diagnosis|impression",
    "plan": r"plan|recommendations?|orders|follow[- ]?up",
    "immunizations": r".*\b(?:immuni[sz]ations?|vaccin(?:es|ations?))(?: \w+)?",
    "fluid": r"u/?a|urinalysis|urine.*|csf.*|.*\bfluid\b.*|lumbar puncture",
    "other": r"hpi|history of present(?:ing)? illness|social history|shx?|review of systems|ros"
    r"|(?:physical )?exam(?:ination)?|vital signs|vitals|labs?|laboratory.*|results|imaging"
    r"|assessment.*|a/p|problems?(?: list)?|subjective|objective|findings|hospital course"
    r"|diagnoses|blood.*|serum.*|cbc|chemistry",
}
_HEADING_PATTERNS = [(section, re.compile(pattern)) for section, pattern in _HEADINGS.items()]
_LABEL = re.compile(r"[#*_\s]*([^\W\d][^:\n]{0,70}?)[*_\s]*:(?!\d\d)[*_]*")
_BULLET = re.compile(r"\s*(?:[-–•*·]+(?!ve\b)|\(?\d{1,2}[.)](?!\d))\s*")
_SENTENCE_END = re.compile(r"[.!?]+[\"')\]]*\s+|(?<=[a-z]{2})\.(?=[A-Z][a-z])")
_ABBREVIATION = re.compile(
    r"(?:\b(?:Dr|Mrs?|Ms|St|vs|approx|[Pp]t|[Hh]x|[Dd]x|e\.g|i\.e|y\.?o|[a-z]\.[a-z]|wks?|yrs?"
    r"|mos?|[Pp]oss|[Pp]rob|[Ss]usp)"
    r"|(?<![\w°/])[A-Z])$"
)
_TITLES = ("Dr", "Mr", "Mrs", "Ms", "St", "vs", "e.g", "i.e")
_UNFINISHED = re.compile(
    r"(?i)(?:,|(?<![:=|\t-])(?<![:=|\s-] )\bno|\b(?:and|or|of|not|with|without|for|denies|any|the"
    r"|had|has))$"
)
_ABOUT_PATIENT = re.compile(
    r"(?i)(?:(?:the |this )?patient|pt|s?he)\b(?!'s)|on (?:physical )?exam|an? \d+[- ]"
)
_OWN_VERB = re.compile(r"(?i)(?:takes|taking|on|has|reports|endorses|presents|admitted|started) ")
_WRAPPED_LINE = 55
_LONGEST_SENTENCE = 4000
_LISTS = (
    "allergies",
    "denied",
    "differential",
    "stopped",
    "fluid",
    "medications",
    "complaint",
    "immunizations",
)


@dataclass(frozen=True, slots=True)
class Passage:
    start: int
    text: str
    section: Section
    # Where the heading that opened the section begins.
    heading: int | None = None


@dataclass(frozen=True, slots=True)
class Line:
    # The section that it opens, when it is a heading.
    opens: Section | None
    # Each sentence's offset and text, and the section that its label names.
    sentences: tuple[tuple[int, str, Section | None], ...]


def read_line(line: str) -> Line:
    opens = _heading(line)
    only_a_title = opens and len(line.split()) <= 3 and not line.endswith(":")
    return Line(opens, () if only_a_title else tuple(_sentences(line)))


def passages(text: str, read: Callable[[str], Line] = read_line) -> Iterator[Passage]:
    """`read` may be a cached `read_line`, as one patient's notes share most of their lines."""
    # `outer` is opened by a heading on a line of its own, and resumes after a labelled line.
    outer: tuple[Section, int | None] = ("other", None)
    filled = after_blank = False
    for start, line in _lines(text):
        if not line.strip():
            after_blank = True
            continue
        if after_blank and filled and _ends_list(outer[0], line):
            outer = ("other", None)
        after_blank = False
        parsed = read(line)
        if opened := parsed.opens:
            outer = (opened, start)
        current = ("other", None) if opened else outer
        filled = not opened
        for offset, sentence, labelled in parsed.sentences:
            if labelled:
                current = (labelled, start + offset)
                # "Father: ..." labels its own line only, where "Medications: ..." opens a section.
                if offset == 0 and not opened and not re.match(RELATIVE, sentence.lower()):
                    outer = current if labelled in ("medications", "past") else ("other", None)
            elif current != outer and _ends_labelled_list(current[0], sentence):
                current = ("other", None)
            elif _returns_to_patient(Passage(start + offset, sentence, *current), text):
                current = ("other", None)
                outer = outer if outer[0] == "family" else current
            yield Passage(start + offset, sentence, *current)


def _ends_list(section: Section, line: str) -> bool:
    """For the line after a blank one. Some systems print drug lists double-spaced."""
    is_item = section in ("allergies", "medications") and len(line.split()) <= 2
    return section in _LISTS and not is_item


def _ends_labelled_list(section: Section, sentence: str) -> bool:
    """For a later sentence of the label's line: "Allergies: none. Takes warfarin."."""
    is_a_list = section in ("allergies", "stopped", "differential", "immunizations")
    return section == "denied" or (is_a_list and bool(_OWN_VERB.match(sentence)))


def _returns_to_patient(passage: Passage, text: str) -> bool:
    """Whether the sentence leaves its list by speaking of the patient."""
    if passage.section in ("other", "plan", "advice") or not _ABOUT_PATIENT.match(passage.text):
        return False
    if passage.section == "family" and passage.text.lower().startswith(("he ", "she ")):
        before = text[max(passage.heading or 0, passage.start - 500) : passage.start]
        return not re.search(RELATIVE, before.lower())
    return True


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines that were wrapped in mid-sentence come as one."""
    start = position = 0
    previous = ""
    for line in text.splitlines(keepends=True):
        if position and not _continues(previous.strip(), line.strip()):
            yield start, text[start:position].rstrip()
            start = position
        previous = line
        position += len(line)
    yield start, text[start:].rstrip()


def _continues(previous: str, line: str) -> bool:
    if not previous or not line or previous[-1] in ".:!?" or "#" in (previous[0], line[0]):
        return False
    if _BULLET.match(line) or ((label := _LABEL.match(line)) and len(label[1]) < 30):
        return False
    if _UNFINISHED.search(previous[-10:]) or line.startswith(("or ", "and ", "is ")):
        return True
    return line[0].islower() and len(previous) >= _WRAPPED_LINE and not line.startswith("s/p")


def _section_named(title: str) -> Section | None:
    title = " ".join(title.lower().split())
    return next((name for name, pattern in _HEADING_PATTERNS if pattern.fullmatch(title)), None)


def _heading(line: str) -> Section | None:
    """The section that a line opens by being a title, or a lead-in to a list."""
    bare = line.strip()
    title = bare.strip("#*_=: \t")
    if bare.endswith(":") or bare.rstrip("*_").endswith(":"):
        return _section_named(title.rpartition(". ")[2][-120:]) or "other"
    if len(title) > 40 or re.search(r"[:.,\d]", title):
        return None
    section = _section_named(title)
    if bare.startswith(("# ", "## ", "### ", "**")):
        return section or "other"
    looks_like_title = title.isupper() or title.istitle() or len(title.split()) <= 2
    is_statement = re.search(r"(?i)\b(?:no|of|denies|if)\b(?! present| systems)", title)
    return section if looks_like_title and not is_statement and title != "ALL" else None


def _sentences(line: str) -> Iterator[tuple[int, str, Section | None]]:
    bullet = _BULLET.match(line)
    start = bullet.end() if bullet else len(line) - len(line.lstrip())
    for end in (*_sentence_ends(line, start), len(line)):
        for at in range(start, end, _LONGEST_SENTENCE):
            sentence = line[at : min(end, at + _LONGEST_SENTENCE)].rstrip()
            label = _LABEL.match(sentence)
            is_label = label and len(label[1].split()) <= 9 and label[1] != "ALL"
            yield at, sentence, _section_named(label[1]) if label and is_label else None
        start = end


def _sentence_ends(line: str, start: int) -> Iterator[int]:
    for stop in _SENTENCE_END.finditer(line, start):
        short = _ABBREVIATION.search(line, max(0, stop.start() - 7), stop.start())
        goes_on = not line[stop.end() : stop.end() + 1].isupper()
        if line[stop.start()] == "?" and goes_on:
            continue
        if not (short and (goes_on or short[0] in _TITLES)):
            yield stop.end()
