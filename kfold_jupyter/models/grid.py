"""Named candidates over a grid of parameters."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from ..common.errors import InputError, suggest
from ..common.sklearn_compat import defaults
from ..common.types import Estimator
from ..common.words import show
from ..folds.make import MOST_FITS, too_many_fits
from .fingerprint import fingerprint
from .introspect import has_parameters, is_a, unfitted_copy
from .naming import settings_text, unique_names
from .traits import CATBOOST


class GridKey(str):
    """A candidate's name, which knows its grid.

    Keys of different estimators are unequal even if they read alike, so merged dicts keep both.
    """

    base: Estimator
    settings: dict[str, Any]
    identity: tuple[Hashable, Hashable]  # Of the base, and of the settings.

    def __eq__(self, other: object) -> bool:
        is_twin = not isinstance(other, GridKey) or other.identity == self.identity
        return is_twin and str.__eq__(self, other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return str.__hash__(self)


def grid(
    estimator: Estimator, values: Mapping[str, Any] | Sequence[Mapping[str, Any]]
) -> dict[str, Estimator]:
    """Return one named candidate for each combination of `values`, to pass as ``models``.

    In a pipeline, a parameter that only one step has needs no prefix::

        grid(make_pipeline(StandardScaler(), Ridge()), {"alpha": [0.1, 1, 10]})
    """
    if not has_parameters(estimator):
        raise InputError(
            f"grid needs an estimator instance such as Ridge(), not {show(estimator)}."
        )
    try:
        combinations = ParameterGrid(values)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{show(values)} is not a grid: {error} Write it like {{'alpha': [0.1, 1]}}."
        ) from None
    if len(combinations) > MOST_FITS / 2:
        raise too_many_fits(2 * len(combinations))
    known = _parameter_names(estimator)
    settings = list(combinations)
    tries = ([settings_text(each, n) or "default" for each in settings] for n in (4, 6, 9, 17))
    names = unique_names(max(tries, key=lambda texts: len(set(texts))))
    found: dict[str, Estimator] = {}
    base, identity = unfitted_copy(estimator), fingerprint(estimator).key
    for name, each in zip(names, settings, strict=True):
        key = GridKey(name)
        # Values that differ beyond the digits of the name are other candidates too.
        key.base, key.settings, key.identity = base, each, (identity, fingerprint(each).key)
        full = {_full_name(parameter, known, each): value for parameter, value in each.items()}
        found[key] = unfitted_copy(estimator).set_params(**clone(full, safe=False))
    return found


def _parameter_names(estimator: Estimator) -> list[str]:
    """CatBoost lists only the parameters that were given."""
    found = estimator.get_params()
    parts = {"": estimator} | {f"{name}__": value for name, value in found.items()}
    unlisted = (
        p + n for p, part in parts.items() if is_a(part, CATBOOST) for n in defaults(type(part))
    )
    return list(dict.fromkeys([*found, *unlisted]))


def _full_name(key: str, known: list[str], chosen: Mapping[str, Any]) -> str:
    if key in known or key.rpartition("__")[0] in chosen:
        return key
    matches = [name for name in known if name.endswith(f"__{key}")]
    if len(matches) > 1:
        raise InputError(f"Several steps have a parameter {key!r}. Use one of {matches}.")
    if not matches:
        choices = known if "__" in key else {name.rpartition("__")[2] for name in known}
        advice = suggest(key, sorted(choices), "parameters")
        raise InputError(f"The estimator has no parameter {key!r}. {advice}")
    return matches[0]
