"""Speed, size and coverage of the terminology. Run: python -m tests.benchmarks.terms"""

import csv
import gzip
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections import Counter, defaultdict

from tests.support.data import DATA
from vouchline_clinical.terms.loading import load_terms

LOAD = """
import time, psutil
from vouchline_clinical.terms.loading import load_terms
before, started = psutil.Process().memory_info().rss, time.process_time()
terms = load_terms()
print(terms.version, time.process_time() - started, psutil.Process().memory_info().rss - before)
"""
CHIA_DOMAINS = {
    "Condition": "condition",
    "Drug": "medication",
    "Procedure": "procedure",
    "Measurement": "measurement",
}
# Our class, and the FDA's established pharmacologic class for it.
FDA_CLASSES = {
    "ACE inhibitor": "Angiotensin Converting Enzyme Inhibitor",
    "ARB": "Angiotensin 2 Receptor Blocker",
    "beta blocker": "beta-Adrenergic Blocker",
    "calcium channel blocker": "Calcium Channel Blocker",
    "statin": "HMG-CoA Reductase Inhibitor",
    "sulfonylurea": "Sulfonylurea",
    "DPP-4 inhibitor": "Dipeptidyl Peptidase 4 Inhibitor",
    "SGLT2 inhibitor": "Sodium-Glucose Cotransporter 2 Inhibitor",
    "corticosteroid": "Corticosteroid",
    "NSAID": "Nonsteroidal Anti-inflammatory Drug",
    "benzodiazepine": "Benzodiazepine",
    "atypical antipsychotic": "Atypical Antipsychotic",
    "proton pump inhibitor": "Proton Pump Inhibitor",
    "cephalosporin": "Cephalosporin Antibacterial",
    "penicillin": "Penicillin-class Antibacterial",
    "azole antifungal": "Azole Antifungal",
    "bisphosphonate": "Bisphosphonate",
    "PDE5 inhibitor": "Phosphodiesterase 5 Inhibitor",
}


def measure() -> dict:
    terms = load_terms()
    return {
        **_cost(terms),
        "scan": _scan(terms),
        "chia_held_out": _chia(terms),
        "icd10_against_mondo": _icd(terms),
        "drug_classes_against_fda": _drug_classes(terms),
    }


def _share(part, whole):
    return {"share": round(part / whole, 3), "of": whole}


def _cost(terms):
    def start():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        output = subprocess.check_output([sys.executable, "-c", LOAD], env=environment, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return output.split(), after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"VOUCHLINE_CACHE": cache}
        _, first_start = start()
        (version, seconds, memory), _ = start()
    return {
        "first_start_cpu_seconds": round(first_start, 1),
        "load_cpu_seconds": round(float(seconds), 2),
        "load_megabytes": round(int(memory) / 1e6),
        "rebuild_has_same_version": version == terms.version,
    }


def _scan(terms):
    with gzip.open(DATA / "trials/studies.jsonl.gz") as lines:
        modules = [json.loads(line)["protocolSection"].get("eligibilityModule") for line in lines]
    texts = [(module or {}).get("eligibilityCriteria", "") for module in modules]
    started = time.process_time()
    mentions = sum(len(terms.mentions(text)) for text in texts)
    seconds = round(time.process_time() - started, 2)
    return {"trials": len(texts), "mentions": mentions, "cpu_seconds": seconds}


def _chia(terms):
    """Spans only: Chia's labels say where a term is and its domain, not which concept it is."""
    counts = defaultdict(Counter)
    with zipfile.ZipFile(DATA / "labelled/chia.zip") as archive:
        for name in archive.namelist():
            if not (name.startswith("chia_with_scope/") and name.endswith(".ann")):
                continue
            trial_id = name.partition("/")[2].partition("_")[0]
            if zlib.crc32(trial_id.encode()) % 2 == 0:
                continue  # The half whose misses were read while writing the tables.
            text = archive.read(name.removesuffix("ann") + "txt").decode()
            labels = _chia_labels(archive.read(name).decode())
            found = [(m.start, m.end, m.concept.domain) for m in terms.mentions(text)]
            for label in labels:
                counts[label[2]].update(labels=1, found=_overlaps(label, found))
            for mention in found:
                counts[mention[2]].update(mentions=1, labelled=_overlaps(mention, labels))
    return {
        domain: {
            "labels_found": _share(count["found"], count["labels"]),
            "mentions_labelled_alike": _share(count["labelled"], count["mentions"]),
        }
        for domain, count in counts.items()
    }


def _chia_labels(annotations):
    spans = re.findall(r"^T\d+\t(\w+) (\d+) (?:[\d ;]* )?(\d+)\t", annotations, re.MULTILINE)
    return [(int(a), int(b), CHIA_DOMAINS[kind]) for kind, a, b in spans if kind in CHIA_DOMAINS]


def _overlaps(span, others):
    return any(start < span[1] and span[0] < end and kind == span[2] for start, end, kind in others)


def _table(path):
    with gzip.open(DATA / "terminology" / path, "rt") as lines:
        return list(csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t"))


def _icd(terms):
    """Of the codes that MONDO maps exactly, where the code alone leads."""
    outcomes = Counter()
    for row in _table("mondo/mondo_exactmatch_icd10cm.sssom.tsv.gz"):
        expected, code = row["subject_id"], row["object_id"].partition(":")[2]
        if "-" in code or not terms.concept(expected):
            continue
        found = terms.coded("condition", [("icd10", code)], [])
        if any(terms.is_a(concept, expected) for concept in found):
            outcomes["same_or_narrower"] += 1
        elif any(terms.is_a(expected, concept) for concept in found):
            outcomes["broader"] += 1
        else:
            outcomes["other_concept" if found else "none"] += 1
    return dict(outcomes)


def _drug_classes(terms):
    listed = defaultdict(str)
    for row in _table("fda-ndc-2019/product_classes.tsv.gz"):
        if ";" not in row["SUBSTANCENAME"] and "[EPC]" in row["PHARM_CLASSES"]:
            listed[row["SUBSTANCENAME"]] += f",{row['PHARM_CLASSES']}"
    pairs = Counter()
    for substance, classes in listed.items():
        drugs = terms.coded("medication", [], [substance])
        for ours, theirs in FDA_CLASSES.items():
            class_id = terms.named(ours, "medication").id
            pairs[any(terms.is_a(d, class_id) for d in drugs), f"{theirs} [EPC]" in classes] += 1
    both = pairs[True, True]
    return {
        "their_members_found": _share(both, both + pairs[False, True]),
        "our_members_confirmed": _share(both, both + pairs[True, False]),
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
