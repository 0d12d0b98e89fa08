"""Generated frames give a result or an InputError, and never anything else."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kfold_jupyter as kj

MAKERS = {
    "float": lambda r, n: r.normal(size=n),
    "float32": lambda r, n: r.normal(size=n).astype("float32"),
    "small": lambda r, n: r.integers(3, size=n).astype("uint8"),
    "large": lambda r, n: r.integers(2**62, size=n),
    "counter": lambda r, n: np.arange(n),
    "bool": lambda r, n: r.random(n) < 0.5,
    "nullable": lambda r, n: pd.array(r.integers(4, size=n), dtype="Int64"),
    "nullable bool": lambda r, n: pd.array(r.random(n) < 0.5, dtype="boolean"),
    "arrow": lambda r, n: pd.array(r.normal(size=n), dtype="double[pyarrow]"),
    "arrow text": lambda r, n: pd.array(r.choice(["a", "b"], n).tolist(), dtype="string[pyarrow]"),
    "sparse": lambda r, n: pd.arrays.SparseArray(r.integers(2, size=n) * 1.0),
    "words": lambda r, n: r.choice(["a", "b ", "<i>", "$x$", "é", ""], n),
    "many": lambda r, n: [f"v{i}" for i in r.integers(80, size=n)],
    "sentences": lambda r, n: [f"word {i} and w{j}" for i, j in r.integers(50, size=(n, 2))],
    "marks": lambda r, n: [f"! {'?' * i} ." for i in range(n)],
    "digits": lambda r, n: r.choice(["1", "2.5", "?", "1,200", "-3", "4%"], n),
    "mixed": lambda r, n: pd.Series(
        [[1, "a", 2.5, True, (1, 2), [3]][i] for i in r.integers(6, size=n)]
    ),
    "decimal": lambda r, n: [Decimal(int(i)) / 4 for i in r.integers(99, size=n)],
    "category": lambda r, n: pd.Categorical(r.integers(2, size=n), categories=[2, 1, 0]),
    "interval": lambda r, n: pd.cut(r.normal(size=n), 3),
    "date": lambda r, n: pd.to_datetime(r.integers(20_000, size=n), unit="D"),
    "zoned": lambda r, n: pd.date_range("2020", periods=n, freq="7h", tz="Asia/Tokyo"),
    "date text": lambda r, n: [f"{d}/{m}/2020" for d, m in r.integers(1, 14, size=(n, 2))],
    "period": lambda r, n: pd.period_range("2020-01", periods=n, freq="M"),
    "duration": lambda r, n: pd.to_timedelta(r.integers(99, size=n), unit="h"),
    "constant": lambda r, n: ["same"] * n,
    "empty": lambda r, n: [None] * n,
}
NAMES = st.one_of(
    st.text(max_size=6),
    st.integers(-1, 3),
    st.sampled_from(["id", "year", "row", "model", ("a", 1), 1.5]),
)
INDEXES = [
    lambda n: range(n),
    lambda n: [0] * n,
    lambda n: [f"r{i}" for i in range(n)][::-1],
    lambda n: pd.date_range("2020", periods=n),
    lambda n: pd.MultiIndex.from_arrays([np.arange(n) % 2, np.arange(n)]),
]


@st.composite
def frames(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    n = draw(st.sampled_from([1, 2, 3, 12, 30, 60, 130]))
    columns = []
    for name in draw(st.lists(NAMES, min_size=2, max_size=5, unique=True)):
        column = pd.Series(MAKERS[draw(st.sampled_from(list(MAKERS)))](rng, n), name=name)
        share = draw(st.sampled_from([0, 0, 0.1, 0.9]))
        columns.append(column.reindex(np.flatnonzero(rng.random(n) >= share)).reindex(range(n)))
    return pd.concat(columns, axis=1).set_axis(draw(st.sampled_from(INDEXES))(n))


@settings(max_examples=300)
@given(
    frames(),
    st.sampled_from(["linear", "ridge", "tree", "knn", "naive_bayes"]),
    st.sampled_from([None, None, None, "groups", "time", "weights", "drop"]),
    st.sampled_from([None, 2, 3]),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_frame(frame, model, role, k):
    before = frame.copy()
    options = {role: frame.columns[1]} if role else {}
    try:
        result = kj.evaluate(model, frame, frame.columns[0], k=k, n_jobs=1, **options)
    except kj.InputError as error:
        assert len(str(error)) > 40
    else:
        assert result.complete
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
        assert frame.index[result.predictions.row].equals(result.predictions.index)
        assert len(result.worst_rows(2)) in (1, 2)
        compile(result.to_code(), "<code>", "exec")
    pd.testing.assert_frame_equal(frame, before)
