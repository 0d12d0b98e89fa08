"""A refitted model reads new rows as it read the training table, and stands alone."""

import builtins
import copyreg
import dis
import pickle
import subprocess
import sys
from types import CodeType

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

import kfold_jupyter as kj
from kfold_jupyter.common.standalone import Bundle

from .helpers import ROOT, predicted, scaled


@pytest.fixture
def orders(rng):
    X = pd.DataFrame(
        {
            "price": rng.uniform(1, 3000, 200).round(2),
            "units": rng.integers(1, 50, 200),
            "zone": pd.Categorical(rng.choice([10, 20, 30], 200)),
            "code": rng.choice(["007", "0042", "x9"], 200),
            "day": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 900, 200), "D"),
        }
    )
    y = X.price / 500 + X.units / 9 + (X.zone == 20) * 5 + (X.code == "007") * 4 + X.day.dt.year
    return X, y.to_numpy()


def models():
    hot = OneHotEncoder(handle_unknown="ignore")
    own = make_column_transformer((hot, ["zone", "code"]), ("passthrough", ["price", "units"]))
    return {
        "catalog": "ridge",
        "booster": LGBMRegressor(n_estimators=20, min_data_per_group=5, verbose=-1),
        "own": make_pipeline(own, Ridge()),
    }


SAME_ROWS = {
    "reversed": lambda X: X.iloc[:, ::-1],
    "more columns": lambda X: X.assign(other=1, y=0),
    "padded names": lambda X: X.rename(columns=" {} ".format),
    "objects": lambda X: X.astype(object),
    "text": lambda X: X.astype(str),
    "nullable": lambda X: X.convert_dtypes(),
    "float codes": lambda X: X.astype({"zone": float, "units": float}),
    "fewer categories": lambda X: X.assign(
        zone=pd.Categorical(X.zone, [30, 20, 10]), code=X.code.astype("category")
    ),
    "records": lambda X: X.to_dict("records"),
    "array": lambda X: X.to_numpy(),
}


@pytest.mark.parametrize("name", models())
def test_the_same_rows_in_any_form_get_the_same_predictions(orders, name):
    X, y = orders
    model = kj.evaluate(models()[name], X, y, k=2).refit()
    for form, change in SAME_ROWS.items():
        assert_allclose(model.predict(change(X.head(20))), model.predict(X)[:20], err_msg=form)


@pytest.mark.parametrize("name", models())
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"day": "15 Jan 2021"}, "'day' holds '15 Jan 2021'"),
        ({"day": 20210115}, "'day' holds"),
        ({"day": pd.Timestamp("2021-01-15", tz="UTC")}, "without a time zone"),
        ({"price": "3,5"}, "'price' holds '3,5'"),
        ({"price": "cheap"}, "'price' holds 'cheap'"),
        ({"units": pd.Timestamp("2021")}, "'units' holds"),
    ],
)
def test_a_value_that_cannot_be_read_is_never_imputed(orders, name, change, message):
    model = kj.evaluate(models()[name], *orders, k=2).refit()
    with pytest.raises(ValueError, match=message):
        model.predict(orders[0].head(3).assign(**change))
    with pytest.raises(ValueError, match=r"lack.*'units'"):
        model.predict(orders[0].drop(columns="units"))


def test_text_is_read_in_the_training_tables_notation(orders):
    X, y = orders
    written = X.assign(
        price=X.price.map("{:.2f}".format).str.replace(".", ","), day=X.day.dt.strftime("%d/%m/%Y")
    )
    written.loc[0, "price"] = "on request"
    model = kj.evaluate("ridge", written, y, k=2).refit()
    assert_allclose(model.predict(X[1:]), model.predict(written)[1:])
    with pytest.raises(ValueError, match=r"'price' holds '3\.5'"):
        model.predict(written.assign(price="3.5"))


def test_codes_that_lost_their_zeros_are_matched_and_instants_keep_their_hour(orders):
    X, y = orders
    X = X.assign(day=X.day.dt.tz_localize("Asia/Tokyo"))
    model, rows = kj.evaluate("ridge", X, y, k=2).refit(), X[X.code != "x9"]
    changed = rows.assign(code=rows.code.astype(int), day=rows.day.dt.tz_convert("UTC"))
    assert_allclose(model.predict(changed), model.predict(rows))


@pytest.mark.parametrize("names", [[2, 1, 0], ["a[0]", "b:c", 3], [("a", 1), ("a", 2), ("b", 1)]])
@pytest.mark.parametrize("model", [Ridge(), LGBMRegressor(n_estimators=5, verbose=-1)])
def test_odd_names(diabetes, names, model):
    X, y = diabetes[0][:, :3], diabetes[1]
    frame = pd.DataFrame(X).set_axis(pd.Index(names), axis=1)
    fitted = kj.evaluate(model, frame, y, k=2).refit()
    for rows in (frame.iloc[:, ::-1], X):
        assert_allclose(fitted.predict(rows), clone(model).fit(X, y).predict(X))


