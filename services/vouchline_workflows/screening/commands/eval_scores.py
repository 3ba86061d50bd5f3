"""`eval criteria --model`: scores the rules, alone and with the site's language model."""

import asyncio
from collections import Counter

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.assessments import Verdict
from vouchline_sdk.cli import as_json, print_json
from vouchline_sdk.roles import Executor
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.commands.eval_cases import Assessed
from vouchline_workflows.screening.roles.eligibility.model import Consultation
from vouchline_workflows.screening.roles.verifier.domain import verify
from vouchline_workflows.screening.settings import ModelSettings

_STATUSES = ("met", "not_met", "unknown", "conflict")
_COUNTS = ("right", "open", "wrong", "wrongly_ruled_out", "blocked")
_ROWS = {"rules": "Rules alone", "with_model": "With the model"}


class Scores:
    def __init__(self, terms: Terms) -> None:
        self._model, self._terms = ModelSettings(), terms
        if not self._model.url:
            raise InputError("--model needs VOUCHLINE_MODEL_URL and VOUCHLINE_MODEL_NAME.")
        self._counts = {row: Counter[str]() for row in _ROWS}

    def add(self, case: Assessed, expected: object) -> Verdict:
        """The verdict with the model. `expected` is only compared with what comes out."""
        labels = [expected] if isinstance(expected, str) else expected
        if not (isinstance(labels, list) and labels and all(each in _STATUSES for each in labels)):
            raise InputError(f'"expected" should list some of {", ".join(_STATUSES)}')
        tools = Executor("eligibility", {})
        consultation = Consultation(self._model, tools, case.record, case.facts, self._terms)
        revised = asyncio.run(consultation.revise(case.assessment, case.criteria))
        if consultation.stopped:
            # Counting it as open would pass a server's fault off as the model's score.
            raise InputError(f"the model stopped, because {consultation.stopped}")
        for counts, each in zip(self._counts.values(), (case.assessment, revised), strict=True):
            verdict = each.candidates[0].criteria[0]
            if verify(each, case.record, case.criteria, self._terms).faults:
                counts["blocked"] += 1
            elif verdict.status in labels:
                counts["right"] += 1
            elif verdict.status in ("unknown", "conflict"):
                counts["open"] += 1
            else:
                counts.update(wrong=1, wrongly_ruled_out=verdict.fails)
        return verdict

    def show(self) -> None:
        table = {row: {n: int(each[n]) for n in _COUNTS} for row, each in self._counts.items()}
        if as_json():
            print_json({"scores": table})
            return
        headings = [name.replace("_", " ").capitalize() for name in _COUNTS]
        print(f"\n{'':14}", *headings, sep="  ")
        for row, counts in table.items():
            cells = (f"{counts[name]:>{len(name)}}" for name in _COUNTS)
            print(f"{_ROWS[row]:14}", *cells, sep="  ")
