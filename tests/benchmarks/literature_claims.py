"""Quotes, directions and causal wording, against the labels of two public sets.

The rules were written on the development half. A hash decides the halves.
"""

import csv
import gzip
import hashlib
import html
import json
import re
import time
from collections import Counter, defaultdict

from tests.support.data import DATA
from vouchline_contracts.views.literature import Assertion
from vouchline_workflows.research.literature.bibliography import Paper, Section
from vouchline_workflows.research.literature.evidence import Evidence
from vouchline_workflows.research.literature.reading.assertions import completed
from vouchline_workflows.research.literature.reading.effects import comparison_of, effect_on
from vouchline_workflows.research.literature.reading.grounding import ungrounded
from vouchline_workflows.research.literature.reading.proposals import propose
from vouchline_workflows.research.literature.reading.strength import wording_of
from vouchline_workflows.research.literature.reading.terms import abbreviations_in
from vouchline_workflows.research.quotes import locate

CLAIMS = DATA / "literature" / "claims"
HALVES = ("development", "kept_aside")
STRENGTHS = ("none", "causal", "conditional", "correlational")
EFFECTS = {"1": "higher", "-1": "lower", "0": "no_difference"}
VERBS = {"higher": "increases", "lower": "reduces", "no_difference": "has no effect on"}
OPPOSITES = {"higher": "lower", "increased": "decreased", "more": "less", "<": ">"}
OPPOSITES |= {other: one for one, other in OPPOSITES.items()}
ALTERATIONS = {
    "number": (r"\d", lambda found: str((int(found[0]) + 1) % 10)),
    "sign": (r"(?<=[ (])(?=\d+\.\d)", "-"),
    "comparison": (r"[<>]", lambda found: OPPOSITES[found[0]]),
    "not_added": (r"\b(was|were) (?!not)", r"\1 not "),
    "not_dropped": (r"(?i)\bnot? ", ""),
    "direction": (r"\b(higher|lower|(in|de)creased|more|less)\b", lambda x: OPPOSITES[x[0]]),
    "word_dropped": (r"(?<=\w{3} )[a-z]{4,} (?=\w{3})", ""),
    "prefix_cut": (r"(?s)\A.*?\b(?:in|non-?)(?=significant)", ""),
    "minus_cut": (r"(?s)\A.*?[a-z=] \(?[-−](?=\d+\.\d)", ""),
}


def quotes(halves=HALVES) -> dict:
    return {half: _quotes(*_evidence(half)) for half in halves}


def direction(halves=HALVES) -> dict:
    return {
        half: {"given_the_quote": _given_the_quote(rows), "end_to_end": _end_to_end(rows, texts)}
        for half in halves
        for rows, texts in [_evidence(half)]
    }


def conclusion_gate(halves=HALVES) -> dict:
    """Each quote is confirmed for its prompt as a claim in each of the three directions."""
    return {
        half: Counter(
            f"{'right' if is_right else 'wrong'}_direction_{'held' if doubts else 'passed'}"
            for is_right, _, _, doubts in _gated(*_evidence(half))
        )
        for half in halves
    }


def _gated(rows, texts):
    defined = {pmcid: abbreviations_in(text) for pmcid, text in texts.items()}
    place = {"section": "", "start": 0, "end": 1, "extent": "full_text"}
    study = {"study_type": "randomised_trial", "direction": "supports"}
    for row in rows:
        (intervention, _, outcome), quote = _parts(row), row["Annotations"]
        cited = Evidence(id="e", claim="c", record=row["PMCID"], quote=quote, **place, **study)
        for effect, verb in VERBS.items():
            claim = completed(Assertion(text=f"{intervention} {verb} {outcome}."))
            doubts = [*ungrounded(claim, [cited], defined)]
            yield effect == EFFECTS[row["Label Code"]], claim, quote, doubts


def causal_wording(halves=HALVES) -> dict:
    path = CLAIMS / "causal_language" / "pubmed_causal_language_use.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {
        half: _scores(
            [
                (STRENGTHS[int(row["label"])], wording_of(row["sentence"]).strength)
                for row in rows
                if _half_of(row["sentence"]) == half
            ]
        )
        for half in halves
    }


def _half_of(key):
    return HALVES[hashlib.sha256(key.encode()).digest()[0] % 2]


def _evidence(half):
    def rows(name):
        with gzip.open(CLAIMS / "evidence_inference" / f"{name}.jsonl.gz") as file:
            return [row for row in map(json.loads, file) if _half_of(row["PMCID"]) == half]

    return rows("annotations"), {row["PMCID"]: row["text"] for row in rows("fulltext")}


