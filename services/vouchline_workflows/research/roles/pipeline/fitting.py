"""Fits a plan. It runs as a process of its own, which ends when its parent does.

It reads two lines of JSON, and writes a line for each stage and then the fit.
"""

import math
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from importlib.metadata import version
from typing import Literal

import numpy as np
import pandas as pd

from vouchline_shared.research.frames import Study
from vouchline_workflows.research.study import normalisation, registry
from vouchline_workflows.research.study.artifacts import AnalysisPlan, Fit, Prepared, Procedure
from vouchline_workflows.research.study.contract import DIFFERENTIAL_EXPRESSION
from vouchline_workflows.research.study.frames import study_of

_PACKAGES = ("vouchline", "pydeseq2", "numpy", "scipy", "pandas")
# What `DeseqDataSet.deseq2` calls, so that each can be announced.
_STAGES = {
    "fit_size_factors": "size_factors",
    "fit_genewise_dispersions": "gene_dispersions",
    "fit_MAP_dispersions": "shrunken_dispersions",
    "fit_LFC": "fold_changes",
    "calculate_cooks": "outliers",
}
Announce = Callable[[str], None]


def fit(prepared: Prepared, plan: AnalysisPlan, announce: Announce) -> Fit:
    study = study_of(prepared, plan.method)
    versions = {name: version(name) for name in _PACKAGES} | {"python": sys.version.split()[0]}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if plan.task == DIFFERENTIAL_EXPRESSION:
            table, size_factors, procedure = _deseq2(study, plan, announce)
        else:
            table, size_factors, procedure = registry.load("tasks", plan.task)(study), [], None
            versions |= registry.version_of("tasks", plan.task)
    said = (" ".join(str(each.message).split()) for each in caught if each.category is UserWarning)
    return Fit(
        genes=tuple(map(str, table.index)),
        columns={str(name): tuple(map(_cell, table[name].tolist())) for name in table.columns},
        size_factors=tuple(size_factors),
        procedure=procedure,
        versions=versions,
        warnings=tuple(dict.fromkeys(said)),
    )


def _deseq2(
    study: Study, plan: AnalysisPlan, announce: Announce
) -> tuple[pd.DataFrame, list[float], Procedure]:
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.default_inference import DefaultInference
    from pydeseq2.ds import DeseqStats

    counts = study.counts[study.counts.sum(axis=1) >= plan.method.min_count].T
    design = pd.DataFrame(
        {f"x{n}": each.values for n, each in enumerate(plan.columns)}, counts.index
    )
    # Far from zero, a covariate makes the fit ill-conditioned. Scaling one changes no other test.
    plain = [f"x{n}" for n, each in enumerate(plan.columns) if _is_plain_covariate(each.name, plan)]
    design[plain] = (design[plain] - design[plain].mean()) / design[plain].std()
    shared = {"inference": DefaultInference(), "quiet": True}
    by_gene = counts.T.to_numpy(float)
    scaled_by: Literal["ratio", "poscounts"] = (
        "poscounts" if normalisation.is_sparse(by_gene) else "ratio"
    )
    data = DeseqDataSet(counts=counts, metadata=design.copy(), design=design, **shared)
    data.size_factors_fit_type = scaled_by
    for name, stage in _STAGES.items():
        setattr(data, name, _announcing(getattr(data, name), stage, announce))
    data.deseq2()
    announce("wald_tests")
    contrast = np.array([float(each.name == plan.tested_column) for each in plan.columns])
    tests = DeseqStats(data, contrast, alpha=plan.method.alpha, **shared)
    tests.summary()
    table = tests.results_df
    procedure = Procedure(
        size_factors=scaled_by,
        trend=data.uns["disp_function_type"],
        complete=normalisation.complete_genes(by_gene),
        replaced=data.var["replaced"].sum(),
        outlying=data.cooks_outlier().sum(),
        low=(table["padj"].isna() & table["pvalue"].notna()).sum(),
    )
    return table, data.obs["size_factors"].tolist(), procedure


def _is_plain_covariate(name: str, plan: AnalysisPlan) -> bool:
    is_continuous = any(each.name == name and each.kind == "continuous" for each in plan.variables)
    return is_continuous and name != plan.tested_column


def _announcing(method: Callable[..., None], stage: str, announce: Announce) -> Callable[..., None]:
    def announced(*arguments: object, **options: object) -> None:
        announce(stage)
        method(*arguments, **options)

    return announced


def _cell(value: object) -> float | str | None:
    if isinstance(value, int | float):
        return float(value) if math.isfinite(value) else None
    return None if value is None else str(value)


def _end_with_parent(parent: int) -> None:
    os.read(parent, 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    prepared = Prepared.model_validate_json(sys.stdin.buffer.readline())
    plan = AnalysisPlan.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_parent, args=(os.dup(0),), daemon=True).start()
    # A task's own printing must not be taken for the answer, or reach a log.
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as answer:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

        def announce(line: str) -> None:
            print(line, file=answer, flush=True)

        try:
            fitted = fit(prepared, plan, announce)
        except Exception as error:
            fitted = Fit(genes=(), columns={}, versions={}, failure=repr(error)[:500])
        announce(fitted.model_dump_json())


if __name__ == "__main__":
    main()
