"""What someone who can write to the audit's tables, but lacks its key, can't get away with."""

from dataclasses import replace

import pytest

from tests.support.engine import START
from vouchline_contracts.chain import (
    GENESIS,
    MARK_LENGTH,
    ChainCheck,
    Checkpoint,
    Horizon,
    Link,
    link_hash,
    public_key_of,
)
from vouchline_contracts.chain_export import export_line, verify_export
from vouchline_contracts.envelope import Message

KEY, OTHER_KEY = "11" * 32, "22" * 32
BODIES = [b'{"n":%d}' % n for n in range(1, 8)] + [b"\xff junk", b'{"audithash": 1}']


def chain(bodies, key=KEY):
    """With a checkpoint for every three links."""
    links, previous = [], GENESIS
    for position, body in enumerate(bodies, 1):
        fields = (position, START, Message("vouchline.log.a.b", body), "r1")
        links.append(Link(*fields, previous := link_hash(previous, *fields)))
    for start in range(0, len(links), 3):
        batch = links[start : start + 3]
        marks = "".join(link.hash[:MARK_LENGTH] for link in batch)
        signed = Checkpoint(first=start + 1, marks=marks, head=batch[-1].hash).signed(key)
        links[start] = replace(links[start], checkpoint=signed)
    return links


HONEST = chain(BODIES)
ANCHOR = HONEST[6].checkpoint


def recomputed(bodies):
    """Every hash is right again, and the checkpoints are the honest ones."""
    return [
        replace(a, checkpoint=b.checkpoint) for a, b in zip(chain(bodies), HONEST, strict=False)
    ]


def found(links, horizon=None, anchor=ANCHOR):
    check = ChainCheck(public_key_of(KEY), horizon, anchor)
    for link in links:
        check.add(link)
    verdict = check.verdict()
    lines = [export_line(links[0], horizon, anchor), *map(export_line, links[1:])]
    assert verify_export((line.decode() for line in lines), public_key_of(KEY)) == verdict
    return verdict.first_bad, verdict.fault


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        (HONEST, (None, None)),
        (HONEST[:4] + HONEST[5:], (5, "missing")),
        (HONEST[3:], (1, "missing")),
        ([*HONEST[:4], replace(HONEST[4], run_id=None), *HONEST[5:]], (5, "changed")),
        (recomputed([*BODIES[:4], b"{}", *BODIES[5:]]), (5, "changed")),
        (recomputed(BODIES[:4] + BODIES[5:]), (5, "changed")),
        (recomputed([*BODIES[:4], BODIES[5], BODIES[4], *BODIES[6:]]), (5, "changed")),
        (HONEST[:7], (8, "cut_off")),
        (HONEST[:6], (7, "cut_off")),
        (chain(BODIES, OTHER_KEY), (1, "unsigned")),
        (HONEST + chain([*BODIES, b"{}"], OTHER_KEY)[9:], (10, "unsigned")),
    ],
)
def test_the_first_bad_link_is_named(links, expected):
    assert found(links) == expected


def test_only_a_signed_horizon_excuses_a_missing_start():
    horizon = Horizon(position=3, hash=HONEST[2].hash)
    assert found(HONEST[3:], horizon.signed(KEY)) == (None, None)
    assert found(HONEST[3:], horizon.signed(OTHER_KEY)) == (1, "missing")


@pytest.mark.parametrize("lines", [[], ["not JSON"], ["[]"], ['{"auditposition": "x"}']])
def test_what_is_no_export_does_not_verify(lines):
    assert not verify_export(lines, public_key_of(KEY)).ok
