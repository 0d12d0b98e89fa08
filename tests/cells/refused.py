"""Cells that must be refused, each with its message and the cell that its remedy gives."""

from typing import NamedTuple

from .pasted import CELLS, CUT, DIABETES, LOG, PLAIN, RIDGE, SOFT, SPLIT, TWO, Pasted


class Refused(NamedTuple):
    line: str
    body: str
    message: str
    mended: Pasted


REFUSED = {
    "scaled above the split": Refused(
        "X y",
        "X = StandardScaler().fit_transform(X)\n"
        + SPLIT
        + "SVC().fit(X_train, y_train).predict(X_test)",
        "Line 2 fits .* Move it below",
        CELLS["lower-case names"],
    ),
    **{
        f"rows changed by {how}": Refused(
            "df target",
            f"n = 1\ndf = {how}\n" + DIABETES + RIDGE,
            "Line 3 changes the rows .* earlier cell",
            PLAIN,
        )
        for how in (
            "df[df.bmi > 0]",
            "df.sample(frac=1).reset_index(drop=True)",
            "df.sort_values('bp')",
            "pd.concat([df, df])",
        )
    },
    "means above the split": Refused(
        "df target",
        'n = 1\ndf["usual"] = df.groupby("sex").target.transform("mean")\n' + DIABETES + RIDGE,
        "line 3 .*'usual'.* Compute it below the split",
        CELLS["target means below the split"],
    ),
    "means kept for later": Refused(
        "birds body_mass_g",
        """means = birds.groupby("species").body_mass_g.mean()
train, test = train_test_split(birds)
y_pred = test.species.map(means)""",
        "line 4 .*'means'.* Compute it below the split",
        CELLS["target means below the split"],
    ),
    "a groupby kept for later": Refused(
        "birds body_mass_g",
        """kinds = birds.groupby("species")
train, test = train_test_split(birds)
y_pred = test.species.map(kinds.body_mass_g.mean())""",
        "line 4 .*'kinds'",
        CELLS["target means below the split"],
    ),
    "the target among the features": Refused(
        "df target",
        "train, test = train_test_split(df)\np = Ridge().fit(train, train.target).predict(test)",
        "line 3 .*held-out targets",
        PLAIN,
    ),
    "early stopping on the test rows": Refused(
        "df target",
        DIABETES
        + """import xgboost as xgb
model = xgb.XGBRegressor(early_stopping_rounds=2)
model.fit(X_train, y_train, eval_set=[(X_test, y_test)])
p = model.predict(X_test)""",
        "line 6 .*split X_train and y_train again",
        CELLS["a second split"],
    ),
    "a labelled matrix that is watched": Refused(
        "df target",
        DIABETES
        + """import xgboost as xgb
dtest = xgb.DMatrix(X_test, y_test)
bst = xgb.train({}, xgb.DMatrix(X_train, y_train), evals=[(dtest, "test")])
p = bst.predict(dtest)""",
        "line 6 .*held-out targets",
        CELLS["native xgboost"],
    ),
    "a split of the test rows": Refused(
        "df target",
        DIABETES + "X_val, X_test, y_val, y_test = train_test_split(X_test, y_test)\n" + RIDGE,
        "line 4 .*split X_train and y_train again",
        CELLS["a second split"],
    ),
    "fitted on all rows": Refused(
        "df target",
        DIABETES + "model = Ridge()\nmodel.fit(X, y)\np = model.predict(X_test)",
        "line 5 .*'X', which holds the test rows",
        PLAIN,
    ),
    "another scale": Refused(
        "df target",
        LOG + "print(r2_score(y_test, p))",
        r"as in np.log\(df.target\)",
        Pasted("df np.log(df.target)", LOG, "p"),
    ),
    "another scale below the split": Refused(
        "df target",
        DIABETES
        + "y_train, y_test = y_train / 100, y_test / 100\n"
        + RIDGE
        + "r2_score(y_test, p)",
        "transform the predictions back",
        CELLS["a logarithm, undone"],
    ),
    "another target": Refused(
        "df target",
        'X, y = df[["age"]], df.bmi\n' + SPLIT + RIDGE,
        "not given the target 'target'",
        Pasted("df bmi", 'X, y = df[["age"]], df.bmi\n' + SPLIT + RIDGE, "p"),
    ),
    "scored inside a function": Refused(
        "df target",
        DIABETES
        + """def report(model):
    print(r2_score(y_test, model.fit(X_train, y_train).predict(X_test)))
report(Ridge())
report(Lasso())""",
        "y_pred",
        TWO,
    ),
    "one of two scored inside a function": Refused(
        "df target",
        DIABETES
        + RIDGE
        + """def report(model):
    print(r2_score(y_test, model.fit(X_train, y_train).predict(X_test)))
report(Lasso())""",
        "line 7 .*y_pred",
        TWO,
    ),
    "scored inside a comprehension": Refused(
        "df target",
        DIABETES
        + RIDGE
        + "[m.fit(X_train, y_train).score(X_test, y_test) for m in (Ridge(), Lasso())]",
        "line 5 .*y_pred",
        TWO,
    ),
    "a split in a loop": Refused(
        "X y", "for seed in range(3):\n    " + SPLIT, "line 3.*statement of its own", PLAIN
    ),
    "a split by hand": Refused(
        "df target",
        "train, test = df[:300], df[300:]\n"
        'p = Ridge().fit(train[["bmi"]], train.target).predict(test[["bmi"]])',
        "line 2 .*train_test_split",
        PLAIN,
    ),
}

