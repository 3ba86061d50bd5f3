"""The reports and panels that hold a result, and what they say of when it was issued."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.shapes import members
from vouchline_clinical.fhir.times import UNDATED, Timed
from vouchline_workflows.handover.roles.handover.domain.revisions import REVISED, Source, is_garbled
from vouchline_workflows.handover.roles.handover.domain.window import UNSETTLED


class Panels:
    def __init__(self, source: Source) -> None:
        self._source = source
        # Each version that lists the result.
        self._holders: dict[str, list[Resource]] = defaultdict(list)
        for key, versions in source.reading.versions.items():
            for holder in (Resource(key, each.resource) for each in versions):
                for result in self.results_of(holder):
                    if not result.container:
                        self._holders[result.key].append(holder)

    def results_of(self, holder: Resource) -> Iterator[Resource]:
        for name in ("result", "hasMember"):
            for _, reference in members(holder.content, name):
                if result := self._source.chart.resolve(holder, reference):
                    yield result

    def report_on(self, result: Resource) -> Resource | None:
        """As it stands now. One that was voided counts only if there is no other."""
        keys = {each.key for each in self._above(result) if each.type == "DiagnosticReport"}
        found = (self._source.chart.resolve(result, {"reference": key}) for key in sorted(keys))
        return min(
            filter(None, found), key=lambda it: it.status == "entered-in-error", default=None
        )

    def issued(self, result: Resource) -> Timed:
        source = self._source
        if own := source.time(result, "issued"):
            return own
        holders = [each for each in self._above(result) if source.time(each, "issued")]
        if not holders:
            return Timed()
        holders.sort(key=self._order)
        first, last = holders[0], holders[-1]
        if not source.is_by_cutoff(source.time(last, "issued").start):
            # A final report that was only added to, or repeated, had already given this value.
            statuses = {each.status for each in (result, *holders)}
            is_unchanged = statuses.isdisjoint(("corrected", "amended", *UNSETTLED))
            is_unchanged &= first.status not in REVISED and not source.is_restamped(result)
            return source.time(first if is_unchanged else last, "issued")
        # A report can't vouch for a result that was stored after it.
        is_newer = last.status in UNSETTLED or not source.is_restamped(last)
        return Timed() if is_newer and source.is_restamped(result) else source.time(last, "issued")

    def is_issue_garbled(self, result: Resource) -> bool:
        holders = () if self._source.time(result, "issued") else self._above(result)
        return any(is_garbled(each.content.get("issued")) for each in holders)

    def _order(self, holder: Resource) -> tuple[datetime, str, str]:
        start = self._source.time(holder, "issued").start
        return start.latest if start else UNDATED, holder.key, holder.status

    def _above(self, result: Resource) -> list[Resource]:
        found, seen = [*self._holders.get(result.key, ())], {result.key}
        for holder in found:
            if holder.key not in seen:
                seen.add(holder.key)
                found += self._holders.get(holder.key, ())
        return found
