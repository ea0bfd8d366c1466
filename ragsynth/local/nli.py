"""Cross-encoders: small models that read two texts together and give one number."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from ragsynth.errors import TooLong
from ragsynth.local.device import BUSY
from ragsynth.local.hub import load

MAX_TOKENS = 512


@lru_cache(maxsize=16_384)
def log_odds(name: str, first: str, second: str) -> float:
    """Returns the log-odds that `first` entails `second` or, from a ranker, its one logit.

    Pairs run one at a time, so that a result never depends on what else was in a batch. A pair
    that does not fit raises `TooLong`: nothing is cut off to make it fit.
    """
    import torch

    with BUSY, torch.inference_mode():
        tokenizer, classify, entailed = _model(name)
        ids = tokenizer(_encodable(first), _encodable(second), return_tensors="pt")["input_ids"]
        if (length := ids.shape[1]) > MAX_TOKENS:
            raise TooLong(f"{name} reads {MAX_TOKENS} tokens at once, and this text has {length}")
        logits = classify(ids).float().cpu()
        if entailed is None:
            return float(logits[0])
        others = logits[torch.arange(len(logits)) != entailed]
        return float(logits[entailed] - others.logsumexp(0))


def head(text: str, size: int = 1100) -> str:
    """Returns the text's first bytes, which follow its tokens better than characters do."""
    return text.encode(errors="replace")[:size].decode(errors="ignore")


@cache
def _model(name: str) -> tuple[Any, Callable[[Any], Any], int | None]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from ragsynth.local.deberta import Deberta
    from ragsynth.local.int8 import place

    tokenizer = load(AutoTokenizer.from_pretrained, name)
    model = load(AutoModelForSequenceClassification.from_pretrained, name)
    entailed = model.config.label2id.get("entailment")
    if model.config.model_type == "deberta-v2":
        return tokenizer, Deberta(model), entailed
    place(model)
    return tokenizer, lambda ids: model(ids.to(model.device)).logits[0], entailed


def _encodable(text: str) -> str:
    # JSON can carry half of a surrogate pair, which the tokenizer refuses.
    return text.encode(errors="replace").decode()
