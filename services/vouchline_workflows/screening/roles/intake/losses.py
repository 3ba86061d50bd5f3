"""Tells all of a source's charts what an export of its changes lost, since any may be hit."""

from collections import Counter
from contextlib import suppress

from vouchline_clinical.inputs.arrivals import Arrival
from vouchline_sdk.storage import Erased
from vouchline_workflows.screening.models.artifacts import Receipt
from vouchline_workflows.screening.roles.intake.charts import Filing
from vouchline_workflows.screening.roles.intake.gaps import after_loss
from vouchline_workflows.screening.roles.intake.store import Register


async def spread_loss(
    register: Register, filing: Filing, source: str | None, closing: Arrival
) -> Receipt:
    lost, at = closing.lost or (), closing.exported_at
    if not (lost or await register.was_damaged(source, at)):
        return Receipt(outcome="unchanged")
    if at:
        await register.note_damaged(source, at)
    changed: Counter[bool] = Counter()
    for chart_id, source_key in (await register.imported_from(source)).items():
        # Whoever is erased meanwhile has no gap to fill.
        with suppress(Erased):
            async with register.locked(source_key) as connection:
                for chart in await register.charts(connection, "chart_id", chart_id):
                    key = await register.lock_patient(connection, chart.patient_id)
                    (held,), before = await filing.records([chart]), register.history(chart, key)
                    record, history = after_loss(held, before, lost, at)
                    if history != before:
                        await register.set_history(connection, chart, key, source, history)
                    if record is not held:
                        await filing.set_chart(connection, key, chart, record)
                        changed[record.left_out > held.left_out] += 1
    notices = [_in_words(count, is_opened, at) for is_opened, count in changed.items()]
    return Receipt(outcome="imported" if changed else "unchanged", notices=tuple(notices))


def _in_words(count: int, is_opened: bool, at: float | None) -> str:
    records = f"{count:,} other stored record{'s' * (count != 1)} of this source"
    if not is_opened:
        return f"It fills the gap that a damaged copy of it left in {records}."
    remedy = "this export whole, or a later complete one" if at else "a complete export"
    return (
        f"What was lost may be anybody's, so it counts as unread in {records}"
        f" until you import {remedy}."
    )
