"""Seeded tables, labels and options."""

import numpy as np
import pandas as pd
from sklearn import model_selection as ms

WORDS = np.array(["north", "south", "east", "west", "far east"], dtype=object)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def _holed(rng, values):
    return pd.Series(values).mask(rng.random(len(values)) < 0.12)


def _level(signal, n_levels):
    return signal.argsort().argsort() * n_levels // len(signal)


NUMBERS = {
    "float": lambda r, s: s,
    "positive": lambda r, s: np.exp(s / 2),
    "float32": lambda r, s: s.astype("float32"),
    "int": lambda r, s: (s * 1000).astype(int),
    "uint8": lambda r, s: _level(s, 40).astype("uint8"),
    "bool": lambda r, s: s > 0,
    "nullable": lambda r, s: pd.array((s * 100).astype(int), dtype="Int64"),
}
MISSING = {
    "holed": _holed,
    "holed nullable": lambda r, s: _holed(r, pd.array(s, dtype="Float64")),
}
CATEGORIES = {
    "category": lambda r, s: pd.Categorical(WORDS[_level(s, 5)], categories=WORDS),
    "ordered": lambda r, s: pd.Categorical(WORDS[_level(s, 3)], WORDS, ordered=True),
    "numbered category": lambda r, s: pd.Categorical(_level(s, 4) * 10),
    "holed category": lambda r, s: _holed(r, pd.Categorical(WORDS[_level(s, 4)])),
}
TEXT = {
    "text": lambda r, s: WORDS[_level(s, 4)],
    "holed text": lambda r, s: _holed(r, WORDS[_level(s, 3)]),
    "digits": lambda r, s: s.round(3).astype(str),
    "objects": lambda r, s: s.astype(object),
    "money": lambda r, s: [f"${value:,.2f}" for value in s * 2000],
    "many": lambda r, s: [f"shop{level}" for level in _level(s, 45)],
    "date": lambda r, s: pd.Timestamp("2020-01-01") + pd.to_timedelta(_level(s, 50) * 9, "D"),
    "sentences": lambda r, s: [f"a {w} word {n}" for n, w in enumerate(WORDS[_level(s, 5)])],
}
MAKERS = NUMBERS | MISSING | CATEGORIES | TEXT
NAMES = (
    lambda n: [f"x{i}" for i in range(n)],
    lambda n: [f"x{i}" for i in range(n)][::-1],
    lambda n: ["a b", "c[0]", "é<", "d:e", "f", "g"][:n],
    lambda n: list(range(n))[::-1],
    lambda n: [3, "a", 1.5, "b", 0, "c"][:n],
)
INDEXES = (
    pd.RangeIndex,
    lambda n: np.arange(n)[::-1] * 3,
    lambda n: [0] * n,
    lambda n: [f"r{i}" for i in range(n)],
)


def make_table(rng):
    """X, the kind of each column, and a signal that they carry."""
    n_rows, n_columns = pick(rng, 90, 120), rng.integers(3, 7)
    signals = rng.normal(size=(n_rows, n_columns))
    signal = signals @ rng.uniform(0.3, 1, n_columns) + 0.5 * rng.normal(size=n_rows)
    if rng.random() < 0.15:
        X = pick(rng, signals, np.exp(signals / 2), signals.astype("float32"), signals.copy("F"))
        if rng.random() < 0.3:
            X[rng.random(X.shape) < 0.05] = np.nan
        return X, ["array"], signal
    pool = pick(
        rng, ["float"], ["positive"], [*NUMBERS], [*NUMBERS, *MISSING], [*CATEGORIES], [*MAKERS]
    )
    kinds = rng.permutation(["positive", "positive", *rng.choice(pool, n_columns - 2)]).tolist()
    columns = [pd.Series(MAKERS[kind](rng, s)) for kind, s in zip(kinds, signals.T, strict=True)]
    names = pick(rng, NAMES[0], NAMES[0], *NAMES)(n_columns)
    X = pd.concat(columns, axis=1).set_axis(names, axis=1)
    return X.set_axis(pick(rng, *INDEXES)(n_rows)), kinds, signal


def make_target(rng, signal, classify):
    if not classify:
        y = pick(
            rng, signal, np.exp(signal / 3), signal.astype("float32"), (signal * 50).astype(int)
        )
        return y
    level = _level(signal + rng.normal(size=len(signal)), 6)
    codes = pick(rng, level // 3, level // 2, level // 4)
    words = np.array(["stay", "churn", "pause"], dtype=object)
    binary = [codes * 2 - 1, codes > 0] if codes.max() == 1 else []
    ordered = pd.Categorical(words[codes], words[: codes.max() + 1], ordered=True)
    return pick(rng, codes, codes * 3 + 1, codes * 1.0, codes + 0.5, words[codes], ordered, *binary)


def make_options(rng, n_rows):
    groups, times = rng.permutation(n_rows) // 5, rng.permutation(n_rows) // 4
    folds = pick(
        rng,
        {"k": 3},
        {"k": 3},
        {"k": 2, "repeats": 2},
        {"k": 3, "groups": groups},
        {"k": 2, "time": times, "gap": pick(rng, 0, 1)},
        {"cv": ms.ShuffleSplit(2, test_size=0.3, random_state=1)},
    )
    weights = {"weights": rng.uniform(0.2, 3, n_rows)} if rng.random() < 0.3 else {}
    return folds | weights | {"seed": int(rng.integers(3))}
