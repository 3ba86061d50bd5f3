"""The engine: `decide` turns a report into decisions, `evolve` folds a decision into state."""

from vouchline_services.coordinator.domain.deciding import decide, wake, wake_time
from vouchline_services.coordinator.domain.evolving import evolve

__all__ = ["decide", "evolve", "wake", "wake_time"]
