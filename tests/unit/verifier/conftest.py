import pytest

from tests.unit.verifier.forging import assessed, criterion, with_verdict
from tests.unit.verifier.records import NOW, citing
from vouchline_contracts.facts import PatientFacts
from vouchline_services.verifier.domain import verify
from vouchline_shared.clinical.terms.loading import load_terms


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
