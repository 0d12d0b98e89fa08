"""Train/test cells in the styles of courses, blogs and competition notebooks.

Each has its %%kfold line, and an expression for what a plain run of it predicts. That may be a
dict, by model, and `proba` is one for its probabilities.
"""

from typing import NamedTuple

NOTEBOOK = """
%load_ext kfold_jupyter
import numpy as np, pandas as pd, kfold_jupyter as kj, matplotlib.pyplot as plt
from sklearn import datasets, metrics
from sklearn.ensemble import *
from sklearn.linear_model import *
from sklearn.metrics import *
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, plot_tree
wine = datasets.load_wine()
X, y = wine.data, wine.target
df = kj.load_example("diabetes")
birds = kj.load_example("penguins").dropna()
cancer = kj.load_example("breast_cancer").iloc[::2, [0, 1, 4, 8, -1]]
cancer["target"] = cancer.target.map({0: "malignant", 1: "benign"})
sizes = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm"]
w = np.linspace(1, 3, len(df))
texts = [f"{'good great' if i % 3 else 'poor bad'} item {i % 7} number{i % 11}" for i in range(90)]
stars = [int(i % 3 > 0) ^ (i % 10 == 0) for i in range(90)]
"""


class Pasted(NamedTuple):
    line: str
    body: str
    predicts: str
    proba: str = ""


SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)\n"
DIABETES = """X, y = df.drop(columns="target"), df["target"]\n""" + SPLIT
CANCER = DIABETES.replace("df", "cancer")

