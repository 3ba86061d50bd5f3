from contextlib import ExitStack, closing

import pytest

from tests.workflows.screening.ranking.samples import TERMS
from vouchline_workflows.screening.roles.retrieval.index import TrialIndex


@pytest.fixture
def index_of(tmp_path, monkeypatch):
    monkeypatch.setenv("VOUCHLINE_CACHE", str(tmp_path / "cache"))
    with ExitStack() as stack:

        def build(*trials, embedder=None, folder="index", terms=TERMS):
            index = stack.enter_context(closing(TrialIndex(tmp_path / folder, terms, embedder)))
            if trials:
                index.add(trials, index.revision + 1)
            return index

        yield build
