"""Reads Crossref's record of a work, whether fetched or saved."""

from vouchline_contracts.model import Json
from vouchline_contracts.views.literature import Work
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_workflows.research.literature import notices
from vouchline_workflows.research.literature.abstracts import abstract_from
from vouchline_workflows.research.literature.bibliography import Notice
from vouchline_workflows.research.literature.fields import doi_in, plain, year_in


def work_from(record: Json) -> Work:
    title, subtitle = _first(record.get("title")), _first(record.get("subtitle"))
    if subtitle.casefold() not in title.casefold():
        title = f"{title}: {subtitle}"
    dates = (_date(record.get(each)) for each in ("issued", "published", "published-print"))
    types = [string(record.get("type"))]
    if _retracts_another(record):
        types.append(notices.RETRACTION_NOTICE)
    elif any(each.kind == "retraction" for each in notices_on(record)):
        types.append(notices.RETRACTED)
    return Work(
        id=_doi(record),
        doi=_doi(record),
        title=title,
        authors=tuple(filter(None, map(_author, mappings(record.get("author"))))),
        year=year_in(next(filter(None, dates), "")),
        journal=_first(record.get("container-title")),
        volume=string(record.get("volume")),
        issue=string(record.get("issue")),
        pages=string(record.get("page")) or string(record.get("article-number")),
        abstract=abstract_from(string(record.get("abstract"))),
        types=tuple(filter(None, types)),
    )


def notices_on(record: Json) -> tuple[Notice, ...]:
    updates = mappings(record.get("updated-by"))
    if _retracts_another(record):
        # Some publishers link a notice and its paper in both directions.
        linked = {_doi(record), *map(_doi, mappings(record.get("update-to")))}
        updates = [each for each in updates if _doi(each) not in linked]
    else:
        # A paper that was withdrawn in place is an update to itself.
        updates += [e for e in mappings(record.get("update-to")) if _doi(e) == _doi(record)]
    lifted = [e for e in updates if notices.is_reinstatement(string(e.get("type")))]
    return notices.in_force(
        filter(None, (_notice(each, _doi(each)) for each in updates)),
        max((_date(each.get("updated")) for each in lifted), default=""),
    )


def notices_by(record: Json) -> list[tuple[str, Notice]]:
    """What this record says of other works, with their DOIs."""
    return [
        (_doi(update), notice)
        for update in mappings(record.get("update-to"))
        if _doi(update) not in ("", _doi(record)) and (notice := _notice(update, _doi(record)))
    ]


def _retracts_another(record: Json) -> bool:
    # A paper that is linked in both directions is told from its notice by its title.
    is_marked = _first(record.get("title")).startswith(("RETRACTED", "WITHDRAWN"))
    retracts = any(notice.kind == "retraction" for _, notice in notices_by(record))
    return retracts and not is_marked


def _notice(update: Json, doi: str) -> Notice | None:
    return notices.notice_of(string(update.get("type")), doi, _date(update.get("updated")))


def _doi(holder: Json) -> str:
    return doi_in(string(holder.get("DOI")))


def _first(value: object) -> str:
    return plain(string(value[0] if isinstance(value, list) and value else value))


def _author(person: Json) -> str:
    names = (plain(string(person.get(part))) for part in ("family", "given"))
    return ", ".join(filter(None, names)) or plain(string(person.get("name")))


def _date(value: object) -> str:
    match mapping(value).get("date-parts"):
        case [[*parts], *_]:
            numbers = (str(part).removesuffix(".0") for part in parts)
            return "-".join(each.zfill(2) for each in numbers if each.isdecimal())
    return ""
