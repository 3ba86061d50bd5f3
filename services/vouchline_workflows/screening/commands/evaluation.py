"""`eval criteria` and `eval retrieval`: the services' own code, run on files."""

from pathlib import Path

from vouchline_clinical.inputs import Rejection
from vouchline_clinical.inputs.files import at_least_one, list_files, read_files
from vouchline_clinical.inputs.json_values import read_json
from vouchline_clinical.site_terms import configured_terms
from vouchline_sdk.cli import as_json, harmless, print_json, say
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.commands.eval_cases import assess_case


def criteria(cases: Path, /, *, model: bool = False) -> int:
    """
    :param cases: One JSON object a line.
    :param model: Ask the language model too, and score both against each case's `expected`.
    """
    # A bad case is reported and the others are assessed; the exit status is then 2.
    paths, terms, status = [cases], configured_terms(), 0
    scores = None
    if model:
        from vouchline_workflows.screening.commands.eval_scores import Scores

        scores = Scores(terms)
    for case in at_least_one(read_files(list_files(paths), read_json, None), paths, "cases"):
        try:
            if isinstance(case, Rejection):
                raise InputError(case.why)
            assessed = assess_case(case.content, terms)
            verdict = (
                scores.add(assessed, case.content.get("expected")) if scores else assessed.verdict
            )
        except InputError as error:
            say(f"Rejected {case.where}: {error}")
            status = 2
            continue
        if as_json():
            fields = {"status", "reason", "evidence", "leads", "rule", *["by"] * model}
            shown = verdict.model_dump(mode="json", include=fields)
            print_json({"id": case.content["id"]} | shown)
        else:
            quotes = "; ".join(" ".join(each.quote.split()) for each in verdict.evidence)
            quotes += "  (the model's proposal)" * (verdict.by == "model")
            print(harmless(f"{case.content['id']}  {verdict.status}  {verdict.reason or quotes}"))
    if scores:
        scores.show()
    return status


def retrieval(trials: Path, patients: Path, /) -> None:
    """:param patients: One JSON object a line, with an id and a note."""
    from vouchline_workflows.screening.commands.eval_retrieval import trec_run

    for line in trec_run(trials, patients):
        print(line)
