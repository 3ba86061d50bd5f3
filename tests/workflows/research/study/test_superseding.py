import gzip

import pytest

from tests.workflows.research.studies import invented
from tests.workflows.research.study.test_crates import delivered
from vouchline_workflows.research.commands import earlier_outputs, studies
from vouchline_workflows.research.study.contract import Contract


@pytest.fixture
def places(tmp_path):
    """With an earlier run's outputs in them."""
    study = invented(genes=30)
    study.contract["outputs"] = {"result_table": "de.tsv.gz", "qc_report": "qc.html"}
    places = studies.places_of(Contract.model_validate(study.contract), tmp_path / "study.yaml")
    for name, file in delivered(study).files.items():
        is_packed = name == "result_table"
        places[name].write_bytes(gzip.compress(file.content) if is_packed else file.content)
    return places


def names(folder, pattern):
    return sorted(each.name for each in folder.glob(pattern) if each.is_file())


def test_earlier_outputs_are_moved_and_a_file_that_was_edited_stays(places, tmp_path, capsys):
    places["methods"].write_text("My own words.")

    earlier_outputs.clear(places)

    assert names(tmp_path, "*") == ["de.tsv.methods.txt"]
    assert names(tmp_path, "superseded/*/*") == ["de.tsv.crate.zip", "de.tsv.gz", "qc.html"]
    assert "de.tsv.methods.txt is not of this run" in capsys.readouterr().err


def test_without_a_crate_nothing_is_known_to_be_ours(places, tmp_path):
    places["crate"].write_text("Something else.")
    earlier_outputs.clear(places)
    assert len(names(tmp_path, "*")) == 4


def test_a_delivery_overwrites_nothing_that_differs(places, tmp_path):
    places["methods"].write_text("My own words.")
    outputs = {name: places[name].read_bytes() for name in ("crate", "qc_report")}

    earlier_outputs.make_room(places, outputs | {"methods": b"Ours."})

    assert names(tmp_path, "superseded/*/*") == ["de.tsv.gz", "de.tsv.methods.txt"]
