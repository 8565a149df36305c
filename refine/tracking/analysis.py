"""A run's comparison and its report, as MLflow gets them. If either fails, the rest is still logged."""

from refine.analysis.comparison import Comparison
from refine.analysis.naming import named_study
from refine.core.console import notice
from refine.core.redaction import one_line
from refine.records.folder import RunFolder

PAIR_COLUMNS = ("a", "b", "tasks", "only_a", "only_b", "difference", "low", "high", "p", "p_holm", "detectable")


def analysis_of(folder: RunFolder) -> tuple[Comparison | None, str | None]:
    comparison = None
    try:
        from refine.analysis.comparing import compare_study

        study = named_study([folder.path])
        comparison = compare_study(study)
        from refine.analysis.report import render_report

        return comparison, render_report(study, comparison)
    except Exception as error:
        notice(f"MLflow gets no {'report' if comparison else 'comparison'} of {folder.path}: {one_line(error)}")
        return comparison, None


def pair_rows(comparison: Comparison) -> list[list[object]]:
    rows = []
    for pair in comparison.pairs:
        low, high = pair.ci or (None, None)
        values = {**dict(pair), "low": low, "high": high}
        rows.append([values[column] for column in PAIR_COLUMNS])
    return rows
