import pytest

from tests.workflows.research.studies import invented
from vouchline_sdk.testing import Harness
from vouchline_workflows.research.models.api import StudyBody
from vouchline_workflows.research.models.artifacts import Delivery, StoredFile
from vouchline_workflows.research.review.studies import _project_of


@pytest.mark.slow
async def test_a_study_runs_in_the_harness():
    folder = invented(genes=300)
    files = [StoredFile.of(*each) for each in folder.contents().items()]
    study = _project_of(StudyBody(name="s", path="s.yaml", contract=folder.contract, files=files))

    async with Harness() as harness:
        run = await harness.start(study.workflow, **study.inputs)
        while run.open_review:
            run = await harness.decide(run, approved=True)

        assert (run.is_over, harness.errors) == (True, [])
        assert run.steps["analyse"].result == "verified"
        assert harness.artifact(run, Delivery).files
