"""A user's own calibrator, named as module:function."""

import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats


def find_method(name: str) -> Callable[..., Any]:
    if ":" not in name:
        raise ValueError(f"--method {name} must have the form module:function")
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"--method {name} cannot be imported from here: {error}") from None


def users_confidence(name: str, X: Floats, P: Floats, **offered: Any) -> Floats:
    """The confidences (N,) of function(X, P), which gets what is `offered` if it names it."""
    method = find_method(name)
    parameters = inspect.signature(method).parameters
    answer = method(X, P, **{key: value for key, value in offered.items() if key in parameters})
    confidence = checks.probabilities(
        f"the answer of {name}", getattr(answer, "confidence", answer)
    )
    if len(confidence) != len(P):
        raise ValueError(f"{name} gave {len(confidence)} confidences for {len(P)} items")
    return confidence
