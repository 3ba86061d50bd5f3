from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest

from vouchline_clinical.terms import loading
from vouchline_clinical.terms.index import Index


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Counts builds of a stand-in index, in an empty cache."""
    made = []

    def build():
        made.append(1)
        return orjson.dumps(Index(version="v"))

    monkeypatch.setenv("VOUCHLINE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(loading, "_build", build)
    return made


def test_services_that_start_together_build_once(builds):
    with ThreadPoolExecutor(5) as pool:
        versions = list(pool.map(lambda _: loading.load_terms().version, range(5)))
    assert versions == ["v"] * 5
    assert len(builds) == 1


def test_a_damaged_cache_is_rebuilt(builds, tmp_path):
    loading.load_terms()
    (cached,) = tmp_path.rglob("index-*.json")
    cached.write_bytes(cached.read_bytes()[:20])
    assert loading.load_terms().version == "v"
    assert len(builds) == 2


def test_a_new_package_version_rebuilds(builds, monkeypatch):
    loading.load_terms()
    monkeypatch.setattr(loading.metadata, "version", lambda _: "999")
    loading.load_terms()
    assert len(builds) == 2


def test_a_cache_that_cannot_be_written_is_no_obstacle(builds, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert loading.load_terms().version == "v"
