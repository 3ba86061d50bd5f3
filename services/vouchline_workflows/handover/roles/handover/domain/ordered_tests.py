"""Tests that were ordered, and of which there is neither an Observation nor a report."""

import re
from collections.abc import Iterator

from vouchline_clinical.fhir.codes import labels, read_coded
from vouchline_workflows.handover.roles.handover.domain.items import Line, placed, withheld
from vouchline_workflows.handover.roles.handover.domain.omissions import is_unordered
from vouchline_workflows.handover.roles.handover.domain.revisions import Source

# With SNOMED CT's counselling, education and surgery. A category that we don't know may be a test.
_NO_TEST = re.compile(
    r"^(?:409063005|409073007|387713003)$"
    r"|\b(?:counsel|educat|surgical procedure|surgery|nursing|diet|referral|consult)"
    r"|therapy|护理|饮食|会诊|手术"
)


def ordered_tests(source: Source) -> Iterator[Line]:
    """The reading holds only the requests that no result answers."""
    for then in source.as_known("ServiceRequest", lambda it: source.time(it, "authoredOn")):
        request, content = then.resource, then.resource.content
        then, when = placed(source, then), source.time(request, "authoredOn")
        is_open = request.status in ("active", "unknown") or then.state == "lost"
        if not is_open or then.state == "later" or is_unordered(request):
            continue
        if content.get("doNotPerform") or any(
            map(_NO_TEST.search, labels(content.get("category")))
        ):
            continue
        if "no_encounter" in then.flags and source.is_before_the_stay(when):
            continue
        display = read_coded(content.get("code")).quote
        yield withheld(source, then, when, display, "pending").flagged("only_ordered")
