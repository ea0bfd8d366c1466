"""A worker applies a stage to a batch and returns the records. It writes no file."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from ragsynth.errors import InputError, ModelFailure, Stopped
from ragsynth.models.gateway import Gateway
from ragsynth.models.roles import open_models
from ragsynth.pipeline.coordinator import Coordinator
from ragsynth.protocols import Answer, Item, Models, Stage, Target
from ragsynth.records import Golden, Reply, Sample
from ragsynth.settings import Settings
from ragsynth.settings.secrets import MASK
from ragsynth.target import open_target


class Worker:
    lanes = 2  # batches at once, so that the next fills the slots that the last leaves as it ends

    def __init__(
        self,
        settings: Settings,
        prompts: Mapping[str, str],
        coordinator: Coordinator,
        halt: threading.Event,
    ) -> None:
        self.settings = settings
        self.prompts = prompts
        self.gateway = Gateway(settings, coordinator, halt)
        self.target: Target | None = None  # set beforehand where it is a Python callable
        self._coordinator = coordinator
        self._halt = halt
        self._cause: BaseException | None = None  # what first set `halt`
        self._pools: dict[int, ThreadPoolExecutor] = {}
        self._lock = threading.Lock()

    def run(self, stage: Stage[Item, Answer], batch: list[Item]) -> list[Answer]:
        left = [float(len(batch))]
        records = self._guarded(stage, batch, self.models(left))
        self._coordinator.advance(max(0.0, left[0]))
        return records

    def models(self, left: list[float] | None = None) -> Models:
        """`left` holds how much of the batch the progress bar has yet to show."""
        share = left[0] if left else 0.0

        def map(
            function: Callable[[Item], Answer], items: Sequence[Item], width: int | None = None
        ) -> list[Answer]:
            def counted(item: Item) -> Answer:
                answer = self._guarded(function, item)
                if left and left[0] > 0:
                    left[0] -= share / len(items)
                    self._coordinator.advance(share / len(items))
                return answer

            # A few more threads than slots, so that a slot is not idle while a reply is read.
            width = width or self.settings.concurrency + 4
            pool = self._pools.setdefault(width, ThreadPoolExecutor(width))
            futures = [pool.submit(counted, item) for item in items]
            wait(futures)  # also after an error: calls in flight are paid for, so let them be saved
            return [future.result() for future in futures]

        return open_models(self.gateway, self.prompts, self._ask, map)

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)

    def _ask(self, golden: Golden) -> Reply:
        if earlier := self._coordinator.earlier_reply(golden.golden_id, golden.user_input):
            return earlier
        with self._lock:
            if self.target is None and MASK in self.settings.target.model_dump_json():
                raise InputError(
                    "The target's settings held a secret, which was not stored. Give the same "
                    "settings again; better, write the secret as ${VARIABLE}."
                )
            target = self.target = self.target or open_target(
                self.settings.target, None, self._halt
            )
        reply = target.ask(golden)
        self._coordinator.save_reply(Sample(golden, reply))
        return reply

    def _guarded(self, function: Callable[..., Answer], *arguments: Any) -> Answer:
        """One error halts all work that has not begun, and every thread then reports that error."""
        try:
            if self._halt.is_set():
                raise Stopped("Interrupted.")
            return function(*arguments)
        except ModelFailure:
            raise
        except BaseException as error:
            with self._lock:
                self._cause = self._cause or error
            self._halt.set()
            raise self._cause from self._cause.__cause__
