"""Birth, sex and death, from the Patient resource."""

from datetime import datetime, timedelta

from vouchline_clinical.facts import Birth, Death, RecordedSex
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.shapes import at, extension, string, written
from vouchline_clinical.fhir.times import between, latest_clock, read_time
from vouchline_contracts.views.values import Sex

_SEXES: dict[str, Sex] = {"female": "female", "f": "female", "male": "male", "m": "male"}


def read_birth(patient: Resource, as_of: datetime) -> Birth | None:
    date = string(patient.content, "birthDate")
    when = read_time(patient.content, "birthDate").start
    clock = latest_clock(as_of)
    if date is None or when is None or when.earliest > clock:
        return None
    if not as_of.utcoffset() and as_of.day != clock.day == when.earliest.day == when.latest.day:
        # East of UTC the birthday has begun, so the age may be either.
        when = between(when.earliest - timedelta(days=1), when.latest)
    return Birth(when=when, evidence=patient.cite("/birthDate", date, label="Birth date"))


def read_sexes(patient: Resource) -> list[RecordedSex]:
    """The administrative gender, then the sex recorded at birth."""
    stated = [("/gender", string(patient.content, "gender"), "Sex")]
    if birth_sex := extension(patient.content, "us-core-birthsex"):
        path, content = birth_sex
        stated.append((f"{path}/valueCode", string(content, "valueCode"), "Sex at birth"))
    return [
        RecordedSex(sex=sex, evidence=patient.cite(path, code, label=label))
        for path, code, label in stated
        if code and (sex := _SEXES.get(code.strip().lower()))
    ]


def read_death(patient: Resource, as_of: datetime) -> Death | None:
    date = string(patient.content, "deceasedDateTime")
    if date and (when := read_time(patient.content, "deceasedDateTime").seen_at(as_of).start):
        if when.earliest > as_of:
            return None
        return Death(when=when, evidence=patient.cite("/deceasedDateTime", date, date, "Died"))
    if (flag := at(patient.content, "deceasedBoolean")) in (True, "true"):
        return Death(evidence=patient.cite("/deceasedBoolean", written(flag), label="Deceased"))
    return None
