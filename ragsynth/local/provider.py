"""The embedded writer as a litellm provider, so that it takes the path of a hosted model."""

import queue
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from ragsynth.errors import Stopped
from ragsynth.settings import LOCAL

if TYPE_CHECKING:
    from ragsynth.local.decoder import Completion, Decoder

_REPLY_TOKENS = 200


@dataclass
class _Prompt:
    messages: list[dict[str, str]]
    fields: list[str]
    limit: int
    done: "Future[Completion]" = field(default_factory=Future)


class BatchQueue:
    """Callers come one to a thread; one thread decodes for all who are waiting."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._prompts: queue.SimpleQueue[_Prompt] = queue.SimpleQueue()
        self._working = threading.Lock()
        self._open: list[tuple[_Prompt, Completion]] = []
        self._decoder: Decoder | None = None

    def serve(self, prompt: _Prompt) -> "Completion":
        self._prompts.put(prompt)
        while not prompt.done.done():
            # Whoever holds the lock works for everyone until its own prompt is done.
            if self._working.acquire(timeout=0.05):
                try:
                    while not prompt.done.done():
                        self._advance()
                finally:
                    self._working.release()
        return prompt.done.result()

    def _advance(self) -> None:
        from ragsynth.local.decoder import Decoder

        new = [self._prompts.get() for _ in range(self._prompts.qsize())]
        waiting = [prompt for prompt, _ in self._open] + new
        try:
            decoder = self._decoder = self._decoder or Decoder(self._name)
            self._open += [(o, decoder.open(o.messages, o.fields, o.limit)) for o in new]
            decoder.step([completion for _, completion in self._open])
        except Exception as error:
            failure = error if hasattr(error, "exit_code") else Stopped(f"{self._name}: {error}")
            for prompt in waiting:
                prompt.done.set_exception(failure)
            self._open = []
        for prompt, completion in self._open:
            if completion.text is not None:
                prompt.done.set_result(completion)
        self._open = [pair for pair in self._open if pair[1].text is None]


_queues: dict[str, BatchQueue] = {}


@cache
def register(library: Any) -> None:
    """`library` is litellm."""

    class Provider(library.CustomLLM):  # type: ignore[misc]
        def completion(self, model: str, messages: list[dict[str, str]], **call: Any) -> Any:
            options = call["optional_params"]
            fields = list(options["response_format"]["json_schema"]["schema"]["properties"])
            prompt = _Prompt(messages, fields, options.get("max_tokens") or _REPLY_TOKENS)
            written = _queues.setdefault(model, BatchQueue(model)).serve(prompt)
            choice = {
                "message": {"role": "assistant", "content": written.text},
                "finish_reason": "length" if written.cut_off else "stop",
            }
            usage = {"prompt_tokens": written.prompt_tokens, "completion_tokens": written.tokens}
            return library.ModelResponse(model=model, choices=[choice], usage=usage)

    library.custom_provider_map.append({"provider": LOCAL, "custom_handler": Provider()})
    library.utils.custom_llm_setup()
