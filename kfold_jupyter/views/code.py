"""Plain scikit-learn code that gives a result's fold scores."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics as sk
from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline

from ..analysis.metrics.adapters import accepts, is_replayable
from ..analysis.metrics.base import Metric
from ..analysis.scoreboard import Scoreboard
from ..engine.training import inner_k, tunes_by_folds
from ..problem import tidy
from ..problem.candidates import Candidate
from ..problem.coded_labels import LABEL_PARAMETERS
from ..problem.columns import Kind
from ..problem.estimators import home, last_step, walk, weight_parameter
from ..problem.folds import Structure
from ..problem.options import is_whole
from ..problem.table import is_name
from .source import Source, UnwritableError, bracketed

_MOST_LITERAL_ROWS = 20_000
_TIME_SPLITS = '''\
def time_splits(times, k, gap):
    """Test on k blocks of the later half of the distinct times, and train on the past."""
    rank = np.unique(times, return_inverse=True)[1]
    blocks = np.array_split(np.arange((rank.max() + 1) // 2, rank.max() + 1), k)
    return [(np.flatnonzero(rank < b[0] - gap), np.flatnonzero(np.isin(rank, b))) for b in blocks]
'''
_CROSS_VALIDATE = """\
results = {
    name: cross_validate(model, features, target, cv=splits, scoring=scoring)
    for name, model in models.items()
}"""
_LOOP = """\
results = {{name: {{f"test_{{metric}}": [] for metric in scoring}} for name in models}}
for name, model in models.items():
    for train, test in splits:
        fitted = clone(model){tune}
        fitted.fit(features{rows}[train], target[train]{fit_weights})
        for metric, scorer in scoring.items():
            score = get_scorer(scorer)(fitted, features{rows}[test], target[test]{test_weights})
            results[name][f"test_{{metric}}"].append(score)"""


@dataclass(frozen=True)
class Names:
    """What the data and a separate target are called in the user's program."""

    data: str = "X"
    target: str = "y"


def sklearn_code(board: Scoreboard, names: Names) -> str:
    return _Writer(board, names).write()


