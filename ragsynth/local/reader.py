"""An extractive reader: where a passage answers an English question, if it does."""

from functools import cache, lru_cache
from typing import Any

from ragsynth.local.device import BUSY
from ragsynth.local.hub import READER, load
from ragsynth.local.nli import head
from ragsynth.text.sentences import Span

_LONGEST_ANSWER = 40  # tokens


@lru_cache(maxsize=4096)
def read(question: str, passage: str) -> tuple[Span, float]:
    """The best span, and by how many logits it beats 'there is no answer'."""
    import torch

    with BUSY, torch.inference_mode():
        tokenizer, model = _model()
        windows = tokenizer(
            head(question, 300),
            passage,
            truncation="only_second",
            max_length=512,
            stride=64,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        found = []
        for at, ids in enumerate(windows["input_ids"]):
            logits = model(torch.tensor([ids], device=model.device))
            scores = (logits.start_logits[0, :, None] + logits.end_logits[0, None, :]).float().cpu()
            inside = torch.tensor([part == 1 for part in windows.sequence_ids(at)])
            allowed = (inside[:, None] & inside[None, :]).triu().tril(_LONGEST_ANSWER)
            best = scores.masked_fill(~allowed, -1e4)
            first, last = divmod(int(best.argmax()), len(ids))
            offsets = windows["offset_mapping"][at]
            found.append(((offsets[first][0], offsets[last][1]), float(best.max() - scores[0, 0])))
        return max(found, key=lambda pair: pair[1])


@cache
def _model() -> tuple[Any, Any]:
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    from ragsynth.local.int8 import place

    model = load(AutoModelForQuestionAnswering.from_pretrained, READER)
    return load(AutoTokenizer.from_pretrained, READER), place(model)
