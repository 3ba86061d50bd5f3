"""Whether more or less of an outcome is the better, which "improved" leaves unsaid."""

import re

from vouchline_workflows.research.claim_wording import Direction

_UNWANTED = re.compile(
    r"(?i)\b(?:pain|mortality|deaths?|morbidity|risks?|symptom|depress|anxi|fatigue|stress|distress"
    r"|disab|impair|dysfunction|disorder|disease|infect|complication|adverse|toxic|nausea|vomit"
    r"|falls?\b|fractur|injur|bleed|relapse|recurren|readmi|hospitali|stay\b|severity|insomnia"
    r"|blood pressure|hypertens|cholesterol|ldl|triglycer|hba1c|a1c|glucose|resistance|obes|bmi"
    r"|body mass|weight\b(?! loss)|waist|fat\b|inflamm|crp\b|cancer|tumou?r|stroke|diabet|dementia"
    r"|asthma|migraine|headache|seizure|fever|cough|dyspn|constipat|diarrh|o?edema|ulcer|acne|itch"
    r"|incontinen|deliri|failure|error|cost|burden|decline|stiffness|swelling|time to|latency"
    r"|smoking(?! cessation)|\w{2,20}(?:itis|osis|emia|algia|pathy)\b)"
)
_WANTED = re.compile(
    r"(?i)\b(?:survival|quality|qol\b|function|well-?\s?being|satisf|strength|adheren|complian"
    r"|knowledge|recovery|remission|response|cure|healing|success|performance|fitness|capacity"
    r"|mobility|balance|memory|cogniti|efficacy|sensitivity|density|hdl|relief|control|cessation"
    r"|abstinence|weight loss|activity|sleep|acuity|accuracy|uptake|endurance|free\b|health)"
)
_WANTED_HEAD = re.compile(
    r"(?i)\b(?:relief|control|free|survival|quality of life|remission|cessation|healing|knowledge"
    r"|improvement|reduction|hdl|tolerance)\b"
)
_UNWANTED_HEAD = re.compile(r"(?i)\b(?:time to|risks? of|loss of|lack of)\b")


def better_when(outcome: str) -> Direction | None:
    if _UNWANTED_HEAD.search(outcome):
        return "lower"
    if _WANTED_HEAD.search(outcome):
        return "higher"
    if _UNWANTED.search(outcome):
        return "lower"
    return "higher" if _WANTED.search(outcome) else None


def opposite(direction: Direction) -> Direction:
    return "lower" if direction == "higher" else "higher"
