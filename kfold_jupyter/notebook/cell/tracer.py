"""Run a cell on one fold: skip what scores, draws or saves, and note what it predicts."""

import ast
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from ...common.closures import is_own_function, names_in, variables_of
from ...models.introspect import package_of
from ...models.prefitted import FITS
from . import syntax
from .lineage import Lineage, Trace, is_network
from .records import Y_PRED, Record, Records
from .scope import Scope
from .steps import TRACER, Program, Step
from .truths import Truths
from .withheld import Cause, Reason, TouchedError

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
        self._line = 0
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
            raise Cause(touched.source.reason, self._line, touched.source.name).error() from None
        finally:
            if self.scope.refusal:  # Even if the cell caught it.
                raise self.scope.refusal from None

    def predictions(self) -> list[Record]:
        """Refuses if some model's prediction could not be had."""
        chosen = self.records.chosen()
        owners = {None}.union(*(record.trace.owners for record in chosen))
        causes = [cause for owner, cause in self._unseen if owner not in owners]
        if not chosen:
            skipped = self.scope.skipped
            causes += [skipped[Y_PRED]] if Y_PRED in skipped else []
            causes += [
                cause for cause in self._causes if cause.reason in (Reason.WHOLE, Reason.DERIVED)
            ]
        if causes:
            raise causes[0].error()
        return chosen

    def enter(self, number: int) -> bool:
        """Whether a statement is to run."""
        step = self._program.steps[number]
        self._line = step.node.lineno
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
        if truths and not is_output:
            truths.note_scores(self.records)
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
        for name in sorted(step.mentions & scope.skipped.keys() - scope.keys()):
            return scope.skipped[name]
        for name in () if self.is_above_split else sorted(step.uses_rows & self.whole.keys()):
            return Cause(self.whole[name], line, repr(name))
        predicting = self._lineage.predicting(step.calls)
        for name in (step.uses & self._labelled).difference(*map(syntax.mentions, predicting)):
            return Cause(Reason.TARGET, line, f"in {name!r}")
        return None

    def _uses_plotting(self, step: Step) -> bool:
        """A function of the user's that draws is skipped only if its result is not wanted."""
        values = [self.scope.get(name) for name in step.mentions - step.behind]
        if isinstance(step.node, ast.Expr):
            values += [v for each in self._functions(step) for v in variables_of(each).values()]
        packages = (v.__name__ if isinstance(v, ModuleType) else package_of(v) for v in values)
        return any(package.partition(".")[0] in _PLOTTING for package in packages)

    def _note_unseen(self, step: Step, cause: Cause | None, truths: Truths) -> None:
        """Each model that a skipped statement would have tested must be scored somewhere else."""
        lineage, hidden = self._lineage, Cause(Reason.HIDDEN, step.node.lineno)
        if cause is None or cause.reason is not Reason.OUTPUT:
            for call in lineage.predicting(syntax.calls(step.node), or_scoring=True):
                lost = [self.scope.skipped.get(name) for name in sorted(syntax.mentions(call))]
                lost += [truths.cause if truths.touch(call.func) else cause, hidden]
                self._unseen.append((lineage.owner_of(call), next(filter(None, lost))))
        words = {word for each in self._functions(step) for word in names_in(each.__code__)}
        if truths and any(syntax.PREDICTS.fullmatch(word) or word == "score" for word in words):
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
        elif any("step" in names_in(each.__code__) for each in self._functions(step)):
            changed |= {*self._models(step)}  # That function is what trains them.
        for name in step.writes_within | changed:
            if not isinstance(self.scope.get(name), ModuleType | type):
                self.scope.pop(name, None)
                self.scope.skipped[name] = cause

    def _functions(self, step: Step) -> Iterator[FunctionType]:
        return filter(is_own_function, map(self.scope.get, step.mentions))  # type: ignore[arg-type]

    def _models(self, step: Step) -> Iterator[str]:
        for name in step.mentions:
            value = self.scope.get(name)
            if is_network(value) or (hasattr(value, "predict") and not isinstance(value, type)):
                yield name
