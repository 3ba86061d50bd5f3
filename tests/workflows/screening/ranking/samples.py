import zlib

import numpy as np

from vouchline_clinical.facts import PatientProfile, Problem
from vouchline_clinical.terms.loading import load_terms
from vouchline_contracts.views.trials import Trial

TERMS = load_terms()


def trial(trial_id, title="A study", **fields):
    return Trial(trial_id=trial_id, title=title, **{"status": "RECRUITING"} | fields)


def problem(name, weight=1.0):
    concept = TERMS.named(name)
    return Problem(name=name, concept=concept and concept.id, weight=weight)


def patient(*problems, **fields):
    problems = [problem(each) if isinstance(each, str) else each for each in problems]
    return PatientProfile(problems=problems, **fields)


def search(index, profile, top=10, include_closed=False, include_synthetic=False):
    return index.search(
        profile, top, include_closed=include_closed, include_synthetic=include_synthetic
    )


def found(index, profile, **options):
    return [hit.trial_id for hit in search(index, profile, **options).hits]


def embed_all(index):
    while index.embed_pending(8):
        pass


class FakeEmbedder:
    """A bag of words that knows one thing the terminology doesn't: puffers are for asthma."""

    def __init__(self, fingerprint="fake"):
        self.fingerprint = fingerprint
        self.loads = 0
        self.texts = []

    def load(self):
        self.loads += 1
        return self.fingerprint

    def embed(self, text):
        self.texts.append(text)
        vector = np.zeros(512, np.float32)
        for word in text.lower().replace("puffers", "asthma").split():
            vector[zlib.crc32(word.encode()) % len(vector)] += 1
        return vector / (np.linalg.norm(vector) or 1)
