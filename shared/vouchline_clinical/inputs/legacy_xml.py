"""Converts the XML that ClinicalTrials.gov handed out until 2024 to the API v2 shape."""

import re
import textwrap
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from vouchline_clinical.inputs import trial_fields as fields
from vouchline_contracts.model import Json
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.items import Item, Rejection

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def read_xml(where: str, text: str) -> Iterator[Item | Rejection]:
    stripped = text.lstrip()
    try:
        root = fromstring(stripped)
    except ParseError as error:
        line = error.position[0] + text.count("\n", 0, len(text) - len(stripped))
        yield Rejection(f"{where}, line {line}", f"not valid XML ({ErrorString(error.code)})")
        return
    except DefusedXmlException:
        raise InputError("XML that declares entities isn't read") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    studies = list(root.iter("clinical_study"))
    if not studies:
        raise InputError("this XML holds no <clinical_study>; download the studies as JSON")
    for number, study in enumerate(studies, 1):
        yield Item(where if len(studies) == 1 else f"{where}, record {number}", _study(study))


def _study(study: Element) -> Json:
    study_type = _line(study, "study_type").partition("[")[0]
    updated = _line(study, "last_update_posted") or _line(study, "lastchanged_date")
    return {
        "protocolSection": {
            "identificationModule": {
                "nctId": _line(study, "id_info/nct_id"),
                "briefTitle": _line(study, "brief_title"),
                "officialTitle": _line(study, "official_title"),
            },
            "statusModule": {
                "overallStatus": fields.constant(_line(study, "overall_status"), "overall_status"),
                "lastUpdatePostDateStruct": {"date": _iso_date(updated)},
            },
            "descriptionModule": {"briefSummary": _prose(_block(study, "brief_summary"))},
            "conditionsModule": {
                "conditions": _lines(study, "condition"),
                "keywords": _lines(study, "keyword"),
            },
            "designModule": {
                "studyType": fields.constant(study_type, "study_type"),
                "phases": list(fields.phases(_line(study, "phase"), "phase")),
            },
            "armsInterventionsModule": {
                "interventions": [
                    {"name": name} for name in _lines(study, "intervention/intervention_name")
                ]
            },
            "eligibilityModule": {
                "eligibilityCriteria": _block(study, "eligibility/criteria"),
                "sex": _line(study, "eligibility/gender").upper(),
                "genderBased": _line(study, "eligibility/gender_based"),
                "minimumAge": _line(study, "eligibility/minimum_age"),
                "maximumAge": _line(study, "eligibility/maximum_age"),
                "healthyVolunteers": _line(study, "eligibility/healthy_volunteers"),
            },
            "contactsLocationsModule": {
                "locations": [_location(each) for each in study.iterfind("location")]
            },
        }
    }


def _location(location: Element) -> Json:
    return {
        "facility": _line(location, "facility/name"),
        "city": _line(location, "facility/address/city"),
        "state": _line(location, "facility/address/state"),
        "country": _line(location, "facility/address/country"),
        "status": fields.constant(_line(location, "status"), "status"),
    }


def _lines(parent: Element, path: str) -> list[str]:
    return [" ".join((each.text or "").split()) for each in parent.iterfind(path)]


def _line(parent: Element, path: str) -> str:
    return next(iter(_lines(parent, path)), "")


def _block(parent: Element, path: str) -> str:
    """Keeps line breaks and relative indentation, which carry the structure of a list."""
    text = parent.findtext(f"{path}/textblock") or parent.findtext(path) or ""
    return textwrap.dedent(re.sub(r"\r\n?", "\n", text)).strip()


def _prose(block: str) -> str:
    return "\n\n".join(" ".join(part.split()) for part in re.split(r"\n\s*\n", block))


def _iso_date(written: str) -> str:
    match = re.fullmatch(r"([a-z]{3})[a-z]* (?:(\d{1,2}), )?(\d{4})", written.lower())
    if not match or match[1] not in _MONTHS:
        return written
    day = f"-{int(match[2]):02}" if match[2] else ""
    return f"{match[3]}-{_MONTHS.index(match[1]) + 1:02}{day}"
