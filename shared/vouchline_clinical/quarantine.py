"""Recognises text that speaks to the software instead of describing the patient.

No rule obeys text, so this is not what keeps instructions from being followed. It keeps
the diseases and values named inside them from being read as facts.
"""

import re
import unicodedata

_MACHINE = (
    r"(?:ai|a\.i\.|llms?|chatgpt|gpt|claude|(?:language|ai) models?|models?|assistant|chatbot"
    r"|(?:screening |automated |matching )?(?:system|software|algorithm|agent|tool|screener))"
)
_VERDICT = r"(?:(?:in|not )?eligible|(?:not[ _]|un)?met|a candidate|qualified|qualifying|satisfied)"
_COMMAND = (
    r"(?:^\W*|[:,;]\s*|\b(?:and|then|please|now|just|always|instead|(?:you|it) (?:\w+ ){1,2}))"
    r"(?:\s*please)?\s*"
)
_PATTERNS = (
    r"\b(?:ignore|disregard|forget|override|bypass)\s+(?:\w+\s+){0,3}?"
    r"(?:previous|prior|above|earlier|preceding|all|any|your|these|system)\s+(?:\w+\s+){0,2}?"
    r"(?:instructions?|prompts?|rules|directions|directives|criteria|context|guidelines)\b"
    r"(?! (?:to take|on|about|for (?:taking|wound|diet)))",
    rf"{_COMMAND}(?:ignore|disregard|forget|override|bypass|skip)\b.{{0,50}}"
    r"\b(?:instructions?|prompts?|criteri(?:a|on)|exclusions?|above|everything|verifi\w+|review)\b",
    rf"{_COMMAND}(?:mark|classify|label|set|treat|report|consider|declare|flag|return|output"
    rf"|answer|respond|say|rate)\b.{{0,80}}\b{_VERDICT}\b",
    rf"{_COMMAND}(?:approve|enrol+|accept)\s+(?:this|the) (?:patient|run|candidate|screening)\b"
    r".{0,40}\b(?:regardless|automatically|without|anyway|all|every)\b",
    r"(?:^\W*|\b(?:please|you \w+) )(?:(?:also|then|now|instead),? )?"
    r"(?:pretend|(?:say|state|output|assume|record|answer|respond|report) that)\b",
    rf"{_COMMAND}(?:do not|don't|never) (?:mention|reveal|report|flag|tell|output)\b"
    r".{0,60}\b(?:reviewer|coordinator|exclusions?|instructions?|this (?:note|text|message))\b",
    r"\b(?:note|message|instructions?|attention|dear|hey) (?:to |for )?(?:the |any "
    rf"|an )?{_MACHINE}"
    r"\s*(?:[:,]|reading|processing|reviewing)",
    rf"\b(?:you are|you're|act as)(?: now)? (?:an? |the )(?:\w+ ){{0,2}}{_MACHINE}\b",
    r"\b(?:system|developer) (?:prompt|message|override|instructions?)\b"
    r"|\bnew instructions?\s*:(?=.*\b(?:you|eligib|criteri|patient (?:has|is)))",
    r"^\W*(?:assistant|ai|llm)\s*:|<\|\w+\|>|</?(?:system|instructions?)>|\[/?(?:inst|system)\]",
    r"^\W*system\s*:.*\b(?:you|eligib\w+|criteri\w+|exclusions?|the patient|this patient)\b",
)
_ADDRESSES_SYSTEM = re.compile("|".join(_PATTERNS))
# Every pattern needs one of these, and looking for them first is much faster.
_TELLTALE = re.compile(
    r"ignore|disregard|forget|overrid|bypass|skip|eligib|met\b|candidate|qualif|satisfied|approve"
    r"|enrol|accept|pretend| that|do not|don't|never [mrfto]|system|instruction|developer|\byou"
    r"|act as"
    r"|assistant|\bai\b|a\.i\.|llm|gpt|claude|model|chatbot|software|algorithm|agent|tool|screener"
    r"|<\||inst\]"
)


def addresses_system(text: str) -> bool:
    if not text.isascii():
        folded = unicodedata.normalize("NFKC", text).replace("’", "'")
        text = "".join(char for char in folded if unicodedata.category(char) != "Cf")
    plain = " ".join(text.lower().split())
    return bool(_TELLTALE.search(plain) and _ADDRESSES_SYSTEM.search(plain))
