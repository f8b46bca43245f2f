"""scikit-learn's checks of an estimator's input, with errors that name the column."""

from typing import Any

from sklearn.utils.validation import validate_data

from roframe.errors import RoframeError


def validated(estimator: Any, X: Any, *y: Any, **checks: Any) -> Any:
    """As `validate_data`."""
    try:
        return validate_data(estimator, X, *y, **checks)
    except (ValueError, TypeError) as error:
        if (name := _first_without_numbers(X)) is not None:
            raise RoframeError(
                f"The column {name!r} holds no numbers. Drop it, or encode it in an earlier step of a "
                "pipeline, such as OneHotEncoder."
            ) from error
        if isinstance(error, TypeError):
            raise
        raise RoframeError(str(error)) from error


def _first_without_numbers(X: Any) -> Any:
    for name, cells in X.items() if hasattr(X, "iloc") and X.ndim == 2 else ():
        try:
            cells.dropna().astype(object).astype(float)
        except (ValueError, TypeError):
            return name
    return None
