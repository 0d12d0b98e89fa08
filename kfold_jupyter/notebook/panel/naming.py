"""What the notebook calls the objects that were passed to `panel`."""

from typing import Any

from ...metrics.choice import read_metrics
from ...problem.options import Options
from ...views.names import Names, name_in
from ..magic.arguments import Namespace
from ..settings import OF_THE_ROWS


def names_of(scope: Namespace, X: Any, y: Any, options: Options) -> Names:
    things = [getattr(options, name) for name in OF_THE_ROWS]
    things += [part for each in things if isinstance(each, list) for part in each[:10]]
    others = [(thing, name_in(scope, thing)) for thing in things if _is_object(thing)]
    given = options.metric if isinstance(options.metric, list | tuple) else [options.metric]
    pairs = zip(read_metrics(options.metric), given, strict=False)
    metrics = [(metric.name, name_in(scope, thing)) for metric, thing in pairs if callable(thing)]
    data, target = (name_in(scope, thing) if _is_object(thing) else "" for thing in (X, y))
    return Names(data, target, others=tuple(others), metrics=tuple(metrics))


def _is_object(thing: Any) -> bool:
    return not isinstance(thing, str | int | None)
