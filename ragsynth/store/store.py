"""The store: committed Parquet files, one for each table and run, and the work in progress."""

import os
import uuid
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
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
from ragsynth.settings.places import Place
from ragsynth.store.cache import Cache
from ragsynth.store.committed import Committed
from ragsynth.store.conversion import Tables, golden_of, record, sample_of
from ragsynth.store.files import Entry, Files
from ragsynth.store.folder import Folder
from ragsynth.store.machine import cache_folder
from ragsynth.store.tables import (
    BY_THEMSELVES,
    key_of,
    plain_rows,
    write_table,
)
from ragsynth.store.work import Work

SCORING_KINDS = ("evaluate", "score", "monitor", "rejudge")


class Store:
    def __init__(self, root: Place) -> None:
        self.root = _absolute(root)
        self.files: Files
        if isinstance(self.root, str):
            from ragsynth.store.bucket import Bucket

            self.files = Bucket(self.root)
        elif self.root.is_file():
            raise InputError(f"--outputs must be a folder, and {root} is a file.")
        else:
            self.files = Folder(self.root)
        self.cache = Cache(self.files.under("cache"))
        self.committed = Committed(self.files)

    @property
    def near_cache(self) -> Cache:
        """This is for what takes less time to work out again than to fetch."""
        return (
            self.cache if isinstance(self.root, Path) else Cache(Folder(cache_folder() / "parsed"))
        )

    def work(self, run_id: str) -> Work:
        return Work(self.files.under(f"work/{run_id}"), run_id)

    def commit(self, run: Run, tables: Tables) -> None:
        """The `runs` row goes last: until it is there, no view shows any of the others."""
        shared = {name: getattr(run, name) for name in _SHARED_COLUMNS}
        for table, rows in {**tables, "runs": [vars(run)]}.items():
            write_table(self.files, run.run_id, table, ({**shared, **row} for row in rows))

    def claim_version(self, name: str, run_id: str) -> int:
        """Two builds at once get different numbers; a resumed one gets its own again."""
        newest = max((run.version or 0 for run in self.versions(name)), default=0)
        for version in count(newest + 1):
            claim, mark = f"versions/{digest(name)}/{version}", run_id.encode()
            if self.files.create(claim, mark) or self.files.read(claim) == mark:
                break
        return version

    def pin_baseline(self, run: Run) -> Baseline:
        """A pin comes after those before it, whatever this machine's clock says."""
        earlier = (pin.pinned_at + timedelta(microseconds=1) for pin in self.baselines())
        now = max([datetime.now(UTC), *earlier])
        pin = Baseline(run.dataset, run.target, run.run_id, now, run.system)
        write_table(self.files, uuid.uuid4().hex, "baselines", [vars(pin)])
        return pin

    def save_labels(self, labels: Sequence[Label]) -> None:
        write_table(self.files, uuid.uuid4().hex, "labels", map(vars, labels))

    def labels(self) -> list[Label]:
        """Returns every label that was ever given, the oldest first."""
        files = self.committed.sound(self.committed.entries("labels"))
        found = (record(Label, row) for _, rows in files for row in rows)
        return sorted(found, key=lambda label: label.labelled_at)

    def query(
        self, sql: str, parameters: Sequence[Any] = (), among: Collection[str] | None = None
    ) -> pa.Table:
        """With `among`, the views hold only those runs, and no other's files are fetched."""
        from ragsynth.store.views import Unreadable, run_query, views_named

        # In this order, a run that commits meanwhile is seen as one or the other, never as neither.
        unfinished = list(self._unfinished()) if "runs" in views_named(sql) else []
        listed = {"runs": (markers := self.committed.entries("runs"))}
        shown = {each.stem for each in markers if among is None or each.stem in among}
        opened: dict[str, list[Entry]] = {}

        def files(table: str) -> list[Path]:
            if table not in opened:
                every = listed.get(table) or self.committed.entries(table)
                opened[table] = [e for e in every if e.stem in shown or table in BY_THEMSELVES]
            return self.committed.paths(opened[table])

        def answer() -> pa.Table:
            damaged = [each for each in markers if each in self.committed.damaged]
            others = [*unfinished, *self.committed.runs(damaged).values()]
            return run_query(sql, parameters, files, [vars(run) for run in others])

        try:
            return answer()
        except Unreadable:
            deque(self.committed.sound([each for some in opened.values() for each in some]), 0)
            return answer()

    def rows(
        self, sql: str, *parameters: Any, among: Collection[str] | None = None
    ) -> list[dict[str, Any]]:
        return plain_rows(self.query(sql, parameters, among))

    def is_committed(self, run_id: str) -> bool:
        return self.files.entry(key_of("runs", run_id)) is not None

    def runs(self) -> list[Run]:
        """Returns the runs, finished or not, newest first."""
        return _newest_first({run.run_id: run for run in self._unfinished()} | self._ended())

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
            for run in _newest_first(self._ended())
            if run.version and run.kind not in SCORING_KINDS and name in (None, run.dataset)
        ]
        return sorted(made, key=lambda run: -(run.version or 0)) if name else made

    def clashes(self, name: str | None = None) -> dict[tuple[str | None, int | None], str]:
        """Two copies of a store that were merged may each have made a version of one number."""
        makers = defaultdict(list)
        for run in self.versions(name):
            makers[run.dataset, run.version].append(run.run_id)
        return {
            (dataset, version): (
                f"{dataset}@{version} was made more than once, as in copies of a store that were "
                f"merged. Name one as {' or '.join(f'{dataset}@{each}' for each in ids)}; export "
                "and import it to make it the next version."
            )
            for (dataset, version), ids in makers.items()
            if len(ids) > 1
        }

    def golden_set(self, reference: str | None = None) -> GoldenSet:
        """NAME, NAME@VERSION or NAME@RUN_ID; with None, the newest set."""
        name, _, version = (reference or "").partition("@")
        versions = self.versions(name or None)
        run = next((r for r in versions if version in ("", str(r.version), r.run_id)), None)
        if run is None:
            known = sorted({f"{run.dataset}@{run.version}" for run in self.versions()})
            raise InputError(
                f"There is no golden set {f'{reference!r} ' if reference else ''}in {self.root}. "
                + (f"It has: {', '.join(known)}." if known else "Make one with `ragsynth build`.")
            )
        twins = sum((r.dataset, r.version) == (run.dataset, run.version) for r in versions)
        if twins > 1 and version != run.run_id:
            raise InputError(self.clashes(run.dataset)[run.dataset, run.version])
        return self.set_made_by(run)

    def set_made_by(self, run: Run) -> GoldenSet:
        if run.status == "failed":  # it stands in for a damaged row
            raise InputError(run.reason)
        rows = list(self.committed.rows("goldens", run.run_id, needed=True))
        has_evidence = any(row["reference_contexts"] for row in rows)
        spans = defaultdict(list)
        for row in self.committed.rows("evidence", run.run_id, needed=has_evidence):
            spans[row["golden_id"]].append(record(Evidence, row))
        goldens = tuple(golden_of(row, spans[row["golden_id"]]) for row in rows)
        return GoldenSet(run.dataset or "", run.version or 0, goldens, run.corpus, run.run_id)

    def readings(self, corpus: str | None) -> list[Run]:
        """The runs that stored this corpus's documents, newest first."""
        holders = {each.stem for each in self.committed.entries("documents")}
        return [
            r for r in _newest_first(self._ended()) if r.corpus == corpus and r.run_id in holders
        ]

    def documents(self, golden_set: GoldenSet) -> list[Document]:
        """Returns the corpus as it was when this version was made."""
        state = self.find_run(golden_set.run_id).corpus_hash
        holder = next((r for r in self.readings(golden_set.corpus) if r.corpus_hash == state), None)
        rows = self.committed.rows("documents", holder.run_id) if holder else ()
        return [record(Document, row) for row in rows]

    def quality(self, golden_set: GoldenSet) -> list[Measure]:
        return [record(Measure, row) for row in self.committed.rows("quality", golden_set.run_id)]

    def rejects(self, run_id: str) -> list[Reject]:
        return [record(Reject, row) for row in self.committed.rows("rejects", run_id)]

    def calls(self, run_id: str) -> list[Call]:
        return [record(Call, row, key="") for row in self.committed.rows("llm_calls", run_id)]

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
        run = self._scored_run(run_id)
        return map(sample_of, self.committed.rows("replies", run_id, needed=_is_whole(run)))

    def evaluation(self, run_id: str) -> Evaluation:
        run = self._scored_run(run_id)
        verdicts = defaultdict(list)
        for row in self.committed.rows("verdicts", run_id):
            verdicts[row["golden_id"], row["metric"], row["judge"]].append(record(Verdict, row))
        return Evaluation(
            run,
            tuple(self.samples(run_id)),
            tuple(
                record(Score, row, verdicts=verdicts[row["golden_id"], row["metric"], row["judge"]])
                for row in self.committed.rows("scores", run_id, needed=_is_whole(run))
            ),
            tuple(
                record(Estimate, row)
                for row in self.committed.rows("metric_history", run_id, needed=_is_whole(run))
            ),
            tuple(record(Diagnosis, row) for row in self.committed.rows("diagnoses", run_id)),
        )

    def _scored_run(self, run_id: str) -> Run:
        if not self.is_committed(run_id):
            raise InputError(f"Run {run_id} is not finished. Run `ragsynth resume {run_id}`.")
        [run] = (record(Run, row) for row in self.committed.rows("runs", run_id))
        if run.kind not in SCORING_KINDS:
            raise InputError(f"Run {run_id} has no scores: its kind is '{run.kind}'.")
        return run

    def _ended(self) -> dict[str, Run]:
        return self.committed.runs(self.committed.entries("runs"))

    def _unfinished(self) -> Iterator[Run]:
        for run_id in self.files.folders("work"):
            work = self.work(run_id)
            # Being made or committed just now, or left empty by a power cut.
            with suppress(FileNotFoundError, ValueError):
                run = work.one("run", Run)
                killed = run.status == "running" and not work.is_held()
                yield replace(run, status="stopped", reason="interrupted") if killed else run


def open_store(settings: Settings) -> Store:
    """Returns the store that the settings name. A process has one object for each."""
    access = [value for name, value in sorted(os.environ.items()) if name.startswith("AWS_")]
    return _store_at(_absolute(settings.outputs), digest(access))


@lru_cache(8)
def _store_at(root: Place, access: str) -> Store:
    return Store(root)


def _absolute(root: Place) -> Place:
    return root.expanduser().resolve() if isinstance(root, Path) else root


def _newest_first(runs: Mapping[str, Run]) -> list[Run]:
    return sorted(runs.values(), key=lambda run: run.started_at, reverse=True)


def _is_whole(run: Run) -> bool:
    """A run that failed may have done so before it had any rows."""
    return run.status == "complete"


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
