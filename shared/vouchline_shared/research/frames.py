"""`Study` is a public name. It is defined here because added tasks and checks import it here."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Study:
    """What an added task or check is given."""

    # Genes by samples, as whole numbers.
    counts: "pd.DataFrame"
    # The sheet's rows in the order of those samples, as text.
    samples: "pd.DataFrame"
    # The contract's `constraints.parameters`.
    parameters: dict[str, str]
    # By gene. Only at the conclusion gate.
    results: "pd.DataFrame | None" = None
