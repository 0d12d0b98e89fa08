"""Named candidates over a grid of parameters."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler

from ..common.checks import require_count
from ..common.errors import InputError, suggest
from ..common.sklearn_compat import defaults
from ..common.types import Estimator
from ..common.words import show
from ..folds.make import MOST_FITS, too_many_fits
from .fingerprint import fingerprint
from .introspect import has_parameters, is_a, unfitted_copy
from .naming import settings_text, unique_names
from .traits import CATBOOST

_USUAL_DRAWS = 30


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
    estimator: Estimator,
    space: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    n: int | None = None,
    seed: int = 0,
) -> dict[str, Estimator]:
    """Return named candidates, to pass as ``models``.

    Parameters
    ----------
    estimator
        The model to vary. In a pipeline, a parameter that only one step has needs no prefix.
    space
        For each parameter, a list of values or a scipy distribution.
    n, seed
        Draw this many settings at random, as ``RandomizedSearchCV`` does. Without `n`, lists give
        every combination, and a space with a distribution gives 30 draws.

    Examples
    --------
    ::

        grid(make_pipeline(StandardScaler(), Ridge()), {"alpha": [0.1, 1, 10]})
        grid(SVC(), {"C": loguniform(0.1, 100), "gamma": ["scale", 0.01]}, n=40)
    """
    if not has_parameters(estimator):
        raise InputError(
            f"grid needs an estimator instance such as Ridge(), not {show(estimator)}."
        )
    known, settings = _parameter_names(estimator), _settings(space, n, seed)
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


def _settings(space: Any, n: int | None, seed: int) -> list[dict[str, Any]]:
    require_count("seed", seed, 0)
    if n is not None:
        require_count("n", n, 1)
    try:
        parts = [space] if isinstance(space, Mapping) else list(space)
        if any(hasattr(v, "rvs") for part in parts for v in dict(part).values()):
            found: Any = ParameterSampler(space, n or _USUAL_DRAWS, random_state=seed)
        elif len(found := ParameterGrid(space)) > (n or math.inf):
            found = ParameterSampler(space, n, random_state=seed)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{show(space)} is not a grid: {error} Write it like {{'alpha': [0.1, 1]}}."
        ) from None
    if len(found) > MOST_FITS / 2:
        raise too_many_fits(2 * len(found))
    return list(found)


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
