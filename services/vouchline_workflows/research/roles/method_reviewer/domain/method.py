"""The method gate: can this design answer the question, with these samples?"""

import difflib
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from vouchline_shared.prose import counted, some_of
from vouchline_workflows.research.messages import where
from vouchline_workflows.research.models.artifacts import GateVerdict
from vouchline_workflows.research.roles.method_reviewer.domain import labels, samples
from vouchline_workflows.research.roles.method_reviewer.domain.findings import (
    CheckResults,
    blocked,
    doubted,
    findings,
    noted,
)
from vouchline_workflows.research.roles.method_reviewer.domain.samples import Columns
from vouchline_workflows.research.study import normalisation
from vouchline_workflows.research.study.artifacts import (
    AnalysisPlan,
    MethodSpec,
    Prepared,
    Variable,
)
from vouchline_workflows.research.study.contract import DIFFERENTIAL_EXPRESSION, Method
from vouchline_workflows.research.study.frames import Matrix, columns_of, counts_of

# The share of the contrast's variation that the other terms may explain. It doubles the variance.
MOST_EXPLAINED = 0.5
_FEWEST_TO_SCALE_BY = 25
_TECHNICAL = re.compile(
    r"(?i)(?:\w+[ _.])?(?:batch|lane|run|flow ?cell|plate|site|centre|center|date|operator|kit"
    r"|platform|instrument|protocol|layout|sex|gender)(?:[ _.]?(?:id|no|number|date))?"
)


def method_verdict(spec: MethodSpec, prepared: Prepared, plan: AnalysisPlan) -> GateVerdict:
    columns = columns_of(prepared)
    checks = [
        ("duplicated_samples", samples.duplicated(prepared), "No sample is a copy of another."),
        ("shared_samples", samples.shared_between_sets(prepared), "None is in two sets."),
        ("parameters", _parameters(spec, prepared), "Each is the default, or has a reason."),
    ]
    if plan.columns:
        matrix = np.array([each.values for each in plan.columns]).T
        aliased = [*_rank(plan, matrix)]
        checks += [
            ("level_names", _level_names(plan.variables), "No two are nearly the same."),
            ("rank", iter(aliased), f"The design matrix has full rank, {len(plan.columns)}."),
            ("replicates", _replicates(plan, matrix), "Each compared group has three or more."),
            ("column_types", _column_types(plan.variables), "Every column's type is clear."),
            ("contrast", _contrast(plan), f"It is {plan.comparison}."),
            ("pairing", samples.pairing(plan, columns), "None is ignored."),
        ]
        if not aliased:
            checks.append(("confounding", _confounding(plan, matrix, columns), "None was found."))
    if plan.task == DIFFERENTIAL_EXPRESSION:
        checks.append(
            ("size_factors", enough_to_scale_by(prepared, plan), "They rest on enough genes.")
        )
    found = [f for check, said, fine in checks for f in findings(check, "design", said, fine)]
    # These fit the design, so it has to be sound.
    if plan.columns and all(each.status != "blocked" for each in found):
        swaps, outliers = labels.label_findings(prepared, plan, columns)
        found += findings(
            "sample_labels", "design", swaps, "No sample clusters with another group."
        )
        found += findings("outliers", "design", outliers, "No sample is far from its replicates.")
    return GateVerdict(
        gate="method",
        findings=(*plan.problems, *found),
        risks=tuple(_risks(plan, columns)),
        contrast=plan.comparison,
    )


def enough_to_scale_by(prepared: Prepared, plan: AnalysisPlan) -> CheckResults:
    counts = counts_of(prepared)
    counts = counts[counts.sum(axis=1) >= plan.method.min_count]
    if not counts.size:
        return
    is_sparse, complete = normalisation.is_sparse(counts), normalisation.complete_genes(counts)
    if is_sparse:
        yield doubted(
            f"Only {complete:,} of {counted(len(counts), 'gene')} have no zero, which is too few"
            " for the usual size factors. Approving estimates them from each sample's positive"
            " counts (poscounts). Zeros are fitted as counts: do these stand for missing values?"
        )
    fewest = int(np.count_nonzero(counts, axis=0).min()) if is_sparse else complete
    if fewest < _FEWEST_TO_SCALE_BY:
        yield (doubted if fewest else blocked)(
            f"A size factor would rest on {counted(fewest, 'gene')}, and is right only if most of"
            " them don't change. Give the whole matrix, or exclude a failed sample."
        )


