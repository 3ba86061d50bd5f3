"""For a role: its service, and the handlers of its steps."""

from vouchline_shared.service import Service
from vouchline_shared.work.attempt import Attempt, Done
from vouchline_shared.work.executor import Executor
from vouchline_shared.work.failures import StepFailure
from vouchline_shared.work.worker import Handler, work

__all__ = ["Attempt", "Done", "Executor", "Handler", "Service", "StepFailure", "work"]
