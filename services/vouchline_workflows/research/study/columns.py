"""What a sample sheet's column is for, judged by its heading and its values."""

import re
from collections.abc import Sequence

SUBJECT = re.compile(
    r"(?i)(?:patient|subject|participant|donor|individual|person|mouse|animal|rat|pair|litter"
    r"|cell[ _.]?line)[ _.]?(?:id|no|number|code)?"
)
CONTROL = re.compile(
    r"(?i)(?:un|non?[ _-]?)(?:treated|infected|stimulated|exposed|induced|diseased)"
    r"|control|ctrl|ctl|ctr|wt|wild[ _-]?type|vehicle|veh|dmso|pbs|mock|sham|placebo|baseline|naive"
    r"|healthy|normal|untrt|scrambled?|parental"
)
_NUISANCE = re.compile(
    r"\b(?:\w*batch\w*|lanes?|run|flow ?cell|plate|chip|pool|site|cent(?:re|er)|lab|date|operator"
    r"|technician|kit|platform|instrument|sequencer|machine|protocol|layout|prep|extraction"
    r"|lib(?:rary)?|libtype|seq(?:uencing)?|experiment|(?:bio|tech)?rep(?:licate)?|block|cage|cohort"
    r"|passage|rin|pmi|depth|sv|pc|w|ruv|peer|sex|gender|age|bmi|race|ethnicity|ancestry)\b"
)
_LAYOUT = re.compile(r"(?i)(?:single|paired)(?:[ _-]?(?:end|read))?|[sp]e|(?:batch|lane)[ _-]?\w")
_STUDIED = re.compile(
    r"\b(?:cond(?:ition)?|group|treat(?:ment|ed)?|trt|genotype|disease|diagnosis|status|infect\w+"
    r"|stimul\w+|drug|dose|diet|exposure|phenotype|response|knock ?(?:down|out)|time ?(?:point)?)\b"
)


def is_nuisance(heading: str, cells: Sequence[str]) -> bool:
    """What a study adjusts for: how a sample was processed, or whom it came from."""
    by_heading = _NUISANCE.search(_words(heading)) or SUBJECT.fullmatch(heading)
    # A cohort of cases and controls is what is compared, whatever its heading.
    has_a_control = any(map(CONTROL.fullmatch, cells))
    return bool(by_heading and not has_a_control) or all(map(_LAYOUT.fullmatch, cells))


def is_studied(heading: str, cells: Sequence[str]) -> bool:
    """What an experiment varies on purpose."""
    says_so = _STUDIED.search(_words(heading)) or any(map(CONTROL.fullmatch, cells))
    return bool(says_so) and not is_nuisance(heading, cells)


def is_named_as_studied(heading: str) -> bool:
    """By its whole heading: "treatment", but not "dnase_treatment"."""
    return all(map(_STUDIED.fullmatch, _words(heading).split()))


def _words(heading: str) -> str:
    return re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", heading).lower()
