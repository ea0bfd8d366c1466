"""A log of production traffic: samples with a timestamp."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ragsynth.errors import InputError
from ragsynth.records import Sample, digest
from ragsynth.sheets.cells import as_text
from ragsynth.sheets.columns import SAMPLE_FIELDS
from ragsynth.sheets.fields import RowFields
from ragsynth.sheets.questions import question_rows
from ragsynth.sheets.rows import Row, listed
from ragsynth.sheets.times import moment

# The machine that wrote the log may have a clock that runs a little ahead.
_SKEW = timedelta(minutes=5)


@dataclass
class Traffic:
    """These are a log's rows within a span of time. The counts are whole once it is read."""

    files: Sequence[Path]
    columns: Mapping[str, str]
    since: datetime
    until: datetime
    n_rows: int = 0
    n_future: int = 0
    n_without_zone: int = 0
    newest: datetime | None = None
    skipped: list[InputError] = field(default_factory=list)

    def samples(self) -> Iterator[Sample]:
        """Bad lines are skipped and counted. A log that is mostly such is an error."""
        repeats: Counter[str] = Counter()
        good = 0
        rows = (row for f in self.files for row in question_rows(f, self.columns, self.skipped))
        for row in rows:
            try:
                sample = self._sample(row, repeats)
            except InputError as error:
                self.skipped.append(error)
                continue
            good += 1
            if sample:
                yield sample
        if len(self.skipped) > good:
            raise self.skipped[0]

    def _sample(self, row: Row, repeats: Counter[str]) -> Sample | None:
        time = self._counted(_timestamp(row))
        if not self.since <= time <= self.until + _SKEW:
            return None
        fields = RowFields(row, SAMPLE_FIELDS, row.values)
        golden, reply = fields.golden(), fields.reply()
        # With the time in its id, a popular question is not drawn either always or never.
        name = fields.own_id or digest(time, golden.user_input, reply.response)
        repeats[name] += 1
        if repeats[name] > 1 and fields.own_id:
            raise row.problem("id", f"the id '{name}' is repeated. Give each row its own.")
        if repeats[name] > 1:
            name = f"{name}-{repeats[name]}"
        tags = {**golden.tags, "timestamp": time.isoformat()}
        return Sample(replace(golden, golden_id=name, tags=tags), reply)

    def _counted(self, time: datetime) -> datetime:
        self.n_rows += 1
        self.n_without_zone += time.tzinfo is None
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        self.n_future += time > self.until + _SKEW
        self.newest = max(time, self.newest or time)
        return time


def _timestamp(row: Row) -> datetime:
    if "timestamp" not in row.values:
        raise row.problem(
            "timestamp",
            f"there is no such column among {listed(row.values)}. "
            "Add it, or map yours with --column timestamp=NAME.",
        )
    if time := moment(row.values["timestamp"]):
        return time
    text = as_text(row.values["timestamp"])
    raise row.problem(
        "timestamp",
        f"cannot read '{text[:40]}' as a time. Write it year first, as in 2026-03-01T09:30:00Z, "
        "or as seconds since 1970.",
    )
