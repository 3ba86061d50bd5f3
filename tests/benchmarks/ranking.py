"""nDCG@10 of the ranking on SIGIR 2016 and TREC 2021, beside simpler rankers.

Gains are linear and unjudged trials count 0. A patient is held out when the SHA-256 of the
stripped note ends in an odd hex digit; nothing was tuned on those.
"""

import hashlib
import json
import math
from collections import defaultdict
from datetime import UTC, datetime
from statistics import fmean

import tantivy

from tests.support.data import DATA
from vouchline_clinical.inputs import read_trials
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_clinical.terms.loading import load_terms
from vouchline_workflows.screening.commands.eval_retrieval import trec_run
from vouchline_workflows.screening.roles.intake.domain import build_profile, extract_facts
from vouchline_workflows.screening.roles.retrieval.embedder import configured_embedder
from vouchline_workflows.screening.roles.retrieval.evaluation import temporary_index
from vouchline_workflows.screening.roles.retrieval.text_store import words

DEPTH = 10


def measure() -> dict:
    return {name: measure_corpus(DATA / "relevance" / name) for name in ("sigir", "trec_2021")}


def measure_corpus(folder):
    lines = (folder / "patients.jsonl").read_text().splitlines()
    notes = {patient["id"]: patient["note"] for patient in map(json.loads, lines)}
    trials = [parse_trial(item.content) for item in read_trials([folder / "trials.jsonl.gz"])]
    gains = read_judgments(folder / "qrels.txt")
    held_out = [patient for patient, note in notes.items() if is_held_out(note)]
    groups = {
        "tuned": [patient for patient in notes if patient not in held_out],
        "held_out": held_out,
        "overall": list(notes),
    }
    product, tags = product_run(folder)
    runs = {
        "vouchline": product,
        "before_assessment": index_run(trials, notes, configured_embedder()),
        "lexical_before_assessment": index_run(trials, notes, None),
        "plain_bm25": bm25_run(trials, notes),
    }
    return {
        "trials": len(trials),
        "patients": {group: len(patients) for group, patients in groups.items()},
        "run_tags": sorted(tags),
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
    run, tags = defaultdict(list), set()
    for line in trec_run(folder / "trials.jsonl.gz", folder / "patients.jsonl"):
        patient, _, trial, _, _, tag = line.split()
        run[patient].append(trial)
        tags.add(tag)
    return run, tags


def index_run(trials, notes, embedder):
    terms, run = load_terms(), {}
    with temporary_index(trials, terms, embedder) as index:
        for patient, note in notes.items():
            facts = extract_facts(parse_patient({"note": note}), datetime.now(UTC), terms)
            profile = build_profile(facts, terms)
            ranking = index.search(profile, DEPTH, include_closed=True, include_synthetic=True)
            run[patient] = [hit.trial_id for hit in ranking.hits]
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
        return [searcher.doc(address)["id"][0] for _, address in searcher.search(query, DEPTH).hits]

    return {patient: ranked(note) for patient, note in notes.items()}


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
