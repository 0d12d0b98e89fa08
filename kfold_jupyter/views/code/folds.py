"""The lines that make `splits`, and the folds inside models."""

from contextlib import suppress
from textwrap import indent

from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from ...folds.inner import inner_folds
from ...folds.make import deal_groups
from ...folds.timed import new_group_time_splits, splits_over_times, time_splits
from ...models.inner_folds import inner_needs, set_inner_folds, splitter_parameters
from ...models.plan import FitPlan
from .data import groups_as_numbers
from .script import MOST_LITERAL_ROWS, Script
from .source import UnwritableError, Verbatim


def splits_section(script: Script) -> str:
    splits, data, source = script.board.splits, script.data, script.source
    if splits.cutoffs is not None:
        times, sizes = Verbatim("row_times"), (splits.k, script.options.gap)
        if data.groups is None:
            return f"splits = {source.call(time_splits, times, *sizes)}"
        if not data.groups_by_duplicates:
            call = source.call(new_group_time_splits, times, Verbatim("row_groups"), *sizes)
            return f"splits = {call}"
    if splits.splitter is not None and not data.groups_by_duplicates:
        with suppress(UnwritableError):
            line = f"splitter = {source.value(splits.splitter)}"
            groups = "" if data.groups is None else ", row_groups"
            call = f"list(splitter.split(features, target{groups}))"
            if splits.over_times:
                call = f"{source.name(splits_over_times)}(splitter, table, target, row_times)"
            return f"{line}\nsplits = {call}"
    folds = range(len(splits))
    if len(splits.tested) + (sum(splits.n_train) if splits.trains else 0) > MOST_LITERAL_ROWS:
        if lines := _own_group_folds(script):
            return "\n".join(lines)
        known = script.names.of(script.options.cv)
        if known and isinstance(script.options.cv, list) and not script.keep:
            return f"splits = {script.variable(known, '')}"
        script.variable("", "splits (set it to the result's .splits)")
        renumber = "splits = [[(np.cumsum(keep) - 1)[rows] for rows in pair] for pair in splits]"
        return renumber if script.keep else ""
    if splits.trains:
        return f"splits = {source.value([(splits.train(f), splits.test(f)) for f in folds])}"
    return (
        f"tests = {source.value([splits.test(fold) for fold in folds])}\n"
        "splits = [(np.setdiff1d(np.arange(len(target)), test), test) for test in tests]"
    )


def _own_group_folds(script: Script) -> list[str]:
    """Grouped folds that no one splitter gives: repeated ones, or those of very many groups."""
    splits, options, source = script.board.splits, script.options, script.source
    if script.data.groups is None or options.cv is not None or options.time is not None:
        return []
    groups, generator = Verbatim("row_groups"), Verbatim("generator")
    if splits.n_dealt == splits.repeats:
        classes = Verbatim("target") if splits.stratified else None
        tests = source.call(deal_groups, groups, classes, splits.k, generator)
        pairs = f"(np.delete(np.arange(len(target)), test), test) for test in {tests}"
    elif not splits.n_dealt and options.k != "loo":
        kind = StratifiedGroupKFold if splits.stratified else GroupKFold
        splitter = source.call(kind, splits.k, shuffle=options.shuffle, random_state=generator)
        pairs = f"{splitter}.split(target, target, row_groups)"
    else:
        return []
    return [
        *groups_as_numbers(script),
        f"generator = np.random.RandomState({options.seed})"
        if options.shuffle
        else "generator = None",
        "splits = []",
        f"for _ in range({splits.repeats}):",
        indent(f"splits.extend({pairs})", "    "),
    ]


def inner_folds_lines(script: Script, plans: list[FitPlan]) -> tuple[list[str], list[str]]:
    """The lines before the loop, and those that set the folds of `fitted` for the rows `train`."""
    data, source, options = script.data, script.source, script.options
    classify = bool(data.target.n_classes)
    rows = {
        "y": Verbatim("target[train]"),
        "groups": None if data.groups is None else Verbatim("row_groups[train]"),
        "times": None if data.times is None else Verbatim("row_times[train]"),
        "seed": options.seed,
        "gap": options.gap,
    }
    found = {plan.name: splitter_parameters(plan.estimator(reads=False)) for plan in plans}
    setup, lines = groups_as_numbers(script), []
    if nested := [name for name, parts in found.items() if parts is None]:
        call = source.call(set_inner_folds, Verbatim("fitted"), classify=classify, **rows)
        lines += [f"if name in {nested!r}:", indent(call, "    ")]
    needs = {
        name: {key: inner_needs(part, classify) for key, part in parts.items()}
        for name, parts in found.items()
        if parts is not None
    }
    if needs:
        setup += ["# For each inner splitter: (stratify, test every row once)."]
        setup += [f"inner_splitters = {source.value(needs)}"]
        flags = {name: Verbatim(name) for name in ("stratify", "partition")}
        call = source.call(inner_folds, Verbatim("fitted.get_params()[key]"), **rows, **flags)
        lines += [
            "for key, (stratify, partition) in inner_splitters.get(name, {}).items():",
            indent(f"folds = {call}\nfitted.set_params(**{{key: folds}})", "    "),
        ]
    return setup, lines
