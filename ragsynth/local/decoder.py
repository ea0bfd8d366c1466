"""Greedy decoding of many prompts at once, shaped by a flat JSON schema.

A CPU is several times faster per token when it has a dozen tokens to work on, so each step packs
the pending tokens of all open prompts into one row. Attention is the only place where tokens meet;
ours keeps each prompt to its own keys, after those of the examples that all prompts share.
"""

import json
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import AttentionInterface, AutoModelForCausalLM, AutoTokenizer

from ragsynth.local.device import BUSY
from ragsynth.local.hub import load
from ragsynth.local.int8 import place

_ATTENTION = "ragsynth_packed"
_CUT = "\ue000"  # stands for the last message while the shared part is rendered


@dataclass
class _Memory:
    """The keys and values of the tokens read so far, by layer."""

    shared: "_Memory | None" = None
    length: int = 0
    layers: dict[int, tuple[Any, Any]] = field(default_factory=dict)


@dataclass
class Completion:
    """A prompt's `text` is set when it ends, and `cut_off` if it ran out of tokens."""

    memory: _Memory
    prompt_tokens: int
    limit: int
    pending: list[int] = field(default_factory=list)
    script: Generator[list[int], Any, None] | None = None
    tokens: int = 0
    text: str | None = None
    cut_off: bool = False


class Decoder:
    def __init__(self, name: str) -> None:
        AttentionInterface.register(_ATTENTION, _attend)
        self._tokenizer = load(
            AutoTokenizer.from_pretrained, name, clean_up_tokenization_spaces=False
        )
        self._model = place(
            load(AutoModelForCausalLM.from_pretrained, name, attn_implementation=_ATTENTION)
        )
        self._device = self._model.get_input_embeddings().weight.device
        self._shared: dict[str, _Memory] = {}

    def open(
        self, messages: Sequence[Mapping[str, str]], fields: Sequence[str], limit: int
    ) -> Completion:
        """Starts a reply that is a JSON object with these string fields."""
        *examples, last = messages
        rendered = self._tokenizer.apply_chat_template(
            [*examples, {**last, "content": _CUT}], tokenize=False, add_generation_prompt=True
        )
        head, _, tail = rendered.rpartition(_CUT)
        if head not in self._shared:
            memory = _Memory()
            self._read([(memory, self._encode(head))])
            self._shared[head] = memory
        shared = self._shared[head]
        # Split, so that a document that spells out a control token cannot end its own turn.
        prompt = self._encode(last["content"], split_special_tokens=True) + self._encode(tail)
        completion = Completion(_Memory(shared, shared.length), shared.length + len(prompt), limit)
        completion.script = self._write(completion, fields)
        completion.pending = prompt + next(completion.script)
        return completion

    def step(self, completions: Sequence[Completion]) -> None:
        """Moves each unfinished completion on by one token."""
        logits = self._read([(each.memory, each.pending) for each in completions])
        for completion, token in zip(completions, logits.argmax(dim=-1).tolist(), strict=True):
            assert completion.script is not None
            completion.tokens += 1
            try:
                completion.pending = completion.script.send(token)
            except StopIteration:
                completion.memory = _Memory()

    def _write(
        self, completion: Completion, fields: Sequence[str]
    ) -> Generator[list[int], Any, None]:
        """Yields the tokens to read next and is sent the model's choice. We write the syntax."""
        values: dict[str, str] = {}
        feed: list[int] = []
        for name in fields:
            feed += self._encode(f'", "{name}": "' if values else f'{{"{name}": "')
            written: list[int] = []
            while True:
                token = yield feed
                piece = self._tokenizer.decode([token])
                escaped = self._tokenizer.decode([*written[-1:], token]).count('\\"')
                if piece.count('"') > escaped or "\n" in piece or self._is_special(token):
                    break
                if completion.tokens >= completion.limit:
                    completion.cut_off = True
                    completion.text = ""
                    return
                written.append(token)
                feed = [token]
            rest = "" if self._is_special(token) else piece.split('"')[0].split("\n")[0]
            values[name] = (self._tokenizer.decode(written) + rest).replace('\\"', '"').strip()
            feed = self._encode(rest)
        completion.text = json.dumps(values, ensure_ascii=False)

    def _is_special(self, token: int) -> bool:
        return token in self._tokenizer.all_special_ids

    def _encode(self, text: str, **options: bool) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, **options))

    def _read(self, feeds: Sequence[tuple[_Memory, list[int]]]) -> Any:
        """Reads each feed into its memory, and returns the logits after each one's last token."""
        tokens: list[int] = []
        positions: list[int] = []
        packing = []
        for memory, feed in feeds:
            packing.append((memory, len(tokens), len(tokens) + len(feed)))
            tokens += feed
            positions += range(memory.length, memory.length + len(feed))
            memory.length += len(feed)
        with BUSY, torch.inference_mode():
            return self._model(
                input_ids=torch.tensor([tokens], device=self._device),
                position_ids=torch.tensor([positions], device=self._device),
                logits_to_keep=torch.tensor([end - 1 for *_, end in packing], device=self._device),
                use_cache=False,
                packing=packing,
            ).logits[0]


def _attend(
    layer: Any, query: Any, key: Any, value: Any, _mask: Any, **options: Any
) -> tuple[Any, None]:
    heads, width = query.shape[1], query.shape[3]
    results = []
    for memory, start, end in options["packing"]:
        keys, values = key[0, :, start:end], value[0, :, start:end]
        if earlier := memory.layers.get(layer.layer_idx):
            keys, values = torch.cat([earlier[0], keys], 1), torch.cat([earlier[1], values], 1)
        keys, values = memory.layers[layer.layer_idx] = keys.contiguous(), values.contiguous()
        new, own = end - start, keys.shape[1]
        # The query heads that share a key head become extra rows of it.
        rows = (query[0, :, start:end] * options["scaling"]).reshape(len(keys), -1, width)
        scores = rows @ keys.mT
        if new > 1:
            future = torch.ones(new, own, dtype=torch.bool, device=rows.device).triu(own - new + 1)
            scores.view(heads, new, own).masked_fill_(future, -torch.inf)
        if memory.shared:
            shared_keys, shared_values = memory.shared.layers[layer.layer_idx]
            weights = torch.cat([rows @ shared_keys.mT, scores], -1).softmax(-1)
            mixed = weights[..., :-own] @ shared_values + weights[..., -own:] @ values
        else:
            mixed = scores.softmax(-1) @ values
        results.append(mixed.reshape(heads, new, width))
    return torch.cat(results, 1).transpose(0, 1)[None], None