def test_a_clone_refits_to_each_folds_predictions(penguins):
    result = kj.evaluate(HistGradientBoostingRegressor(max_iter=5), penguins.dropna(), "year", k=3)
    X = penguins.dropna()
    for train, test in result.splits:
        fitted = clone(result.refit()).fit(X.iloc[train], X.year.iloc[train])
        assert_allclose(fitted.predict(X.iloc[test]), predicted(result)[test])


def test_feature_names_go_with_the_coefficients(orders):
    model = kj.evaluate(scaled(Ridge()), *orders, k=2).refit()
    slopes = pd.Series(model.coef_, model.get_feature_names_out())
    assert {"numbers__price", "dates__day__weekday", "categories__code_007"} <= set(slopes.index)
    assert slopes.filter(like="zone").idxmax() == "categories__zone_20"
    assert list(model[:-1].get_feature_names_out()) == list(slopes.index)
    assert model[-1] is model.named_steps["ridge"]


def test_free_text_under_pandas_output(orders):
    X = orders[0].assign(note=[f"a note on order {n}" for n in range(200)])
    plain = kj.evaluate(["ridge", "tree"], X, orders[1], k=2)
    with sklearn.config_context(transform_output="pandas"):
        result = kj.evaluate(["ridge", "tree"], X, orders[1], k=2)
        found = result.refit("ridge").predict(X)
    assert_allclose(result.summary.score, plain.summary.score)
    assert_allclose(found, plain.refit("ridge").predict(X))


ELSEWHERE = """
import pickle, sys, joblib, numpy as np
sys.modules["kfold_jupyter"] = None
X, cases = pickle.load(open("cases.pkl", "rb"))
for number, (model, expected, names) in enumerate(cases):
    for each in (model, joblib.load(f"{number}.joblib"), pickle.loads(pickle.dumps(model))):
        assert (each.predict(X.iloc[:, ::-1]) == expected).all()
        assert list(each.get_feature_names_out()) == names
        assert "read" in repr(each) and each._repr_html_()
print(len(cases))
"""


def test_a_pickle_predicts_where_the_package_is_not_installed(orders, tmp_path):
    X, y = orders
    X = X.assign(
        note=[f"a note on order {n}" for n in range(200)], shop=[f"s{n % 70}" for n in range(200)]
    )
    search = GridSearchCV(Ridge(), {"alpha": [1, 2]})
    result = kj.evaluate({**models(), "search": search}, X, y, k=2, groups=np.arange(200) % 20)
    fitted = [result.refit(name) for name in [*models(), "search"]]
    fitted.append(
        kj.evaluate(XGBClassifier(n_estimators=3), X, np.where(y > y.mean(), "a", "b"), k=2).refit()
    )
    cases = [(model, model.predict(X), list(model.get_feature_names_out())) for model in fitted]
    (tmp_path / "cases.pkl").write_bytes(pickle.dumps((X, cases)))
    for number, model in enumerate(fitted):
        joblib.dump(model, tmp_path / f"{number}.joblib")
    done = subprocess.run(
        [sys.executable, "-c", ELSEWHERE], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "5\n", done.stderr


def global_names(code):
    found = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return found.union(
        *(global_names(part) for part in code.co_consts if isinstance(part, CodeType))
    )


def test_the_source_of_each_standalone_class_is_whole():
    kj.evaluate("tree", [[0], [1]] * 5, [0, 1] * 5, k=2)
    classes = [
        k for k, way in copyreg.dispatch_table.items() if way.__module__ == Bundle.__module__
    ]
    marked = sum(
        path.read_text().count("\n@standalone\n") for path in (ROOT / "kfold_jupyter").rglob("*.py")
    )
    assert len(classes) == marked
    for kind in classes:
        bundle = Bundle()
        bundle.include(kind.__module__, kind.__name__)
        exec(code := compile(bundle.text(), kind.__name__, "exec"), scope := {"__name__": __name__})
        assert global_names(code) <= {*scope, *vars(builtins)}
        assert "kfold_jupyter" not in bundle.text()


def test_dates_are_read_from_arrow_text_and_from_a_row_of_objects(rng):
    days = pd.date_range("2020", periods=90, tz="Europe/Paris")
    X = pd.DataFrame({"x": rng.normal(size=90), "at": days, "on": days.strftime("%d/%m/%Y")})
    fitted = kj.evaluate(Ridge(), X, X.x + days.month, k=3).refit()
    assert_allclose(fitted.predict(X.convert_dtypes(dtype_backend="pyarrow")), fitted.predict(X))
    assert_allclose(fitted.predict(X.iloc[3].to_frame().T), fitted.predict(X)[3:4])
