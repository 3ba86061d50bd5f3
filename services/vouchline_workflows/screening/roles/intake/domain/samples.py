"""Whether a result is of the specimen that its analyte is measured in."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import Coded, read_coded
from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.terms.specimens import Specimen, says_nothing, specimen_named
from vouchline_clinical.terms.vocabulary import Analyte
from vouchline_workflows.screening.roles.intake.domain.entries import comments
from vouchline_workflows.screening.roles.intake.domain.reading import Reading

Fit = Literal["fits", "unread", "other"]

_ARTERIAL = ("pao2", "paco2", "arterial_ph", "pf_ratio", "oxygen_saturation")


class Samples:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._panels: dict[str, list[Resource]] = defaultdict(list)
        for panel in reading.chart.of_type("DiagnosticReport", "Observation"):
            for _, link in members(panel.content, "result") + members(panel.content, "hasMember"):
                if member := reading.chart.resolve(panel, link):
                    self._panels[member.key].append(panel)

    def fit(self, analyte: Analyte, observation: Resource, name: Coded) -> Fit:
        if analyte.specimen is None and analyte.id not in _ARTERIAL:
            return "fits"
        stated = list(self._specimens(observation))
        own = [*stated, name, read_coded(observation.content.get("method"))]
        if analyte.id in _ARTERIAL and any("venous" in each.quote.lower() for each in own):
            return "other"
        if analyte.specimen is None:
            return "fits"
        kinds = {kind for each in own for kind in _kinds(each)}
        if kinds - {analyte.specimen}:
            return "other"
        panels = self._panels.get(observation.key, [])
        if not stated:
            stated = [each for panel in panels for each in self._specimens(panel)]
        around = [*stated] + [
            read_coded(node)
            for each in (observation, *panels)
            for field in ("code", "category")
            for _, node in members(each.content, field)
        ]
        wider = {kind for each in around for kind in _kinds(each)}
        # A panel may hold both: a serum glucose beside the spinal fluid's.
        if analyte.specimen == "blood" and not kinds and wider - {"blood"}:
            return "unread" if "blood" in wider else "other"
        remarks = {specimen_named(text) for _, text in comments(self._reading, observation)}
        if not kinds and remarks - {None, analyte.specimen}:
            return "unread"
        is_read = all(_kinds(each) or _is_empty(each) for each in stated)
        return "fits" if is_read else "unread"

    def _specimens(self, resource: Resource) -> Iterator[Coded]:
        nodes = [resource.content.get("bodySite")]
        for _, reference in members(resource.content, "specimen"):
            specimen = self._reading.chart.resolve(resource, reference)
            content = specimen.content if specimen else {}
            nodes += [content.get("type"), at(content, "collection", "bodySite")]
            # Beside a type, the display is often the patient's name or a label's number.
            nodes += [] if content.get("type") else [string(reference, "display")]
        return filter(None, map(read_coded, nodes))


def _kinds(coded: Coded) -> set[Specimen]:
    return set(filter(None, map(specimen_named, coded.displays + tuple(coded.codes))))


def _is_empty(coded: Coded) -> bool:
    return bool(coded.displays) and all(map(says_nothing, coded.displays))
