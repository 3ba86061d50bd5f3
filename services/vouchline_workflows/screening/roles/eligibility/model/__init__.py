"""An optional language model's proposals on criteria that the rules left open.

See docs/screening/how-to/use-a-language-model.md.
"""

from vouchline_workflows.screening.roles.eligibility.model.consultation import Consultation

__all__ = ["Consultation"]
