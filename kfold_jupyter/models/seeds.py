"""Give a seed to every part of a model that has none."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ..common.sklearn_compat import seed_target_encoder
from ..common.types import Estimator
from ..folds.custom import seed_splitter
from .introspect import has_parameters, is_a, is_estimator, package_of, parameters, unfitted_copy
from .traits import CATBOOST, ignores_seed, is_library

_SEED_NAMES = ("random_state", "seed", "random_seed")
_ALTERNATIVES = ("param_grid", "param_distributions")


def seeded_copy(estimator: Estimator, seed: int) -> Any:
    duplicate = unfitted_copy(estimator)
    give_seeds(duplicate, seed, stratify=False)
    return duplicate


def give_seeds(model: Estimator, seed: int, stratify: bool) -> bool:
    """Seed in place, and say whether any part needed it.

    Parts get `seed` itself, except that the members of an ensemble, and steps of one class in a
    pipeline, get a seed each from the second on.
    """
    seeder = _Seeder(seed, stratify)
    seeder.visit(model, seed)
    return seeder.needed


class _Seeder:
    def __init__(self, seed: int, stratify: bool) -> None:
        self._further, self._stratify = _further_seeds(seed), stratify
        self.needed = False

    def visit(self, value: Any, seed: int, name: str = "") -> None:
        if has_parameters(value):
            self._visit_estimator(value, seed)
        elif isinstance(value, list | tuple | dict):
            self._visit_siblings(value, seed, name)
        else:
            self.needed |= seed_splitter(value, seed)

    def _visit_estimator(self, part: Any, seed: int) -> None:
        if is_a(part, "FrozenEstimator"):
            return
        settings = parameters(part)
        if is_a(part, "TargetEncoder"):
            stratify = self._stratify and part.target_type != "continuous"
            self.needed |= seed_target_encoder(part, seed, stratify)
        elif ("random_state" in settings or is_a(part, CATBOOST)) and all(
            settings.get(name) is None for name in _SEED_NAMES
        ):
            self.needed |= not ignores_seed(part)
            if is_a(part, CATBOOST):
                part.set_params(random_state=seed)
            else:
                part.random_state = seed
        if not is_library(part):
            return  # It may clone one part many times. The global generators reach those.
        for name, value in settings.items():
            if name == "score_func" and _is_unseeded_score(value):
                part.score_func, self.needed = partial(value, random_state=seed), True
            self.visit(value, seed, name)

    def _visit_siblings(self, values: Any, seed: int, name: str) -> None:
        for key in values if name in _ALTERNATIVES and isinstance(values, dict) else ():
            self.needed |= key.endswith(("solver", "selection"))
            if key.endswith("random_state") and isinstance(values[key], list | tuple):
                self.needed |= None in values[key]
                values[key] = [seed if each is None else each for each in values[key]]
        seen: Counter[Any] = Counter()
        for value in values.values() if isinstance(values, dict) else values:
            held = value if isinstance(value, tuple) else [value]
            member = next(filter(is_estimator, held), None)
            if member is None or name in _ALTERNATIVES:
                self.visit(value, seed, name)
                continue
            kind = type(member) if name == "steps" else None
            self.visit(member, next(self._further) if seen[kind] else seed)
            seen[kind] += 1


def _further_seeds(seed: int) -> Iterator[int]:
    generator = np.random.default_rng(seed)
    while True:
        yield int(generator.integers(2**31))


def _is_unseeded_score(function: Any) -> bool:
    plain = getattr(function, "func", function)
    random = package_of(plain) == "sklearn" and plain.__name__.startswith("mutual_info")
    return random and getattr(function, "keywords", {}).get("random_state") is None
