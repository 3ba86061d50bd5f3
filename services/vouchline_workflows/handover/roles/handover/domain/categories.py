"""Which section of the page a result belongs to."""

import re

from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import labels, read_coded
from vouchline_workflows.handover.models.summary import PageSection

# With HL7 v2's service sections, and the names that hospitals give their own categories.
_LABORATORY = re.compile(
    r"^(?:ch|hm|mb|mcb|myc|bg|blb|imm|sr|tx|vr|osl|lp29693-6)$|检验|化验"
    r"|\b(?:labs?|laboratory|(?:bio)?chemistry|ha?ematology|microbiology|serology|coagulation"
    r"|urinalysis|toxicology|blood gas(?:es)?)\b"
)
_VITAL = re.compile(r"\bvital(?:s|[ _-]?signs?)\b|生命体征")
_OTHER_STANDARD = {
    "social-history",
    "imaging",
    "procedure",
    "survey",
    "exam",
    "therapy",
    "activity",
}
_VITAL_CODES = {
    *("8310-5", "8331-1", "8867-4", "9279-1", "2708-6", "59408-5", "85354-9", "55284-4"),
    *("8480-6", "8462-4", "8478-0", "29463-7", "8302-2", "39156-5", "85353-1"),
}


def section_of(result: Resource, report: Resource | None) -> PageSection:
    category = labels(result.content.get("category"))
    if any(map(_VITAL.search, category)):
        return "vitals"
    if any(map(_LABORATORY.search, category)):
        return "labs"
    if read_coded(result.content.get("code")).codes & _VITAL_CODES:
        return "vitals"
    if result.content.get("category"):
        # A hospital's own category, in a report that says what kind it is.
        is_told = report and report.content.get("category") and not category & _OTHER_STANDARD
        return section_of(report, None) if report and is_told else "observations"
    return section_of(report, None) if report else "labs"
