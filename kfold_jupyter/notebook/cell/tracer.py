"""Run a cell on one fold: skip what scores, draws or saves, and note what it predicts."""

import ast
import re
from collections.abc import Iterator
from os import PathLike
from types import FunctionType, ModuleType
from typing import Any

from ...common.closures import is_own_function, names_in, variables_of
from ...models.introspect import package_of
from ...models.prefitted import FITS
from . import syntax
from .lineage import Lineage, Trace, is_network
from .records import Y_PRED, Record, Records
from .scope import Scope
from .scorings import scores_what_was_skipped
from .steps import TRACER, Program, Step
from .truths import Truths
from .withheld import Cause, Reason, TouchedError

_TRAINS = re.compile(r"(partial_)?fit|step|set_params|load_state_dict")
_PLOTTING = ("matplotlib", "seaborn", "plotly", "altair", "bokeh", "yellowbrick", "shap", "pylab")


class Tracer:
    def __init__(self, program: Program, scope: Scope, n_train: int, n_test: int) -> None:
        self._program, self.scope = program, scope
        self._lineage = Lineage(scope, n_train, n_test)
        self.records = Records(scope, self._lineage)
        self.whole: dict[str, Reason] = {}  # Variables that hold, or come from, all the rows.
        self.is_above_split = False
        self.lines_skipped: dict[int, str] = {}
        self._labelled: set[str] = set()  # Test features that were made without their labels.
        self._unseen: list[tuple[Any, Cause]] = []  # Models that predict in skipped statements.
        self._causes: list[Cause] = []
        self._step: Step  # The latest to be entered.
        scope[TRACER] = self

    def start(self, train: dict[str, Any], test: dict[str, Any], learnt: set[str]) -> None:
        """Bind the two sides of the fold. `learnt` names what holds the training targets."""
        self.scope |= train | test
        self._lineage.traces |= {name: Trace(learnt=name in learnt) for name in train}
        self._lineage.traces |= dict.fromkeys(test, Trace(tested=True))
        self._lineage.index = next((v.index for v in test.values() if hasattr(v, "iloc")), None)
        self._forget({*train, *test})

    def run(self, place: int) -> None:
        """Run one top-level statement."""
        try:
            exec(self._program.blocks[place], self.scope)
        except TouchedError as touched:
            step = self._step
            cause = Cause(touched.source.reason, step.node.lineno, touched.source.name)
            is_whole = step.node is step.cell.statements[place] and not step.is_header
            if self.is_above_split or not is_whole:
                raise cause.error() from None
            self._note_unseen(step, cause, Truths(step, self.scope, self._lineage), True)
            self._skip(step, cause)
        finally:
            if self.scope.refusal:  # Even if the cell caught it.
                raise self.scope.refusal from None

    def predictions(self) -> list[Record]:
        """Refuses if some model's prediction could not be had."""
        chosen = self.records.chosen()
        owners = {None}.union(*(record.trace.owners for record in chosen))
        causes = [self.scope.skipped[Y_PRED]] if Y_PRED in self.scope.skipped else []
        if not self.records.are_listed:
            causes += [cause for owner, cause in self._unseen if owner not in owners]
            causes += self.records.lost
        if not chosen:
            causes += [
                cause for cause in self._causes if cause.reason in (Reason.WHOLE, Reason.DERIVED)
            ]
        if causes:
            raise causes[0].error()
        return chosen

    def enter(self, number: int) -> bool:
        """Whether a statement is to run."""
        step = self._step = self._program.steps[number]
        truths, cause = Truths(step, self.scope, self._lineage), self._obstacle(step)
        if not (truths or cause):
            if step.is_header:
                self.leave(number)
            return True
        if cause is None and (call := truths.unlabelled()):
            self.scope |= dict.fromkeys(step.writes, self.scope.evaluate(call))
            self.leave(number)
            self._labelled |= step.writes
            return False
        is_output = cause is not None and cause.reason is Reason.OUTPUT
        if truths:
            truths.note_scores(self.records, is_output)
        if not is_output and (lost := scores_what_was_skipped(step, self.scope)):
            self.records.lost.append(lost)
        if cause is None and truths.tabulate():
            self._note_unseen(step, None, truths)
            self._lineage.follow(step)
            self._forget(step.writes)
            return False
        if cause is None and truths.rebind():
            self._forget(step.writes)
            return False
        self._note_unseen(step, cause, truths)
        self._skip(step, cause or truths.cause)
        return False

    def leave(self, number: int) -> None:
        step = self._program.steps[number]
        self.records.follow(step, self._lineage.follow(step))
        self._forget(step.writes)

    def _forget(self, names: set[str]) -> None:
        for name in names:
            self.scope.skipped.pop(name, None)
            self.whole.pop(name, None)
        self._labelled -= names

    def _obstacle(self, step: Step) -> Cause | None:
        """Why a statement cannot run, apart from the held-out targets."""
        scope, line = self.scope, step.node.lineno
        # Above the split, the table's targets are made up, and would only mislead.
        misleads = (
            self.is_above_split and syntax.only_shows(step.node) and step.uses & {*self.whole}
        )
        if step.draws or step.saves or misleads or self._uses_plotting(step):
            return Cause(Reason.OUTPUT, line)
        if not self.is_above_split and self._reloads(step):
            return Cause(Reason.RELOADED, line)
        for name in sorted(step.mentions & scope.skipped.keys() - scope.keys()):
            return scope.skipped[name]
        for name in () if self.is_above_split else sorted(step.uses_rows & self.whole.keys()):
            return Cause(self.whole[name], line, repr(name))
        predicting = self._lineage.predicting(step.calls)
        for name in (step.uses & self._labelled).difference(*map(syntax.mentions, predicting)):
            return Cause(Reason.TARGET, line, f"in {name!r}")
        return None

    def _reloads(self, step: Step) -> bool:
        shared = step.loaded_files & self._program.saved_files
        return any(
            isinstance(self.scope.get(word), str | PathLike) or re.fullmatch(r"'.{3,}'", word)
            for word in shared
        )

    def _uses_plotting(self, step: Step) -> bool:
        """A function of the user's that draws is skipped only if its result is not wanted."""
        values = [self.scope.get(name) for name in step.mentions - step.behind]
        if isinstance(step.node, ast.Expr):
            values += [v for each in self._functions(step) for v in variables_of(each).values()]
        packages = (v.__name__ if isinstance(v, ModuleType) else package_of(v) for v in values)
        return any(package.partition(".")[0] in _PLOTTING for package in packages)

    def _note_unseen(
        self, step: Step, cause: Cause | None, truths: Truths, touched: bool = False
    ) -> None:
        """Each model that a skipped statement would have tested must be scored somewhere else."""
        lineage, hidden = self._lineage, Cause(Reason.HIDDEN, step.node.lineno)
        cause = None if cause and cause.reason is Reason.OUTPUT else cause
        for call in lineage.predicting(syntax.calls(step.node), or_scoring=True):
            lost = [self.scope.skipped.get(name) for name in sorted(syntax.mentions(call))]
            lost += [truths.cause if truths.touch(call.func) else cause, hidden]
            self._unseen.append((lineage.owner_of(call), next(filter(None, lost))))
        words = self._words_behind(step)
        predicts = any(syntax.PREDICTS.fullmatch(word) or word == "score" for word in words)
        if predicts and (truths or touched):
            owners = [lineage.owner_for(self.scope[name], name) for name in self._models(step)]
            if not owners or any(map(FITS.fullmatch, words)):
                owners = [object()]
            self._unseen += [(owner, hidden) for owner in owners]

    def _skip(self, step: Step, cause: Cause) -> None:
        node = step.node
        self.lines_skipped.setdefault(node.lineno, syntax.quoted(node))
        self._causes.append(cause)
        changed = syntax.changed(node)
        if cause.reason is Reason.OUTPUT:  # Drawing or saving a model leaves it as it is.
            changed = {name for name in changed if isinstance(self.scope.get(name), list | dict)}
        elif any(isinstance(each, ast.Break) for each in syntax.running(node)):
            raise cause.error()  # Without it, training would go on for longer.
        words, models = self._words_behind(step), list(self._models(step))
        if any(_TRAINS.fullmatch(word) for word in words):
            changed.update(models)
        elif "eval" in words and "train" not in words:  # Later lines may count on that mode.
            for network in filter(is_network, map(self.scope.get, models)):
                network.eval()  # type: ignore[union-attr]
        for name in step.writes_within | changed:
            if not isinstance(self.scope.get(name), ModuleType | type):
                self.scope.pop(name, None)
                self.scope.skipped[name] = cause

    def _functions(self, step: Step) -> Iterator[FunctionType]:
        return filter(is_own_function, map(self.scope.get, step.mentions))  # type: ignore[arg-type]

    def _words_behind(self, step: Step) -> set[str]:
        return {word for each in self._functions(step) for word in names_in(each.__code__)}

    def _models(self, step: Step) -> Iterator[str]:
        for name in step.mentions:
            value = self.scope.get(name)
            if is_network(value) or (hasattr(value, "predict") and not isinstance(value, type)):
                yield name