CELLS = {
    "lower-case names": Pasted(
        "X y",
        """x_train, x_test, y_train, y_test = train_test_split(X, y, random_state=0)
sc = StandardScaler()
x_train = sc.fit_transform(x_train); x_test = sc.transform(x_test)
model = SVC().fit(x_train, y_train)
y_pred = model.predict(x_test)
print(accuracy_score(y_test, y_pred))""",
        "y_pred",
    ),
    "picked columns": Pasted(
        "df target",
        """X = df[["age", "sex"]]
y = df.target
train_X, val_X, train_y, val_y = train_test_split(X, y, test_size=0.2)
predictions = LinearRegression().fit(train_X, train_y).predict(val_X)""",
        "predictions",
    ),
    "derived columns": Pasted(
        "df target",
        """df["bmi2"] = df.bmi**2
df["earlier_bp"] = df.bp.shift(1).fillna(0)
print(df.describe())
y = df.pop("target")
a, b, c, d = train_test_split(df, y)
reg = Ridge(0.1)
reg.fit(a, c)
print("R2:", reg.score(b, d), reg.score(a, c))""",
        "reg.predict(b)",
    ),
    "formula on a whole frame": Pasted(
        "df target",
        """import statsmodels.formula.api as smf
train, test = train_test_split(df, test_size=0.3)
fit = smf.ols("target ~ bmi + np.exp(bp) + s5", data=train).fit()
print(fit.summary())
test["guess"] = fit.predict(test)
test["miss"] = test.target - test.guess
print(np.sqrt((test.miss**2).mean()))""",
        "test.guess",
    ),
    "statsmodels": Pasted(
        "df target",
        DIABETES
        + """import statsmodels.api as sm
res = sm.OLS(y_train, sm.add_constant(X_train)).fit()
yhat = res.predict(sm.add_constant(X_test))
rmse = np.sqrt(np.mean((y_test - yhat) ** 2))""",
        "yhat",
    ),
    "logit on recoded labels": Pasted(
        "cancer target",
        """import statsmodels.api as sm
y = (cancer.target == "benign").astype(int)
X = sm.add_constant(cancer.iloc[:, :2])
Xtr, Xte, ytr, yte = train_test_split(X, y, stratify=y)
p = sm.Logit(ytr, Xtr).fit(disp=0).predict(Xte)
print(roc_auc_score(yte, p), accuracy_score(yte, p > 0.3))""",
        "np.where(p > 0.3, 'benign', 'malignant')",
        "np.column_stack([p, 1 - p])",
    ),
    "frame, then columns": Pasted(
        "birds species",
        """train, test = train_test_split(birds, stratify=birds["species"])
X_train, y_train = train[sizes], train["species"]
X_test, y_test = test[sizes], test["species"]
clf = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X_train, y_train)
plt.figure(figsize=(9, 5))
plot_tree(clf, feature_names=sizes)
plt.show()
print(classification_report(y_test, clf.predict(X_test)))""",
        "clf.predict(X_test)",
    ),
    "dummies and a label encoder": Pasted(
        "birds species",
        """le = LabelEncoder()
y = le.fit_transform(birds.species)
X = pd.get_dummies(birds.drop(["species", "island"], axis=1))
"""
        + SPLIT
        + """rf = RandomForestClassifier(5, random_state=1).fit(X_train, y_train)
preds, probs = rf.predict(X_test), rf.predict_proba(X_test)
pd.Series(rf.feature_importances_, X.columns).sort_values().plot.barh()
cm = confusion_matrix(y_test, preds)
fig, ax = plt.subplots()
for i in range(len(cm)):
    ax.text(i, i, cm[i, i])""",
        "le.inverse_transform(preds)",
        "probs",
    ),
    "own codes": Pasted(
        "birds species",
        """names = ["Gentoo", "Adelie", "Chinstrap"]
X, y = birds[sizes].values, birds.species.map(names.index).values
"""
        + SPLIT
        + """knn = KNeighborsClassifier().fit(X_train, y_train)
out = knn.predict(X_test)
chances = knn.predict_proba(X_test)
print((out == y_test).mean())""",
        "np.take(names, out)",
        "chances[:, [1, 2, 0]]",
    ),
    "codes below the split": Pasted(
        "cancer target",
        CANCER
        + """codes = {"malignant": 0, "benign": 1}
y_train, y_test = y_train.map(codes), y_test.map(codes)
model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X_train, y_train)
y_prob = model.predict_proba(X_test)[:, 1]
y_hat = (y_prob >= 0.7).astype(int)
fpr, tpr, _ = roc_curve(y_test, y_prob)
plt.plot(fpr, tpr, label=f"{auc(fpr, tpr):.2f}")
print(f"F1 {f1_score(y_test, y_hat):.3f}")""",
        "np.where(y_hat, 'benign', 'malignant')",
        "np.column_stack([y_prob, 1 - y_prob])",
    ),
    "loads its own data": Pasted(
        "wine.data wine.target",
        """from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split as tts

data = load_wine()
A, B, a, b = tts(data.data[:, :4], data.target)
%time nb = RidgeClassifier().fit(A, a)
print(data.target_names, nb.score(B, b))""",
        "nb.predict(B)",
    ),
    "extra arrays": Pasted(
        "df target",
        """X, y = df.iloc[:, :-1], df.iloc[:, -1]
Xa, Xb, ya, yb, wa, wb, ia, ib = train_test_split(X, y, w, np.arange(len(df)))
guess = Ridge().fit(Xa, ya, sample_weight=wa).predict(Xb)
print(mean_squared_error(yb, guess, sample_weight=wb), ib[:3])""",
        "guess",
    ),
    "a second split": Pasted(
        "df target",
        DIABETES
        + """import lightgbm as lgb
X_fit, X_val, y_fit, y_val = train_test_split(X_train, y_train, random_state=1)
booster = lgb.train(
    {"verbose": -1, "num_threads": 1},
    lgb.Dataset(X_fit, y_fit),
    valid_sets=[lgb.Dataset(X_val, y_val)],
    callbacks=[lgb.early_stopping(3, verbose=False)],
)
pred = booster.predict(X_test, num_iteration=booster.best_iteration)
lgb.plot_importance(booster)
pd.DataFrame({"pred": pred}).to_csv("submission.csv")""",
        "pred",
    ),
    "native xgboost": Pasted(
        "X y",
        SPLIT
        + """import xgboost as xgb
dtrain = xgb.DMatrix(X_train, label=y_train)
dtest = xgb.DMatrix(X_test, label=y_test)
params = {"objective": "multi:softprob", "num_class": len(np.unique(y)), "nthread": 1}
bst = xgb.train(params, dtrain, 4)
raw = bst.predict(dtest)
best = np.asarray([np.argmax(line) for line in raw])
print(precision_score(y_test, best, average="macro"))""",
        "best",
        "raw",
    ),
    "torch": Pasted(
        "X y",
        SPLIT
        + """import torch
torch.manual_seed(0)
scaler = StandardScaler().fit(X_train)
X_train, X_test = (torch.FloatTensor(scaler.transform(a)) for a in (X_train, X_test))
y_train, y_test = torch.LongTensor(y_train), torch.LongTensor(y_test)
net = torch.nn.Linear(X.shape[1], 3)
optimizer = torch.optim.Adam(net.parameters(), 0.05)
loss_fn, losses = torch.nn.CrossEntropyLoss(), []
for epoch in range(15):
    net.train()
    optimizer.zero_grad()
    loss = loss_fn(net(X_train), y_train)
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
net.eval()
with torch.no_grad():
    logits = net(X_test)
    _, predicted = torch.max(logits, 1)
    print(loss_fn(logits, y_test), (predicted == y_test).sum().item() / len(y_test))""",
        "predicted.numpy()",
    ),
    "numpy by hand": Pasted(
        "df target",
        DIABETES
        + """theta, A = np.zeros(11), np.c_[np.ones(len(X_train)), X_train]
for step in range(200):
    theta -= 0.5 * A.T @ (A @ theta - y_train) / len(A)
fitted = np.c_[np.ones(len(X_test)), X_test] @ theta""",
        "fitted",
    ),
    "row by row": Pasted(
        "X y",
        SPLIT
        + """def nearest(row):
    return y_train[np.argmin(((X_train - row) ** 2).sum(axis=1))]
answers = []
for row in X_test:
    answers.append(nearest(row))
right = 0
for truth, answer in zip(y_test, answers):
    if truth == answer:
        right += 1
print(right / len(y_test))""",
        "answers",
    ),
    "a logarithm, undone": Pasted(
        "df target",
        """X, y = df[["bmi", "s5"]], np.log1p(df.target)
"""
        + SPLIT
        + """log_pred = LinearRegression().fit(X_train, y_train).predict(X_test)
print(r2_score(y_test, log_pred))
print(mean_absolute_error(np.expm1(y_test), np.expm1(log_pred)))""",
        "np.expm1(log_pred)",
    ),
    "scored on logarithms": Pasted(
        "df target",
        DIABETES
        + """p = Ridge().fit(X_train, y_train).predict(X_test)
print(mean_squared_error(np.log(y_test), np.log(p)) ** 0.5)""",
        "p",
    ),
    "a search": Pasted(
        "cancer target",
        CANCER
        + """tree = DecisionTreeClassifier(random_state=0)
search = GridSearchCV(tree, {"max_depth": [1, 3]}, cv=2)
search.fit(X_train, y_train)
best = search.best_estimator_
ConfusionMatrixDisplay.from_estimator(best, X_test, y_test)
final = best.predict(X_test)
print(cross_val_score(best, X, y).mean())
best.fit(X, y)""",
        "final",
    ),
    "texts": Pasted(
        "texts stars",
        """from sklearn.feature_extraction.text import TfidfVectorizer
docs_train, docs_test, y_train, y_test = train_test_split(texts, stars)
vec = TfidfVectorizer()
clf = LogisticRegression().fit(vec.fit_transform(docs_train), y_train)
predicted = clf.predict(vec.transform(docs_test))
metrics.accuracy_score(y_test, predicted)""",
        "predicted",
    ),
    "sorted test rows": Pasted(
        "df target",
        """train, valid = train_test_split(df)
valid = valid.sort_values("bmi").reset_index(names="row")
line = LinearRegression().fit(train[["bmi"]], train.target)
curve = line.predict(valid[["bmi"]])
plt.plot(valid.bmi, curve)
print(r2_score(valid.target, curve))""",
        "pd.Series(curve, valid.row).sort_index()",
    ),
    "target means below the split": Pasted(
        "birds body_mass_g",
        """train, test = train_test_split(birds)
means = train.groupby("species").body_mass_g.mean()
test["expected"] = test.species.map(means)
print((test.expected - test.body_mass_g).abs().mean())""",
        "test.expected",
    ),
    "a blend": Pasted(
        "df target",
        DIABETES
        + """parts = []
for model in (Ridge(), Lasso()):
    parts.append(model.fit(X_train, y_train).predict(X_test))
y_pred = np.mean(parts, axis=0)""",
        "y_pred",
    ),
    "a stack by hand": Pasted(
        "df target",
        DIABETES
        + """first = Ridge().fit(X_train, y_train)
X_train["first"], X_test["first"] = first.predict(X_train), first.predict(X_test)
second = Lasso().fit(X_train, y_train).predict(X_test)""",
        "second",
    ),
    "two blocks": Pasted(
        "df target",
        DIABETES
        + """model = Ridge().fit(X_train, y_train)
y_pred = model.predict(X_test)
print(r2_score(y_test, y_pred))
model = Lasso().fit(X_train, y_train)
y_pred = model.predict(X_test)
print(r2_score(y_test, y_pred), model.score(X_test, y_test))""",
        "{'Ridge': Ridge().fit(X_train, y_train).predict(X_test), 'Lasso': y_pred}",
    ),
    "two blocks, unscored": Pasted(
        "df target",
        DIABETES
        + """weak = Ridge(9).fit(X_train, y_train).predict(X_test)
y_pred = Ridge(0.1).fit(X_train, y_train).predict(X_test)""",
        "{'Ridge (weak)': weak, 'Ridge (y_pred)': y_pred}",
    ),
    "a loop over models": Pasted(
        "X y",
        SPLIT
        + """models = {"tree": DecisionTreeClassifier(random_state=0), "svm": SVC()}
results = {}
for name, model in models.items():
    model.fit(X_train, y_train)
    y_pred = model.predict(X_test)
    results[name] = accuracy_score(y_test, y_pred)
print(pd.Series(results))""",
        "{name: model.predict(X_test) for name, model in models.items()}",
    ),
    "a loop over k": Pasted(
        "X y",
        SPLIT
        + """best, scores = 0, []
for k in (1, 9):
    knn = KNeighborsClassifier(k).fit(X_train, y_train)
    scores.append(knn.score(X_test, y_test))
    if scores[-1] > best:
        best = scores[-1]
plt.plot(scores)""",
        "{f'k={k}': KNeighborsClassifier(k).fit(X_train, y_train).predict(X_test) for k in (1, 9)}",
    ),
    "a loop through a function": Pasted(
        "df target",
        DIABETES
        + """def run(alpha):
    return Ridge(alpha).fit(X_train, y_train).predict(X_test)
for alpha in (0.1, 5):
    y_pred = run(alpha)""",
        "{f'alpha={a}': run(a) for a in (0.1, 5)}",
    ),
    "a dict": Pasted(
        "df target",
        DIABETES
        + """y_pred = {}
for model in (Ridge(), Lasso()):
    y_pred[str(model)] = model.fit(X_train, y_train).predict(X_test)
y_pred["mean"] = np.full(len(X_test), y_train.mean())""",
        "y_pred",
    ),
    "a dict at once": Pasted(
        "df target",
        DIABETES
        + """y_pred = {n: Ridge(n).fit(X_train, y_train).predict(X_test) for n in (1, 2)}""",
        "{str(n): p for n, p in y_pred.items()}",
    ),
    "expressions on the line": Pasted(
        """df[["bmi", "bp"]] np.log(df["target"])""",
        """Xa, Xb, ya, yb = train_test_split(df[["bmi", "bp"]], np.log(df["target"]))
p = Ridge().fit(Xa, ya).predict(Xb)""",
        "p",
    ),
}

