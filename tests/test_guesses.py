"""Values decide how a table is read. Where they cannot, a refusal gives a remedy that works."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection as ms
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge

import kfold_jupyter as kj

from .helpers import codes_of, finding, folds_of, plan_of, predicted, scaled, score_of

N = 240


@pytest.fixture
def table(rng):
    frame = pd.DataFrame({"a": rng.uniform(1, 5, N), "b": rng.normal(size=N)})
    return frame.assign(y=3 * frame.a + rng.normal(size=N))


def features(result):
    return plan_of(result, result.summary.model[0])[0].columns


def refusal(*arguments, **options):
    with pytest.raises(kj.InputError) as error:
        kj.evaluate(*arguments, **options)
    return str(error.value)


def remedies(message, start, **names):
    """The value of each expression in a message that begins with `start`."""
    found = []
    for match in re.finditer(re.escape(start), message):
        for end in range(len(message), match.end(), -1):
            text = message[match.start() : end]
            try:
                if text[-1] in ")]" and " or " not in text:
                    found.append(eval(text, {"pd": pd, **names}))
                    break
            except SyntaxError:
                continue
    assert found, message
    return found


def exported(result, **names):
    exec(result.to_code(), names)
    return next(iter(names["scores"].values()))


PRICES = {
    "noise": lambda rng: rng.lognormal(3, 1, N),
    "sorted": lambda rng: np.sort(rng.lognormal(3, 1, N)),
    "walk": lambda rng: 60 + rng.normal(size=N).cumsum(),
    "total": lambda rng: rng.integers(1, 90, N).cumsum(),
    "sticky": lambda rng: np.repeat(rng.integers(10, 99, N // 12), 12),
}


@pytest.mark.parametrize("shape", PRICES)
@pytest.mark.parametrize("seed", range(3))
def test_a_column_goes_only_if_it_gives_the_target_row_by_row(table, shape, seed):
    price = (X := table.assign(price=PRICES[shape](np.random.default_rng(seed)))).price
    middle = price.median()
    for y in (
        np.log1p(price),
        -price / 7,
        price > middle,
        price.clip(middle),
        pd.qcut(price, 2, ["x", "y"]),
    ):
        assert "price" not in features(kj.evaluate("tree", X, y, k=2))
    for y in (price.shift(-1), price.shift(-7).ffill(), price.diff().shift(-1), price.shift(2)):
        result = kj.evaluate("tree", X, y, k=2)
        assert "price" in features(result)
        assert "so the column is a feature" in repr(result)


def test_a_target_that_may_come_from_other_rows_is_refused(table, rng):
    X = table.assign(price=PRICES["total"](rng))
    for y in (np.log(X.price.shift(-1)), X.price.mask(X.index % 40 == 7, 5)):
        assert "drop='price'" in refusal("tree", X, y)
        assert "price" not in features(kj.evaluate("tree", X, y, drop="price"))
        assert "price" in features(kj.evaluate("tree", X, y.rename("target")))


def test_a_feature_stays_if_weights_or_groups_are_made_from_it(table):
    X = table.assign(who=[f"P{i // 4}" for i in range(N)])
    for options, gone in [
        ({"weights": 1 / X.a}, set()),
        ({"weights": X.a / X.a.sum()}, {"a"}),
        ({"weights": X.y.abs()}, set()),
        ({"groups": X.a.round(1)}, set()),
        ({"groups": X.who.str.lower()}, {"who"}),
    ]:
        assert {"a", "b", "who"} - set(features(kj.evaluate("tree", X, "y", **options))) == gone


def assert_in_order(result, times):
    times = np.asarray(times)
    assert all(times[train].max() < times[test].min() for train, test in result.splits)


def quarter(layout):
    return lambda t: layout.format(y=t.year, q=t.quarter, yy=t.year % 100)


SPELLINGS = [
    ("2019-06", "MS", lambda t: f"{t.month}.{t.year}"),
    ("2019-06", "MS", lambda t: f"{t.year}.{t.month}"),
    ("2019-06", "MS", lambda t: f"{t.year}-{t.month}"),
    ("2019-06", "MS", lambda t: f"{t.month}/{t.year}"),
    ("2019-06", "MS", "{:%YM%m}".format),
    ("1955", "YS", "{:15-%b-%y}".format),
    ("1964", "QS", "{:%b-%y}".format),
    ("1950-01-13", "400D", "{:%d/%m/%y}".format),
    ("1995", "QS", quarter("{y} Q{q}")),
    ("1995", "QS", quarter("{y}q{q}")),
    ("1995", "QS", quarter("Q{q} {y}")),
    ("1995", "QS", quarter("Q{q}-{yy:02}")),
    ("2020-06", "W-MON", "{:%G-W%V}".format),
    ("2020-06-01 07:00", "13min", lambda t: f"{t.hour}:{t.minute:02}"),
    ("2020-06-01 07:00", "13min", "{:%I:%M %p}".format),
    ("2020-06-01 07:00", "13min", lambda t: t.time()),
    ("2020", "D", lambda t: f"{t.day_of_year:03}"),
]


@pytest.mark.parametrize(("start", "step", "spell"), SPELLINGS)
def test_times_as_people_write_them_are_in_calendar_order(table, rng, start, step, spell):
    times = pd.date_range(start, periods=N // 4, freq=step).repeat(4)[rng.permutation(N)]
    X = table.assign(t=[spell(time) for time in times])
    result = kj.evaluate("ridge", X, "y", time="t", k=3)
    assert_in_order(result, times)
    assert_allclose(exported(result, X=X), folds_of(result))
    assert np.isfinite(result.refit().predict(X[:3])).all()


@pytest.mark.parametrize(
    ("step", "spell"),
    [
        ("MS", lambda t: float(f"{t.month}.{t.year}")),
        ("MS", lambda t: int(f"{t.month}{t.year}")),
        ("MS", lambda t: int(f"{t.year}{t.month}")),
        ("9D", lambda t: int(f"{t:%d%m%Y}")),
        ("9D", "{:%m%d%Y}".format),
        ("9D", lambda t: int(f"{t:%d%m%y}")),
        ("W-MON", lambda t: float(f"{t:%V.%G}")),
        ("MS", lambda t: float(f"{t:%m.%y}")),
        ("3D", "{:%b %d}".format),
        ("9D", "{:%y-%m-%d}".format),
        ("D", "{:%b-%d}".format),
        ("MS", "{:%d/%m/%Y}".format),
    ],
)
def test_times_in_doubt_are_refused_and_a_remedy_puts_them_in_order(table, step, spell):
    times = pd.date_range("2019-06", periods=N // 4, freq=step).repeat(4)
    X = table.assign(t=[spell(time) for time in times])
    offered = remedies(refusal("ridge", X, "y", time="t"), "pd.to_datetime(", X=X)
    assert_in_order(
        kj.evaluate(
            "ridge", X, "y", time=min(offered, key=lambda t: not t.is_monotonic_increasing)
        ),
        times,
    )


def test_times_that_have_lost_their_order_are_refused(table):
    months = pd.period_range("2022-01", periods=24, freq="M").repeat(10)
    X = table.assign(t=[float(f"{m.year}.{m.month}") for m in months], year=months.year)
    assert "dtype=str" in refusal("ridge", X, "y", time="t")
    X["month"] = months.strftime("%b")
    result = kj.evaluate("ridge", X, "y", time=["year", "month"])
    assert_in_order(result, months)
    assert_allclose(exported(result, X=X), folds_of(result))
    X["t"] = pd.date_range("2020-01-01 21:00", periods=N, freq="2min").strftime("%H:%M")
    assert "not the first part" in refusal("ridge", X, "y", time=["month", "year"])
    assert "calendar order" in refusal("ridge", X, "y", time=[(X.year + 77) % 100, "month"])
    assert "pass midnight" in refusal("ridge", X, "y", time="t")
    assert_in_order(kj.evaluate("ridge", X, "y", time=range(N)), range(N))
    for plain in (
        2000 + np.arange(N) / 12,
        (2000 + np.arange(N) / 4).round(2),
        11900 + np.arange(N),
    ):
        assert_in_order(kj.evaluate("ridge", table, "y", time=plain), plain)


@pytest.mark.parametrize(
    "zone", ["Europe/Paris", "America/Chicago", "Asia/Kolkata", "Pacific/Chatham"]
)
def test_one_answer_for_the_same_instants(rng, zone):
    when = pd.date_range("2024-09-25", "2024-11-08", freq="2h", tz=zone)
    aware = pd.DataFrame({"when": when, "y": when.hour + rng.integers(-8, 9, len(when)) / 4})
    forms = [aware, pd.read_csv(io.StringIO(aware.to_csv(index=False)))]
    results = [kj.evaluate("tree", form, "y", time="when", k=3) for form in forms]
    assert_allclose(folds_of(results[0]), folds_of(results[1]))
    assert_allclose(exported(results[1], X=forms[1]), folds_of(results[1]))
    in_utc = aware.assign(when=when.tz_convert("UTC"))
    expected = results[0].refit().predict(aware)
    for model in (result.refit() for result in results):
        for rows in (*forms, in_utc, in_utc.astype(str)):
            assert_allclose(model.predict(rows), expected)
        with pytest.raises(ValueError, match="with a time zone"):
            model.predict(aware.assign(when=when.tz_localize(None)))


@pytest.mark.parametrize(
    "spellings",
    [
        ("P{}".format, "p{}".format, " P{} ".format),
        (int, float),
        (int, "{}.0".format, "{:03}".format),
        ("P-{:03}".format, "P {}".format, "\uff30{}".format),
    ],
)
def test_one_group_in_several_spellings(table, spellings):
    who = np.arange(N) // 4
    X = table.assign(
        g=pd.Series([spellings[i % len(spellings)](w) for i, w in enumerate(who)], dtype=object)
    )
    result = kj.evaluate("ridge", X, "y", groups="g")
    assert not any(set(who[train]) & set(who[test]) for train, test in result.splits)
    assert "60 groups" in repr(result)
    assert_allclose(exported(result, X=X), folds_of(result))
    if spellings != (int, float):
        apart = remedies(finding(result, "spelling").fix, "pd.factorize(", X=X)[0]
        assert "60 groups" not in repr(kj.evaluate("ridge", X, "y", groups=apart))


@pytest.mark.parametrize(
    ("letters", "words"),
    [
        ("的一是不了人我在有他这中大来上", ("很差", "很好")),
        ("กขคงจฉชซญ", ("แย่", "ดีมาก")),
        ("ACGT", ("AAAAAAAAAA", "GCGCGCGCGC")),
    ],
)
@pytest.mark.parametrize("model", ["linear", "tree"])
def test_text_without_spaces_is_used(rng, letters, words, model):
    y = rng.integers(0, 2, N)
    X = pd.DataFrame(
        {"t": ["".join(rng.choice(list(letters), 12)) + words[c] for c in y], "x": rng.random(N)}
    )
    result = kj.evaluate(model, X, y, k=3)
    assert score_of(result) > (0.9 if model == "linear" else 0.7)
    assert_allclose(exported(result, X=X, y=y), folds_of(result))


@pytest.mark.parametrize(
    "spell",
    [
        "C-{:05}".format,
        "用户{}".format,
        "train/cats/image_{}.jpg".format,
        "user{}@example.com".format,
        lambda n: f"{n * 2654435761**3:x}"[-24:],
    ],
)
def test_identifiers_are_still_left_out(table, spell):
    result = kj.evaluate("ridge", table.assign(t=[spell(n + 1) for n in range(N)]), "y")
    assert features(result) == ["a", "b"]


@pytest.mark.parametrize("layout", ["{}kg", "{} KG", "{}°C", "USD {}", "{} sq ft", "₹{}", "{}%"])
def test_numbers_with_a_unit_are_numbers(table, layout):
    X = table.assign(a=table.a.map(layout.format))
    result = kj.evaluate("ridge", X, "y")
    assert_allclose(folds_of(result), folds_of(kj.evaluate("ridge", table, "y")))
    assert_allclose(result.refit().predict(X[:3]), result.refit().predict(table[:3]))
    assert_allclose(
        remedies(finding(result, "numbers_as_text").fix, "pd.to_numeric(", X=X)[0], table.a
    )


def test_points_that_may_mark_thousands(table):
    amounts = (table.a * 400).astype(int)
    X = table.assign(y=[f"{amount:,} €".replace(",", ".") for amount in amounts])
    thousands, decimals = remedies(refusal("ridge", X, "y"), "X['y']", X=X)
    assert_array_equal(
        kj.evaluate("ridge", table, thousands.rename("t")).predictions.y_true[:N], amounts
    )
    assert kj.evaluate("ridge", table, decimals.rename("t")).predictions.y_true.min() < 2


def test_a_spreadsheets_dates_are_named(table):
    fix = finding(
        kj.evaluate("ridge", X := table.assign(date=44197 + table.index), "y"), "numbers_as_text"
    ).fix
    assert remedies(fix, "pd.to_datetime(", X=X)[0][0] == pd.Timestamp("2021-01-01")


def test_mixed_units_are_named(table):
    assert "mixes units" in refusal("ridge", table, [f"{'$¥'[i % 2]}{i}.50" for i in range(N)])
    X = table.assign(a=[f"{a:.3f}kg" if a > 1.2 else f"{1000 * a:.0f}g" for a in table.a])
    assert (
        "mixes units: 'g' and 'kg'"
        in finding(kj.evaluate("ridge", X, "y"), "numbers_as_text").message
    )
    assert "mixes units" in refusal("ridge", X, "a")


@pytest.mark.parametrize("odd", [["008.45"], ["038"], ["V30.00", "E812.0"]])
def test_codes_are_categories(rng, odd):
    codes = [*odd, *(f"{n}.{n % 7}" for n in range(250, 800, 20))]
    picks = rng.integers(len(codes), size=600)
    X, y = pd.DataFrame({"code": np.take(codes, picks)}), rng.normal(size=len(codes))[picks]
    result = kj.evaluate("ridge", X, y)
    assert_allclose(folds_of(result), folds_of(kj.evaluate("ridge", X.astype("category"), y)))
    assert score_of(kj.evaluate(Ridge(), X, y, prepare=True)) > 0.9
    if len(odd) == 1:
        assert finding(kj.evaluate(Ridge(), X, y), "numbers_as_text").fix == "--prepare"


@pytest.mark.parametrize("n_numbers", [2, 5, 14])
@pytest.mark.parametrize("word", ["other", "none", "Unknown"])
def test_a_word_among_numeric_labels_is_a_class(table, word, n_numbers):
    y = [word if i % 20 == 0 else "n/a" if i == 1 else i % n_numbers for i in range(N)]
    result = kj.evaluate("tree", table, y, k=2)
    assert set(result.predictions.y_true) == {word, *map(str, range(n_numbers))}
    assert "1 row of" in finding(result, "missing_target").message


def test_a_word_among_many_whole_numbers_is_refused(table):
    y = ["other" if i % 20 == 0 else i % 31 for i in range(N)]
    assert "task='classification'" in refusal("tree", table, y)
    assert "other" in set(kj.evaluate("tree", table, y, task="classification").predictions.y_true)
    assert (
        "12 rows"
        in finding(kj.evaluate("tree", table, y, task="regression"), "missing_target").message
    )


@pytest.mark.parametrize("layout", ["${:,}", "£{:,}", "{:,}", "€{:,}", "{:,} km"])
def test_a_target_with_thousands(table, layout):
    clean = table.assign(y=(table.y * 10_000 + 50_000).astype(int))
    X = clean.assign(y=clean.y.map(layout.format))
    if layout[0] not in "$£":
        thousands, decimals = remedies(refusal("ridge", X, "y"), "X['y']", X=X)
        assert_allclose(
            kj.evaluate("ridge", X.assign(y=decimals), "y").predictions.y_true[:N], clean.y / 1000
        )
        X = X.assign(y=thousands)
    assert_allclose(
        predicted(kj.evaluate("ridge", X, "y")), predicted(kj.evaluate("ridge", clean, "y"))
    )


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_counts_are_a_quantity_under_time_or_to_a_regressing_function(table, n_jobs):
    def function(X, y, test):
        return LinearRegression().fit(X, y).predict(test)

    X = table.assign(y=table.a.round().astype(int))
    assert "taken as 5 classes. To change that: --task regression" in repr(
        kj.evaluate("tree", X, "y")
    )
    timed = kj.evaluate("tree", X, "y", time=range(N))
    assert "taken as a quantity. To change that: --task classification" in repr(timed)
    result = kj.evaluate({"f": function, "m": "linear"}, X, "y", n_jobs=n_jobs)
    assert_allclose(folds_of(result, "f"), folds_of(kj.evaluate(LinearRegression(), X, "y")))
    assert "task='regression'" in refusal(function, X, "y", metric="accuracy")
    assert "To change that" not in repr(kj.evaluate("tree", X, "y", task="classification"))
    assert "5 classes" in repr(kj.evaluate("tree", X, "y", time=range(N), task="classification"))


@pytest.mark.parametrize(
    "splitter",
    [
        ms.TimeSeriesSplit(4, test_size=3),
        ms.TimeSeriesSplit(4, test_size=1),
        ms.TimeSeriesSplit(3, gap=2, max_train_size=9),
    ],
)
@pytest.mark.parametrize("n_times", [24, N])
def test_with_time_a_splitter_runs_over_the_distinct_times(table, rng, splitter, n_times):
    X = table.assign(t=rng.permutation(N) % n_times)
    result = kj.evaluate("ridge", X, "y", time="t", cv=splitter)
    for (train, test), (past, block) in zip(
        result.splits, splitter.split(range(n_times)), strict=True
    ):
        assert_array_equal(train, np.flatnonzero(X.t.isin(past)))
        assert_array_equal(test, np.flatnonzero(X.t.isin(block)))
    assert f"{sum(len(test) for _, test in result.splits)} of 240 rows tested" in repr(result)
    assert "rows tested" in result.to_html()
    assert_allclose(exported(result, X=X), folds_of(result))


@pytest.mark.parametrize("metric", ["r2", "mae"])
def test_one_test_row_in_each_fold_prints(table, metric):
    result = kj.evaluate(
        ["ridge", "tree"], table, "y", cv=ms.TimeSeriesSplit(4, test_size=1), metric=metric
    )
    assert "4 of 240 rows tested" in repr(result)
    assert "4 of 240 rows tested" in result.to_html()


@pytest.mark.parametrize(
    "merge", [lambda a, b: a | b, lambda a, b: {**a, **b}, lambda a, b: [a, b]]
)
def test_merged_grids_keep_every_candidate(diabetes, merge):
    values = {"alpha": [0.1, 1]}
    result = kj.evaluate(
        merge(kj.grid(scaled(Ridge()), values), kj.grid(Lasso(), values)), *diabetes
    )
    for name, model in [("Ridge alpha=0.1", scaled(Ridge(0.1))), ("Lasso alpha=0.1", Lasso(0.1))]:
        assert_allclose(
            folds_of(result, name), ms.cross_val_score(model, *diabetes, cv=result.splits)
        )
    assert [text.get_text() for text in result.plot("grid").get_legend().texts] == [
        "Ridge",
        "Lasso",
    ]


def test_reports_name_the_estimator_of_a_grid(diabetes):
    candidates = kj.grid(Ridge(), {"alpha": [0.1, 9]})
    assert candidates["alpha=9"].alpha == 9
    assert len(candidates | kj.grid(Ridge(), {"alpha": [0.1, 3]})) == 3
    result = kj.evaluate({**candidates, "mine": Lasso(9)}, *diabetes)
    assert result.best == "alpha=0.1"
    assert repr(result).startswith("Ridge with alpha=0.1 leads")
    assert "Ridge (alpha=0.1; alpha=9) and mine (Lasso)" in result.describe()


def test_numbers_in_place_of_labels_must_follow_the_sorted_order(table):
    X = table.assign(y=pd.cut(table.a, 3, labels=["low", "mid", "high"]).astype(str))
    for order in (["high", "low", "mid"], ["low", "mid", "high"], ["high", "mid", "low"]):

        def function(X, y, test, order=order):
            return LogisticRegression().fit(X, y.map(order.index)).predict(test)

        if order == sorted(order):
            assert score_of(kj.evaluate(function, X, "y")) > 0.9
        else:
            assert "Return the labels" in refusal(function, X, "y")


@pytest.mark.parametrize("column", ["a", "b"])
def test_a_lone_probability_of_the_first_class_is_refused(table, column):
    def p(X, y, test):
        return LogisticRegression().fit(X, y == "churn").predict_proba(test)[:, 1]

    X, y = table[[column]], pd.Series(np.where(table.a > 4.2, "churn", "stay"))
    assert "pd.DataFrame({'churn': p})" in refusal(p, X, y)
    result = kj.evaluate(lambda *parts: pd.DataFrame({"churn": p(*parts)}), X, y, metric="brier")
    assert_allclose(
        folds_of(result),
        folds_of(kj.evaluate(LogisticRegression(), X, y, metric="brier")),
        rtol=1e-3,
    )
    assert "labels_for_scores" not in codes_of(result)
