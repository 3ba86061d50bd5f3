"""Criteria beside their rules in a terminal, and the files in which people edit them."""

from collections.abc import Container, Sequence
from pathlib import Path

from vouchline_contracts.views.rule_text import describe
from vouchline_contracts.views.rules import Criterion
from vouchline_contracts.views.targets import Target
from vouchline_sdk.cli import harmless
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import text_of


def print_target(target: Target) -> None:
    print(harmless(f"     target  {target.in_english}") + "  [corrected]" * target.corrected)


def print_rules(
    criteria: Sequence[Criterion], corrected: Container[int] = (), drafted: Container[int] = ()
) -> None:
    for position, criterion in enumerate(criteria):
        cohort = f" (cohort: {criterion.cohort})" if criterion.cohort else ""
        by = "  [corrected]" if position in corrected else ""
        by = "  [drafted by the model]" if position in drafted else by
        print(harmless(f"  {criterion.kind}  {' '.join(criterion.text.split())}{cohort}"))
        print(harmless(f"  {criterion.understood:>9}  => {describe(criterion.rule)}{by}"))
    print()


def read_text(path: Path) -> str:
    try:
        text = text_of(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if "\0" in text:
        raise InputError(f"{path} is not text. Save it as plain text.")
    return text
