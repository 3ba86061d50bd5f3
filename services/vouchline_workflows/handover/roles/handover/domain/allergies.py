"""Allergies, and the records that say that none is known or that nobody asked."""

import re
from collections.abc import Iterator

from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import Coded, labels, read_coded
from vouchline_clinical.fhir.shapes import at, extension, members, string
from vouchline_clinical.fhir.statuses import is_active, stands, verification
from vouchline_clinical.fhir.times import read_time
from vouchline_contracts.model import Json
from vouchline_workflows.handover.models.summary import Flag
from vouchline_workflows.handover.roles.handover.domain.items import (
    Line,
    line_of,
    remarks_in,
    withheld,
)
from vouchline_workflows.handover.roles.handover.domain.revisions import AtCutoff, Source

# SNOMED CT, and the International Patient Summary.
_NONE_KNOWN = {
    *("716186003", "409137002", "429625007", "428607008", "716184000", "160244002"),
    *("428197003", "1003774007", "no-known-allergies", "no-known-medication-allergies"),
    *("no-known-food-allergies", "no-known-environmental-allergies"),
}
_NOT_ASKED = {"1631000175102", "no-allergy-info", "not-asked", "asked-unknown", "asked-declined"}
# Whole phrases only: "Codeine, severity not assessed" and 无花果过敏 (figs) are allergies.
_SAYS_NONE = re.compile(
    r"n\.?k\.?(?:[dfm]\.?)?a|(?:none|nil)(?: known| reported)?"
    r"|(?!.*\b(?:other|new|further|additional|more|but|except|only|just|changes?|info\w*)\b)"
    r"(?:no|denies|without)(?: any| known)*(?: [\w/-]+){0,3}? allerg\w+(?: known| reported)?"
    r"|无|(?:无|未发现)(?:已知|明确|药物|药品|食物|[、及和或的])*过敏史?|否认[\w、]{0,8}过敏史?",
    re.IGNORECASE,
)
_SAYS_NOT_ASKED = re.compile(
    r"(?:(?:patient|(?:drug )?allerg\w+(?: status| history| information)?):? )?"
    r"(?:not (?:yet )?(?:asked|assessed|reviewed|recorded|on file)|unknown"
    r"|unable to (?:obtain|assess)|no information|no allergy info\w*)"
    r"(?:(?: about| on| for)? allerg\w+(?: status| history)?)?"
    r"|(?:药物|食物)?(?:过敏史?)?(?:未询问|不详)(?:过敏史?)?",
    re.IGNORECASE,
)
_SEMANTIC_TAG = re.compile(r"\((?:situation|finding|[\w ]*qualifier[\w ]*)\)", re.IGNORECASE)
_BETWEEN_PHRASES = re.compile(r"[()（）]| [-–] ")


def allergies(source: Source) -> Iterator[Line]:
    for then in source.as_known("AllergyIntolerance", lambda it: source.time(it, "recordedDate")):
        onset = source.time(then.resource, "onset")
        began_later = not then.available and onset.begins_after(source.window.cutoff)
        if then.state != "later" and not began_later:
            yield _line(source, then)


def allergies_changed(source: Source) -> bool:
    """Whether any record was added, changed or voided after the cutoff."""
    for key, versions in source.reading.versions.items():
        if not key.startswith("AllergyIntolerance/"):
            continue
        for content in (each.resource for each in versions):
            times = [
                *((content, name) for name in ("recordedDate", "onset", "lastOccurrence")),
                *((each, "onset") for _, each in members(content, "reaction")),
                *((each, "time") for _, each in members(content, "note")),
            ]
            if source.is_restamped(Resource(key, content)) or any(
                read_time(*each, source.zone).begins_after(source.window.cutoff) for each in times
            ):
                return True
    return False


