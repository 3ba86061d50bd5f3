import threading
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest

from tests.workflows.screening.ranking.samples import (
    FakeEmbedder,
    embed_all,
    found,
    patient,
    problem,
    search,
    trial,
)
from vouchline_workflows.screening.roles.retrieval import model_state
from vouchline_workflows.screening.roles.retrieval.embedder import (
    ModelUnavailable,
    OnnxEmbedder,
    configured_embedder,
)
from vouchline_workflows.screening.roles.retrieval.fusion import fused
from vouchline_workflows.screening.roles.retrieval.query import Sought

TRIALS = (trial("a", "Diet in gout"), trial("b", "Puffers"), trial("c", "Knee surgery"))


def test_meaning_finds_what_words_miss(index_of):
    index = index_of(*TRIALS, embedder=FakeEmbedder())
    assert search(index, patient("gout")).method == "lexical: the trials are not embedded yet"
    assert index.embed_pending(2) == 2
    assert search(index, patient("asthma")).method == "hybrid: 2 of 3 trials embedded so far"
    assert (index.embed_pending(2), index.embed_pending(2)) == (1, 0)
    ranking = search(index, patient("asthma"))
    assert (ranking.method, ranking.hits[0].trial_id) == ("hybrid", "b")
    assert ranking.hits[0].because == ("Close in meaning to asthma",)


def test_the_complaint_finds_by_meaning_and_is_not_kept(index_of, tmp_path):
    embedder = FakeEmbedder()
    index = index_of(*TRIALS, embedder=embedder)
    embed_all(index)
    for _ in range(2):
        hit = search(index, patient(complaint="asthma zebrafish")).hits[0]
    assert (hit.trial_id, hit.because) == ("b", ("Close in meaning to what the record describes",))
    assert embedder.texts.count("asthma zebrafish") == 2
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(b"zebrafish" in path.read_bytes() for path in files)
    assert search(index, patient(complaint="zebrafish")).hits == ()


def test_the_model_is_loaded_only_when_there_is_something_to_embed(index_of):
    embedder = FakeEmbedder()
    index = index_of(embedder=embedder)
    index.embed_pending(8)
    index.add(TRIALS, 1)
    search(index, patient("asthma"))
    assert embedder.loads == 0
    embed_all(index)
    assert embedder.loads == 1


def test_recruiting_trials_are_embedded_first(index_of):
    index = index_of(trial("a", status="COMPLETED"), trial("b", "Asthma"), embedder=FakeEmbedder())
    index.embed_pending(1)
    assert search(index, patient("asthma")).method == "hybrid"


def test_vectors_are_cached_by_text_and_model_but_a_patients_are_not(index_of):
    def embedded_by(embedder, folder):
        index = index_of(*TRIALS, embedder=embedder, folder=folder)
        embed_all(index)
        return search(index, patient("asthma")), len(embedder.texts)

    ranking, texts = embedded_by(FakeEmbedder(), "first")
    assert embedded_by(FakeEmbedder(), "second") == (ranking, texts - len(TRIALS))
    assert embedded_by(FakeEmbedder("another"), "third") == (ranking, texts)


@pytest.mark.parametrize("spoiled", ["cache", "cache/embeddings/fake.db"])
def test_an_unusable_cache_costs_only_time(index_of, tmp_path, spoiled):
    (tmp_path / spoiled).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / spoiled).write_text("neither a folder nor a database" * 50)
    index = index_of(*TRIALS, embedder=FakeEmbedder())
    embed_all(index)
    assert found(index, patient("asthma"), top=1) == ["b"]


