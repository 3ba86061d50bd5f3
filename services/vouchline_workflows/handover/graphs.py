"""The steps of a handover."""

from vouchline_contracts.workflows import Step, Workflow

HANDOVER = Workflow(
    name="handover",
    steps=(
        Step(
            name="read_sources",
            role="handover",
            reads=("handover_request",),
            delivers=("snapshot", "person"),
        ),
        Step(
            name="summarise",
            role="handover",
            needs=("read_sources",),
            reads=("snapshot",),
            delivers=("summary", "shown_records"),
        ),
        # Ties the run to its patient, so that an erasure reaches it.
        Step(name="identify", role="intake", needs=("read_sources",), reads=("person",)),
    ),
)
HANDOVER_OF_KNOWN_PATIENT = Workflow(name=HANDOVER.name, steps=HANDOVER.steps[:2])
