"""Learn what a function measures by trying it on made-up predictions, before any fit."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from sklearn.metrics import make_scorer

from ..common.closures import Frozen
from ..common.errors import InputError
from ..common.types import Array
from ..common.words import show
from ..data.dataset import Dataset
from ..models.introspect import package_of
from ..models.prediction import Prediction
from .adapters import PREDICT, Replay, needs_of, split_metric
from .base import Direction, Metric, Response, Sample

_MOST_ROWS = 2000
_ALMOST_SURE = 1 - 1e-9


def tried(metric: Metric, data: Dataset) -> list[Metric]:
    """The metric with its input and direction settled, or one for each value that it returns."""
    replay = metric.direct
    assert isinstance(replay, Replay)
    trial = _Trial(data)
    if not replay.stated:
        replay = trial.with_input(replay, metric.name)
        metric = replace(metric, direct=replay, needs=needs_of(replay.responses))
    # A mistake in the user's function should show before the fits, not after them.
    checks = metric.needs is Response.PREDICTIONS or not replay.stated
    try:
        found = replay.output(trial.poor[0]) if checks else 0.0
    except Exception as error:
        error.add_note(
            "A metric gets two numpy arrays. Scores have one column for each class, except that "
            "for two classes there is one score for each row."
        )
        raise
    if not isinstance(found, Mapping) and not isinstance(np.squeeze(found)[()], Real | np.bool_):
        raise InputError(
            f"metric={metric.name!r} returns {show(found, 40)}. Return one number, or a dict of "
            "numbers."
        )
    return [_judged(part, trial) for part in split_metric(metric, found)]


def _judged(metric: Metric, trial: "_Trial") -> Metric:
    replay = metric.direct
    assert isinstance(replay, Replay)
    shown, ranks = trial.direction(replay), trial.ranks(replay)
    if metric.needs is Response.PREDICTIONS:
        metric = replace(metric, fed_labels=ranks or trial.rewards_calibration(replay, shown))
    if replay.stated and package_of(replay.function) != "sklearn":
        return replace(metric, contradicted=shown not in (metric.direction, Direction.UNKNOWN))
    if replay.stated:  # scikit-learn's errors rank lowest first, however they came.
        return metric if shown is Direction.UNKNOWN else replace(metric, direction=shown)
    scorer = make_scorer(
        replay.function,
        greater_is_better=shown is not Direction.LOWER,
        response_method=replay.responses,
        **replay.keywords,
    )
    averaged = ranks and metric.needs is not Response.PREDICTIONS
    return replace(metric, direction=shown, scorer=scorer, averaged=averaged)


class _Trial:
    """Perfect and poor predictions for some of the rows."""

    def __init__(self, data: Dataset) -> None:
        self._target, self._generator = data.target, np.random.default_rng(0)
        rows = np.arange(0, len(data), -(-len(data) // _MOST_ROWS))
        if data.target.n_classes:
            rows = np.union1d(rows, np.unique(data.target.values, return_index=True)[1])
        self._truth = data.target.values[rows]
        self._weights = None if data.weights is None else data.weights[rows]
        make = self._for_classes if data.target.n_classes else self._for_numbers
        self.perfect, self.almost, *self.poor = map(self._sample, make())

    def with_input(self, replay: Replay, name: str) -> Replay:
        """For two classes, find how a function of scores wants the truth, and whose scores."""
        target = self._target
        if not target.n_classes:
            return replace(replay, responses=PREDICT)
        if (
            replay.responses == PREDICT
            or target.positive is None
            or not isinstance(replay.function, Frozen)
        ):
            return replay
        coded = replace(replay, as_indicator=True, scored_class=target.positive)
        code = getattr(replay.function.__wrapped__, "__code__", None)
        named = [
            n
            for n, label in enumerate(target.class_names)
            if label in getattr(code, "co_consts", ())
        ]
        own = replace(replay, scored_class=named[0] if len(named) == 1 else 1)
        # With the last class positive, the user's own labels are what scikit-learn would pass.
        ways = (own, coded) if target.positive == 1 or len(named) == 1 else (coded, own)
        found = next((way for way in ways if self._has_direction(way)), ways[0])
        if found is own and own.scored_class != target.positive and len(named) != 1:
            first, last = (show(target.labels(code)) for code in (0, 1))
            raise InputError(
                f"metric={name!r} looks for your own labels, and it is unclear whose scores it "
                f"wants. For those of {last}, pass positive={last}. For those of {first}, let it "
                "take y_true as 1 for that class and 0 for the other."
            )
        return found

    def direction(self, replay: Replay) -> Direction:
        best = self._value(replay, self.perfect)
        best = best if np.isfinite(best) else self._value(replay, self.almost)
        others = np.array([self._value(replay, sample) for sample in self.poor])
        gaps = np.nan_to_num(best - others, posinf=np.inf, neginf=-np.inf)
        gaps[np.abs(gaps) <= 1e-7 * max(abs(best), np.median(np.abs(gaps)))] = 0
        if gaps.any() and (gaps >= 0).all():
            return Direction.HIGHER
        return Direction.LOWER if gaps.any() and (gaps <= 0).all() else Direction.UNKNOWN

    def ranks(self, replay: Replay) -> bool:
        """Whether only the order of the scores matters to it."""
        if self._target.n_classes != 2:
            return False
        soft = (self._truth + 3 * self._generator.random(len(self._truth))) / 4
        value, *others = (
            self._on_scores(replay, scores)
            for scores in (soft, soft**2, soft.round(), self._generator.permutation(soft))
        )
        bent, rounded, shuffled = np.isclose(value, others, rtol=1e-9, atol=0)
        return bool(bent and not (rounded or shuffled))

    def rewards_calibration(self, replay: Replay, direction: Direction) -> bool:
        """Whether the best constant guess is the true share, as it is for log loss."""
        if self._target.n_classes != 2 or direction is Direction.UNKNOWN:
            return False
        share = np.average(self._truth, weights=self._weights)
        guesses = (share, 0.7 * share, 0.7 * share + 0.3)
        values = [self._on_scores(replay, np.full(len(self._truth), each)) for each in guesses]
        true, *others = np.array(values) * (1 if direction is Direction.HIGHER else -1)
        return bool((true > np.array(others) + 1e-9).all())

    def _has_direction(self, replay: Replay) -> bool:
        try:
            found = replay.output(self.poor[0])
        except Exception:  # The user's code may raise anything.
            return False
        keys = list(found) if isinstance(found, Mapping) else [None]
        return any(self.direction(replace(replay, key=k)) is not Direction.UNKNOWN for k in keys)

    def _on_scores(self, replay: Replay, last: Array) -> float:
        prediction = Prediction((last > 0.5) * 1, np.column_stack([1 - last, last]))
        return self._value(replace(replay, responses=("predict_proba",)), self._sample(prediction))

    def _value(self, replay: Replay, sample: Sample) -> float:
        try:
            return replay(sample)
        except Exception:  # A made-up prediction may lie outside the function's domain.
            return np.nan

    def _sample(self, prediction: Prediction) -> Sample:
        return Sample(self._target, self._truth, prediction, self._weights)

    def _for_numbers(self) -> Iterator[Prediction]:
        truth, spread = self._truth, self._target.values.std()
        near = truth + 1e-3 * spread * self._generator.random(len(truth))
        # Positive targets get positive guesses, which deviances and logarithms need.
        low = (
            [truth / 2, truth / 1000] if truth.min() >= 0 else [truth - spread, truth - 99 * spread]
        )
        high = [truth + spread, truth + 99 * spread]
        return map(Prediction, [truth, near, self._generator.permutation(truth), *low, *high])

    def _for_classes(self) -> Iterator[Prediction]:
        truth, n_classes = self._truth, self._target.n_classes
        near = np.append(truth[:-1], (truth[-1] + 1) % n_classes)
        constant = [np.full(len(truth), code) for code in (0, n_classes - 1)]
        wrong = [self._generator.permutation(truth), (truth + 1) % n_classes, *constant]
        for codes in [truth, near, *wrong]:
            proba: Any = np.full((len(codes), n_classes), (1 - _ALMOST_SURE) / (n_classes - 1))
            proba[np.arange(len(codes)), codes] = _ALMOST_SURE
            decision = np.log(proba / (1 - proba))
            yield Prediction(codes, proba, decision[:, 1:] if n_classes == 2 else decision)
