"""The coefficients and the fit of a statsmodels result."""

import contextlib
from typing import Any

from . import fields

_LINEAR = ("rsquared", "rsquared_adj", "fvalue", "f_pvalue", "llf", "aic", "bic")
_LIKELIHOOD = ("llf", "aic")  # not the pseudo R², which fits another model


def stand_in(value: Any) -> Any:
    """A result keeps each figure that is read from it, so they are read from a copy, which shares its arrays."""
    result = _copy(fields.stored(value).get("_results", value))
    result.model = _copy(result.model)
    result.model.data = _copy(result.model.data)
    return result


def coefficients(result: Any) -> dict[str, Any]:
    """By column. Errors are given where the fit has left the covariance that they come from."""
    columns, held = {"term": result.model.data.param_names, "params": result.params}, fields.stored(result)
    if any(held.get(name) is not None for name in ("normalized_cov_params", "cov_params_default")):
        with contextlib.suppress(Exception):
            low, high = result.conf_int().T
            tests = {"bse": result.bse, "tvalues": result.tvalues, "pvalues": result.pvalues}
            columns |= tests | {"2.5%": low, "97.5%": high}
    return columns


def fit(result: Any) -> dict[str, Any]:
    wanted = ["nobs", "df_model", "df_resid", "cov_type", "converged"]
    if fields.descends_from(result, "statsmodels", "RegressionResults"):
        wanted += _LINEAR
    elif fields.descends_from(result, "statsmodels", "GLMResults", "DiscreteResults"):
        wanted += _LIKELIHOOD
    found = {"outcome": result.model.data.ynames}
    for name in wanted:
        with contextlib.suppress(Exception):  # it has none, or its data was removed
            found[name] = getattr(result, name)
    return found


def _copy(value: Any) -> Any:
    """`copy.copy` would evaluate the formula again."""
    twin = object.__new__(type(value))
    vars(twin).update({name: dict(item) if type(item) is dict else item for name, item in vars(value).items()})
    return twin
