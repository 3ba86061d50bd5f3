"""Finds words that leave a criterion's meaning as it is, however they are strung together."""

import re
from collections.abc import Iterator

_POINTER = (
    r"(?:(?:see|refer to|as per|per) )?(?:appendix|section|table|annex) "
    r"(?:[A-Z]{1,4}|[0-9]+(?:\.[0-9]+)*)\b(?: for (?:definitions?|details))?"
)
_ENDS_INCLUDED = (
    r"inclu(?:sive of|ding) [0-9]+(?: and|,) [0-9]+(?: years?)?(?: old)?(?=[).,;]|$)"
    r"|(?:including |inclusive of )(?:the )?(?:boundary|both|critical|threshold) (?:values?|ends)"
    r"|(?:both \w+|limits|bounds|extremes|terminals?) (?:inclusive|included)"
    r"|(?:with )?no (?:upper|lower|maximum) (?:age )?limit(?: of age)?"
)
_NEEDS_NO_TEST = (
    r"(?:(?:mandatory|baseline|routine|HIV) )?(?:testing|screening) (?:is )?not "
    r"(?:required|mandatory)(?: in (?:the )?absence of (?:a )?history| for eligibility)?"
)
_ARITHMETIC = (
    r"(?<=[(\[])BMI (?:=|(?:will be|is) calculated as) (?:body )?weight"
    r"(?:[^()\[\];]|\([^()]*\)|\[[^\[\]]*\]){1,60}(?=[)\]])"
)
_OWN_LABORATORY = r"(?:of|at|for) (?:each|the) (?:medical |testing )?(?:institution|laboratory)\b"
# What standard paragraphs add to a name, and that says no more than the name does.
_GLOSS = re.compile(
    r"(?<=\(HIV\) )\(HIV[- ]?1/2 antibodies\)|\((?:bacillus|mycobacterium) tuberculosis\)"
    r"|(?<=pregnancy test )\((?:urine|serum|blood) or (?:urine|serum|blood)\)"
    r"|(?<=RNA )\[qualitative\]",
    re.IGNORECASE,
)
# No killed vaccine is a live one.
_KILLED_VACCINES = re.compile(
    r"^(?:(?!vaccin).)*\blive\b[\w -]{0,24}vaccin(?:(?!vaccin)[^.]){0,200}"
    r"(?P<aside>\. (?:Note: )?(?:administration of )?(?:killed|inactivated) "
    r"vaccines (?:is|are) (?:allowed|permitted))",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    rf"(?:, ?)?\b(?:{_POINTER}|{_ENDS_INCLUDED}|{_NEEDS_NO_TEST}|{_ARITHMETIC}|{_OWN_LABORATORY})",
    re.IGNORECASE,
)
# Each of those has one of these in it, and they are far quicker to look for.
_SIGNS = (
    *("appendix", "section", "table", "annex", "inclu", "limit", "not ", "bmi"),
    *("institution", "laboratory"),
)

