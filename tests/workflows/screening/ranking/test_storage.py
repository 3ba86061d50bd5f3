import copy
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.workflows.screening.ranking.samples import (
    TERMS,
    FakeEmbedder,
    found,
    patient,
    search,
    trial,
)
from vouchline_shared.errors import VouchlineError


def test_trials_and_revision_survive_a_restart(index_of):
    index = index_of()
    index.add([trial("a", "Gout"), trial("b", "Asthma"), trial("c", sex="male")], 7)
    index.add([], 9)
    before = search(index, patient("asthma", sex="female"))
    index.close()

    index = index_of()
    assert index.revision == 9
    assert search(index, patient("asthma", sex="female")) == before
    index.add([trial("d", "Psoriasis")], 10)
    assert found(index, patient("psoriasis")) == ["d", "a", "b", "c"]


def test_a_new_version_replaces_the_old(index_of):
    index = index_of(trial("a", "Asthma"), trial("b", "Gout"), trial("c", "Asthma"))
    latest = trial("b", "Asthma")
    index.add([trial("a", "Gout"), trial("b"), latest, trial("c", status="COMPLETED")], 2)
    hits = search(index, patient("asthma")).hits
    assert [hit.trial_id for hit in hits] == ["b", "a"]
    assert hits[0].trial_version == latest.version


def test_a_batch_that_fails_leaves_no_trace(index_of):
    index = index_of(trial("a", "Gout"))
    with pytest.raises(TypeError):
        index.add([trial("a", "Asthma"), trial("b")], revision=2**70)
    index.add([trial("c", "Asthma")], 2)
    assert found(index, patient("asthma")) == ["c", "a"]


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[3] ^= 0xFF
    path.write_bytes(content)


@pytest.mark.parametrize("pattern", ["meta.json", "*.idx", "*.store", "*.term", "*.fast"])
@pytest.mark.parametrize(
    "damage", [flip_a_byte, lambda path: path.write_bytes(b""), lambda path: path.unlink()]
)
def test_a_damaged_index_starts_again_from_empty(index_of, tmp_path, pattern, damage):
    index_of(trial("a", "Asthma")).close()
    (tmp_path / "index" / "notes.txt").write_text("not ours")
    damage(next((tmp_path / "index").rglob(pattern)))

    index = index_of()
    assert (index.revision, found(index, patient("asthma"))) == (0, [])
    index.add([trial("b", "Asthma")], 1)
    assert found(index, patient("asthma")) == ["b"]
    assert (tmp_path / "index" / "notes.txt").exists()


def test_another_terminology_starts_again_from_empty(index_of):
    index_of(trial("a", "Asthma")).close()
    other = copy.copy(TERMS)
    other.version = "other"
    index = index_of(terms=other)
    assert (index.revision, found(index, patient("asthma"))) == (0, [])


def test_an_index_in_use_is_refused_and_left_alone(index_of):
    first = index_of(trial("a", "Asthma"))
    with pytest.raises(VouchlineError, match="another process"):
        index_of()
    first.close()
    assert found(index_of(), patient("asthma")) == ["a"]


def test_searches_see_whole_batches_while_trials_are_added_and_embedded(index_of):
    index = index_of(embedder=FakeEmbedder())

    def add_batches():
        for revision in range(1, 7):
            index.add([trial(f"{revision}-{n}", "Asthma") for n in range(200)], revision)

    with ThreadPoolExecutor() as pool:
        adding = pool.submit(add_batches)
        while not adding.done():
            embedding = pool.submit(index.embed_pending, 50)
            assert len(found(index, patient("asthma"), top=2000)) % 200 == 0
            embedding.result()
        adding.result()
    while index.embed_pending(500):
        pass
    ranking = search(index, patient("asthma"), top=2000)
    assert (len(ranking.hits), ranking.method) == (1200, "hybrid")
