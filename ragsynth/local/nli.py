"""Cross-encoders: small models that read two texts together and give one number."""

from functools import cache, lru_cache
from typing import Any

from ragsynth.errors import TooLong
from ragsynth.local.device import BUSY
from ragsynth.local.hub import load
from ragsynth.protocols import Vectors

MAX_TOKENS = 512
_OPENING = 32  # tokens


@lru_cache(maxsize=16_384)
def log_odds(name: str, first: str, second: str, label: str = "entailment") -> float:
    """Returns the log-odds that `first` entails `second` or, from a ranker, its one logit.

    Pairs run one at a time, so that a result never depends on what else was in a batch. A pair
    that does not fit raises `TooLong`: nothing is cut off to make it fit.
    """
    import torch

    with BUSY, torch.inference_mode():
        tokenizer, classify, labels = _model(name)
        ids = tokenizer(_encodable(first), _encodable(second), return_tensors="pt")["input_ids"]
        if (length := ids.shape[1]) > MAX_TOKENS:
            raise TooLong(f"{name} reads {MAX_TOKENS} tokens at once, and this text has {length}")
        logits = classify(ids).float().cpu()
        if (wanted := labels.get(label)) is None:
            return float(logits[0])
        others = logits[torch.arange(len(logits)) != wanted]
        return float(logits[wanted] - others.logsumexp(0))


def meaning(name: str, text: str, depth: int) -> Vectors:
    """Returns what an entailment model holds of a text's opening, after so many of its layers."""
    import torch

    with BUSY, torch.inference_mode():
        tokenizer, model, _ = _model(name)
        ids = tokenizer(_encodable(text), return_tensors="pt", truncation=True, max_length=_OPENING)
        found: Vectors = model.meaning(ids["input_ids"], depth).float().cpu().numpy()
        return found


def head(text: str, size: int = 1100) -> str:
    """Returns the text's first bytes, which follow its tokens better than characters do."""
    return text.encode(errors="replace")[:size].decode(errors="ignore")


@cache
def _model(name: str) -> tuple[Any, Any, dict[str, int]]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from ragsynth.local.deberta import Deberta
    from ragsynth.local.int8 import place

    tokenizer = load(AutoTokenizer.from_pretrained, name)
    model = load(AutoModelForSequenceClassification.from_pretrained, name)
    labels = model.config.label2id
    if model.config.model_type == "deberta-v2":
        return tokenizer, Deberta(model), labels
    place(model)
    return tokenizer, lambda ids: model(ids.to(model.device)).logits[0], labels


def _encodable(text: str) -> str:
    # JSON can carry half of a surrogate pair, which the tokenizer refuses.
    return text.encode(errors="replace").decode()
