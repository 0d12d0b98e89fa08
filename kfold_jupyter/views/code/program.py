"""Put the sections together, with the loop that runs them."""

from sklearn.base import clone
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_validate

from ...scoring.score_table import ScoreTable
from .data import data_section
from .folds import splits_section
from .models import Models, models_section
from .scoring import scoring_section
from .script import Names, Script
from .source import bracketed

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
_TUNE = """
        if name in inner_folds:
            fitted.set_params(**inner_folds[name](train))"""


def sklearn_code(board: ScoreTable, names: Names) -> str:
    script = Script(board, names)
    sections = [data_section(script), splits_section(script)]
    models = models_section(script)
    sections += [models.text, scoring_section(script), _run(script, models)]
    header = [
        f"# Needs these as they were evaluated: {', '.join(script.expects)}.",
        *script.remarks,
    ]
    body = "\n\n".join(filter(None, sections))
    return "\n".join(header) + f"\n{script.source.preamble()}\n\n\n{body}\n"


def _run(script: Script, models: Models) -> str:
    source, weighted = script.source, script.data.weights is not None
    lines = [f"weight_keywords = {source.value(models.weight_keywords)}"] * weighted
    if models.inner_folds:
        lines.append(f"inner_folds = {bracketed('{', models.inner_folds, '}')}")
    if lines:
        source.name(clone)
        source.name(get_scorer)
        loop = _LOOP.format(
            rows=".iloc" * script.data.table.named,
            tune=_TUNE * bool(models.inner_folds),
            fit_weights=", **dict.fromkeys(weight_keywords[name], row_weights[train])" * weighted,
            test_weights=", sample_weight=row_weights[test]" * weighted,
        )
        lines.append(loop)
    else:
        source.name(cross_validate)
        lines.append(_CROSS_VALIDATE)
    metric = script.board.metric
    lines += ["# scikit-learn reports errors as negative numbers."] * metric.lower_is_better
    values = f"{'-' * metric.lower_is_better}np.array(found[{f'test_{metric.name}'!r}])"
    lines.append(f"scores = {{name: {values} for name, found in results.items()}}")
    return "\n".join([*lines, "print(pd.DataFrame(scores))"])
