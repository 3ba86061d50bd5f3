"""Makes a Trial of a ClinicalTrials.gov API v2 study, or of a site's own protocol."""

from vouchline_clinical.inputs import trial_fields as fields
from vouchline_clinical.inputs.protocols import looks_like_protocol, parse_protocol
from vouchline_contracts.model import Json
from vouchline_contracts.views.trials import Site, Trial
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.shapes import mapping, mappings

__all__ = ["parse_trial", "trimmed"]

_USED = {
    "identificationModule": ("nctId", "briefTitle", "officialTitle"),
    "statusModule": ("overallStatus", "lastUpdatePostDateStruct"),
    "descriptionModule": ("briefSummary",),
    "conditionsModule": ("conditions", "keywords"),
    "designModule": ("studyType", "phases"),
    "armsInterventionsModule": ("interventions",),
    "eligibilityModule": (
        "eligibilityCriteria",
        "sex",
        "genderBased",
        "minimumAge",
        "maximumAge",
        "healthyVolunteers",
    ),
    "contactsLocationsModule": ("locations",),
}
_USED_OF_EACH = {
    "interventions": ("name",),
    "locations": ("facility", "city", "state", "country", "status", "geoPoint"),
}


def parse_trial(content: Json) -> Trial:
    if "protocolSection" in content:
        return _study(_used_fields(content))
    if looks_like_protocol(content):
        return parse_protocol(content)
    if "resourceType" in content:
        raise InputError("this is a FHIR resource, not a trial; import it as a patient")
    if {"NCT Number", "FullStudiesResponse", "StudyFieldsResponse"} & content.keys():
        raise InputError("this export isn't in the API v2 form; download it again as JSON")
    raise InputError(
        'this is neither a ClinicalTrials.gov study (no "protocolSection") '
        'nor a site protocol (no "id", "title" or "criteria")'
    )


def trimmed(content: Json) -> Json:
    """The same trial without what `parse_trial` doesn't read, such as results and contacts."""
    if "protocolSection" not in content:
        return content
    used = _used_fields(content)
    for name, keys in _USED_OF_EACH.items():
        if name in used:
            used[name] = [_only(each, keys) for each in mappings(used[name])]
    modules = {module: _only(used, keys) for module, keys in _USED.items()}
    return {"protocolSection": {module: kept for module, kept in modules.items() if kept}}


def _only(source: Json, keys: tuple[str, ...]) -> Json:
    return {key: source[key] for key in keys if key in source}


def _used_fields(content: Json) -> Json:
    section, used = mapping(content["protocolSection"]), {}
    for name, keys in _USED.items():
        module = section.get(name) or {}
        if not isinstance(module, dict):
            raise InputError(f"{name} should be an object")
        used.update(_only(module, keys))
    return used


def _study(study: Json) -> Trial:
    def text(key: str) -> str:
        return fields.text(study.get(key), key)

    names = [each.get("name") for each in mappings(study.get("interventions"))]
    updated = mapping(study.get("lastUpdatePostDateStruct")).get("date")
    return Trial(
        trial_id=fields.trial_id(study.get("nctId"), "nctId"),
        title=text("briefTitle") or text("officialTitle"),
        official_title=text("officialTitle"),
        summary=text("briefSummary"),
        status=fields.constant(study.get("overallStatus"), "overallStatus") or "UNKNOWN",
        study_type=fields.constant(study.get("studyType"), "studyType") or None,
        phases=fields.phases(study.get("phases"), "phases"),
        conditions=fields.texts(study.get("conditions"), "conditions"),
        keywords=fields.texts(study.get("keywords"), "keywords"),
        interventions=fields.texts(names, "interventions"),
        criteria_text=text("eligibilityCriteria"),
        sex=fields.sex(study.get("sex"), "sex"),
        gender_based=bool(fields.flag(study.get("genderBased"), "genderBased")),
        minimum_age=fields.age(study.get("minimumAge"), "minimumAge"),
        maximum_age=fields.age(study.get("maximumAge"), "maximumAge"),
        healthy_volunteers=fields.flag(study.get("healthyVolunteers"), "healthyVolunteers"),
        sites=tuple(map(_site, mappings(study.get("locations")))),
        last_updated=fields.text(updated, "lastUpdatePostDateStruct.date") or None,
    )


def _site(location: Json) -> Site:
    point = mapping(location.get("geoPoint"))
    return Site(
        facility=fields.text(location.get("facility"), "a location's facility"),
        city=fields.text(location.get("city"), "a location's city"),
        state=fields.text(location.get("state"), "a location's state"),
        country=fields.text(location.get("country"), "a location's country"),
        status=fields.constant(location.get("status"), "a location's status") or None,
        latitude=_degrees(point.get("lat")),
        longitude=_degrees(point.get("lon")),
    )


def _degrees(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and abs(value) <= 180 else None
