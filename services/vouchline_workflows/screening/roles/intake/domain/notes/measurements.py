"""Makes measurements of a note's values, and settles which of an analyte's is the present one."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vouchline_clinical.facts import Lead, Measurement, Moment
from vouchline_clinical.fhir.times import TICK, between
from vouchline_contracts.views.refutations import SCREENS
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.intake.domain import results
from vouchline_workflows.screening.roles.intake.domain.compaction import grouped
from vouchline_workflows.screening.roles.intake.domain.notes.lexicon import Tag
from vouchline_workflows.screening.roles.intake.domain.notes.said import Said
from vouchline_workflows.screening.roles.intake.domain.notes.specimens import is_the_usual_one
from vouchline_workflows.screening.roles.intake.domain.notes.values import Stated

_NO_RESULT = frozenset({Tag.ASIDE, Tag.PLAN, Tag.KIN, Tag.FAMILY, Tag.PERSON})
_FARTHEST_TUMOR = 60
_SCREENS = frozenset(screen.analyte for screen in SCREENS.values())
_ON_ARRIVAL = re.compile(r"(?i)\b(?:admission|arrival|presentation)\b")
_AFTERWARDS = re.compile(
    r"(?i)\b(?:resolved|recover|normali[sz]|corrected|improv|transfus|discharge|at baseline|now\b)"
)


@dataclass(slots=True)
class _Value:
    said: Said
    stated: Stated
    is_of_blood: bool


def measurements_of(values: Sequence[tuple[Said, bool]]) -> Iterator[Measurement | Lead]:
    """For all of a note's values, in order, each with whether it is surely of blood."""
    every = [
        _Value(said, stated, is_the_usual_one(said, stated.analyte, is_blood))
        for said, is_blood in values
        for stated in said.statement.head.values
    ]
    for series in grouped(every, lambda value: value.stated.analyte):
        newest = max((at for at, v in enumerate(series) if _is_newer(v.said)), default=0)
        for at, value in enumerate(series):
            said, frame = value.said, value.said.frame
            is_replaced = at < newest and frame.time is None
            # A second figure after one name needs a word that says what it is.
            before = series[at - 1] if at else None
            is_unexplained = (
                before is not None
                and before.said.sentence is said.sentence
                and before.stated.span[0] == value.stated.span[0]
                and not (frame.time or _is_newer(said))
            )
            is_past = frame.time is None and _is_past(said, value.stated)
            if (
                is_replaced
                or is_past
                or is_unexplained
                or not (value.is_of_blood and _is_read(said, value.stated))
            ):
                is_aside = (
                    is_replaced
                    or is_past
                    or not value.is_of_blood
                    or bool(frame.signs & _NO_RESULT)
                )
                lead = said.lead((value.stated.analyte,), is_aside)
                yield lead if is_aside else lead.model_copy(update={"hint": "present"})
            else:
                yield _measurement(said, value.stated)


def _is_read(said: Said, stated: Stated) -> bool:
    frame = said.frame
    if not said.is_read or frame.subject != "patient":
        return False
    if frame.time and (frame.time.sense not in ("point", "report") or said.time is None):
        return False
    is_followed_up = said.sequel.is_unread or said.sequel.has_a_result
    if is_followed_up and stated.analyte in _SCREENS and stated.value.result == "negative":
        return False
    if frame.denial and not stated.can_be_denied:
        return False
    return stated.analyte != "cancer_stage" or bool(_tumors(said))


def _is_newer(said: Said) -> bool:
    return said.frame.when in ("now", "newer") and not said.frame.signs & _NO_RESULT


def _is_past(said: Said, stated: Stated) -> bool:
    analyte = said.reading.terms.analyte(stated.analyte)
    is_for_good = (
        analyte is not None and analyte.kind == "qualitative" and not analyte.look_back_days
    )
    is_for_good |= stated.analyte == "pack_years" or (stated.value.grade or "").startswith("IV")
    is_history = said.frame.course in ("history", "over") and not _is_newer(said)
    is_overtaken = _ON_ARRIVAL.search(said.surroundings) and said.is_followed_by(_AFTERWARDS)
    is_history |= bool(is_overtaken) and not _is_newer(said)
    return said.frame.when == "earlier" or (is_history and not is_for_good)


def _tumors(said: Said) -> list[Said]:
    """The cancer that a stage is of: the disease that stands nearest, if that is one."""
    stage = said.statement.head
    every = said.sentence.statements
    at = bisect(every, stage.start, key=lambda each: each.head.start)
    named = [
        (max(each.head.start - stage.end - 6, stage.start - each.head.end), each)
        for each in every[max(0, at - 5) : at + 4]
        if each.head.domain == "condition"
    ]
    distance, nearest = min(named, key=lambda pair: pair[0], default=(0, None))
    if nearest is None or nearest.head.concept is None or distance > _FARTHEST_TUMOR:
        return []
    is_a_cancer = results.is_cancer(said.reading, (nearest.head.concept.id,))
    tumor = Said(said.reading, said.note, said.calendar, said.sentence, nearest, said.remainder)
    return [tumor] if is_a_cancer and tumor.is_read and not tumor.frame.denial else []


def _measurement(said: Said, stated: Stated) -> Measurement:
    analyte, value = said.reading.terms.analyte(stated.analyte), stated.value
    if said.frame.denial and analyte:
        value = results.ranked(analyte, 0)
    tumors = _tumors(said) if stated.analyte == "cancer_stage" else []
    normal = stated.normal or Interval()
    is_a_screen = stated.analyte in _SCREENS and value.result == "negative"
    return Measurement(
        analyte=stated.analyte,
        value=value.interval,
        unit=value.unit,
        result=value.result,
        grade=value.grade,
        tumor=next((t.statement.head.concept.id for t in tumors if t.statement.head.concept), None),
        normal_low=normal.low,
        normal_high=normal.high,
        when=_when(said, tumors),
        caveat=said.remainder.beside(said.sentence) if is_a_screen else None,
        evidence=said.cite(analyte.name if analyte else None, *stated.span),
    )


def _when(said: Said, tumors: list[Said]) -> Moment | None:
    """A value beside a date that needn't be its own is from any time between then and now."""
    if own := said.time or next((tumor.time or tumor.until for tumor in tumors), None):
        return own
    nearby, written = said.nearby_time, said.note.written
    if nearby is None or written is None:
        return written
    is_since = said.frame.when == "newer"
    return between(nearby.latest + TICK if is_since else nearby.earliest, written.latest)
