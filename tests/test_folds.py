import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn import model_selection as ms

import kfold_jupyter as kj
from kfold_jupyter.folds.make import Folding, Structure, make_folds

from .helpers import folds_of


def assert_same_folds(ours, theirs):
    for mine, expected in zip(ours, theirs, strict=True):
        assert_array_equal(mine[0], expected[0])
        assert_array_equal(mine[1], expected[1])


def test_a_thousand_rows_make_five_folds_of_two_hundred(rng):
    result = kj.evaluate("linear", rng.normal(size=(1000, 2)), rng.normal(size=1000), k=5)
    assert [len(test) for _, test in result.splits] == [200] * 5
    assert sorted(result.predictions.query("model == 'linear'").row) == list(range(1000))


@pytest.mark.parametrize(
    ("options", "splitter"),
    [
        ({"k": 5, "seed": 3}, ms.StratifiedKFold(5, shuffle=True, random_state=3)),
        ({"k": 5, "stratify": False}, ms.KFold(5, shuffle=True, random_state=0)),
        ({"k": 4, "shuffle": False}, ms.StratifiedKFold(4)),
        (
            {"k": 3, "repeats": 3},
            ms.RepeatedStratifiedKFold(n_splits=3, n_repeats=3, random_state=0),
        ),
        ({"k": "loo"}, ms.LeaveOneOut()),
    ],
)
def test_plain_folds_are_scikit_learns(iris, options, splitter):
    assert_same_folds(kj.evaluate("tree", *iris, **options).splits, splitter.split(*iris))


@given(st.integers(0, 10**6), st.integers(6, 300), st.integers(1, 3), st.booleans(), st.booleans())
def test_folds_partition_the_rows(seed, n_rows, repeats, classify, grouped):
    rng = np.random.default_rng(seed)

    def codes(most):
        skewed = rng.geometric(1 / most, n_rows)
        return np.unique(np.append([0, 1000], skewed[2:]), return_inverse=True)[1]

    structure = Structure(n_rows, codes(2) if classify else None, codes(12) if grouped else None)
    k = int(rng.integers(2, min(structure.most_folds()[0], 12) + 1))
    splits = make_folds(structure, Folding(k=k, repeats=repeats, seed=seed))
    assert (splits.k, len(splits)) == (k, k * repeats)
    assert (np.sort(splits.tested.reshape(repeats, -1)) == np.arange(n_rows)).all()
    for fold in range(len(splits)):
        train, test = splits.train(fold), splits.test(fold)
        assert len(test)
        assert sorted([*train, *test]) == list(range(n_rows))
        if grouped:
            assert not set(structure.groups[train]) & set(structure.groups[test])
        elif splits.stratified:
            counts = np.bincount(structure.classes)
            mine = np.bincount(structure.classes[test], minlength=len(counts))
            assert (abs(mine - counts / k) < 1 + 1e-9).all()


@given(st.integers(0, 10**6), st.integers(8, 60), st.integers(0, 2))
def test_time_folds_train_on_the_past(seed, n_times, gap):
    rng = np.random.default_rng(seed)
    times = rng.permutation(np.append(np.arange(n_times), rng.integers(n_times, size=80)))
    k = int(rng.integers(2, n_times // 2 + 1))
    splits = make_folds(Structure(len(times), times=times), Folding(k=k, gap=gap))
    assert sorted(splits.tested) == list(np.flatnonzero(times >= n_times // 2))
    for fold in range(k):
        train, test = splits.train(fold), splits.test(fold)
        assert times[test].min() - times[train].max() == gap + 1
        assert len(train) == splits.n_train[fold] == (times <= times[train].max()).sum()


def test_very_many_groups_stay_whole_and_stratified(rng):
    groups = np.repeat(np.arange(20_000), 2)
    y = (rng.random(20_000) < 0.05)[groups]
    result = kj.evaluate("linear", rng.normal(size=(len(y), 1)), y, groups=groups)
    for train, test in result.splits:
        assert not np.isin(groups[test], groups[train]).any()
        assert y[test].sum() == pytest.approx(y.sum() / 10, abs=2)


def test_the_default_k_gives_way_and_says_so(rng):
    X = rng.normal(size=(60, 2))
    for y, options, k, reason in [
        (X[:, 0], {"groups": np.arange(60) % 4}, 4, "only 4 groups"),
        (X[:, 0], {"time": np.arange(60) % 12}, 6, "6 distinct times"),
        (np.arange(60) < 7, {}, 7, "rarest class has 7 rows"),
        (np.arange(60) < 3, {}, 5, "rarest class has 3 rows"),
    ]:
        result = kj.evaluate("tree", X, y, **options)
        assert len(result.splits) == k
        assert reason in repr(result)


def test_a_repeated_splitter_is_recognised(diabetes):
    result = kj.evaluate(
        "ridge", *diabetes, cv=ms.RepeatedKFold(n_splits=4, n_repeats=2, random_state=0)
    )
    pd.testing.assert_frame_equal(
        result.summary, kj.evaluate("ridge", *diabetes, k=4, repeats=2).summary
    )


def test_positions_refer_to_the_table_as_passed(diabetes):
    X, y = diabetes[0], diabetes[1].copy()
    y[::7] = np.nan
    result = kj.evaluate("ridge", X, y, k=4)
    assert sorted(np.concatenate([test for _, test in result.splits])) == list(
        np.flatnonzero(y > 0)
    )
    assert_array_equal(folds_of(kj.evaluate("ridge", X, y, cv=result.splits)), folds_of(result))
    given = kj.evaluate("ridge", X, y, cv=ms.PredefinedSplit(np.arange(len(y)) % 3))
    assert set(given.splits[1][1] % 3) == {1}


def test_leave_one_out_with_groups_leaves_out_a_group(gapminder):
    result = kj.evaluate("ridge", gapminder, "lifeExp", k="loo", groups="continent", drop="country")
    assert [gapminder.continent[test].nunique() for _, test in result.splits] == [1] * 5


@pytest.mark.parametrize("kind", [ms.KFold, ms.StratifiedKFold])
def test_very_many_folds_are_still_scikit_learns(kind):
    y = np.arange(5000) % 3
    options = Folding(k=700, stratify=kind is ms.StratifiedKFold)
    splits = make_folds(Structure(len(y), y), options)
    ours = [(splits.train(fold), splits.test(fold)) for fold in range(700)]
    assert_same_folds(ours, kind(700, shuffle=True, random_state=0).split(y, y))
