"""What a scikit-learn estimator was given and has learnt, and the estimators inside it."""

import contextlib
from collections.abc import Iterator
from typing import Any

from . import fields

_NAMED_PARTS = ("steps", "transformer_list", "transformers_", "transformers")  # the first that it has counts
_FITTED_PARTS = ("best_estimator_", "final_estimator_", "regressor_", "estimator_")
_DEPTH = 5


def _is_one(value: Any) -> bool:
    return fields.descends_from(value, "sklearn", "BaseEstimator")


def parameters(model: Any) -> dict[str, Any]:
    return dict(model.get_params(deep=False))


def is_learnt(name: str) -> bool:
    return name.endswith("_") and name[0] != "_"


def is_given(name: str) -> bool:
    return not name.startswith("_") and not name.endswith("_")


def learnt(model: Any) -> dict[str, Any]:
    return {name: item for name, item in fields.stored(model).items() if is_learnt(name)}


def unread(model: Any) -> list[str]:
    """Fitted values that are computed on each use, such as a forest's `feature_importances_`."""
    return [name for name in fields.members(type(model), property) if name.endswith("_")] if learnt(model) else []


def is_fitted(model: Any) -> bool:
    with contextlib.suppress(Exception):
        return bool(model.__sklearn_is_fitted__())
    return bool(learnt(model))


def with_parts(model: Any, path: str = "", depth: int = _DEPTH) -> Iterator[tuple[str, Any]]:
    """The estimator, then those inside it, each with the names that lead to it."""
    yield path, model
    held = fields.stored(model)
    named = next((held[name] for name in _NAMED_PARTS if name in held), ())
    parts = [(name, part) for name, part, *_ in named] + list(dict(held.get("named_estimators_", {})).items())
    parts += [(name, held[name]) for name in _FITTED_PARTS if _is_one(held.get(name)) and is_fitted(held[name])]
    for name, part in parts:
        if _is_one(part) and depth:
            yield from with_parts(part, f"{path} > {name}" if path else str(name), depth - 1)


def candidates(results: dict[str, Any]) -> list[tuple[Any, dict[str, Any]]]:
    """From a search's `cv_results_`, the best first: each one's parameters and test scores."""
    scores = [name for name in results if name.startswith(("mean_test_", "std_test_"))]
    ranks = next(results[name] for name in results if name.startswith("rank_test_"))
    order = sorted(range(len(ranks)), key=ranks.__getitem__)
    return [(results["params"][row], {name: results[name][row] for name in scores}) for row in order]
