import pytest

from tests.support.interface import breaks, current_interface, schema_breaks
from tests.support.releases import RELEASES, recorded
from vouchline_contracts.chain_export import verify_export
from vouchline_contracts.envelope import decode

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def shape(required=(), **fields):
    return {"type": "object", "properties": fields, "required": required}


def test_a_release_is_recorded():
    assert RELEASES


# The demo's own switch, which no program could read. A stored request that has it still opens.
INTENDED = {"schemas/artifacts/screening_request.json.stall_first_read: removed"}


@each_release
def test_no_schema_route_subject_or_flag_of_a_release_is_broken(release):
    assert {*breaks(recorded(release, "interface"), current_interface())} <= INTENDED


@each_release
def test_a_releases_export_decodes_and_verifies(release):
    lines = recorded(release, "audit")
    assert all(decode(line.encode()).id for line in lines)
    verdict = verify_export(lines, (release / "audit.pub").read_text())
    assert (verdict.ok, verdict.events) == (True, len(lines))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (shape(a=TEXT), shape()),
        (shape(a=TEXT), shape(a=NUMBER)),
        (shape(a=TEXT), shape(["b"], a=TEXT, b=TEXT)),
        (shape(["a"], a=TEXT), shape(a=TEXT)),
        ({"enum": ["x", "y"]}, {"enum": ["x"]}),
        (TEXT, TEXT | {"enum": ["x"]}),
        (TEXT | {"maxLength": 9}, TEXT | {"maxLength": 8}),
        ({"anyOf": [TEXT, NUMBER]}, TEXT),
        ({"items": shape(a=TEXT)}, {"items": shape()}),
        (
            {"$ref": "#/$defs/A", "$defs": {"A": TEXT}},
            {"$ref": "#/$defs/A", "$defs": {"A": NUMBER}},
        ),
    ],
)
def test_a_breaking_change_is_found(old, new):
    assert schema_breaks(old, new, "it")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (shape(a=TEXT), shape(a=TEXT, b=NUMBER)),
        ({"enum": ["x"]}, {"enum": ["x", "y"]}),
        (TEXT | {"maxLength": 8}, TEXT),
        (TEXT, {"anyOf": [NUMBER, TEXT]}),
    ],
)
def test_an_addition_is_no_break(old, new):
    assert schema_breaks(old, new, "it") == []


def test_a_dropped_route_flag_or_event_is_found():
    released, current = current_interface(), current_interface()
    del current["openapi"]["paths"]["/v1/screenings"], current["channels"]["run.started.v1"]
    current["commands"].remove("vouchline screen --top")
    found = " ".join(breaks(released, current))
    assert all(each in found for each in ("post /v1/screenings", "run.started.v1", "--top"))
