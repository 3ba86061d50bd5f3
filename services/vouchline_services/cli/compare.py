"""`compare`."""

from vouchline_contracts.comparisons import Comparison, Measures
from vouchline_services.cli.client import Api
from vouchline_services.cli.output import as_json, console, harmless, print_json, table


def compare(first: str, second: str, /) -> None:
    """
    :param first: A thread.
    :param second: Another thread.
    """
    comparison = Api().get(Comparison, "/v1/comparison", first=first, second=second)
    if as_json():
        return print_json(comparison)
    made = table("", *(harmless(each.thread_id) for each in comparison.runs))
    for name in [*Measures.model_fields][1:]:
        cells = (_cell(each, name) for each in comparison.runs)
        made.add_row(name.replace("_", " ").capitalize(), *cells)
    console().print(made)
    verdicts = {True: "The results are the same.", False: "The results differ."}
    print(
        verdicts[comparison.same_result]
        if comparison.same_result is not None
        else "A result is missing."
    )


def _cell(measures: Measures, name: str) -> str:
    if name == "cost":
        usd, tokens = measures.cost.usd, measures.cost.tokens
        parts = [
            "" if usd is None else f"${usd:.2f}",
            "" if tokens is None else f"{tokens:,} tokens",
        ]
        return ", ".join(filter(None, parts)) or "not reported"
    value = getattr(measures, name)
    return "-" if value is None else str(value)[: 12 if name == "result_digest" else None]
