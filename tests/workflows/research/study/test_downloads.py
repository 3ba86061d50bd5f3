import hashlib
from datetime import UTC, datetime

import httpx
import pytest

from tests.support.loopback import Loopback, Reply
from vouchline_contracts.views.research import Source
from vouchline_shared.work.executor import Executor
from vouchline_shared.work.failures import ToolRefused
from vouchline_workflows.research.models.artifacts import StoredFile, Wanted
from vouchline_workflows.research.roles.connector.domain import listed_checksums, manifest_line
from vouchline_workflows.research.roles.connector.downloads import Downloads
from vouchline_workflows.research.tools import DOWNLOAD_FILE, Address


class Archive(Loopback):
    content, tag = bytes(range(256)) * 400, '"one"'

    def answer(self, seen):
        start = int(seen.headers.get("Range", "bytes=0-")[6:-1])
        if not start or seen.headers["If-Range"] != self.tag:
            return Reply(body=self.content, headers={"ETag": self.tag})
        part = {"Content-Range": f"bytes {start}-{len(self.content) - 1}/{len(self.content)}"}
        return Reply(206, self.content[start:], part | {"ETag": self.tag})


@pytest.fixture
def archive():
    with Archive().running() as running:
        yield running


@pytest.fixture
def fetch(archive, tmp_path):
    downloads = Downloads([httpx.URL(archive.origin)], tmp_path)
    return lambda: downloads.fetch(Address(url=f"{archive.origin}/counts.tsv"))


async def test_a_download_that_is_cut_off_goes_on_where_it_stopped(archive, fetch):
    archive.fail("counts", "cut", times=2)

    got = await fetch()

    assert (got.file.content, got.version) == (archive.content, "one")
    assert got.log[:2] == ("Resumed at byte 51,200.", "Resumed at byte 76,800.")


async def test_a_file_that_changed_meanwhile_is_fetched_from_its_start(archive, fetch):
    def cut_and_change(usual):
        archive.content, archive.tag = b"new", '"two"'
        return Reply(body=usual.body, headers=usual.headers, fault="cut")

    archive.fail("counts", cut_and_change, times=1)
    assert (await fetch()).file.content == b"new"


async def test_a_redirect_to_an_origin_that_is_not_allowed_is_not_followed(archive, fetch):
    with Archive().running() as other:
        archive.fail("counts", Reply(302, headers={"Location": f"{other.origin}/counts.tsv"}))
        got = await fetch()
    assert (got.file, other.requests) == (None, []) and "doesn't list" in got.log[-1]


async def test_a_worker_for_patient_data_cannot_download():
    with pytest.raises(ToolRefused):
        await Executor("restricted_connector", {}).call(DOWNLOAD_FILE, None, Address(url=""))


@pytest.mark.parametrize(
    ("name", "listed", "state"),
    [
        ("md5sums.txt", "{other}  a.tsv\n{own} *data/b.tsv\n", "matches"),
        ("md5sums.txt", "{own}  a.tsv\n{other}  b.tsv\n", "differs"),
        ("md5sums.txt", "{own}  a.tsv\n", "none_upstream"),
        ("MD5", "MD5 (b.tsv) = {own}", "matches"),
        ("data/b.tsv.md5", "{other}\n", "differs"),
    ],
)
def test_a_checksum_is_paired_with_its_file_by_name(name, listed, state):
    sums = listed.format(own=hashlib.md5(b"b").hexdigest(), other="0" * 32)
    upstream = listed_checksums([StoredFile.of(name, sums.encode())])
    wanted, files = (
        Wanted(slot="x", source=Source(path="data/b.tsv")),
        {"0" * 64: StoredFile.of("b", b"b")},
    )

    assert (
        manifest_line(wanted, "0" * 64, files, None, upstream, datetime.now(UTC)).checksum == state
    )
