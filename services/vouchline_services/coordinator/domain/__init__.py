"""The engine: `decide` turns a report into decisions, `evolve` folds a decision into state."""

from vouchline_services.coordinator.domain.decide import Decided, decide, wake, wake_time
from vouchline_services.coordinator.domain.evolve import evolve

__all__ = ["Decided", "decide", "evolve", "wake", "wake_time"]
