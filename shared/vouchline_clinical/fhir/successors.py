"""Which documents have a later version, and whether the record holds it."""

from collections.abc import Iterator
from datetime import datetime

from vouchline_clinical.fhir.chart import Chart, Resource
from vouchline_clinical.fhir.codes import Coded, read_coded
from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.fhir.statuses import entered, stands
from vouchline_clinical.fhir.times import start_of


def replaced_by(chart: Chart, as_of: datetime) -> set[str]:
    """The keys of those whose replacement had been filed by then."""
    return {
        old.key
        for new, old in _replacements(chart)
        if not entered(new).seen_at(as_of).begins_after(as_of)
    }


def lacking_successors(chart: Chart) -> set[str]:
    """The keys of those marked as superseded, where nothing in the record takes their place."""
    notes = sorted(_sound_documents(chart), key=_filed) if _has_superseded(chart) else []
    old = [each for each in notes if each.status == "superseded"]
    current = [each for each in notes if each.status != "superseded"]
    # Some sources mark every note but the latest, and link none.
    if len(old) > 1 and len(current) == 1 and _filed(current[0]) >= _filed(old[-1]):
        return set()
    latest = {subject: _filed(each) for each in current if all(subject := _subject(each))}
    lacking = {
        each.key
        for each in old
        if _subject(each) not in latest or latest[_subject(each)] < _filed(each)
    }
    return lacking and lacking - {each.key for _, each in _replacements(chart)}


def _has_superseded(chart: Chart) -> bool:
    return any(each.status == "superseded" for each in chart.of_type("DocumentReference"))


def _replacements(chart: Chart) -> list[tuple[Resource, Resource]]:
    documents = [each for each in _sound_documents(chart) if "relatesTo" in each.content]
    named = {
        (string(identifier, "system"), value): each
        for each in (chart.of_type("DocumentReference") if documents else ())
        for field in ("masterIdentifier", "identifier")
        for _, identifier in members(each.content, field)
        if (value := string(identifier, "value"))
    }
    pairs = [
        (new, old)
        for new in documents
        for _, relation in members(new.content, "relatesTo")
        if relation.get("code") == "replaces"
        and (
            old := chart.resolve(new, target := relation.get("target"))
            or named.get(
                (
                    string(target, "identifier", "system"),
                    string(target, "identifier", "value") or "",
                )
            )
        )
    ]
    # One that names its own earlier version, or two that name each other, would leave no text.
    keys = {(new.key, old.key) for new, old in pairs}
    return [(new, old) for new, old in pairs if (old.key, new.key) not in keys]


def _sound_documents(chart: Chart) -> Iterator[Resource]:
    for each in chart.of_type("DocumentReference"):
        if stands(each) and each.key not in chart.unconfirmed:
            yield each


def _subject(document: Resource) -> tuple[Coded, str | None]:
    """Its type, and its encounter."""
    visits = members(at(document.content, "context"), "encounter")
    visit = next((string(link, "reference") for _, link in visits), None)
    return read_coded(document.content.get("type")), visit


def _filed(document: Resource) -> datetime:
    return start_of(entered(document).start)