LISTED = Pasted("cancer target", SOFT + f"y_pred = {CUT}", "y_pred")
REFUSED |= {
    f"saved and loaded by {name}": Refused(
        "df target",
        DIABETES + f"m = Ridge().fit(X_train, y_train)\n{lines}\np = m.predict(X_test)",
        "loads a file that it saves",
        PLAIN,
    )
    for name, lines in {
        "joblib": "import joblib\njoblib.dump(m, 'm.bin')\nm = joblib.load('m.bin')",
        "pickle": """import pickle
path = "m.bin"
with open(path, "wb") as f:
    pickle.dump(m, f)
with open(path, "rb") as f:
    m = pickle.load(f)""",
        "pandas": "X_test.to_csv(f'{1}.csv')\nX_test = pd.read_csv(f'{1}.csv', index_col=0)",
    }.items()
}
REFUSED |= {
    name: Refused("cancer target", SOFT + lines, message, LISTED)
    for name, (lines, message) in {
        "a threshold in a helper": (
            "def report(y, p):\n    print(accuracy_score(y == 'malignant', p > 0.1))\n"
            "report(y_test, p)",
            "line 8 .*y_pred",
        ),
        "thresholds in a comprehension": (
            "[accuracy_score(y_test == 'malignant', p > t) for t in (0.2, 0.8)]",
            "line 6 .*y_pred",
        ),
        "a threshold tuned on the test rows": (
            "fpr, tpr, cuts = roc_curve(y_test == 'malignant', p)\n"
            "tuned = p >= cuts[np.argmax(tpr - fpr)]\n"
            "accuracy_score(y_test == 'malignant', tuned)",
            "line 6 .*held-out targets",
        ),
        "a helper that fits and draws": (
            "def again(m):\n    plt.plot(m.set_params(C=0.01).fit(X_train, y_train).coef_[0])\n"
            "again(lr)\ny_pred = lr.predict(X_test)",
            "line 8 .*statement of its own",
        ),
    }.items()
}
REFUSED["a helper that is given the test frame"] = Refused(
    "df target",
    """train, test = train_test_split(df)
a, b = Ridge().fit(train[["bmi"]], train.target), Lasso().fit(train[["bmi"]], train.target)
def judge(m, rows):
    print(r2_score(rows.target, m.predict(rows[["bmi"]])))
p = a.predict(test[["bmi"]])
judge(b, test)""",
    "line 7 .*y_pred",
    TWO,
)