class _Writer:
    def __init__(self, board: Scoreboard, names: Names) -> None:
        self.board, self.names, self.source = board, names, Source()
        self.data, self.options = board.data, board.problem.options
        self.candidates = board.problem.candidates
        self.coded = any(candidate.coded for candidate in self.candidates)
        self.expects = [names.data]
        self.remarks: list[str] = []
        wanted = {name for candidate in self.candidates for name in candidate.columns}
        self.columns = [name for name in self.data.table.names if name in wanted]
        self.keep = "[keep]" if len(self.data) < len(self.data.given) else ""

    def write(self) -> str:
        sections = [self._data(), self._splits(), self._models(), self._scoring(), self._run()]
        header = [f"# Needs, as they were evaluated: {', '.join(self.expects)}.", *self.remarks]
        body = "\n\n".join(filter(None, sections))
        return "\n".join(header) + f"\n{self.source.preamble()}\n\n\n{body}\n"

    def _data(self) -> str:
        data, table, target = self.data, self.data.given, self.data.target
        by_name = data.left_out.get(target.name) == "target"
        lines = [f"table = {self.names.data}"]
        if table.named and not table.was_frame:
            lines = [f"table = {self.source.name(tidy.as_frame)}({self.names.data})"]
            lines += [f"table.columns = {self.source.value(table.names)}"] * table.single
        elif data.is_sparse:
            lines[0] += ".tocsr()"
        column = self._vector(target.name if by_name else [], self.names.target)
        if target.classes is not None and target.classes.dtype == object:
            lines.append(f"target = {self.source.name(tidy.as_text)}({column})")
            test = f"np.isin(target, {self.source.value(target.classes.tolist())})"
        else:
            settings = target.notation.settings if target.notation else None
            read = f"pd.to_numeric({column}).to_numpy(dtype=float, na_value=np.nan)"
            lines.append(
                f"target = {read if settings is None else self._read(tidy.as_number, column, settings)}"
            )
            test = "~np.isnan(target)"
        if self.keep:
            lines += [
                f"keep = {test}  # Rows without a target are left out.",
                "target = target[keep]",
            ]
        if self.coded:
            lines.append("target = np.unique(target, return_inverse=True)[1]")
        elif target.classes is not None and target.classes.dtype != object:
            lines.append(
                f"target = target.astype({'bool' if target.classes.dtype == bool else 'int'})"
            )
        lines += self._sides()
        columns = "" if table.named is False else f"[{self.source.value(self.columns)}]"
        if not table.named and any(candidate.pairwise for candidate in self.candidates):
            columns = "[:, keep]" * bool(self.keep)
        lines.append(f"features = table{self.keep}{columns}")
        return "\n".join(lines)

    def _vector(self, given: Any, variable: str) -> str:
        table = self.data.given
        if not is_name(given, table):
            self.expects.append(variable)
            return f"pd.Series(np.ravel({variable}))"
        if not table.named:
            return f"pd.Series(table[:, {given}])"
        if not table.matches(given):
            return f"pd.Series(table.index.get_level_values({given!r}))"
        return f"table[{self.source.value(table.matches(given)[0])}]"

    def _read(self, reader: Any, column: str, settings: dict[str, Any]) -> str:
        extra = "".join(f", {name}={value!r}" for name, value in settings.items())
        return f"{self.source.name(reader)}({column}{extra})"

    def _sides(self) -> list[str]:
        lines = []
        for role, variable in (("groups", "groups"), ("time", "times"), ("weights", "weights")):
            given = getattr(self.options, role)
            if given is None or (role == "groups" and self.data.groups_by_duplicates):
                continue
            column, read = self._vector(given, variable), self.data.sides.get(role)
            if read is None:
                text = f"pd.factorize({column}, sort=True)[0]"
            else:
                reader = {Kind.NUMBER: tidy.as_number, Kind.DATE: tidy.as_date}.get(
                    read.kind, tidy.as_text
                )
                text = self._read(reader, column, read.notation.settings)
            lines.append(f"row_{variable} = {text}{self.keep}")
        return lines

    def _splits(self) -> str:
        splits, data = self.board.splits, self.data
        if splits.cutoffs is not None:
            return f"\n{_TIME_SPLITS}\n\nsplits = time_splits(row_times, {splits.k}, {self.options.gap})"
        if splits.splitter is not None and not data.groups_by_duplicates:
            with suppress(UnwritableError):
                groups = ", row_groups" * (data.groups is not None)
                splitter = self.source.value(splits.splitter)
                return f"splitter = {splitter}\nsplits = list(splitter.split(features, target{groups}))"
        if (
            len(splits.tested) > _MOST_LITERAL_ROWS
            or sum(map(len, splits.trains.values())) > 10 * _MOST_LITERAL_ROWS
        ):
            self.expects.append("splits (the result's)")
            if not self.keep:
                return ""
            return "splits = [[(np.cumsum(keep) - 1)[rows] for rows in pair] for pair in splits]"
        folds = range(len(splits))
        if splits.trains:
            pairs = [(splits.train(fold), splits.test(fold)) for fold in folds]
            return f"splits = {self.source.value(pairs)}"
        return (
            f"tests = {self.source.value([splits.test(fold) for fold in folds])}\n"
            "splits = [(np.setdiff1d(np.arange(len(target)), test), test) for test in tests]"
        )

    def _models(self) -> str:
        entries = []
        for candidate in self.candidates:
            try:
                entries.append(f"{candidate.name!r}: {self._model(candidate)}")
            except UnwritableError as error:
                self.remarks.append(
                    f"# {candidate.name!r} is user code that cannot be written out "
                    f"({str(error)!r}). Add it to `models` yourself."
                )
        return f"models = {bracketed('{', entries, '}')}"

    def _model(self, candidate: Candidate) -> str:
        if candidate.is_function:
            raise UnwritableError("a function or a cell of training code")
        parts = list(walk(candidate.model))
        if self.coded and any(n in LABEL_PARAMETERS and isinstance(v, dict) for n, v in parts):
            raise UnwritableError("class weights by label, where the labels must be coded")
        return self.source.value(self._estimator(candidate))

    def _estimator(self, candidate: Candidate) -> Any:
        model, front = candidate.model, candidate.front(self.data)
        as_it_is = (
            self.data.table.named
            and candidate.columns == self.columns
            and candidate.form in ("frame", "array")
            and all(isinstance(name, str) for name in self.columns)
            and (candidate.form == "frame" or home(last_step(model)) == "sklearn")
        )
        if candidate.pairwise or not front or (as_it_is and not candidate.preparation):
            return model
        return Pipeline([*front, ("model", model)])

    def _scoring(self) -> str:
        entries = []
        for metric in self.board.asked:
            try:
                entries.append(f"{metric.name!r}: {self._scorer(metric)}")
            except UnwritableError:
                self.remarks.append(
                    f"# The metric {metric.name!r} has no scikit-learn scorer that can be written "
                    "out. Add it to `scoring` yourself."
                )
        return f"scoring = {bracketed('{', entries, '}')}"

    def _scorer(self, metric: Metric) -> str:
        target, name = self.data.target, metric.scorer
        labels = np.arange(target.n_classes)
        labels = labels if self.coded else target.labels(labels)
        if metric.name == "specificity" and name is None and target.positive is not None:
            return self.source.call(
                sk.make_scorer, sk.recall_score, pos_label=labels[1 - target.positive]
            )
        if name is None:
            raise UnwritableError(metric.name)
        scorer = sk.get_scorer(name) if isinstance(name, str) else name
        if not is_replayable(scorer):
            raise UnwritableError(metric.name)
        function, settings = scorer._score_func, dict(scorer._kwargs)
        responses = scorer._response_method
        if target.positive is None and isinstance(name, str):
            if name != "average_precision":
                by_class = {"roc_auc": "roc_auc_ovr"} | {
                    n: f"{n}_macro" for n in ("f1", "precision", "recall")
                }
                return repr(by_class.get(name, name))
            responses = "predict_proba"
        elif (
            target.positive is not None
            and accepts(function, "pos_label")
            and settings.get("average", "binary") == "binary"
        ):
            settings.setdefault("pos_label", labels[target.positive])
        elif isinstance(name, str):
            return repr(name)
        if responses != "predict":
            settings["response_method"] = responses
        if metric.lower_is_better:
            settings["greater_is_better"] = False
        return self.source.call(sk.make_scorer, function, **settings)

    def _run(self) -> str:
        weighted, tuners = self.data.weights is not None, self._inner_folds()
        lines = [_CROSS_VALIDATE]
        if not (weighted or tuners):
            self.source.name(model_selection.cross_validate)
        else:
            self.source.name(clone)
            self.source.name(sk.get_scorer)
            keywords = {
                c.name: [key] if (key := weight_parameter(self._estimator(c))) else []
                for c in self.candidates
                if not c.is_function
            }
            lines = [f"weight_keywords = {self.source.value(keywords)}"] * weighted
            lines += [f"inner_folds = {bracketed('{', tuners, '}')}"] * bool(tuners)
            loop = _LOOP.format(
                rows=".iloc" * self.data.table.named,
                tune="\n        if name in inner_folds:\n            fitted.set_params(**inner_folds[name](train))"
                * bool(tuners),
                fit_weights=", **dict.fromkeys(weight_keywords[name], row_weights[train])"
                * weighted,
                test_weights=", sample_weight=row_weights[test]" * weighted,
            )
            lines.append(loop)
        metric = self.board.metric
        sign = "-" * metric.lower_is_better
        lines += ["# scikit-learn reports errors as negative numbers."] * metric.lower_is_better
        key = repr(f"test_{metric.name}")
        lines.append(
            f"scores = {{name: {sign}np.array(found[{key}]) for name, found in results.items()}}"
        )
        return "\n".join([*lines, "print(pd.DataFrame(scores))"])

    def _inner_folds(self) -> list[str]:
        """For each search under groups or time, a function from training rows to its folds."""
        data, entries = self.data, []
        if (data.groups is None and data.times is None) or data.groups_by_duplicates:
            return []
        smallest = Structure.of(data).take(self.board.splits.train(0))
        for candidate in self.candidates:
            if candidate.is_function or not tunes_by_folds(tuner := last_step(candidate.model)):
                continue
            splitter, step, path = tuner.cv, self._estimator(candidate), ""
            while isinstance(step, Pipeline):
                path, step = f"{path}{step.steps[-1][0]}__", step.steps[-1][1]
            if splitter is None or is_whole(splitter):
                k = inner_k(tuner, smallest)
                folds = f"time_splits(row_times[rows], {k}, {self.options.gap})"
                kind = "StratifiedGroupKFold" if is_classifier(tuner) else "GroupKFold"
                splitter = getattr(model_selection, kind)(
                    k, shuffle=True, random_state=self.options.seed
                )
            elif data.groups is None or "Group" not in type(splitter).__name__:
                continue
            if data.groups is not None:
                folds = f"list({self.source.value(splitter)}.split(rows, target[rows], row_groups[rows]))"
            entries.append(f"{candidate.name!r}: lambda rows: {{{path + 'cv'!r}: {folds}}}")
        return entries
