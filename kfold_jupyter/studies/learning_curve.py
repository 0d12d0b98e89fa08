"""Would more rows help? The score against the size of the training set."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd

from ..common.digits import digits_for
from ..common.errors import InputError
from ..common.types import Array
from ..common.words import show
from ..data.dataset import Dataset
from ..engine.run import Run
from ..folds.splits import Splits
from ..scoring.comparison import gains
from ..scoring.estimate import Estimate, Estimation
from ..scoring.intervals import uncertainty
from .study import StudyContext, StudyResult

USUAL_SHARES = (0.1, 0.325, 0.55, 0.775, 1.0)
_LEAST_TRAINING_SAMPLE = 500


def learning_curve(context: StudyContext, shares: Sequence[float]) -> StudyResult:
    """One run in which each fold appears once for each share of its training rows."""
    listed = isinstance(shares, Sequence | np.ndarray) and len(shares) > 1
    if not (listed and all(isinstance(x, Real) and 0 < float(x) <= 1 for x in shares)):
        raise InputError(f"sizes={show(shares)} is not valid. Pass shares such as [0.25, 0.5, 1].")
    data, base = context.problem.data, context.few_folds("learning_curve")
    generator = np.random.default_rng(context.problem.options.seed)
    orders = [_intake_order(data, base, fold, generator) for fold in range(len(base))]
    trains, scored = [], []
    for share in sorted(shares):
        for fold, (rows, units) in enumerate(orders):
            train = np.sort(rows[units <= units[max(2, round(share * len(rows))) - 1]])
            size = min(len(train), max(_LEAST_TRAINING_SAMPLE, base.n_test[fold]))
            trains.append(train)
            # One call predicts both the held-out rows and a sample of the training rows.
            scored.append(np.append(base.test(fold), generator.choice(train, size, replace=False)))
    splits = Splits.of(len(data), scored, trains=dict(enumerate(trains)), partition=False)
    run = Run(replace(context.problem, splits=splits))
    context.drive(run)
    held = run.held_out()[context.model]
    within = np.arange(len(splits.tested)) - splits.bounds[splits.fold_of]
    is_held_out = within < np.tile(base.n_test, len(shares))[splits.fold_of]

    def estimate(step: int, side: Array, template: Splits) -> Estimate:
        folds = slice(step * len(base), (step + 1) * len(base))
        entries = np.flatnonzero(side & (splits.fold_of // len(base) == step))
        bounds = np.cumsum([0, *np.bincount(splits.fold_of[entries])[folds]])
        part = replace(template, tested=splits.tested[entries], bounds=bounds)
        return Estimation(data, part, held.part(folds, entries)).estimate(context.metric)

    steps = range(len(shares))
    tests = [estimate(step, is_held_out, base) for step in steps]
    table = pd.DataFrame(
        {
            "n_train": splits.n_train.reshape(len(shares), -1).mean(axis=1).round().astype(int),
            **{name: [getattr(e, name) for e in tests] for name in ("score", "low", "high")},
            "train_score": [estimate(step, ~is_held_out, base).score for step in steps],
        }
    )
    sentence = _verdict(context, base, table, tests)
    return StudyResult("learning_curve", sentence, table, context.metric)


def _intake_order(
    data: Dataset, splits: Splits, fold: int, generator: np.random.Generator
) -> tuple[Array, Array]:
    """A fold's training rows in the order of joining, and a key that ties rows that join together.

    Groups join whole, times from the latest back, and classes in proportion.
    """
    rows = generator.permutation(splits.train(fold))
    if splits.times is not None:
        keys = -splits.times[rows].astype(float)
    elif data.groups is not None:
        keys = generator.random(data.n_groups)[data.groups[rows]]
    elif data.target.n_classes:
        labels = pd.Series(data.target.values[rows])
        keys = labels.groupby(labels).cumcount().to_numpy() / np.bincount(labels)[labels]
    else:
        keys = np.arange(len(rows), dtype=float)
    order = np.argsort(keys, kind="stable")
    return rows[order], keys[order]


def _verdict(
    context: StudyContext, splits: Splits, table: pd.DataFrame, tests: list[Estimate]
) -> str:
    middle = (len(tests) - 1) // 2
    before, after = tests[middle], tests[-1]
    write = digits_for(table["score"])
    gain = context.metric.merit(after.score) - context.metric.merit(before.score)
    rising = gain > uncertainty(gains(after, before, context.metric), splits).half_width
    return (
        f"From {table['n_train'][middle]:,} to {table['n_train'].iloc[-1]:,} training rows, "
        f"{context.model}'s {context.metric.label} goes from {write(before.score)} to "
        f"{write(after.score)}: "
        + ("more rows should help." if rising else "no clear gain from more rows.")
    )
