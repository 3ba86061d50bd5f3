"""Values that registry records and site protocols write alike."""

import re
import unicodedata
from typing import Literal, cast

from vouchline_contracts.views.trials import Duration, TimeUnit
from vouchline_shared.errors import InputError

_AGE = re.compile(r"(\d{1,6}(?:\.\d+)?)\s*(?:(minute|hour|day|week|month|year)s?)?(?: old)?")
_NO_BOUND = ("", "n/a", "na", "none", "null", "~", "no limit")
_SEXES: dict[str, Literal["all", "female", "male"]] = {
    **dict.fromkeys(("", "all", "both", "any"), "all"),
    **dict.fromkeys(("female", "women", "f"), "female"),
    **dict.fromkeys(("male", "men", "m"), "male"),
}
_TRIAL_ID = re.compile(r"\w[\w .:/+-]{0,99}")


def text(value: object, field: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"{field} should be text")
    return re.sub(r"\r\n?", "\n", str(value)).replace("\x00", "").strip()


def texts(value: object, field: str) -> tuple[str, ...]:
    values = value if isinstance(value, list) else [value]
    return tuple(filter(None, (text(each, f"each of {field}") for each in values)))


def trial_id(value: object, field: str) -> str:
    written = text(value, field)
    if not written:
        raise InputError(f"the trial has no {field}")
    if not _TRIAL_ID.fullmatch(written):
        raise InputError(f"{field} may hold up to 100 letters, digits, spaces and . : / + - _")
    return written.upper() if re.fullmatch(r"(?i)nct\d{8}", written) else written


def constant(value: object, field: str) -> str:
    """The registry's spelling: "Active, not recruiting" becomes ACTIVE_NOT_RECRUITING."""
    written = unicodedata.normalize("NFKC", text(value, field))
    spelled = "_".join(re.findall(r"[^\W_]+", written.upper()))
    return "UNKNOWN" if spelled == "UNKNOWN_STATUS" else spelled


def phases(value: object, field: str) -> tuple[str, ...]:
    written = constant("/".join(texts(value, field)), field)
    if written in ("NA", "N_A", "NOT_APPLICABLE"):
        return ("NA",)
    if written.startswith("EARLY"):
        return ("EARLY_PHASE1",)
    numerals = {"I": "1", "II": "2", "III": "3", "IV": "4"}
    found = re.findall(r"[1-4]|IV|I{1,3}", written)
    return tuple(dict.fromkeys(f"PHASE{numerals.get(each, each)}" for each in found))


def age(value: object, field: str) -> Duration | None:
    written = text(value, field)
    if written.lower() in _NO_BOUND:
        return None
    match = _AGE.fullmatch(written.lower())
    if not match:
        raise InputError(f'{field} is "{written[:40]}"; write it like "18 years" or "6 months"')
    return Duration(amount=float(match[1]), unit=cast(TimeUnit, f"{match[2] or 'year'}s"))


def sex(value: object, field: str) -> Literal["all", "female", "male"]:
    written = text(value, field)
    if written.lower() not in _SEXES:
        raise InputError(f'{field} is "{written[:40]}"; it should be all, female or male')
    return _SEXES[written.lower()]


def flag(value: object, field: str) -> bool | None:
    if isinstance(value, bool):
        return value
    written = text(value, field).lower()
    if written in ("true", "yes", "accepts healthy volunteers"):
        return True
    if written in ("false", "no"):
        return False
    if written:
        raise InputError(f'{field} is "{written[:40]}"; it should be true or false')
    return None
