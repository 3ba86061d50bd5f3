"""Turns a formula into a design matrix. The formula is parsed here, and never evaluated."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence

from vouchline_contracts.views.research import Finding
from vouchline_shared.prose import some_of
from vouchline_workflows.research.study.artifacts import (
    PER_UNIT,
    AnalysisPlan,
    DesignColumn,
    MethodSpec,
    Variable,
)
from vouchline_workflows.research.study.columns import (
    CONTROL,
    is_named_as_studied,
    is_nuisance,
    is_studied,
)
from vouchline_workflows.research.study.contract import DIFFERENTIAL_EXPRESSION, Method

Columns = Mapping[str, tuple[str, ...]]
Term = tuple[str, ...]
_MISSING = {"", "na", "n/a", "nan", "null", "?", "#n/a"}
_REFERENCE = re.compile(
    rf"{CONTROL.pattern}|none|no|false|pre|before|reference|ref"
    r"|(?:day|d|t|time|week|h)?[ _-]?0+[ _-]?(?:h|hr|d|min)?"
)
_A_LABEL = re.compile(
    r"(?i)(?:^|[ _.])(?:batch|lane|run|plate|rep(?:licate)?|group|site|cage|litter|mouse|animal"
    r"|subject|donor|patient|individual|pair|block|id|condition|treatment|type|line)(?:$|[ _.\d])"
)


class _Unusable(Exception):
    def __init__(self, check: str, message: str) -> None:
        self.finding = Finding(check=check, status="blocked", message=message, step="design")


def plan_of(spec: MethodSpec, samples: Sequence[str], columns: Columns) -> AnalysisPlan:
    plan = AnalysisPlan(task=spec.task, method=spec.method)
    if spec.method.design_formula is None and spec.task != DIFFERENTIAL_EXPRESSION:
        return plan
    try:
        return _designed(plan, samples, columns)
    except _Unusable as error:
        return plan.model_copy(update={"problems": (error.finding,)})


def _designed(plan: AnalysisPlan, samples: Sequence[str], columns: Columns) -> AnalysisPlan:
    method = plan.method
    terms = _terms(method.design_formula or "", columns)
    types = {_column(name, columns): kind for name, kind in method.column_types.items()}
    if method.contrast is None:
        tested, is_plain = _to_test({term[0]: columns[term[0]] for term in terms if not term[1:]})
    else:
        tested, is_plain = _column(method.contrast[0], columns), True
        if (tested,) not in terms:
            raise _Unusable("contrast", f"The contrast is on {tested}, which the formula lacks.")
        if method.contrast[1:]:
            types.setdefault(tested, "factor")
    variables = {
        name: _variable(name, columns[name], types.get(name), samples)
        for name in dict.fromkeys(itertools.chain(*terms))
    }
    contrast, is_guessed = _contrast(variables[tested], method)
    if levels := variables[tested].levels:
        reordered = tuple(sorted(levels, key=lambda each: each != contrast[2]))
        variables[tested] = variables[tested].model_copy(update={"levels": reordered})
    intercept = DesignColumn(term="intercept", name="intercept", values=(1,) * len(samples))
    known = {
        "formula": "~ " + " + ".join(":".join(each) for each in terms),
        "variables": tuple(variables.values()),
        "columns": (intercept, *(each for term in terms for each in _columns(term, variables))),
        "contrast": contrast,
        "is_contrast_guessed": is_guessed or not is_plain,
        "tested_column": f"{tested}[{contrast[1]}]" if levels else tested,
    }
    return plan.model_copy(update=known)


def _to_test(named: Columns) -> tuple[str, bool]:
    """The column that a formula is about, and whether that is plain enough to go unasked."""
    last = [*named][-1]
    left = [name for name, cells in named.items() if not is_nuisance(name, cells)]
    studied = [name for name in left if is_studied(name, named[name])]
    if len(named) == 1:
        return last, bool(left)
    if len(left) == 1:
        return left[0], left == [last] or bool(studied)
    if studied == left[-1:] != []:
        return studied[0], is_named_as_studied(studied[0])
    choices = []
    for name in left or named:
        levels = _ordered({*named[name]})
        is_measured = len(levels) > 2 and None not in map(_number, levels)
        choices.append(
            f"[{name}] for its slope"
            if is_measured and len(levels) > len(named[name]) // 2
            else f"[{name}, {levels[-1]}, {levels[0]}]"
        )
    raise _Unusable(
        "contrast",
        f"The formula doesn't say which of {some_of(left or named)} to test. Set"
        f" constraints.contrast to [column, level, reference], such as {' or '.join(choices)}.",
    )


def _terms(formula: str, columns: Columns) -> list[Term]:
    terms: list[Term] = []
    for part in formula.strip().removeprefix("~").split("+"):
        # With or without an intercept, a contrast is the same.
        if part.strip() in ("0", "1"):
            continue
        factors = [tuple(_column(n, columns) for n in each.split(":")) for each in part.split("*")]
        if len(factors) > 4:
            raise _Unusable("formula", "The formula crosses more than four columns.")
        for size in range(1, len(factors) + 1):
            for chosen in itertools.combinations(factors, size):
                term = tuple(dict.fromkeys(itertools.chain(*chosen)))
                terms += [term] * all({*term} != {*each} for each in terms)
    for term in terms:
        if lacking := [name for name in term if (name,) not in terms]:
            raise _Unusable("formula", f"Add {lacking[0]} to the formula, beside {':'.join(term)}.")
    if not terms:
        raise _Unusable("formula", "The design formula names no column.")
    return terms


def _column(written: str, columns: Columns) -> str:
    name = written.strip().strip("`")
    alike = [each for each in columns if _plain(each) == _plain(name)]
    if name in columns or (len(alike) == 1 and re.fullmatch(r"[\w .-]+", name)):
        return name if name in columns else alike[0]
    if not name:
        raise _Unusable("formula", 'Give constraints.design_formula, such as "~ batch + group".')
    message = f'The sheet has no column "{name[:60]}", but {some_of(columns, 20)}.'
    raise _Unusable("formula", f"{message} A formula joins columns with +, : and * only.")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _variable(
    name: str, values: tuple[str, ...], kind: str | None, samples: Sequence[str]
) -> Variable:
    if empty := [s for s, each in zip(samples, values, strict=True) if each.lower() in _MISSING]:
        message = f"{name} has no value for {some_of(empty)}. Fill it in, or exclude the sample."
        raise _Unusable("missing_values", message)
    numbers = [_number(each) for each in values]
    is_numeric = None not in numbers
    if kind == "continuous" and not is_numeric:
        raise _Unusable("column_types", f"{name} is declared continuous, but holds text.")
    distinct = {*values}
    are_whole = all(each is not None and each.is_integer() for each in numbers)
    are_few = len(distinct) <= max(2, len(values) // 2)
    seems_a_label = not is_numeric or are_few or (are_whole and _A_LABEL.search(name))
    if kind == "continuous" or not (kind or seems_a_label):
        marked = [each for each in values if "," in each]
        if marked and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", each) for each in marked):
            message = f'In {name}, the comma of "{marked[0]}" may mark thousands or decimals.'
            raise _Unusable("column_types", f"{message} Write the numbers without commas.")
        written = tuple(str(each) for each in numbers)
        return Variable(name=name, kind="continuous", values=written, is_declared=bool(kind))
    return Variable(
        name=name, kind="factor", values=values, levels=_ordered(distinct), is_declared=bool(kind)
    )


def _ordered(levels: set[str]) -> tuple[str, ...]:
    return tuple(sorted(levels, key=lambda each: (not _REFERENCE.fullmatch(each), _natural(each))))


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    # Python reads 1_2 as 12.
    return number if math.isfinite(number) and "_" not in text else None


def _natural(text: str) -> list[tuple[str, int]]:
    return [(word, int(n or 0)) for word, n in re.findall(r"(\D*)(\d{0,18})", text)]


def _contrast(tested: Variable, method: Method) -> tuple[tuple[str, str, str], bool]:
    """With whether it is a guess."""
    name, levels = tested.name, tested.levels
    if tested.kind == "continuous":
        if method.contrast and method.contrast[1:]:
            message = f"{name} is continuous, and so has no levels. [{name}] tests its slope."
            raise _Unusable("contrast", message)
        return (name, PER_UNIT, ""), not tested.is_declared
    if len(levels) < 2:
        raise _Unusable(
            "contrast", f"Every sample has {name} {levels[0]}, so nothing can be compared."
        )
    if method.contrast is None or len(method.contrast) == 1:
        is_obvious = [bool(_REFERENCE.fullmatch(each)) for each in levels] == [True, False]
        return (name, levels[-1], levels[0]), not is_obvious
    _, level, reference = (each.strip() for each in method.contrast)
    if unknown := [each for each in (level, reference) if each not in levels]:
        raise _Unusable("contrast", f"{name} has no level {unknown[0]}, but {some_of(levels)}.")
    if level == reference:
        raise _Unusable("contrast", f"The contrast compares {level} with itself.")
    return (name, level, reference), False


def _columns(term: Term, variables: Mapping[str, Variable]) -> Iterator[DesignColumn]:
    def own(variable: Variable) -> list[tuple[str, list[float]]]:
        if variable.kind == "continuous":
            return [(variable.name, [float(each) for each in variable.values])]
        return [
            (f"{variable.name}[{level}]", [float(each == level) for each in variable.values])
            for level in variable.levels[1:]
        ]

    for parts in itertools.product(*(own(variables[name]) for name in term)):
        values = tuple(map(math.prod, zip(*(each for _, each in parts), strict=True)))
        name = ":".join(each for each, _ in parts)
        yield DesignColumn(term=":".join(term), name=name, values=values)
