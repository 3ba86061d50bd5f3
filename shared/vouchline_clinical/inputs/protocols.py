"""A site's own protocol: a short mapping that a coordinator writes by hand."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from vouchline_clinical.inputs import trial_fields as fields
from vouchline_contracts.model import Json
from vouchline_contracts.views.trials import RECRUITING, Duration, Site, Trial
from vouchline_shared.errors import InputError
from vouchline_shared.inputs import limits

_KEYS = (
    *("id", "title", "summary", "status", "phase", "conditions", "keywords", "interventions"),
    *("minimum_age", "maximum_age", "sex", "healthy_volunteers"),
    *("inclusion", "exclusion", "criteria", "sites", "updated", "synthetic"),
)
_SITE_KEYS = ("facility", "city", "state", "country", "status")
_OTHER_NAMES = {
    "trial_id": "id",
    "condition": "conditions",
    "min_age": "minimum_age",
    "max_age": "maximum_age",
    "inclusion_criteria": "inclusion",
    "exclusion_criteria": "exclusion",
}
_STATUSES = (
    *(RECRUITING, "NOT_YET_RECRUITING", "ENROLLING_BY_INVITATION", "ACTIVE_NOT_RECRUITING"),
    *("SUSPENDED", "TERMINATED", "COMPLETED", "WITHDRAWN", "UNKNOWN"),
)
_DAYS = {"minutes": 1 / 1440, "hours": 1 / 24, "days": 1, "weeks": 7, "months": 30, "years": 360}


def looks_like_protocol(content: Json) -> bool:
    keys = set(map(_key, content))
    telling = {"id", "title", "criteria", "inclusion", "exclusion"}
    return "resourceType" not in content and bool(keys & telling)


def parse_protocol(content: Json) -> Trial:
    limits.check_nesting(content)
    protocol = _known(content, _KEYS)
    trial_id = fields.trial_id(protocol.get("id"), "id")
    youngest = fields.age(protocol.get("minimum_age"), "minimum_age")
    oldest = fields.age(protocol.get("maximum_age"), "maximum_age")
    if youngest and oldest and _days(youngest) > _days(oldest):
        raise InputError("minimum_age is above maximum_age")
    sites = protocol.get("sites") or []
    return Trial(
        trial_id=trial_id,
        title=fields.text(protocol.get("title"), "title") or trial_id,
        summary=fields.text(protocol.get("summary"), "summary"),
        status=_status(protocol.get("status")) or RECRUITING,
        phases=fields.phases(protocol.get("phase"), "phase"),
        conditions=fields.texts(protocol.get("conditions"), "conditions"),
        keywords=fields.texts(protocol.get("keywords"), "keywords"),
        interventions=fields.texts(protocol.get("interventions"), "interventions"),
        criteria_text=_criteria_text(protocol),
        sex=fields.sex(protocol.get("sex"), "sex"),
        minimum_age=youngest,
        maximum_age=oldest,
        healthy_volunteers=fields.flag(protocol.get("healthy_volunteers"), "healthy_volunteers"),
        sites=tuple(map(_site, sites if isinstance(sites, list) else [sites])),
        last_updated=fields.text(protocol.get("updated"), "updated") or None,
        synthetic=bool(fields.flag(protocol.get("synthetic"), "synthetic")),
    )


def _key(written: str) -> str:
    key = re.sub(r"[\s-]+", "_", written.strip().lower())
    return _OTHER_NAMES.get(key, key)


def _known(content: Json, keys: tuple[str, ...]) -> Json:
    """A misspelt "exclusion" would drop criteria without a word, so no key is ignored."""
    known: Json = {}
    unknown = []
    for written, value in content.items():
        key = _key(written)
        if key in known:
            raise InputError(f'"{key}" is given twice')
        if key not in keys:
            guess = "".join(f" (did you mean {each}?)" for each in get_close_matches(key, keys, 1))
            unknown.append(f'"{written[:40]}"{guess}')
        known[key] = value
    if unknown:
        raise InputError(f"unknown key {', '.join(unknown[:10])}; the keys are {', '.join(keys)}")
    return known


def _days(age: Duration) -> float:
    return age.amount * _DAYS[age.unit]


def _status(value: object) -> str | None:
    status = fields.constant(value, "status")
    if status and status not in _STATUSES:
        choices = ", ".join(_STATUSES).lower().replace("_", " ")
        raise InputError(f'status is "{str(value)[:40]}"; it should be one of: {choices}')
    return status or None


def _site(value: object) -> Site:
    site = _known(value, _SITE_KEYS) if isinstance(value, dict) else {"facility": value}
    status = _status(site.pop("status", None))
    texts = {key: fields.text(written, f"a site's {key}") for key, written in site.items()}
    return Site.model_validate({**texts, "status": status})


def _criteria_text(protocol: Json) -> str:
    sections = [
        f"{kind.title()} Criteria:\n\n{body}"
        for kind in ("inclusion", "exclusion")
        if (body := _section(protocol.get(kind), kind))
    ]
    if not isinstance(protocol.get("criteria") or "", str):
        raise InputError("criteria should be one text; put lists under inclusion and exclusion")
    pasted = fields.text(protocol.get("criteria") or "", "criteria")
    if pasted and sections:
        raise InputError("give either criteria, or inclusion and exclusion, but not both")
    if not pasted and not sections:
        raise InputError("the protocol has no criteria; add inclusion, exclusion or criteria")
    return pasted or "\n\n".join(sections)


def _section(value: object, field: str) -> str:
    if isinstance(value, list | dict):
        return "\n".join(_bullets(value, field, ""))
    return fields.text(value, field)


def _bullets(value: object, field: str, indent: str) -> Iterator[str]:
    """Writes a list as the registry does. YAML reads "- HbA1c: 7-10%" as a mapping."""
    if isinstance(value, list):
        for each in value:
            yield from _bullets(each, field, indent + "  " * isinstance(each, list))
    elif isinstance(value, dict):
        for lead, rest in value.items():
            if isinstance(rest, list | dict):
                yield from _bullets(f"{lead}:", field, indent)
                yield from _bullets(rest, field, indent + "  ")
            else:
                yield from _bullets(f"{lead}: {fields.text(rest, field)}", field, indent)
    elif line := fields.text(value, f"each item of {field}"):
        yield f"{indent}* " + line.replace("\n", f"\n{indent}  ")