def test_slow_embedding_holds_nothing_up_and_leaves_no_outdated_vector(index_of):
    started, proceed = threading.Event(), threading.Event()

    class Slow(FakeEmbedder):
        def load(self):
            started.set()
            assert proceed.wait(30)
            return super().load()

    index = index_of(*TRIALS, embedder=Slow())
    with ThreadPoolExecutor() as pool:
        embedding = pool.submit(embed_all, index)
        assert started.wait(30)
        index.add([trial("b", "Hip surgery"), trial("c", "Puffers")], 2)
        assert found(index, patient("gout"), top=1) == ["a"]
        proceed.set()
        embedding.result()
    hits = search(index, patient("asthma")).hits
    assert [hit.trial_id for hit in hits if "meaning" in hit.because[0]] == ["c"]


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_having_a_vector_is_neither_advantage_nor_handicap(share):
    random = np.random.default_rng(1)
    lexical = random.exponential(size=4000) * (random.random(4000) < 0.3)
    embedded = random.random(4000) < share
    likeness = random.random((embedded.sum(), 3), np.float32)
    sought = Sought([problem("asthma")], "", 0)
    scores = fused(sought, lexical, lexical * 0, embedded, likeness, lambda _: likeness[:, 0])
    assert embedded[np.argsort(-scores)[:400]].mean() == pytest.approx(share, abs=0.06)
    waiting = np.argsort(lexical[~embedded])
    assert (np.diff(scores[~embedded][waiting]) >= 0).all()


def test_a_new_trial_can_lead_before_it_is_embedded(index_of):
    index = index_of(*TRIALS, embedder=FakeEmbedder())
    embed_all(index)
    index.add([trial("d", "Asthma"), trial("e", "Hip surgery")], 2)
    assert found(index, patient("asthma"), top=2) == ["d", "b"]


def test_without_the_model_ranking_is_lexical_and_says_so_once(index_of, caplog, monkeypatch):
    class Late(FakeEmbedder):
        def load(self):
            if super().load() and self.loads < 3:
                raise ModelUnavailable("no network")
            return self.fingerprint

    embedder = Late()
    index = index_of(*TRIALS, embedder=embedder)
    assert (index.embed_pending(8), index.embed_pending(8), embedder.loads) == (0, 0, 1)
    assert search(index, patient("gout")).method == "lexical: the embedding model is unavailable"
    monkeypatch.setattr(model_state, "_RETRY_SECONDS", 0)
    assert (index.embed_pending(8), index.embed_pending(8)) == (0, 3)
    assert search(index, patient("gout")).method == "hybrid"
    assert caplog.messages == ["Ranking by words alone: no network"]


def test_the_model_can_be_turned_off(index_of, monkeypatch):
    monkeypatch.setenv("VOUCHLINE_EMBEDDING_MODEL", "Off")
    index = index_of(*TRIALS, embedder=configured_embedder())
    assert index.embed_pending(8) == 0
    assert search(index, patient("gout")).method == "lexical: embeddings are turned off"


def test_a_folder_without_a_usable_model_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("VOUCHLINE_EMBEDDING_MODEL", str(tmp_path))
    with pytest.raises(ModelUnavailable, match="not a folder with tokenizer.json and model.onnx"):
        configured_embedder().load()
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("rubbish")
    with pytest.raises(ModelUnavailable, match="can't be loaded"):
        configured_embedder().load()


def test_a_failed_download_says_what_to_do(monkeypatch):
    def refuse(*_):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(ModelUnavailable, match="set VOUCHLINE_EMBEDDING_MODEL to a folder"):
        OnnxEmbedder().load()


def test_the_real_model_knows_a_paraphrase(index_of):
    embedder = OnnxEmbedder()
    try:
        embedder.load()
    except ModelUnavailable as error:
        pytest.skip(str(error))
    index = index_of(
        *TRIALS,
        trial("d", "Helping people who lie awake at night"),
        trial("e", "Helping people who lie awake at night"),
        trial("f", "", summary="long " * 5000),
        embedder=embedder,
    )
    embed_all(index)
    first, second = search(index, patient("insomnia"), top=2).hits
    assert (first.trial_id, second.trial_id, first.score) == ("d", "e", second.score)
    assert first.because == ("Close in meaning to insomnia",)
