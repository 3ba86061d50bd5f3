"""The service's index over any set of trials, for measuring the ranking without a stack."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.trials import Trial
from vouchline_workflows.screening.roles.retrieval.embedder import Embedder
from vouchline_workflows.screening.roles.retrieval.index import TrialIndex

__all__ = ["temporary_index"]

_BATCH = 64


@contextmanager
def temporary_index(
    trials: Iterable[Trial], terms: Terms, embedder: Embedder | None
) -> Iterator[TrialIndex]:
    """Fully embedded if the model can be had. Only the cached embeddings outlive it."""
    with (
        tempfile.TemporaryDirectory(prefix="vouchline-index-") as folder,
        closing(TrialIndex(Path(folder), terms, embedder)) as index,
    ):
        index.add(trials, revision=1)
        while index.embed_pending(_BATCH):
            pass
        yield index
