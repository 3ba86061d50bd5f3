from dataclasses import dataclass

import pytest

from tests.support.scripted_model import scripted_model
from tests.workflows.screening.model.samples import NOW
from vouchline_clinical.terms.loading import load_terms
from vouchline_contracts.views.rules import CompiledCriteria
from vouchline_contracts.views.trials import Trial
from vouchline_shared.work.executor import Executor
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.roles.eligibility.domain import assess_trial
from vouchline_workflows.screening.roles.eligibility.model import Consultation
from vouchline_workflows.screening.roles.intake.domain import extract_facts
from vouchline_workflows.screening.roles.verifier.domain import verify
from vouchline_workflows.screening.settings import ModelSettings


@pytest.fixture(scope="session")
def terms():
    return load_terms()


@pytest.fixture
def server():
    with scripted_model() as running:
        yield running


@dataclass
class Consulted:
    before: Assessment
    after: Assessment
    calls: dict

    @property
    def verdict(self):
        return self.after.candidates[0].criteria[0]

    @property
    def notice(self):
        return self.after.notices[-1]

    @property
    def is_unchanged(self):
        return self.after.candidates == self.before.candidates


@pytest.fixture
def consult(server, terms):
    """Assesses a trial for each list of criteria and asks the model. The verifier must agree."""

    async def run(record, *trials, as_of=NOW, **settings):
        facts = extract_facts(record, as_of, terms)
        compiled = {
            f"T{number}": CompiledCriteria(
                trial_id=f"T{number}",
                trial_version="1",
                compiler="test",
                terminology=terms.version,
                criteria=tuple(criteria),
            )
            for number, criteria in enumerate(trials)
        }
        candidates = [assess_trial(Trial(trial_id=n), c, facts, terms) for n, c in compiled.items()]
        before = Assessment(
            patient_id="p", as_of=as_of, terminology=terms.version, candidates=candidates
        )
        given = {"url": server.url, "name": "tiny"} | settings
        model = ModelSettings(**given)
        tools = Executor("eligibility", {})
        after = await Consultation(model, tools, record, facts, terms).revise(before, compiled)
        assert verify(after, record, compiled, terms).faults == ()
        assert not any(use.refusal for use in tools.uses)
        return Consulted(before, after, {use.tool: use.calls for use in tools.uses})

    return run
