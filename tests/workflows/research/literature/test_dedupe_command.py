"""`literature dedupe`."""

import json
from pathlib import Path

import pytest

from vouchline_services.cli.app import parse
from vouchline_shared.errors import InputError
from vouchline_workflows.research.literature.exports import read_export

TABLE = """ID,title,year,doi
a,Green tea for preventing falls,2020,10.5555/tea
b,GREEN TEA FOR PREVENTING FALLS.,2020,10.5555/tea
c,Brewing,2019,10.5555/book
d,Pouring,2019,10.5555/book
,,2018,
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("search.csv").write_text(TABLE)


def run(*files, output=None, as_json=True):
    flags = ["--output", output] * bool(output) + ["--json"] * as_json
    parse(["literature", "dedupe", *files, *flags])()


def test_clusters_are_given_by_the_records_own_ids(capsys):
    run("search.csv")
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert (result["records"], result["clusters"]) == (4, [["b", "a"]])
    assert result["merges"][0]["why"] == "Same DOI, title and year."
    assert [(each["kept"], each["other"]) for each in result["doubtful"]] == [("c", "d")]
    assert (result["files"][0]["read"], result["files"][0]["refused"][0]["where"]) == (5, "line 6")
    assert "search.csv, line 6: left out" in printed.err


def test_ids_that_clash_are_made_unambiguous(capsys):
    run("search.csv", "search.csv")
    clusters = json.loads(capsys.readouterr().out)["clusters"]
    assert ["search.csv:3", "search.csv(2):3"] in clusters
    assert len({name for each in clusters for name in each}) == 8


@pytest.mark.parametrize("output", ["unique.ris", "unique.bib", "unique.CSV"])
def test_the_unique_records_are_written(output, capsys):
    run("search.csv", output=output, as_json=False)
    assert "4 records, 1 duplicate, 3 unique." in capsys.readouterr().out
    assert [each.id for each in read_export("", Path(output).read_bytes()).works] == ["b", "c", "d"]


@pytest.mark.parametrize(
    ("file", "output", "said"),
    [
        ("search.csv", "link.csv", "one of the inputs"),
        ("search.csv", "unique.docx", "must end in"),
        ("search.csv", "absent/unique.ris", "can't be written"),
        ("absent.ris", None, "absent.ris can't be read"),
        ("empty.ris", None, "empty.ris can't be read: it is empty"),
    ],
)
def test_bad_input_is_named(file, output, said):
    Path("link.csv").symlink_to("search.csv")
    Path("empty.ris").touch()
    with pytest.raises(InputError, match=said):
        run(file, output=output)
    assert Path("search.csv").read_text() == TABLE