def _rank(plan: AnalysisPlan, matrix: Matrix) -> CheckResults:
    scaled = matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-300)
    kept: list[int] = []
    for place, column in enumerate(plan.columns):
        weights = np.linalg.lstsq(scaled[:, kept], scaled[:, place])[0]
        if np.linalg.norm(scaled[:, kept] @ weights - scaled[:, place]) > 1e-8:
            kept.append(place)
            continue
        others = [plan.columns[k] for k, w in zip(kept, weights, strict=True) if abs(w) > 1e-8]
        terms = [each for each in dict.fromkeys(o.term for o in others) if each != "intercept"]
        said = f"The design matrix is not full rank: {column.name}"
        if not terms:
            yield blocked(
                f"{said} is the same for every sample. Take {column.term} out of the formula."
            )
        else:
            names = some_of(each.name for each in others if each.term != "intercept")
            yield blocked(
                f"{said} is aliased with {names}, so {column.term} and {some_of(terms)}"
                f" can't be told"
                f" apart. Drop one of them, or join them into one"
                f" column.{_crossed(plan, column.term, terms[0])}"
            )
        return


def _crossed(plan: AnalysisPlan, *names: str) -> str:
    by_name = {each.name: each for each in plan.variables if 0 < len(each.levels) <= 8}
    if not all(each in by_name for each in names):
        return ""
    rows, columns = (by_name[each] for each in names)
    counts = Counter(zip(rows.values, columns.values, strict=True))
    lines = (
        f"\n{rows.name} {row}: "
        + ", ".join(f"{counts[row, each]} {each}" for each in columns.levels)
        for row in rows.levels
    )
    return "".join(lines)


def _confounding(plan: AnalysisPlan, matrix: Matrix, columns: Columns) -> CheckResults:
    assert plan.contrast
    name, groups = plan.contrast[0], plan.groups
    rows = [n for n, each in enumerate(groups) if each in plan.contrast[1:]] or [
        *range(len(matrix))
    ]
    tested = matrix[rows, [each.name for each in plan.columns].index(plan.tested_column or "")]
    terms = [e for e in dict.fromkeys(c.term for c in plan.columns[1:]) if name not in e.split(":")]

    def of(*chosen: str) -> Matrix:
        return matrix[rows][:, [each.term in ("intercept", *chosen) for each in plan.columns]]

    if terms and (share := _explained(tested, of(*terms))) >= MOST_EXPLAINED:
        most = max(terms, key=lambda each: _explained(tested, of(each)))
        yield doubted(
            f"{name} is partly confounded with {most}:"
            f" the other terms explain {share:.0%} of it, so"
            f" the result rests on few samples.{_crossed(plan, most, name)}"
        )
    modelled = {each.name for each in plan.variables}
    for other, cells in columns.items():
        own = [cells[row] for row in rows]
        if (
            other not in modelled
            and _TECHNICAL.fullmatch(other)
            and 1 < len({*own}) <= len(own) / 2
        ):
            indicators = np.array([[each == level for level in {*own}] for each in own], float)
            if (share := _explained(tested, indicators)) >= MOST_EXPLAINED + 0.1:
                yield doubted(
                    f"{name} is confounded with {other}, which explains {share:.0%} of it and isn't"
                    f" in the design. A difference may be due to {other}."
                )


def _explained(values: Matrix, by: Matrix) -> float:
    left = values - by @ np.linalg.lstsq(by, values)[0]
    return float(1 - left.var() / values.var())


def _replicates(plan: AnalysisPlan, matrix: Matrix) -> CheckResults:
    among = f" where {where(plan.held)}" if plan.held else ""
    for name, size in plan.compared_sizes.items():
        level = name + among
        if size < 2:
            yield blocked(
                f"{level} has one sample and no replicate, so its variation is unknown."
                f" It needs at least two."
            )
        elif size == 2:
            yield doubted(
                f"{level} has only two replicates, so one odd sample can make or hide a result."
            )
    if len(matrix) <= matrix.shape[1]:
        yield blocked(
            f"{len(matrix)} samples leave no replicates for {matrix.shape[1]} coefficients."
            f" Simplify the formula."
        )