# Bodies that define diagnoses. A diagnosis on record is taken to have been made by their rules.
_BODIES = (
    r"DSM|ICD|ICHD|IHS|WHO|ADA|ACR|EULAR|SLICC|GOLD|GINA|IMWG|IDF|NCEP|ATP|ELN|[Ii][Ww]CLL|KDIGO"
    r"|ILAE|CDA|FAB|ICSD|CASPAR|ASAS|ATS|ERS|AASLD|NIA|McDonald|Rome|ROME|Rotterdam"
)
_BODIES_IN_FULL = (
    r"world health organi[sz]ation|international headache society|american diabetes association"
    r"|international classification of (?:headache disorders|diseases)"
    r"|diagnostic and statistical manual(?: of| for)?(?: mental disorders)?"
    r"|american college of rheumatology|international diabetes federation"
    r"|international myeloma working group|(?:UK )?(?:PD society )?brain bank"
)
_EDITION = (
    r"(?:19|20)[0-9]{2}|[0-9]{1,2}(?:st|nd|rd|th)?(?![.,]?[0-9])|I{1,3}|IV|V|TR|R"
    r"|(?i:second|third|fourth|fifth|edition|version|revision|revised|beta|text|current|latest)"
)
_NAME = rf"(?:{_BODIES}|(?i:{_BODIES_IN_FULL}))"
_DETAIL = rf"(?:{_NAME}|{_EDITION})(?![a-zA-Z])"
_DETAILS = rf"(?:(?:, |[-/ ])?{_DETAIL}| ?\({_DETAIL}(?:[-/ ]?{_DETAIL}){{0,3}}\)){{0,6}}"
_STANDARD = rf"(?:(?i:the) )?(?:(?:(?:19|20)[0-9]{{2}}|revised|current) )?{_NAME}{_DETAILS}"
_RULES = r"(?i: (?:diagnostic |classification )?(?:criteria|classification|guidelines?|definition))"
_BY = (
    r"(?i:according to|(?:as )?per|based (?:up)?on|in accordance with|using|meeting|fulfilling"
    r"|(?:as )?(?:defined|diagnosed|classified|determined) (?:by|in|according to|per)|by)"
)
_MEETS = r"(?i:meets?|meeting|met|fulfil{1,2}(?:s|ing)?|satisf(?:y|ies))"
_DIAGNOSTIC_STANDARD = re.compile(
    rf"(?:, ?)?\b{_BY} {_STANDARD}{_RULES}?{_DETAILS}(?=[).,;]|$| (?:and|with|for|within)\b)"
    rf"|(?<=\(){_STANDARD}{_RULES}?{_DETAILS}(?=\))"
    rf"|(?:\b{_MEETS} |^){_STANDARD}(?: or {_STANDARD})?{_RULES}{_DETAILS} (?:for|of)\b"
    rf"|\b{_MEETS} (?:the )?diagnostic criteria (?:for|of)\b"
    rf"|\b(?:{_MEETS} )?(?:DSM|ICHD){_DETAILS}(?= [A-Za-z])(?!{_RULES})"
)
_NAMES_A_BODY = re.compile(_BODIES)
_SIGNS_OF_A_STANDARD = ("criteria", "international", "american", "world", "manual", "brain bank")
# These scales grade a disease that is already diagnosed.
_GRADING = re.compile(r"\b(?:grade|stage|class|risk|performance)\b", re.IGNORECASE)

# After "normal creatinine or", whom the clearance is for goes without saying.
_SAID_BY_OR = re.compile(
    r"creatinine\b.{0,120}\bor\b.{0,40}\b(?:clearance|e?GFR|CrCl)\b.{0,100}?"
    r"(?P<aside>\b(?:for|in) (?:a )?(?:patient|subject|participant)s? with (?:serum )?creatinine "
    r"(?:levels? )?(?:above|>) ?(?:[0-9.]+ ?(?:x|×|times) ?)?(?:the )?(?:institutional )?"
    r"(?:normal|ULN|upper limit of normal))",
    re.IGNORECASE,
)
_SAID_OF_BILIRUBIN = re.compile(
    r"bilirubin\b.{0,60}\bor direct bilirubin\b.{0,40}?"
    r"(?P<aside>\b(?:for|in) (?:patient|subject|participant)s with total bilirubin "
    r"(?:levels? )?(?:above|>) ?[0-9.]+ ?[x×] ?ULN)",
    re.IGNORECASE,
)


def asides_in(text: str) -> Iterator[tuple[int, int]]:
    lower = text.lower()
    if any(sign in lower for sign in _SIGNS):
        yield from (found.span() for found in _ASIDE.finditer(text))
    may_name_one = any(sign in lower for sign in _SIGNS_OF_A_STANDARD) or _NAMES_A_BODY.search(text)
    if may_name_one and not _GRADING.search(text):
        yield from (found.span() for found in _DIAGNOSTIC_STANDARD.finditer(text))
    if "(" in text or "[" in text:
        yield from (found.span() for found in _GLOSS.finditer(text))
    if "vaccines" in lower and (found := _KILLED_VACCINES.search(text)):
        yield found.span("aside")
    if "creatinine" in lower and (found := _SAID_BY_OR.search(text)):
        yield found.span("aside")
    if "direct bilirubin" in lower and (found := _SAID_OF_BILIRUBIN.search(text)):
        yield found.span("aside")