def _quotes(rows, texts):
    located, altered, accepted = 0, Counter(), Counter()
    others = dict(zip(texts, [*texts][1:] + [*texts][:1], strict=True))
    for row in rows:
        quote, text = row["Annotations"], texts[row["PMCID"]]
        located += locate(quote, text) is not None
        tried = {"other_paper": (quote, texts[others[row["PMCID"]]])}
        for kind, (pattern, replacement) in ALTERATIONS.items():
            if (changed := re.sub(pattern, replacement, quote, count=1)) != quote:
                tried[kind] = changed, text
        altered.update(tried.keys())
        accepted.update(kind for kind, pair in tried.items() if locate(*pair))
    return {
        "quotes": len(rows),
        "located": located,
        "altered": dict(altered),
        "altered_but_accepted": dict(accepted),
    }


def _parts(row):
    return [html.unescape(row[name]).strip() for name in ("Intervention", "Comparator", "Outcome")]


def _given_the_quote(rows):
    """Every doctor's row counts, and no answer counts as wrong."""
    pairs = [
        (EFFECTS[row["Label Code"]], effect_on(comparison_of(*_parts(row)), row["Annotations"]))
        for row in rows
    ]
    answered = [label == ours for label, ours in pairs if ours]
    return _scores(pairs) | {
        "answered": _share(len(answered), len(pairs)),
        "accuracy_when_answered": _share(sum(answered), len(answered)),
    }


def _end_to_end(rows, texts):
    """Each question is put as a claim of the effect that most of its doctors found."""
    questions, tally, labels, slowest = defaultdict(list), Counter(), Counter(), 0
    for row in rows:
        questions[row["PMCID"], row["PromptID"]].append(row)
    papers = {pmcid: _paper(text) for pmcid, text in texts.items()}
    others = dict(zip(papers, [*papers.values()][1:] + [*papers.values()][:1], strict=True))
    for (pmcid, _), own in sorted(questions.items()):
        label = Counter(EFFECTS[row["Label Code"]] for row in own).most_common(1)[0][0]
        labels[label] += 1
        claim, paper = _claim(own[0], label), papers[pmcid]
        began = time.process_time()
        found = propose(claim, paper)
        slowest = max(slowest, time.process_time() - began)
        spans = [span for row in own if (span := locate(row["Annotations"], paper.text))]
        hits = [any(x.start < end and start < x.end for start, end in spans) for x in found]
        tally["proposed"] += bool(found)
        tally["first_overlaps_a_quote"] += any(hits[:1])
        tally["either_overlaps_a_quote"] += any(hits)
        tally["first_has_the_right_direction"] += bool(found) and found[0].direction == "supports"
        tally["first_has_a_wrong_direction"] += bool(found) and found[0].direction == "contradicts"
        tally["proposed_from_another_paper"] += bool(propose(claim, others[pmcid]))
    return {name: _share(count, len(questions)) for name, count in tally.items()} | {
        "questions": len(questions),
        "majority_direction": _share(max(labels.values()), len(questions)),
        "slowest_cpu_ms": round(1000 * slowest),
    }


def _claim(row, effect):
    intervention, comparator, outcome = (each or None for each in _parts(row))
    return Assertion(
        text="-", intervention=intervention, comparator=comparator, outcome=outcome, effect=effect
    )


def _paper(text):
    """The set has a line for each paragraph, and headings such as "BODY.RESULTS:"."""
    whole, sections = "", []
    pieces = re.split(r"((?:TITLE|ABSTRACT|BODY)(?:\.[^\n]*)?): ?\n", text)
    for title, body in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        start, whole = len(whole), whole + body.replace("\n", "\n\n") + "\n\n"
        title = title.removeprefix("BODY.").replace(".", " / ")
        sections.append(Section(title=title, start=start, end=len(whole)))
    return Paper(text=whole, sections=tuple(sections), extent="full_text", source="the set")


def _scores(pairs):
    labels = Counter(label for label, _ in pairs)
    majority = labels.most_common(1)[0][0]

    def scored(pairs):
        given, right = Counter(x for _, x in pairs), Counter(x for x, ours in pairs if x == ours)
        f1 = {name: 2 * right[name] / (labels[name] + given[name]) for name in sorted(labels)}
        return {
            "accuracy": _share(right.total(), len(pairs)),
            "macro_f1": _share(sum(f1.values()), len(f1)),
            "f1": {name: round(value, 3) for name, value in f1.items()},
        }

    baseline = scored([(label, majority) for label, _ in pairs])
    return {"items": len(pairs), **scored(pairs), "majority": baseline}


def _share(part, whole):
    return round(part / whole, 3)
