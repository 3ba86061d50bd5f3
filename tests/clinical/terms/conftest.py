import pytest

from vouchline_clinical.terms.loading import load_terms


@pytest.fixture(scope="session")
def terms():
    return load_terms()
