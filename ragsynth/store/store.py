"""The store: committed Parquet files, one for each table and run, and the work in progress."""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa

from ragsynth.errors import InputError
from ragsynth.records import (
    Baseline,
    Call,
    Diagnosis,
    Document,
    Estimate,
    Evaluation,
    Evidence,
    Golden,
    GoldenSet,
    Label,
    Measure,
    Reject,
    Run,
    Sample,
    Score,
    Verdict,
    digest,
)
from ragsynth.settings import Settings
from ragsynth.store.cache import Cache
from ragsynth.store.conversion import Tables, golden_of, record, sample_of
from ragsynth.store.tables import BY_THEMSELVES, SCHEMAS, Row, plain_rows, read_table, write_table
from ragsynth.store.work import Work

SCORING_KINDS = ("evaluate", "score", "monitor", "rejudge")


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        if self.root.is_file():
            raise InputError(f"--outputs must be a folder, and {root} is a file.")
        self.cache = Cache(self.root / "cache")
        self._committed: dict[Path, Run] = {}  # a committed run never changes, so it is read once

    def work(self, run_id: str) -> Work:
        return Work(self.root / "work" / run_id)

    def commit(self, run: Run, tables: Tables) -> None:
        """The `runs` row goes last: until it is there, no view shows any of the others."""
        shared = {name: getattr(run, name) for name in _SHARED_COLUMNS}
        for table, rows in {**tables, "runs": [vars(run)]}.items():
            write_table(self.path(table, run.run_id), table, ({**shared, **row} for row in rows))
        self.work(run.run_id).discard()

    def claim_version(self, name: str, run_id: str) -> int:
        """Two builds at once get different numbers; a resumed one gets its own again."""
        folder = self.root / "versions" / digest(name)
        folder.mkdir(parents=True, exist_ok=True)
        newest = max((run.version or 0 for run in self.versions(name)), default=0)
        for version in count(newest + 1):
            claim = folder / str(version)
            with suppress(FileExistsError), claim.open("x") as file:
                file.write(run_id)
            if claim.read_text() == run_id:
                break
        return version

    def pin_baseline(self, run: Run) -> Baseline:
        pin = Baseline(run.dataset, run.target, run.run_id, datetime.now(UTC), run.system)
        write_table(self.path("baselines", uuid.uuid4().hex), "baselines", [vars(pin)])
        return pin

    def save_labels(self, labels: Sequence[Label]) -> None:
        write_table(self.path("labels", uuid.uuid4().hex), "labels", map(vars, labels))

    def labels(self) -> list[Label]:
        """Returns every label that was ever given, the oldest first."""
        found = (record(Label, row) for path in self._files("labels") for row in read_table(path))
        return sorted(found, key=lambda label: label.labelled_at)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> pa.Table:
        from ragsynth.store.views import run_query

        # In this order, a run that commits meanwhile is seen as one or the other, never as neither.
        unfinished: list[Row] = [vars(run) for run in self._unfinished()]
        committed = {path.stem for path in self._files("runs")}

        def files(table: str) -> list[Path]:
            return [p for p in self._files(table) if p.stem in committed or table in BY_THEMSELVES]

        return run_query(sql, parameters, files, unfinished)

    def rows(self, sql: str, *parameters: Any) -> list[dict[str, Any]]:
        return plain_rows(self.query(sql, parameters))

    def path(self, table: str, run_id: str) -> Path:
        return self.root / table / f"{run_id}.parquet"

    def is_committed(self, run_id: str) -> bool:
        return self.path("runs", run_id).exists()

    def runs(self) -> list[Run]:
        """Returns the runs, finished or not, newest first."""
        runs = {run.run_id: run for run in self._unfinished()}
        for path in self._files("runs"):
            if path not in self._committed:
                [self._committed[path]] = (record(Run, row) for row in read_table(path))
            runs[path.stem] = self._committed[path]
        return sorted(runs.values(), key=lambda run: run.started_at, reverse=True)

    def unfinished_with(self, name: str) -> str | None:
        """Returns the id of an unfinished run whose work holds this list."""
        ids = (run.run_id for run in self._unfinished() if not self.is_committed(run.run_id))
        return next((run_id for run_id in ids if self.work(run_id).has(name)), None)

    def find_run(self, reference: str | None = None) -> Run:
        """By id, or the newest complete scoring run with this label; with None, of any label."""
        runs = self.runs()
        named = [run for run in runs if run.run_id == reference] or [
            run
            for run in runs
            if run.status == "complete"
            and run.kind in SCORING_KINDS
            and run.kind != "rejudge"
            and reference in (None, run.label)
        ]
        if not named:
            what = f"run with the id or label '{reference}'" if reference else "evaluation"
            raise InputError(f"There is no finished {what} in {self.root}. See `ragsynth runs`.")
        return named[0]

    def failed_since(self, run: Run) -> Run | None:
        """Returns the newest ended run with this one's label, if that failed or stopped."""
        ended = (r for r in self.runs() if r.label == run.label and r.status != "running")
        newest = next((each for each in ended if each.kind in SCORING_KINDS), run)
        return None if newest.status == "complete" else newest

    def versions(self, name: str | None = None) -> list[Run]:
        """The runs that made a version of this set, or of any set, newest first."""
        made = [
            run
            for run in self.runs()
            if run.version and run.kind not in SCORING_KINDS and name in (None, run.dataset)
            if self.is_committed(run.run_id)
        ]
        return sorted(made, key=lambda run: -(run.version or 0)) if name else made

    def golden_set(self, reference: str | None = None) -> GoldenSet:
        """NAME or NAME@VERSION; with None, the newest set."""
        name, _, version = (reference or "").partition("@")
        versions = self.versions(name or None)
        run = next((run for run in versions if version in ("", str(run.version))), None)
        if run is None:
            known = sorted({f"{run.dataset}@{run.version}" for run in self.versions()})
            raise InputError(
                f"There is no golden set {f'{reference!r} ' if reference else ''}in {self.root}. "
                + (f"It has: {', '.join(known)}." if known else "Make one with `ragsynth build`.")
            )
        spans = defaultdict(list)
        for row in self._read("evidence", run.run_id):
            spans[row["golden_id"]].append(record(Evidence, row))
        goldens = tuple(
            golden_of(row, spans[row["golden_id"]]) for row in self._read("goldens", run.run_id)
        )
        return GoldenSet(run.dataset or "", run.version or 0, goldens, run.corpus, run.run_id)

    def readings(self, corpus: str | None) -> list[Run]:
        """The runs that stored this corpus's documents, newest first."""
        runs = (run for run in self.runs() if run.corpus == corpus)
        return [
            run
            for run in runs
            if self.is_committed(run.run_id) and self.path("documents", run.run_id).exists()
        ]

    def documents(self, golden_set: GoldenSet) -> list[Document]:
        """Returns the corpus as it was when this version was made."""
        state = self.find_run(golden_set.run_id).corpus_hash
        holder = next((r for r in self.readings(golden_set.corpus) if r.corpus_hash == state), None)
        rows = self._read("documents", holder.run_id) if holder else ()
        return [record(Document, row) for row in rows]

    def quality(self, golden_set: GoldenSet) -> list[Measure]:
        return [record(Measure, row) for row in self._read("quality", golden_set.run_id)]

    def rejects(self, run_id: str) -> list[Reject]:
        return [record(Reject, row) for row in self._read("rejects", run_id)]

    def calls(self, run_id: str) -> list[Call]:
        return [record(Call, row, key="") for row in self._read("llm_calls", run_id)]

    def baselines(self) -> list[Baseline]:
        """Returns the pin in force for each set and target."""
        return [record(Baseline, row) for row in self.rows("FROM baselines ORDER BY pinned_at")]

    def samples(self, run_id: str) -> Iterator[Sample]:
        """An unfinished run has them too, once its target has answered everything."""
        if not self.is_committed(run_id):
            work = self.work(run_id)
            asked = {sample.golden.golden_id: sample for sample in work.journal("asked", Sample)}
            ids = [golden.golden_id for golden in work.batches("goldens", Golden)]
            if ids and asked.keys() >= set(ids):
                return (asked[each] for each in ids)
            if not ids and work.names("samples"):
                return iter(work.batches("samples", Sample))
        self._scored_run(run_id)
        return map(sample_of, self._read("replies", run_id))

    def evaluation(self, run_id: str) -> Evaluation:
        run = self._scored_run(run_id)
        verdicts = defaultdict(list)
        for row in self._read("verdicts", run_id):
            verdicts[row["golden_id"], row["metric"], row["judge"]].append(record(Verdict, row))
        return Evaluation(
            run,
            tuple(self.samples(run_id)),
            tuple(
                record(Score, row, verdicts=verdicts[row["golden_id"], row["metric"], row["judge"]])
                for row in self._read("scores", run_id)
            ),
            tuple(record(Estimate, row) for row in self._read("metric_history", run_id)),
            tuple(record(Diagnosis, row) for row in self._read("diagnoses", run_id)),
        )

    def files_of(self, run_id: str) -> list[Path]:
        """With the `runs` row first, which is the order in which to delete them."""
        return [path for table in SCHEMAS if (path := self.path(table, run_id)).exists()]

    def _scored_run(self, run_id: str) -> Run:
        if not self.is_committed(run_id):
            raise InputError(f"Run {run_id} is not finished. Run `ragsynth resume {run_id}`.")
        [run] = (record(Run, row) for row in self._read("runs", run_id))
        if run.kind not in SCORING_KINDS:
            raise InputError(f"Run {run_id} has no scores: its kind is '{run.kind}'.")
        return run

    def _read(self, table: str, run_id: str) -> Iterator[dict[str, Any]]:
        return read_table(self.path(table, run_id))

    def _files(self, table: str) -> list[Path]:
        return sorted((self.root / table).glob("*.parquet"))

    def _unfinished(self) -> Iterator[Run]:
        for folder in (self.root / "work").glob("*"):
            work = Work(folder)
            # Being made or committed just now, or left empty by a power cut.
            with suppress(FileNotFoundError, NotADirectoryError, ValueError):
                run = work.one("run", Run)
                killed = run.status == "running" and not work.is_held()
                yield replace(run, status="stopped", reason="interrupted") if killed else run


def open_store(settings: Settings) -> Store:
    """Returns the store that the settings name. A process has one object for each folder."""
    return _store_at(settings.outputs.expanduser().resolve())


_store_at = lru_cache(8)(Store)

# Columns that a table repeats from its run, where it has them.
_SHARED_COLUMNS = (
    "run_id",
    "dataset",
    "version",
    "corpus",
    "started_at",
    "label",
    "target",
    "system",
)
