"""What a workflow's documents, steps and tools are made of."""

from vouchline_contracts.api import Body
from vouchline_contracts.model import Model
from vouchline_contracts.tools import Tool
from vouchline_contracts.workflows import Step, Workflow

__all__ = ["Body", "Model", "Step", "Tool", "Workflow"]
