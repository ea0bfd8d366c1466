"""Cross-encoders: small models that read two texts together and give one number."""

import threading
from functools import cache, lru_cache
from typing import Any

from ragsynth.errors import ModelFailure
from ragsynth.models.hub import load

MAX_TOKENS = 512

# Neither the tokenizers nor the first load are safe across threads, and torch uses every core.
_LOCK = threading.Lock()


class TooLong(ModelFailure):
    """The pair does not fit the model. Nothing is ever cut off to make it fit."""


@lru_cache(maxsize=16_384)
def log_odds(name: str, first: str, second: str) -> float:
    """For an NLI model, the log-odds that `first` entails `second`; for a ranker, its one logit.

    Pairs run one at a time, so that a result never depends on what else was in a batch.
    """
    import torch

    with _LOCK, torch.inference_mode():
        tokenizer, model = _model(name)
        inputs = tokenizer(_encodable(first), _encodable(second), return_tensors="pt")
        length = inputs["input_ids"].shape[1]
        if length > MAX_TOKENS:
            raise TooLong(f"{name} reads {MAX_TOKENS} tokens at once, and this text has {length}")
        logits = model(**inputs.to(model.device)).logits[0].float()
        if len(logits) == 1:
            return float(logits[0])
        entailed = torch.arange(len(logits)) == model.config.label2id["entailment"]
        return float(logits.cpu()[entailed][0] - logits.cpu()[~entailed].logsumexp(0))


@cache
def _model(name: str) -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from ragsynth.models.int8 import place

    tokenizer = load(AutoTokenizer.from_pretrained, name)
    return tokenizer, place(load(AutoModelForSequenceClassification.from_pretrained, name))


def _encodable(text: str) -> str:
    # JSON can carry half of a surrogate pair, which the tokenizer refuses.
    return text.encode(errors="replace").decode()
