"""The Python API. DataFrames in and out; keyword arguments not named here are settings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from ragsynth.analysis.comparison import Comparison
from ragsynth.errors import InputError
from ragsynth.metrics.own import OwnMetric, require_free
from ragsynth.pipeline import build as building
from ragsynth.pipeline import compare as comparing
from ragsynth.pipeline import evaluate as evaluating
from ragsynth.pipeline import score as scoring
from ragsynth.pipeline.results import ScoreResult
from ragsynth.settings import Settings, load_settings
from ragsynth.settings.gates import CompareSettings
from ragsynth.sheets import samples_from_rows
from ragsynth.store.store import open_store

RunName: TypeAlias = str | Path | pd.DataFrame
Metrics = str | Sequence[str | OwnMetric] | None


def build(
    corpus: str | Path,
    name: str = "default",
    size: int | None = None,
    *,
    extend: bool = False,
    config: str | Path | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Writes a new version of a golden set, and returns its rows of the `goldens` view."""
    loaded = load_settings(config, **settings)
    run = building.build(Path(corpus), name, size, loaded, extend=extend).run
    return _frame(loaded, "FROM goldens", run_id=run.run_id)


def evaluate(
    name: str | None = None,
    target: str | Mapping[str, Any] | Callable[[str], Any] | None = None,
    *,
    metrics: Metrics = None,
    label: str | None = None,
    meta: Mapping[str, object] | None = None,
    config: str | Path | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Asks the target a set's questions, and returns the run's rows of the `scores` view.

    `target` is a URL, `module:function`, a callable, or a dict of [target] settings.
    """
    names, own = _split(metrics)
    function = target if callable(target) else None
    loaded = load_settings(config, target=None if function else target, metrics=names, **settings)
    fields = _fields(label, meta)
    return _scores(loaded, evaluating.evaluate(name, loaded, function=function, own=own, **fields))


def score(
    samples: pd.DataFrame | Iterable[Mapping[str, Any]] | str | Path,
    *,
    metrics: Metrics = None,
    label: str | None = None,
    meta: Mapping[str, object] | None = None,
    config: str | Path | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Scores recorded replies (rows, a file or a run), and returns their rows of `scores`."""
    names, own = _split(metrics)
    loaded = load_settings(config, metrics=names, **settings)
    options = {"own": own, **_fields(label, meta)}
    if isinstance(samples, str | Path):
        return _scores(loaded, scoring.score(str(samples), loaded, **options))
    rows = samples.to_dict("records") if isinstance(samples, pd.DataFrame) else samples
    parsed = samples_from_rows(rows, loaded.columns)
    return _scores(loaded, scoring.score_samples(parsed, loaded, **options))


def compare(
    base: RunName,
    new: RunName | Sequence[RunName],
    *more: RunName,
    by: str | None = None,
    rescore: bool = False,
    config: str | Path | None = None,
    **settings: Any,
) -> Comparison:
    """Returns the gate's result, which is true if it passed.

    A run is an id, a label, an exported run, or what `evaluate` or `score` returned. The settings
    of [compare] may be given by themselves, as in `floor={"faithfulness": 0.8}`.
    """
    own = {name: settings.pop(name) for name in CompareSettings.model_fields if name in settings}
    loaded = load_settings(config, compare={**settings.pop("compare", {}), **own}, **settings)
    runs = [*(new if isinstance(new, list | tuple) else [new]), *more]
    return comparing.compare(_name(base), list(map(_name, runs)), loaded, by=by, rescore=rescore)


def sql(
    query: str, parameters: Sequence[Any] = (), *, config: str | Path | None = None, **settings: Any
) -> pd.DataFrame:
    """DuckDB over the store's views. Each `?` takes one of `parameters`."""
    return _frame(load_settings(config, **settings), query, *parameters)


def _name(run: Any) -> str:
    if not isinstance(run, pd.DataFrame):
        return str(run)
    if len(ids := set(run.get("run_id", ()))) != 1:
        raise InputError("A table stands for a run only if its run_id column names exactly one.")
    return str(ids.pop())


def _frame(settings: Settings, query: str, *parameters: Any, run_id: str = "") -> pd.DataFrame:
    among = [run_id] if run_id else None
    return open_store(settings).query(query, parameters, among).to_pandas(maps_as_pydicts="lossy")


def _scores(settings: Settings, scored: ScoreResult) -> pd.DataFrame:
    frame = _frame(settings, "FROM scores", run_id=scored.run.run_id)
    return frame.astype({"value": "Float64"})  # no value is <NA>, never NaN


def _fields(label: str | None, meta: Mapping[str, object] | None) -> dict[str, Any]:
    described = {"meta": {key: str(value) for key, value in meta.items()}} if meta else {}
    return {"label": label, **described}


def _split(metrics: Metrics) -> tuple[str | list[str] | None, dict[str, OwnMetric]]:
    if metrics is None or isinstance(metrics, str):
        return metrics, {}
    names = []
    own: dict[str, OwnMetric] = {}
    for metric in metrics:
        name = metric if isinstance(metric, str) else getattr(metric, "__name__", "")
        if not isinstance(metric, str):
            require_free(name, own)
            own[name] = metric
        names.append(name)
    return names, own
