"""nDCG@10 of the ranking on SIGIR 2016 and TREC 2021, beside simpler rankers.

Gains are linear and unjudged trials count 0. A patient is held out when the SHA-256 of the
stripped note ends in an odd hex digit; no table was tuned on those, but the weights were. The runs
that are "lacking" read each note with a terminology that lacks its conditions, as it may an unseen
note's.
"""

import hashlib
import json
import math
import re
from collections import Counter, defaultdict
from copy import copy
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
import tantivy

from tests.support.data import DATA
from vouchline_clinical.inputs import read_trials
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_clinical.terms.loading import load_terms
from vouchline_workflows.screening.commands.eval_retrieval import trec_run
from vouchline_workflows.screening.roles.catalog.domain import compile_trial
from vouchline_workflows.screening.roles.eligibility.domain import assess_trial, order_candidates
from vouchline_workflows.screening.roles.intake.domain import build_profile, extract_facts
from vouchline_workflows.screening.roles.retrieval.app import POOL_FACTOR
from vouchline_workflows.screening.roles.retrieval.documents import document_of
from vouchline_workflows.screening.roles.retrieval.embedder import configured_embedder
from vouchline_workflows.screening.roles.retrieval.evaluation import temporary_index
from vouchline_workflows.screening.roles.retrieval.model_state import LazyModel
from vouchline_workflows.screening.roles.retrieval.text_store import words

DEPTH = 10
FUSED = 1000
all_terms = cache(load_terms)


def measure() -> dict:
    corpora = {name: read_corpus(DATA / "relevance" / name) for name in ("sigir", "trec_2021")}
    every = {trial.trial_id: trial for trials, *_ in corpora.values() for trial in trials}
    measured = {
        name: measure_corpus(*corpus, product_run(DATA / "relevance" / name))
        for name, corpus in corpora.items()
    }
    return measured | {"rare_notes": measure_corpus(*rare_corpus(list(every.values())))}


def read_corpus(folder):
    lines = (folder / "patients.jsonl").read_text().splitlines()
    notes = {patient["id"]: patient["note"] for patient in map(json.loads, lines)}
    trials = [parse_trial(item.content) for item in read_trials([folder / "trials.jsonl.gz"])]
    return trials, notes, read_judgments(folder / "qrels.txt")


def rare_corpus(trials):
    """A note for which the collections have no trial is left out."""
    lines = Path(__file__).with_name("rare_notes.tsv").read_text().splitlines()[1:]
    notes = dict(line.split("\t") for line in lines)
    topics = {trial.trial_id: " ".join([trial.title, *trial.conditions]) for trial in trials}
    gains = {
        pattern: {key: 1 for key, topic in topics.items() if re.search(pattern, topic, re.I)}
        for pattern in notes
    }
    return trials, {pattern: note for pattern, note in notes.items() if gains[pattern]}, gains


def measure_corpus(trials, notes, gains, product=None):
    held_out = [patient for patient, note in notes.items() if is_held_out(note)]
    groups = {
        "tuned": [patient for patient in notes if patient not in held_out],
        "held_out": held_out,
        "overall": list(notes),
    }
    runs, embedder = {"vouchline": product} if product else {}, configured_embedder()
    for name, model in (("before_assessment", embedder), ("lexical_before_assessment", None)):
        with temporary_index(trials, all_terms(), model) as index:
            runs[name] = index_run(index, notes)
            if product and model:
                runs["vouchline_lacking_main_problems"] = assessed_run(
                    index, trials, notes, lacking_main_problems
                )
            for reading in (lacking_main_problems, lacking_conditions):
                runs[f"{name}_{reading.__name__}"] = index_run(index, notes, reading)
    runs["plain_hybrid"] = hybrid_run(trials, notes, embedder)
    runs["plain_bm25"] = bm25_run(trials, notes)
    return {
        "trials": len(trials),
        "patients": {group: len(patients) for group, patients in groups.items()},
        "given_no_trials": {
            name: sum(not run[each] for each in notes) for name, run in runs.items()
        },
        "ndcg_at_10": {
            name: {
                group: round(fmean(ndcg(run[patient], gains[patient]) for patient in patients), 3)
                for group, patients in groups.items()
            }
            for name, run in runs.items()
        },
    }


