"""What one use of the magic does."""

import argparse
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from IPython.display import display

from ...api.progress import drive
from ...api.result import Result
from ...common.errors import InputError, suggest
from ...data.table import Table
from ...metrics.choice import read_metrics
from ...models.spec import ModelSpec, read_models
from ...problem.options import Options
from ...views.names import Names
from .. import reruns
from ..cell.models import cell_models, looks_like_a_body, refuse_fitted_models
from ..cell.source import Cell
from ..cell.training_code import TrainingCode, is_training_code
from ..settings import Settings
from .arguments import (
    column_or_variable,
    read_data,
    read_names,
    read_options,
    refuse_swapped,
    variable,
)
from .flags import READS, commas, parse
from .help import help_text

TRAINING_CODE = "training code"


class Interrupted(KeyboardInterrupt):
    """Fails the cell in one line, so that Run All does not go on with a partial result."""

    def _render_traceback_(self) -> list[str]:
        return [f"KeyboardInterrupt: {self}"]


def run_command(shell: Any, line: str, body: str, local: dict[str, Any]) -> None:
    """Evaluate the cell, show a panel or a plain report, and store the result."""
    arguments = parse(line)
    if arguments.help:
        print(help_text())
        return
    if not body and not arguments.output:
        _refuse_lost_body(shell)
    settings = _read_settings(shell, arguments, body, local)
    plain = arguments.static or arguments.quiet or type(shell).__name__.startswith("Terminal")
    if settings.target is None and (plain or arguments.output or settings.body):
        raise InputError("Name the table and its target, as in %%kfold penguins species.")

    def store(result: Result | None) -> None:
        if arguments.output:
            shell.user_ns[arguments.output] = result

    try:
        if plain:
            store(_run_plainly(settings, arguments.quiet))
        else:
            from ..panel.panel import Panel

            store(Panel(settings).start(show=True))
    except KeyboardInterrupt as interrupt:
        if not hasattr(interrupt, "result"):
            raise
        store(interrupt.result)
        raise Interrupted("The run was stopped. The finished folds are kept.") from None


def _refuse_lost_body(shell: Any) -> None:
    """With one %, the lines below would run by themselves, and the catalog's models be scored."""
    first, _, rest = reruns.running_text().lstrip().partition("\n")
    if not first.startswith("%kfold") or "%kfold" in rest:
        return
    cell = Cell.read(rest, shell)
    with suppress(SyntaxError):
        if looks_like_a_body(cell, shell.user_ns):
            raise InputError(
                "%kfold with one % takes no notice of the lines below it. Write %%kfold to "
                "cross-validate them, or move them to another cell."
            )


def _run_plainly(settings: Settings, quiet: bool) -> Result:
    evaluation = settings.evaluation()
    try:
        result = evaluation.finish(partial(drive, silent=quiet))
    except KeyboardInterrupt:
        if not quiet:
            display(evaluation.result())
        raise
    if not quiet:
        display(result)
    return result


def _read_settings(
    shell: Any, arguments: argparse.Namespace, body: str, local: dict[str, Any]
) -> Settings:
    """Turn the line and the body into the data, the options and the models."""
    namespace = ChainMap(local, shell.user_ns)
    cell = Cell.read(body, shell)
    names = [*arguments.names, None, None]
    training = is_training_code(cell, namespace)
    specs: list[ModelSpec] = []
    # The body runs first: it may define the metric or the splitter that the line names.
    if cell.statements and not training:
        specs = cell_models(cell, shell.user_ns, local)
        refuse_fitted_models(specs, commas(arguments.allow))
    refuse_swapped(names[0], names[1], namespace)
    table = None if names[0] is None else read_data(names[0], namespace)
    target = (
        None
        if table is None or names[1] is None
        else column_or_variable(names[1], table, namespace)
    )
    options = read_options(arguments, table, namespace)
    if training:
        specs = [_training_spec(cell, arguments, namespace, table, options)]
    specs += [each for name in commas(arguments.model) for each in read_models(name)]
    specs = read_models(specs) if specs else []
    known = [spec.name for spec in specs]
    for name in set(arguments.skip) - set(known):
        raise InputError(
            f"--skip {name!r} is not one of the cell's models. {suggest(name, known, 'models')}"
        )
    known_as = Names() if table is None else read_names(arguments, table, options, namespace)
    metrics = zip(read_metrics(options.metric), commas(arguments.metric or []), strict=False)
    kept = (*READS, "output")
    spoken = {name: text for name in kept if (text := getattr(arguments, name)) is not None}
    return Settings.first(
        table,
        target,
        options,
        specs,
        replace(known_as, metrics=tuple((metric.name, word) for metric, word in metrics)),
        skipped=arguments.skip,
        spoken=spoken | {"allow": arguments.allow, "model": commas(arguments.model)},
        body=body if cell.statements else "",
    )


def _training_spec(
    cell: Cell,
    arguments: argparse.Namespace,
    namespace: Mapping[str, Any],
    table: Table | None,
    options: Options,
) -> ModelSpec:
    allowed = {name: variable(name, namespace) for name in commas(arguments.allow)}
    code = TrainingCode.read(
        cell, namespace, allowed, len(table or ()), options.seed, arguments.quiet
    )
    code.run_magics(dict(namespace))
    for notice in () if arguments.quiet else code.notices:
        print(notice)
    return ModelSpec(TRAINING_CODE, code)
