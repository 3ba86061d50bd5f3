"""Which of a method's parameters have changed since results were seen. That needs a reason."""

from vouchline_workflows.research.study.artifacts import MethodSpec
from vouchline_workflows.research.study.contract import Method

_NOT_SET = "not set"


def changes_since(earlier: MethodSpec, now: Method, *, has_results: bool) -> dict[str, str]:
    """The values that results were last seen with, by names such as `parameters.min_samples`."""
    before, after = _as_written(earlier.method), _as_written(now)
    is_new_change = has_results and before != after
    seen = dict.fromkeys(after, _NOT_SET) | before if is_new_change else earlier.changed
    return {name: value for name, value in seen.items() if value != after.get(name, _NOT_SET)}


def _as_written(method: Method) -> dict[str, str]:
    values = {
        "design_formula": "".join((method.design_formula or "").split()) or _NOT_SET,
        "contrast": f"[{', '.join(method.contrast)}]" if method.contrast else _NOT_SET,
        "alpha": str(method.alpha),
        "min_count": str(method.min_count),
    }
    values |= {f"column_types.{name}": kind for name, kind in method.column_types.items()}
    return values | {f"parameters.{name}": value for name, value in method.parameters.items()}
