"""Whether an age or a sex stands where a note introduces its patient. Elsewhere it is nobody's."""

import re

from vouchline_clinical.passages import BULLET, RELATIVE, Passage

_SECTION = (
    r"hpi|history(?: of present(?:ing)? (?:illness|complaint))?|cc|chief complaint|s|subjective|id"
    r"|identification|summary|assessment(?: (?:and|&) plan)?|a/p|a&p|impression|case|background"
    r"|clinical \w+|indication|reason for \w+|presentation|(?:brief )?hospital course|patient|pt|re"
)
_IDENTITY = (
    r"(?:(?:patient'?s?|pt|full|first|last|legal|birth|hospital|nhs|visit|clinic|admit) )?"
    r"(?:name|surname|mrn|dob|d\.o\.b\.?|date(?: of \w+)?|age|sex|gender|id|number|no\.?|account"
    r"|address|phone|race|ethnicity|language|room|location|service|attending|provider|author|pcp"
    r"|encounter|age/sex|sex/age|patient|pt|re)"
)
_NAME = (
    r"(?-i:(?:M(?:r|rs|s|iss)\.? |[A-Z][\w'.-]*,? )(?:\[[^]]*]|[A-Z][\w'.-]*)(?: [A-Z][\w'-]*)*)"
)
_SUBJECT = r"(?:(?:the|this|our) )?(?:patient|pt)|s?he|this|i"
_WAS_SEEN = (
    r"(?:i|we) (?:saw|met|reviewed|examined|assessed|(?:have seen|had the pleasure of \w+ing))"
    r"|thank you for (?:referring|seeing|asking me to see)|please (?:see|review)"
)
_DESCRIBING = (
    r"(?:(?!(?:of|for|with|by|to|as|at|in|on|and|an?|the|his|her|has|had|is|was)\b)[\w-]+,? )"
)
_A_PERSON = r"(?:(?:fe)?male|(?:wo)?man|lady|gentleman|boy|girl|[mf])"
_OPENING = rf"(?:\W*(?:{_SECTION})[*_ ]*[:-])*\W*(?:(?:in (?:summary|brief)|briefly),? )?"
_INTRODUCTION = re.compile(
    rf"(?i){_OPENING}(?:(?:{_SUBJECT}|{_NAME})(?: (?:is|was|am)(?: now)?|[,:])? \(?"
    rf"|(?:{_WAS_SEEN}) (?:{_NAME}(?: today)?, )?)?"
    rf"(?:(?:an?|this|the) {_DESCRIBING}{{0,4}}|(?:healthy|pleasant|obese) )?"
    rf"(?:{_A_PERSON}[,/]? (?:\(|of )?)?"
)
# Only a note's first words can go by a single name, or be a case report's title.
_FIRST_WORDS = re.compile(rf"(?:[A-Z][a-z'-]+ is|[^,.:;]+ in) an? {_DESCRIBING}{{0,2}}")
_BROUGHT = re.compile(r"(?i)\b(?:brings?|brought|presents with) (?:in )?(?:his|her|their) $")
_FIELD = re.compile(rf"(?i)\W*(?:{_IDENTITY})[*_ ]*[:|\t]")
_LABEL = re.compile(r"(?i)[a-z'/.]+(?=[*_ ]*:)")
_TITLE = re.compile(
    rf"(?i)\W*(?:{_SECTION})\W*$|.*\b(?:note|letter|summary|report|visit|record|form|consult\w*"
    r"|hospital|clinic|medical|health\w*|cent(?:er|re)|trust|demographics|patient|dear|h&p)\b"
)
_ANOTHER = re.compile(
    rf"(?i)\b(?:{RELATIVE}|kin|contact|guarantor|guardian|donor|child|baby|family)\b(?! of)"
)
_ADDRESS = re.compile(r"\W*\d+ .*,")
_FARTHEST_ABOVE = 1000


def introduces(note: str, passage: Passage, at: int) -> bool:
    """Whether every word before `at` in the passage, and the line above, leads to the patient."""
    before = passage.text[:at].replace("*", "")
    if _BROUGHT.search(before):
        return True
    start = max(0, passage.start - _FARTHEST_ABOVE)
    *above, own_line = note[start : passage.start].split("\n")
    above = [line.strip() for line in above if any(map(str.isalnum, line))]
    if _ANOTHER.search(before):
        return False
    if _FIELD.match(passage.text, at) or re.match(r"(?i)aged? ", passage.text[at:]):
        labels = _LABEL.findall(own_line + before)
        is_among_fields = _FIELD.match(own_line + before) and all(
            _FIELD.match(f"{label}:") or label.lower() == "birth" for label in labels
        )
        if is_among_fields or not any(map(str.isalpha, own_line + before)):
            return _is_the_patients_block([*above, own_line + before])
    is_first = not above and not own_line.strip()
    if not (_INTRODUCTION.fullmatch(before) or (is_first and _FIRST_WORDS.fullmatch(before))):
        return False
    is_bare = not (
        any(map(str.isalpha, own_line)) or re.search(r"(?i)\b(?:patient|pt)\b|:", before)
    )
    heading = next(
        (line for line in reversed(above) if not BULLET.match(line) and not line[0].isdigit()), ""
    )
    is_a_heading = heading.endswith(":") or len(heading.lstrip("# ").split()) == 1
    return not (is_bare and is_a_heading) or bool(_TITLE.match(heading))


def _is_the_patients_block(lines: list[str]) -> bool:
    """Whether only the patient's own fields lie between the last line and a title, or the top."""
    for line in reversed(lines):
        if _ANOTHER.search(line):
            return False
        if re.match(r"(?i)\W*(?:patient|pt|mrn)\b", line):
            return True
        if any(map(str.isalpha, line)) and not (_FIELD.match(line) or _ADDRESS.match(line)):
            return bool(_TITLE.match(line))
    return True
