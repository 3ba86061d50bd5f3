import pytest

from vouchline_clinical.outline import marked_lines
from vouchline_workflows.screening.review.exports import as_text


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("=SUM(A1)", "'=SUM(A1)"),
        (" +1", "' +1"),
        ("@name", "'@name"),
        ("\tx", "'\tx"),
        ("fine;=1+1", "fine;'=1+1"),
        ("HbA1c 7-10%", "HbA1c 7-10%"),
    ],
)
def test_a_cell_is_never_a_formula(cell, written):
    assert as_text(cell) == written


def test_only_the_cited_part_of_a_resource_is_marked():
    resource = {"value": 1, "valueX": 2, "parts": [{"a": True}, {"a": "b"}], "one": [{"c": None}]}
    lines = ["value: 1", "valueX: 2", "parts:", "  1.", "    a: true", "  2.", "    a: b"]
    assert [line for line, _ in marked_lines(resource, "")] == [*lines, "one:", "  c: null"]
    for pointer, cited in (
        ("/value", lines[:1]),
        ("/parts/1", lines[5:]),
        ("/one/0/c", ["  c: null"]),
    ):
        assert [line for line, is_cited in marked_lines(resource, pointer) if is_cited] == cited
