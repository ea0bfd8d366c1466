"""`--batch`: gets a stage's replies through the provider's batch API, before the stage is run."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ragsynth.errors import InputError, ModelFailure, RagsynthError, Stopped, TooLong
from ragsynth.models.batch_apis import BatchApi, BatchFailed, Results, batch_api
from ragsynth.models.faults import Refused, TransientError, classify, fault_of
from ragsynth.models.gateway import ModelCall, record_of
from ragsynth.models.llm import Chat
from ragsynth.models.providers import cost_of
from ragsynth.models.roles import is_hosted, route_of
from ragsynth.pipeline.lifecycle import Job
from ragsynth.progress import log
from ragsynth.protocols import Answer, Item, Stage
from ragsynth.records import digest
from ragsynth.settings import Settings

_SUBMISSIONS = 3  # of one line, before its row fails
_TELLING = 3  # lines; fewer that are all refused may each be so for its own text
_OPEN = "batches"
_LOST = {"status": None, "error": "the batch gave no result for this call"}


@dataclass(frozen=True)
class Submitted:
    batch_id: str
    steps: dict[str, str]  # by the key of each call


def require_batches(settings: Settings) -> BatchApi:
    if not is_hosted("judge", settings):
        raise InputError("--batch needs a hosted judge: name one with --judge.")
    return batch_api(route_of("judge", settings), settings.timeout)


class Batcher:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._api = require_batches(job.settings)
        self._route = route_of("judge", job.settings)
        self._gateway = job.worker.gateway
        self._tries: Counter[str] = Counter()

    def prepare(self, stage: Stage[Item, Any], records: Iterable[Item]) -> None:
        """Each round submits the calls that the replies so far make possible."""
        work = self._job.work
        while True:
            for name in work.names(_OPEN):
                self._collect(name, work.one(name, Submitted))
            calls = list({c.key: c for c in self._job.runner.gather(stage, records)}.values())
            if not calls:
                return
            if len(calls) < self._api.limits.fewest_lines:
                log.info("%d calls are too few for a batch, so they are sent directly.", len(calls))
                return
            self._submit(calls)

    def _submit(self, calls: list[ModelCall]) -> None:
        self._route.require_price()
        ceilings = [cost_of(self._route.price, c.most_tokens, in_a_batch=True) or 0 for c in calls]
        calls = calls[: self._job.coordinator.budget.admit(ceilings)]
        for some, lines in self._split(calls):
            # Never retried: a request that timed out may yet have made a batch.
            batch_id = self._reaching(partial(self._api.submit, lines), tries=1)
            submitted = Submitted(batch_id, {call.key: call.step for call in some})
            self._job.work.put(f"{_OPEN}/{digest(batch_id)}", [submitted])
            log.info("Submitted %d calls as the batch %s.", len(some), batch_id)

    def _split(self, calls: Sequence[ModelCall]) -> Iterator[tuple[list[ModelCall], list[bytes]]]:
        limits = self._api.limits
        some: list[ModelCall] = []
        lines: list[bytes] = []
        size = 0
        for call in calls:
            line = self._api.line(call)
            if some and (len(some) == limits.most_lines or size + len(line) > limits.most_bytes):
                yield some, lines
                some, lines, size = [], [], 0
            some.append(call)
            lines.append(line)
            size += len(line) + 1
        yield some, lines

    def _collect(self, name: str, batch: Submitted) -> None:
        log.info(
            "Waiting for the batch %s. If you stop, `ragsynth resume %s` collects it.",
            *(batch.batch_id, self._job.run.run_id),
        )
        try:
            while (results := self._reaching(lambda: self._api.results(batch.batch_id))) is None:
                self._gateway.sleep(self._job.settings.batch_poll_seconds)
        except BatchFailed:
            self._job.work.remove(name)
            raise
        faults = self._keep(batch, results)
        self._job.work.remove(name)
        for fault in faults.values():
            if not isinstance(fault, ModelFailure | TransientError):
                raise fault
        refusals = [fault for fault in faults.values() if isinstance(fault, Refused)]
        # A whole batch that is refused says what a probe would: it is no fault of the rows.
        if len(refusals) == len(batch.steps):
            if Chat(self._route, self._gateway).give_up(refusals[0]):
                return
            if len(refusals) >= _TELLING:
                raise Stopped(f"Every call of the batch was refused. {refusals[0]}")
        for key, fault in faults.items():
            if isinstance(fault, Refused | TooLong) or self._tries[key] >= _SUBMISSIONS:
                self._job.coordinator.save_batch_result(key, results.get(key) or _LOST)

    def _keep(self, batch: Submitted, results: Results) -> dict[str, Exception]:
        """Saves and accounts for the replies, and returns the faults of the other lines."""
        coordinator, faults = self._job.coordinator, {}
        for key, step in batch.steps.items():
            result = results.get(key, _LOST)
            if "error" in result:
                self._tries[key] += 1
                faults[key] = fault_of(self._route.name, result["status"], result["error"])
            elif not coordinator.batch_result(key):
                call = record_of(step, self._route, key, result, in_a_batch=True)
                coordinator.account(call)
                coordinator.budget.spend(call.cost or 0.0)
                coordinator.save_batch_result(key, result)
        return faults

    def _reaching(self, ask: Callable[[], Answer], tries: int | None = None) -> Answer:
        for _ in range(tries or self._job.settings.retries + 1):
            try:
                return ask()
            except RagsynthError:
                raise
            except Exception as error:
                fault = classify(error, self._route.name)
            if not isinstance(fault, TransientError) or tries:
                break
            self._gateway.sleep(self._job.settings.batch_poll_seconds)
        raise Stopped(f"The batch API cannot be used. {fault}")