RIDGE = "p = Ridge().fit(X_train, y_train).predict(X_test)\n"
PLAIN = Pasted("df target", DIABETES + RIDGE, "p")
TWO = Pasted(
    "df target",
    DIABETES
    + "y_pred = {str(m): m.fit(X_train, y_train).predict(X_test) for m in (Ridge(), Lasso())}",
    "y_pred",
)
LOG = 'X, y = df[["bmi"]], df.target\ny = np.log(df.target)\n' + SPLIT + RIDGE

SOFT = (
    'X, y = cancer.drop(columns="target"), cancer.target\n'
    + SPLIT
    + "lr = LogisticRegression().fit(X_train, y_train)\np = lr.predict_proba(X_test)[:, 1]\n"
)
CUT = 'np.where(p > 0.1, "malignant", "benign")'
BOTH = DIABETES + "a, b = Ridge().fit(X_train, y_train), Lasso().fit(X_train, y_train)\n"
BY_CLASS = "{'Ridge': a.predict(X_test), 'Lasso': b.predict(X_test)}"
CELLS |= {
    "a threshold in a frame of results": Pasted(
        "cancer target",
        SOFT
        + f"""f = pd.DataFrame({{"y": y_test, "p": p}})
f["pred"] = {CUT.replace("(p", "(f.p")}
print(f.describe(include="all"), f.head())
print(accuracy_score(f["y"], f["pred"]))""",
        "f.pred",
    ),
    "two models in a frame of results": Pasted(
        "df target",
        BOTH
        + """out = pd.DataFrame({"y": y_test, "a": a.predict(X_test), "b": b.predict(X_test)})
out["error"] = out.y - out.a
r2_score(out.y, out.a), r2_score(out.y, out.b)
print(out.corr())""",
        BY_CLASS,
    ),
    "a model that is only drawn": Pasted(
        "df target",
        BOTH + "a.score(X_test, y_test)\nPredictionErrorDisplay.from_estimator(b, X_test, y_test)",
        BY_CLASS,
    ),
}