def _line(source: Source, then: AtCutoff) -> Line:
    allergy, content = then.resource, then.resource.content
    recorded = source.time(allergy, "recordedDate")
    when = source.time(allergy, "onset") or recorded
    recorded_reactions = [each for _, each in members(content, "reaction")]
    reactions = [
        each
        for each in recorded_reactions
        if not read_time(each, "onset", source.zone).begins_after(source.window.cutoff)
    ]
    if reactions != recorded_reactions:
        later = ("text", "note", "lastOccurrence")
        content = {key: each for key, each in content.items() if key not in later}
        content["reaction"] = reactions
    substance, is_tolerated = _exposure_risk(content)
    coded = read_coded(content.get("code") or substance or at(reactions, 0, "substance"))
    if then.state == "unclear":
        return withheld(source, then, recorded, coded.quote, "time_unclear")
    if then.state == "lost" and not recorded:
        return withheld(source, then, recorded, "An allergy record", "history_unavailable")
    # A code such as "Drug allergy" leaves it to the reaction to say which drug.
    causes = dict.fromkeys(read_coded(each.get("substance")).quote for each in reactions)
    more = ", ".join(each for each in causes if each.casefold() not in coded.quote.casefold())
    display = f"{coded.quote} ({more})" if coded and more else coded.quote or more
    signs = [
        read_coded(each).quote
        for reaction in reactions
        for _, each in members(reaction, "manifestation")
    ]
    flags = [*_standing(then)]
    # Some sources fill the required reaction of a "none known" with a null flavour.
    if not any(each and not _is_filler(each) for each in (*signs, *causes)):
        flags += ["none_known"] if is_tolerated else _says(then, coded)
    if not {*flags} - {"unconfirmed"} and source.is_in_window(then.available or recorded):
        flags.append("new_allergy")
    criticality = string(content, "criticality")
    severities = filter(None, (string(each, "severity") for each in reactions))
    notes = [
        criticality and f"criticality: {criticality}",
        *(f"severity: {each}" for each in severities),
    ]
    described = (string(each, "description") for each in reactions)
    value = ", ".join(dict.fromkeys(filter(None, (*signs, *described)))) or None
    if then.state == "lost":
        # It was recorded in time, and it is safer to say how bad it is than to hide that.
        line = withheld(source, then, recorded, display, "history_unavailable")
        if source.time(allergy, "lastOccurrence").begins_after(source.window.cutoff):
            return line
        said = [*filter(None, notes)]
        said += ["as the record stands now"] if value or said else []
        return line.saying(value=value, note="; ".join(said) or None)
    notes += [
        "intolerance" if content.get("type") == "intolerance" else None,
        *remarks_in(source, content),
        string(content, "asserter", "display") or string(content, "recorder", "display"),
    ]
    then = then.flagged(*flags)
    return line_of(source, then, when, display, value, notes=notes, record=content)


def _exposure_risk(content: Json) -> tuple[object, bool]:
    """FHIR's other way to name the substance, and to say that no reaction to it is known."""
    found = extension(content, "substanceExposureRisk")
    parts = {
        string(each, "url"): each.get("valueCodeableConcept")
        for _, each in members(found and found[1], "extension")
    }
    return parts.get("substance"), "no-known-reaction-risk" in labels(parts.get("exposureRisk"))


def _is_filler(text: str) -> bool:
    is_null = text.casefold() in ("unk", "ni", "na", "n/a", "not applicable", *_NONE_KNOWN)
    return is_null or bool(_SAYS_NONE.fullmatch(text) or _SAYS_NOT_ASKED.fullmatch(text))


def _standing(then: AtCutoff) -> Iterator[Flag]:
    if (status := verification(then.resource)) == "refuted":
        yield "refuted"
    elif status == "unconfirmed":
        yield "unconfirmed"
    if is_active(then.resource) is False:
        yield "inactive"
    if not stands(then.resource):
        yield "not_understood"


def _says(then: AtCutoff, coded: Coded) -> Iterator[Flag]:
    code = then.resource.content.get("code")
    absent = extension(code, "data-absent-reason")
    said = labels(code) or labels(absent and string(absent[1], "valueCode"))
    texts = [
        phrase
        for display in coded.displays
        for each in _BETWEEN_PHRASES.split(_SEMANTIC_TAG.sub("", " ".join(display.split())))
        if (phrase := each.strip(" .。"))
    ]
    if coded.codes & _NONE_KNOWN or (texts and all(map(_SAYS_NONE.fullmatch, texts))):
        yield "none_known"
    elif said & _NOT_ASKED or (texts and all(map(_SAYS_NOT_ASKED.fullmatch, texts))):
        yield "not_asked"
