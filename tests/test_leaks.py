"""Each check asks whether its leak crosses these folds, and the fixes add up in any order."""

import itertools
import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import connected_components
from sklearn import model_selection as ms
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import kfold_jupyter as kj

from .data import rdata
from .helpers import codes_of, finding, folds_of, score_of
from .panels import control

LEAKS = ("target_leak", "duplicate_rows", "repeated_groups", "time_order")


def leaky(leaks, seed=0):
    """Coin flips that can be told only through the leaks."""
    rng = np.random.default_rng(seed)
    who, day = rng.permutation(np.arange(900) // 6), np.sort(rng.integers(300, size=900))
    frame, pull = pd.DataFrame({"x": rng.normal(size=900)}), 0.3 * rng.normal(size=900)
    if "repeated_groups" in leaks:
        pull += rng.normal(size=150)[who]
        frame = frame.assign(patient=who, height=rng.normal(size=150)[who])
    if "time_order" in leaks:
        pull += 1.5 * np.sign(np.sin(day / 5 + rng.normal(size=300).cumsum()[day] / 4))
        frame["date"] = pd.Timestamp("2020") + pd.to_timedelta(day, unit="D")
    frame["y"] = (pull > np.median(pull)) * 1
    if "target_leak" in leaks:
        frame["billed"] = frame.y * rng.uniform(1, 9, 900)
    if "duplicate_rows" in leaks:
        copies = frame.sample(100, random_state=seed)
        if "patient" in frame:  # Entered again under a new number, so one fix is not enough.
            copies["patient"] += 1000 * (np.arange(100) % 2)
        frame = pd.concat([frame, copies], ignore_index=True)
    return frame


def leak_fixes(result):
    return result.findings.query("code in @LEAKS", local_dict={"LEAKS": LEAKS}).fix.tolist()


def assert_sealed(frame, result, leaks):
    rows = pd.util.hash_pandas_object(frame.drop(columns="patient", errors="ignore"), index=False)
    for train, test in result.splits:
        if "repeated_groups" in leaks:
            assert not set(frame.patient[train]) & set(frame.patient[test])
        if "time_order" in leaks:
            assert frame.date[train].max() < frame.date[test].min()
        assert not set(rows[train]) & set(rows[test])
    assert ("Left out (dropped): 'billed'" in repr(result)) == ("target_leak" in leaks)


@pytest.mark.parametrize(
    "leaks", [*itertools.combinations(LEAKS, 2), *itertools.combinations(LEAKS, 3)], ids="+".join
)
def test_fixes_typed_in_any_order_seal_every_leak(shell, leaks):
    shell.names["frame"] = frame = leaky(leaks)
    lines, ends = ["frame y -k 4 --model tree"], 0
    while lines:
        result = shell.kfold(line := lines.pop())
        assert len(shlex.split(line)) < 30, "the fixes go round in circles"
        lines += [f"{line} {fix}" for fix in leak_fixes(result)]
        if not leak_fixes(result):
            assert_sealed(frame, result, leaks)
            ends += 1
    assert ends >= 2


def test_the_top_button_leads_to_chance():
    leaks = ("target_leak", "duplicate_rows", "repeated_groups")
    panel = kj.panel("tree", frame := leaky(leaks, 1), "y", n_jobs=1)
    assert score_of(panel.result) == 1
    for _ in leaks:
        if leak_fixes(panel.wait()):
            control(panel, "Apply fix").click()
    result = panel.wait()
    assert not leak_fixes(result)
    assert_sealed(frame, result, leaks)
    assert score_of(result) == pytest.approx(0.5, abs=0.08)
    panel.close()


@pytest.mark.parametrize("seed", range(4))
def test_rows_linked_by_any_of_the_groups_stay_together(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.integers(250, size=120), "x": rng.integers(600, size=120)})
    b, y = rng.integers(250, size=120).astype(str), rng.normal(size=120)
    linked = sum(np.equal.outer(*[np.asarray(each)] * 2) for each in (X.a, X.x, b.astype(int)))
    n_groups, expected = connected_components(linked)
    result = kj.evaluate("ridge", X, y, groups=["a", b, "duplicates"], k=4)
    assert f"{n_groups} groups" in repr(result)
    assert not any(set(expected[train]) & set(expected[test]) for train, test in result.splits)
    result = kj.evaluate("ridge", X, y, groups=["a", b], k=4)
    exec(result.to_code(), scope := {"X": X, "y": y, "groups": ["a", b]})
    assert_allclose(scope["scores"]["ridge"], folds_of(result))


