"""An object's values, in brief. The work does not grow with the object's size."""

from collections.abc import Mapping
from typing import Any

from ..limits import shorten
from . import callables, estimators, limits, regressions, schema, tables
from .brief import Brief, end_positions, is_numpy

_VALUES_CHARS = 3 * limits.DESCRIPTION_CHARS  # room for the widest table that is shown
_CANDIDATES = 10
_TERMS = 50  # at each end


def describe(name: str, value: Any, first_column: int = 0) -> str:
    """Its schema, then its values."""
    try:
        values = _values(value, first_column)
    except Exception as error:
        values = f"(its values could not be read: {type(error).__name__}: {error})"
    return f"{schema.describe(name, value, first_column)}\n\n{shorten(values, _VALUES_CHARS)}".strip()


def _values(value: Any, first_column: int) -> str:
    match schema.family(value):
        case "lazy":
            return ""
        case "pandas" | "polars" | "arrow":
            return tables.describe(value, first_column)
        case "array" if is_numpy(value):
            return _numpy(value)
        case "callable":
            docstring = shorten(callables.docstring(value), limits.DESCRIPTION_CHARS)
            return f"{callables.signature(value, Brief(200).of)}\n\n{docstring}"
        case "estimator":
            return "\n\n".join(_estimator(path, part) for path, part in estimators.with_parts(value))
        case "regression":
            return _regression(regressions.stand_in(value))
    return Brief().whole(value)


def _numpy(value: Any) -> str:
    text = Brief().of(value)
    if value.dtype.kind not in "iuf" or not value.size:
        return text
    step, title = tables.sampling(value.size, 1, "element")
    sample, facts = value.flat[::step], []
    if hasattr(sample, "compressed"):
        facts, sample = [f"{sample.size - sample.count():,} masked"], sample.compressed()
    known = sample[sample == sample]
    facts.append(f"{sample.size - known.size:,} NaN")
    if known.size:
        facts += [f"min {known.min()!s}", f"mean {known.mean(dtype='float64')}", f"max {known.max()!s}"]
    return f"{text}\n\n{title} {', '.join(facts)}"


def _estimator(path: str, model: Any) -> str:
    learnt = estimators.learnt(model)
    search = learnt.pop("cv_results_") if isinstance(learnt.get("cv_results_"), dict) else None
    lines = [f"{path}: {schema.headline(model)}"] if path else []
    lines += ["Parameters:", *_assignments(estimators.parameters(model))]
    lines += ["Fitted values:", *_assignments(learnt)] if learnt else []
    if search:
        ranked, brief = estimators.candidates(search), Brief()
        lines.append(f"From cv_results_, the best {min(len(ranked), _CANDIDATES)} of {len(ranked):,} candidates:")
        lines += [f"  {brief.of(chosen)}: {brief.of(scores)}" for chosen, scores in ranked[:_CANDIDATES]]
    return "\n".join(lines)


def _regression(result: Any) -> str:
    columns = regressions.coefficients(result)
    count = len(columns["term"])
    if all(getattr(column, "shape", (count,)) == (count,) for column in columns.values()):
        rows = end_positions(count, _TERMS)
        table = tables.lines([(name, [list(column)[row] for row in rows]) for name, column in columns.items()], count)
    else:  # several equations, or parameters that are no term's
        table = _assignments(columns)
    return "\n".join(["Coefficients:", *table, "", "Fit:", *_assignments(regressions.fit(result))])


def _assignments(values: Mapping[str, Any]) -> list[str]:
    return [f"  {name} = {Brief(200, 2000).of(value)}" for name, value in values.items()]
