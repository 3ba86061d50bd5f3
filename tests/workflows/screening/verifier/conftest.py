import pytest

from tests.workflows.screening.verifier.forging import assessed, criterion, with_verdict
from tests.workflows.screening.verifier.records import NOW, citing
from vouchline_clinical.facts import PatientFacts
from vouchline_clinical.terms.loading import load_terms
from vouchline_workflows.screening.roles.verifier.domain import verify


@pytest.fixture(scope="session")
def terms():
    return load_terms()


@pytest.fixture
def faults(terms):
    """The checks that fail when `status` is claimed of `rule`, on the evidence given or named."""

    def check(rule, status, record, *cited, **fields):
        nothing = PatientFacts(as_of=NOW, terminology=terms.version)
        blank, compiled = assessed([criterion(rule)], nothing, terms)
        evidence = [citing(record, each) if isinstance(each, str) else each for each in cited]
        claimed = with_verdict(blank, status, *evidence, **fields)
        return [fault.check for fault in verify(claimed, record, compiled, terms).faults]

    return check
