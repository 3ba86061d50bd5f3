"""Makes a page without a stack."""

from datetime import datetime
from functools import cache

from tests.support.ward import CUTOFF, at, stay_with
from vouchline_clinical.terms.loading import load_terms
from vouchline_workflows.handover.models.api import window_of
from vouchline_workflows.handover.models.summary import HandoverRequest, Supplied
from vouchline_workflows.handover.roles.handover.domain.snapshots import snapshot_of
from vouchline_workflows.handover.roles.handover.domain.summarise import summarise


def snapshot(*sources, cutoff=CUTOFF, timezone=None, hours=24, read_at=6, **asked):
    request = HandoverRequest(
        window=window_of(cutoff, timezone, hours),
        asked_at=datetime.fromisoformat(at(read_at)),
        origin="test",
        **asked,
    )
    supplied = [Supplied(name="file", bundle=s) if isinstance(s, dict) else s for s in sources]
    return snapshot_of(request, supplied)


terms = cache(load_terms)


class Page:
    def __init__(self, made_from):
        self.summary, self.records = summarise(made_from, terms())
        self.sections = self.summary.sections
        self.items = {
            item.source_record_id.partition("/")[2]: item
            for section in self.sections.values()
            for item in section.items
        }
        # All that anyone can be shown.
        self.text = self.summary.model_dump_json() + self.records.model_dump_json()

    def reasons(self, name):
        about = self.summary.to_confirm
        return [each.reason for each in about if (each.source_record_id or "").endswith(f"/{name}")]


def page(*resources, **asked):
    return Page(snapshot(stay_with(*resources), **asked))
