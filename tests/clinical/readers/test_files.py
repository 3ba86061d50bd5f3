import bz2
import gzip
import lzma
import subprocess
import sys

import pytest

from tests.clinical.readers.samples import (
    document,
    lines,
    saved,
    study,
    tarred,
    trials_in,
    write,
    zipped,
)
from vouchline_clinical.inputs import read_patients, read_trials, total_bytes
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_shared.errors import InputError
from vouchline_shared.inputs import limits

ONE = document(study(), indent=2)
PACKINGS = {
    "gzip": gzip.compress(ONE),
    "bzip2": bz2.compress(ONE),
    "xz": lzma.compress(ONE),
    "zip": zipped({"a/one.json": ONE, "__MACOSX/a/._one.json": b"\0\5", "README.txt": b"Hello"}),
    "tar": tarred({"./one.json": ONE, "./.hidden": b"x"}),
    "tar.gz": gzip.compress(tarred({"one.json.gz": gzip.compress(ONE)})),
    "zip in tar in zip": zipped({"a.tar": tarred({"b.zip": zipped({"one": ONE})})}),
    "UTF-8 with a mark": ONE.decode().encode("utf-8-sig"),
    "UTF-16": ONE.decode().encode("utf-16"),
    "UTF-16 without a mark": ONE.decode().encode("utf-16-be"),
    "UTF-32": ONE.decode().encode("utf-32"),
    "Windows-1252": ONE.decode().encode("cp1252"),
    "CRLF": ONE.replace(b"\n", b"\r\n"),
    "blank lines first": b"\n\n  " + ONE,
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_packing_is_recognised_by_content_and_changes_nothing(tmp_path, packing):
    assert trials_in(saved(tmp_path, "download", PACKINGS[packing])) == ([parse_trial(study())], [])


def test_progress_adds_up_to_the_total(tmp_path):
    write(tmp_path, {**PACKINGS, "broken.json": b"{" * 99_999, "LICENSE": "Free"})
    counts = []
    list(read_trials([tmp_path], counts.append))
    assert sum(counts) == total_bytes([tmp_path]) == sum(map(len, PACKINGS.values())) + 99_999


def test_a_file_named_twice_is_read_once(tmp_path):
    path = saved(tmp_path, "one.json", ONE)
    (tmp_path / "loop").symlink_to(tmp_path)
    assert len(trials_in(tmp_path, path)[0]) == 1


@pytest.mark.parametrize("read", [read_trials, read_patients])
@pytest.mark.parametrize(
    ("name", "message"),
    [("missing", "no such file"), ("empty.json", "is empty"), ("folder", "found no")],
)
def test_nothing_to_read_is_an_error_that_names_the_path(tmp_path, read, name, message):
    write(tmp_path, {"empty.json": "", "folder/LICENSE.txt": "Free to use"})
    with pytest.raises(InputError, match=message) as caught:
        list(read([tmp_path / name]))
    assert name in str(caught.value)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (ONE[:-40], "cut off"),
        (gzip.compress(ONE)[:-30], "cut off"),
        (zipped({"one.json": ONE})[:-30], "cut off"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "neither text"),
        (b"%PDF-1.7\n", "PDF"),
        (zipped({"[Content_Types].xml": b"<a/>"}), "Word or Excel"),
        (b'{"a":' * 150 + b"1" + b"}" * 150, "nested deeper"),
        (b'{"a":' * 50_000, "nested deeper"),
        (b'[{"a":' + b"[" * 50_000 + b"]" * 50_000 + b"}]", "nested deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_stops_nothing(tmp_path, data, cause):
    trials, [rejection] = trials_in(write(tmp_path, {"a.json": data, "b.json": ONE}))
    assert len(trials) == 1
    assert rejection.where.startswith(str(tmp_path / "a.json"))
    assert cause in rejection.why


def test_a_cut_off_download_keeps_the_records_before_the_cut(tmp_path):
    packed = gzip.compress(lines(*map(study, range(500))))
    trials, [rejection] = trials_in(saved(tmp_path, "a.gz", packed[: len(packed) // 2]))
    assert 100 < len(trials) < 500
    assert rejection.where.endswith(f"line {len(trials) + 1}")


def test_a_tar_cut_between_two_members_is_reported(tmp_path):
    whole = tarred({"a.json": document(study(1)), "b.json": document(study(2))})
    trials, [rejection] = trials_in(saved(tmp_path, "a.tar", whole[: whole.index(b"b.json")]))
    assert len(trials) == 1
    assert "cut off" in rejection.why


def test_an_archive_stops_at_its_expansion_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_BYTES", 100_000)
    members = {f"{number}.json": ONE + b" " * 3_000_000 for number in range(3)}
    trials, [rejection] = trials_in(saved(tmp_path, "a.zip", zipped(members)))
    assert len(trials) == 1
    assert "expands past the limit" in rejection.why


def test_archives_nest_only_so_deep(tmp_path):
    packed = ONE
    for _ in range(limits.ARCHIVE_LAYERS):
        packed = gzip.compress(packed)
    assert len(trials_in(saved(tmp_path, "deep", packed))[0]) == 1
    assert "layers" in trials_in(saved(tmp_path, "deeper", gzip.compress(packed)))[1][0].why


def test_a_line_over_the_size_limit_costs_only_that_line(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 2000)
    data = lines(study(1), study(2, eligibilityCriteria="x" * 5000), study(3))
    trials, [rejection] = trials_in(saved(tmp_path, "a.jsonl", data))
    assert [trial.trial_id for trial in trials] == ["NCT90000001", "NCT90000003"]
    assert "larger than the limit" in rejection.why


def test_the_nesting_limit_is_exact():
    value = []
    for _ in range(limits.NESTING - 1):
        value = [value]
    limits.check_nesting(value)
    with pytest.raises(InputError, match="nested deeper"):
        limits.check_nesting([value])


def test_the_parsers_load_without_the_file_readers():
    code = (
        "import sys, vouchline_clinical.inputs.patients, vouchline_clinical.inputs.trials;"
        "print([name for name in ('sqlite3', 'tarfile', 'yaml') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
