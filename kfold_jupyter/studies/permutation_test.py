"""Could the score have come from chance? The same folds, with the target shuffled."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..common.checks import require_count
from ..common.digits import digits_for
from ..common.machine import require_memory
from ..common.types import Array
from ..data.dataset import Dataset
from ..engine.run import Run
from ..folds.make import MOST_FITS, too_many_fits
from ..folds.splits import Splits
from ..problem.problem import Problem
from ..scoring.estimate import Estimation
from .study import StudyContext, StudyResult


def permutation_test(context: StudyContext, n: int) -> StudyResult:
    """One run in which a copy of the plan learns each shuffled target."""
    require_count("n", n, 1)
    problem, metric = context.problem, context.metric
    data, splits = problem.data, context.few_folds("permutation_test")
    if n * len(splits) > MOST_FITS:
        raise too_many_fits(n * len(splits))
    size = n * len(data) * (2 + 2 * data.target.n_classes) * 8
    require_memory(size, f"Keeping {n:,} shuffled targets and their predictions", "Use a lower n.")
    generator = np.random.default_rng(problem.options.seed)
    targets = [data.target]
    for _ in range(n):
        shuffled = data.target.values[_shuffle(data, splits, generator)]
        targets.append(replace(data.target, values=shuffled))
    plan = problem.plans[0]
    copies = [
        replace(
            plan, spec=replace(plan.spec, name=str(i)), training=replace(plan.training, target=y)
        )
        for i, y in enumerate(targets)
    ]
    # So many fits that nobody will ask for again would crowd out those that are stored.
    run = Run(Problem(data, splits, copies, replace(problem.options, cache=False)))
    context.drive(run)
    scores = [
        Estimation(replace(data, target=y), splits, held).estimate(metric).score
        for y, held in zip(targets, run.held_out().values(), strict=False)
    ]
    score, by_chance = scores[0], np.array(scores[1:])
    defined = by_chance[np.isfinite(by_chance)]
    as_good = int((metric.merit(defined) - metric.merit(score) >= -1e-12 * abs(score)).sum())
    p_value = (as_good + 1) / (len(defined) + 1)
    sentence = (
        f"{context.model}'s {metric.label} of {digits_for([score])(score)} "
        f"{'is unlikely to be' if p_value < 0.05 else 'could be'} chance: {as_good:,} of "
        f"{len(defined):,} shuffled targets did as well (p = {p_value:.2g})."
    )
    table = pd.DataFrame({"permutation": np.arange(1, n + 1), "score": by_chance})
    figures = {"score": score, "p_value": p_value}
    return StudyResult("permutation_test", sentence, table, metric, figures)


def _shuffle(data: Dataset, splits: Splits, generator: np.random.Generator) -> Array:
    """For each row, the row whose target it takes. The shuffle keeps the data's structure."""
    n_rows, y = len(data), data.target.values
    if splits.times is not None:
        # Turning the series round keeps its runs, which a free shuffle would destroy.
        order = np.argsort(splits.times, kind="stable")
        return np.roll(order, generator.integers(1, n_rows))[np.argsort(order)]
    blocks = np.zeros(n_rows, dtype=int)
    if splits.stratified:
        blocks[splits.tested] = splits.fold_of  # The folds then stay stratified.
    if data.groups is None:
        return _within(blocks, generator)
    first = np.unique(data.groups, return_index=True)[1]
    if (y == y[first][data.groups]).all():  # One target per group: whole groups swap.
        swaps = _within(blocks[first] * (data.n_groups >= 4 * splits.k), generator)
        return np.asarray(first[swaps][data.groups])
    return _within(data.groups, generator)


def _within(blocks: Array, generator: np.random.Generator) -> Array:
    source = np.empty(len(blocks), dtype=int)
    source[np.argsort(blocks, kind="stable")] = np.lexsort((generator.random(len(blocks)), blocks))
    return source
