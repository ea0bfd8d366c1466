"""The store's Parquet files. One that is damaged is named, and keeps no other from being read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ragsynth.progress import log
from ragsynth.records import Run
from ragsynth.store.conversion import record
from ragsynth.store.files import Entry, Files
from ragsynth.store.tables import Damaged, key_of, read_table


class Committed:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._runs: dict[Entry, Run] = {}  # a committed run never changes, so it is read once
        self.damaged: dict[Entry, Damaged] = {}

    def entries(self, table: str) -> list[Entry]:
        return [each for each in self._files.entries(table) if each.key.endswith(".parquet")]

    def paths(self, entries: Sequence[Entry]) -> list[Path]:
        """Leaves out those that are known to be damaged, and any that were pruned just now."""
        sound = [each for each in entries if each not in self.damaged]
        return [path for path in self._files.on_disk(sound) if path.exists()]

    def rows(self, table: str, run_id: str, *, needed: bool = False) -> Iterator[dict[str, Any]]:
        name = self._files.name_of(key := key_of(table, run_id))
        if entry := self._files.entry(key):
            return read_table(self._files.on_disk([entry])[0], name)
        if needed:
            raise Damaged(name, "missing")
        return iter(())

    def sound(self, entries: Sequence[Entry]) -> Iterator[tuple[Entry, list[dict[str, Any]]]]:
        """Yields the rows of each file that can be read whole, and notes the others."""
        for entry, path in zip(entries, self._files.on_disk(entries), strict=True):
            name = self._files.name_of(entry.key)
            with suppress(Damaged):
                yield entry, list(read_table(path, name))
                continue
            self._files.forget(entry)  # it may be only this machine's copy
            try:
                yield entry, list(read_table(self._files.on_disk([entry])[0], name))
            except Damaged as fault:
                if self.damaged.setdefault(entry, fault) is fault:
                    log.warning("%s Until then it is left out.", fault)

    def runs(self, entries: Sequence[Entry]) -> dict[str, Run]:
        for entry, rows in self.sound([each for each in entries if each not in self._runs]):
            self._runs.update((entry, record(Run, row)) for row in rows)
        for entry in (each for each in entries if each in self.damaged and each not in self._runs):
            self._runs[entry] = self._stand_in(entry)
        return {each.stem: self._runs[each] for each in entries if each in self._runs}

    def _stand_in(self, entry: Entry) -> Run:
        """It shows as failed, or the run before it would pass for its label's or set's newest."""
        known: dict[str, Any] = {"started_at": datetime.fromtimestamp(entry.modified, UTC)}
        with suppress(ValueError):
            known["started_at"] = datetime.strptime(f"{entry.stem[:15]}Z", "%Y%m%d-%H%M%S%z")
        kind = "ingest"
        for table, its_kind in (("metric_history", "score"), ("goldens", "import")):
            with suppress(Damaged, StopIteration):
                known |= next(self.rows(table, entry.stem))
                kind = its_kind
        fault = {"status": "failed", "reason": str(self.damaged[entry]), "judge": None}
        return record(Run, known | fault | {"run_id": entry.stem, "kind": kind})