@pytest.mark.parametrize("stay", [3, 60])
def test_groups_and_time_together(rng, stay):
    who = np.arange(600) // 6
    X = pd.DataFrame({"who": who, "t": who + rng.integers(stay, size=600), "x": rng.random(600)})
    search = ms.GridSearchCV(Ridge(), {"alpha": [1, 99]}, cv=3)
    result = kj.evaluate(
        {"m": search}, X, y := rng.normal(size=600), groups="who", time="t", gap=2, k=4
    )
    for train, test in result.splits:
        assert not set(who[train]) & set(who[test])
        assert X.t[train].max() + 2 < X.t[test].min()
    assert result.scores.n_train[0] == len(result.splits[0][0])
    exec(result.to_code(), scope := {"X": X, "y": y})
    assert_allclose(scope["scores"]["m"], folds_of(result))
    assert result.learning_curve().table.score.notna().all()


def test_a_shuffled_panel():
    frame = rdata("ggplot2", "txhousing")[["city", "date", "sales"]].sample(frac=1, random_state=0)
    assert leak_fixes(kj.evaluate("ridge", frame, "sales")) == ["--time date"]
    assert not leak_fixes(kj.evaluate("ridge", frame, "sales", time="date"))


CLOCKS = {
    "date hour": lambda t: {"date": t.strftime("%Y-%m-%d"), "hour": t.hour},
    "date clock": lambda t: {"date": t.date, "clock": t.strftime("%H:%M")},
    "year month day hour": lambda t: {
        "hour": t.hour,
        "year": t.year,
        "month": t.month,
        "day": t.day,
    },
    "trip_year trip_month trip_day trip_hour": lambda t: {
        f"trip_{unit}": getattr(t, unit) for unit in ("day_of_week", "year", "month", "day", "hour")
    },
    "yr mnth day hr": lambda t: {
        "yr": t.year,
        "mnth": t.strftime("%b"),
        "day": t.day,
        "hr": t.hour,
    },
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_an_hourly_series_leaks_only_if_it_drifts(rng, clock):
    times = pd.date_range("2022-10-01", periods=24 * 150, freq="h")
    cycle, noise = 2.5 * np.sin(times.hour.to_numpy() / 24 * 2 * np.pi), rng.normal(size=len(times))
    drift = pd.Series(noise).ewm(alpha=0.03).mean()
    X = pd.DataFrame(CLOCKS[clock](times)).assign(x=rng.normal(size=len(times)))
    order = rng.permutation(len(X))
    assert not leak_fixes(kj.evaluate("ridge", X, cycle + noise, k=2))
    X, y = X.iloc[order], (cycle + drift / drift.std()).to_numpy()[order]
    assert leak_fixes(kj.evaluate("ridge", X, y, k=2)) == [f"--time {clock}"]
    result = kj.evaluate("ridge", X, y, time=clock.split())
    assert not leak_fixes(result)
    assert all(order[train].max() < order[test].min() for train, test in result.splits)


@pytest.mark.parametrize(
    ("place", "options", "name"),
    [
        (lambda X: X.set_index("v"), {}, "v"),
        (lambda X: X.set_index("v").rename_axis(None), {}, "index"),
        (lambda X: X.set_index(["v", X.index % 6]), {}, "v"),
        (lambda X: X, {"drop": "v"}, "v"),
        (lambda X: X, {"groups": np.arange(360) % 45}, "v"),
    ],
)
def test_a_subject_is_found_wherever_it_is_held(rng, place, options, name):
    who = np.arange(360) // 6
    X = place(pd.DataFrame({"v": who, "x": rng.random(360), "y": rng.normal(size=60)[who]}))
    assert finding(kj.evaluate("ridge", X, "y", **options), "repeated_groups").column == name
    assert not leak_fixes(kj.evaluate("ridge", X, "y", **options | {"groups": name}))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("share", [1, 0.5])
@pytest.mark.parametrize("spell", [float, "reason {}".format])
def test_a_column_that_is_filled_in_for_one_class(rng, n_classes, share, spell):
    y = rng.integers(n_classes, size=600)
    values = pd.Series([spell(n) for n in rng.integers(90, size=600)])
    X = pd.DataFrame(
        {"why": values.where((y == 1) & (rng.random(600) < share)), "x": rng.random(600)}
    )
    assert leak_fixes(kj.evaluate("tree", X, y, k=2)) == ["--drop why"]
    assert not leak_fixes(kj.evaluate("tree", X, rng.permutation(y), k=2))


@pytest.mark.parametrize("share", [0.1, 1])
def test_a_panel_with_repeated_rows_still_leaks_through_time(rng, share):
    days = pd.date_range("2023", periods=80).repeat(12)
    frame = pd.DataFrame(
        {
            "day": days,
            "shop": [*"abcdefghijkl"] * 80,
            "y": rng.normal(size=(80, 12)).cumsum(0).ravel(),
        }
    )
    frame = pd.concat([frame, frame.sample(frac=share, random_state=0)], ignore_index=True)
    assert "--time day" in leak_fixes(kj.evaluate("ridge", frame, "y"))


@pytest.mark.parametrize(
    "hide",
    [lambda y: y.mask(y.index % 5 == 0), lambda y: pd.qcut(y, 20).astype(str), lambda y: y > 0.5],
)
def test_the_target_in_disguise(rng, hide):
    frame = pd.DataFrame({"x": rng.normal(size=400), "y": rng.normal(size=400)})
    assert leak_fixes(kj.evaluate("ridge", frame.assign(z=hide(frame.y)), "y")) == ["--drop z"]


def test_few_returning_patients_and_subjects_in_an_array(rng):
    who = rng.permutation(np.append(np.arange(500), np.arange(100)))
    frame = pd.DataFrame({"-patient": who, "x": rng.random(600), "y": rng.normal(size=500)[who]})
    assert leak_fixes(kj.evaluate("ridge", frame, "y")) == ["--groups=-patient"]
    X = np.column_stack([frame.x, who % 60])
    assert leak_fixes(kj.evaluate("ridge", X, rng.normal(size=60)[who % 60])) == ["--groups 1"]


def test_stacked_tables_and_empty_rows_are_no_leak(rng):
    parts = [pd.DataFrame(rng.normal(size=(100, 4)), columns=[*"abcy"]) for _ in range(4)]
    stacked = pd.concat(parts)
    assert not leak_fixes(kj.evaluate("ridge", stacked, "y"))
    stacked.iloc[:80, :3] = 0
    assert not leak_fixes(kj.evaluate("ridge", stacked.drop(columns="y"), stacked.y > 0))


def test_a_fix_gives_up_a_cv_that_cannot_respect_it(shell):
    shell.names |= {"frame": (frame := leaky(["repeated_groups"])), "cv": ms.ShuffleSplit(3)}
    (fix,) = leak_fixes(shell.kfold(line := "frame y --model tree --cv cv"))
    assert_sealed(frame, shell.kfold(f"{line} {fix}"), ["repeated_groups"])


def test_families_are_subjects_and_counts_are_not():
    assert leak_fixes(kj.evaluate("ridge", rdata("mosaicData", "Galton"), "height")) == [
        "--groups family"
    ]
    assert not leak_fixes(kj.evaluate("ridge", rdata("carData", "Ornstein"), "assets"))


def test_a_model_that_was_fitted_beforehand(rng):
    X, y = rng.normal(size=(100, 5)), rng.integers(0, 2, 100)
    tree = DecisionTreeClassifier().fit(X, y)
    frozen = FrozenEstimator(tree)
    for model in (frozen, CalibratedClassifierCV(frozen), lambda a, b, test: tree.predict(test)):
        assert kj.evaluate(model, X, y, k=2).findings.code[0] == "prefitted"
    for model in (
        make_pipeline(FrozenEstimator(StandardScaler().fit(X)), tree),
        lambda a, b, test: tree.fit(a, b).predict(test),
    ):
        assert "prefitted" not in codes_of(kj.evaluate(model, X, y, k=2))


def test_what_the_notebook_has_learnt_does_not_reach_the_test_rows(shell, rng):
    shell.names["df"] = df = pd.DataFrame({"c": np.arange(120) % 80, "y": rng.normal(size=120)})
    shell.names |= {"means": df.groupby("c").y.mean().to_dict(), "Tree": DecisionTreeRegressor}
    shell.names["sizes"] = dict(enumerate(rng.random(80)))
    with pytest.raises(kj.InputError, match="'means', which holds the target's mean for each 'c'"):
        shell.kfold("df y", "X_test.c.map(means)")
    assert "target_leak" in codes_of(shell.kfold("df y --allow means", "X_test.c.map(means)"))
    assert "target_leak" not in codes_of(shell.kfold("df y", "X_test.c.map(sizes)"))
    shell.run("memo = {}\ndef model(X, y): return memo.setdefault(0, Tree().fit(X, y))")
    result = shell.kfold("df y --n-jobs 1", "model(X_train, y_train).predict(X_test)")
    assert_allclose(folds_of(result), folds_of(kj.evaluate("tree", df, "y")))
    assert not shell.names["memo"]


@pytest.mark.parametrize(
    "options", [{"shuffle": False, "stratify": False, "k": 3}, {"cv": ms.KFold(3)}]
)
def test_sorted_rows_under_unshuffled_folds(iris, diabetes, options):
    order = np.argsort(diabetes[1])
    for X, y in (iris, (diabetes[0][order], diabetes[1][order])):
        result = kj.evaluate("linear", X, y, **options)
        assert finding(result, "sorted_rows").fix.startswith("--shuffle")
        assert "telling features" not in repr(result)
    assert "sorted_rows" not in codes_of(kj.evaluate("linear", *diabetes, **options))
    assert "sorted_rows" not in codes_of(kj.evaluate("linear", *iris, shuffle=False))


@pytest.mark.parametrize("seed", range(3))
def test_an_absurd_score_names_its_rows_and_column(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(200, 4)), columns=list("abcd"), index=np.arange(200) + 1000)
    y, row, column = X.sum(axis=1) + rng.normal(size=200), 1000 + rng.integers(200), "abc"[seed]
    X.loc[row, column] = 99999
    result = kj.evaluate([LinearRegression(), "tree"], X, y)
    assert score_of(result, "LinearRegression") < -1e6
    found = finding(result, "extreme_rows")
    assert found.column == column
    assert f"1 row (index {row})" in found.message
    assert "extreme_rows" not in codes_of(kj.evaluate(LinearRegression(), X.clip(-4, 4), y))


def test_a_series_may_take_three_columns_to_name(rng):
    keys = pd.MultiIndex.from_product([[*"abcd"], [*"fm"], [*"xy"], range(1990, 2020)])
    frame = keys.to_frame(index=False, name=["state", "sex", "kind", "year"])
    frame["y"] = (rng.normal(size=(16, 30)).cumsum(1) + 50 * rng.normal(size=(16, 1))).ravel()
    assert leak_fixes(kj.evaluate("ridge", frame, "y")) == ["--time year"]