def is_held_out(note):
    return int(hashlib.sha256(note.strip().encode()).hexdigest()[-1], 16) % 2 == 1


def read_judgments(path):
    gains = defaultdict(dict)
    for patient, _, trial, gain in map(str.split, path.read_text().splitlines()):
        gains[patient][trial] = int(gain)
    return gains


def ndcg(ranked, gains):
    def discounted(values):
        return sum(value / math.log2(place + 2) for place, value in enumerate(values[:DEPTH]))

    ideal = discounted(sorted(gains.values(), reverse=True))
    return discounted([gains.get(trial, 0) for trial in ranked]) / ideal if ideal else 0.0


def product_run(folder):
    run = defaultdict(list)
    for line in trec_run(folder / "trials.jsonl.gz", folder / "patients.jsonl"):
        patient, _, trial, *_ = line.split()
        run[patient].append(trial)
    return run


def index_run(index, notes, reading=lambda note: all_terms()):
    run = {}
    for patient, note in notes.items():
        profile = profile_of(note, reading(note))
        ranking = index.search(profile, DEPTH, include_closed=True, include_synthetic=True)
        run[patient] = [hit.trial_id for hit in ranking.hits]
    return run


def assessed_run(index, trials, notes, reading):
    """As a screening that shows ten trials chooses and orders them."""
    by_id, run = {trial.trial_id: trial for trial in trials}, {}
    compiled = cache(lambda key: compile_trial(by_id[key], all_terms()))
    for patient, note in notes.items():
        terms = reading(note)
        facts = facts_of(note, terms)
        profile = build_profile(facts, terms)
        pool = index.search(
            profile, DEPTH * POOL_FACTOR, include_closed=True, include_synthetic=True
        )
        found = [hit.trial_id for hit in pool.hits]
        assessed = [assess_trial(by_id[key], compiled(key), facts, terms) for key in found]
        run[patient] = [each.trial_id for each in order_candidates(assessed)]
    return run


def facts_of(note, terms):
    return extract_facts(parse_patient({"note": note}), datetime.now(UTC), terms)


def profile_of(note, terms):
    return build_profile(facts_of(note, terms), terms)


def lacking_main_problems(note):
    main = {problem.concept for problem in profile_of(note, all_terms()).problems[:2]}
    return terms_lacking(lambda concept: concept.id in main)


def lacking_conditions(note):
    """With no symptom known, no presentation suggests a disease either."""
    return terms_lacking(lambda concept: concept.domain == "condition")


def terms_lacking(is_lacking):
    whole = all_terms()
    terms = copy(whole)
    terms.mentions = lambda *args: [m for m in whole.mentions(*args) if not is_lacking(m.concept)]
    return terms


def hybrid_run(trials, notes, embedder):
    """Reciprocal rank fusion of BM25 and the embedding of the whole note."""
    passages = [document_of(trial, all_terms()).card.passage for trial in trials]
    vectors = np.array(LazyModel(embedder).for_trials().embed(passages))
    run = {}
    for patient, by_words in bm25_run(trials, notes).items():
        closest = np.argsort(-vectors @ embedder.embed(notes[patient]))[:FUSED]
        scores = Counter()
        for ranked in (by_words, [trials[row].trial_id for row in closest]):
            scores.update({trial: 1 / (60 + place) for place, trial in enumerate(ranked, 1)})
        run[patient] = [trial for trial, _ in scores.most_common(DEPTH)]
    return run


def bm25_run(trials, notes):
    """The whole note against the whole trial, stemmed, with no filter."""
    builder = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="whitespace")
    schema = builder.add_text_field("id", stored=True).build()
    index = tantivy.Index(schema)
    with index.writer(num_threads=1) as writer:
        for trial in trials:
            text = " ".join(words(f"{trial.title} {trial.summary} {trial.criteria_text}"))
            writer.add_document(tantivy.Document(id=trial.trial_id, text=text))
    index.reload()
    searcher = index.searcher()

    def ranked(note):
        terms = [tantivy.Query.term_query(schema, "text", word) for word in words(note)]
        query = tantivy.Query.boolean_query([(tantivy.Occur.Should, term) for term in terms])
        return [searcher.doc(address)["id"][0] for _, address in searcher.search(query, FUSED).hits]

    return {patient: ranked(note) for patient, note in notes.items()}


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