def _column_types(variables: Sequence[Variable]) -> CheckResults:
    for each in (one for one in variables if not one.is_declared):
        numbers = [cell for cell in {*each.values} if re.fullmatch(r"[-+]?[\d.,]+", cell)]
        advice = "Say which in constraints.column_types."
        if each.kind == "continuous":
            yield noted(f"{each.name} is taken as continuous.")
        elif len(numbers) == len(each.levels) > 2:
            yield doubted(
                f"{each.name} is numeric ({some_of(each.levels)}), but seems to be a factor."
                f" Approving treats it as one, and not as continuous. {advice}"
            )
        elif len(numbers) == len(each.levels):
            yield noted(f"{each.name} is numeric with two values, and is taken as a factor.")
        elif len(numbers) > max(len(each.levels) / 2, 2):
            yield doubted(
                f"{each.name} mixes numbers and text, so each number is a level. {advice}"
            )


def _level_names(variables: Sequence[Variable]) -> CheckResults:
    for each in variables:
        sizes = Counter(each.values)
        for one, other in itertools.combinations(each.levels, 2):
            both = f'{each.name} has the levels "{one}" and "{other}"'
            first, second = _plain(one), _plain(other)
            is_slip = min(sizes[one], sizes[other]) == 1 < max(sizes[one], sizes[other])
            if first == second:
                yield blocked(f"{both}, which differ only in spelling. Write each level one way.")
            elif is_slip and _is_typo(first, second):
                yield doubted(f"{both}, one of them in a single sample. Is that a typing error?")


def _plain(level: str) -> str:
    """Keeps the signs of CD4+ and of -/-, and the point of 0.5."""
    joined = re.sub(
        r"(?<=\w)[\s_.-]+(?=[^\W\d])|(?<=[^\W\d])[\s_.-]+(?=\w)|\s+|\.$", "", level.casefold()
    )
    return re.sub(r"(?<![\d.])0+(?=\d)", "", joined)


def _is_typo(first: str, second: str) -> bool:
    has_same_numbers = re.findall(r"\d+", first) == re.findall(r"\d+", second)
    is_alike = difflib.SequenceMatcher(None, first, second).ratio() >= 0.8
    return has_same_numbers and is_alike and abs(len(first) - len(second)) <= 1


def _contrast(plan: AnalysisPlan) -> CheckResults:
    if plan.is_contrast_guessed:
        advice = "For another, set constraints.contrast to [column, level, reference]."
        yield doubted(f"The contrast isn't obvious. Approving tests {plan.comparison}. {advice}")
    if plan.held:
        yield doubted(
            f"With this interaction, approving tests {plan.comparison}. It tests neither the"
            " interaction nor the average effect. For"
            " another comparison, join the columns into one, and name two of its levels."
        )


def _parameters(spec: MethodSpec, prepared: Prepared) -> CheckResults:
    method = spec.method
    for name in (each for each in Method.model_fields if not method.reasons.get(each)):
        advice = f"Give the reason in constraints.reasons.{name}."
        default, value = Method.model_fields[name].default, getattr(method, name)
        changed = [each for each in spec.changed if each.partition(".")[0] == name]
        for each in changed:
            yield doubted(
                f"The parameter {each.removeprefix('parameters.')} was {spec.changed[each]} when"
                f" results were last seen, and has changed. {advice}"
            )
        if not changed and name in ("alpha", "min_count") and value != default:
            yield doubted(
                f"The parameter {name} is {value:g}, and not the default {default:g}. {advice}"
            )
    if not (counts_of(prepared).sum(axis=1) >= method.min_count).any():
        yield blocked(f"No gene has {method.min_count:,} counts. Lower constraints.min_count.")


def _risks(plan: AnalysisPlan, columns: Columns) -> Iterator[str]:
    groups, modelled = plan.groups, {each.name for each in plan.variables}
    if plan.contrast and groups:
        sizes = plan.compared_sizes.values()
        if min(sizes) < 6:
            yield (
                f"The smaller group has {counted(min(sizes), 'sample')}, so small differences"
                f" will be missed."
            )
        for name, cells in columns.items():
            is_nested = len({*zip(groups, cells, strict=True)}) == len({*groups})
            if name not in modelled and len({*cells}) > 1 and is_nested:
                yield (
                    f"{name} follows from {plan.contrast[0]}, so a difference may be due to either."
                )
            elif (
                name not in modelled
                and _TECHNICAL.fullmatch(name)
                and 1 < len({*cells}) < len(cells)
            ):
                yield f"{name} varies between samples, and isn't in the design."
