"""A DeBERTa-v3 classifier for one short input at a time, without the work that it does not need.

The library projects all 512 relative positions in every layer of every call, which costs nearly as
much as a short text does. Here they are projected once, only the distances that occur are used,
and the last layer computes only the token that is classified.
"""

from typing import Any

import torch

from ragsynth.local.int8 import place


class Deberta:
    def __init__(self, model: Any, *, quantise: bool = True) -> None:
        model.float().eval().requires_grad_(False)
        self._model = model
        self._heads = model.config.num_attention_heads
        encoder = model.deberta.encoder
        table = encoder.get_rel_embedding()
        positions = [
            (layer.attention.self.query_proj(table), layer.attention.self.key_proj(table))
            for layer in encoder.layer
        ]
        longest = torch.empty(1, model.config.max_position_embeddings, 1)
        buckets = (encoder.get_rel_pos(longest)[0] + len(table) // 2).clamp(0, len(table) - 1)
        if quantise:
            place(model)
        self._buckets = buckets.to(model.device)
        self._positions = [
            [self._by_head(part.to(model.device)).contiguous() for part in pair]
            for pair in positions
        ]

    def __call__(self, input_ids: Any) -> Any:
        """Returns the logits for token ids of shape (1, length)."""
        model = self._model
        hidden = model.deberta.embeddings(input_ids=input_ids.to(model.device))[0]
        layers = model.deberta.encoder.layer
        for index, layer in enumerate(layers):
            wanted = hidden[:1] if index == len(layers) - 1 else hidden
            mixed = self._attend(layer.attention.self, wanted, hidden, self._positions[index])
            attended = layer.attention.output(mixed, wanted)
            hidden = layer.output(layer.intermediate(attended), attended)
        return model.classifier(model.pooler(hidden[None]))[0]

    def meaning(self, input_ids: Any, depth: int) -> Any:
        """Returns the mean of the tokens' states after so many layers."""
        model = self._model
        hidden = model.deberta.embeddings(input_ids=input_ids.to(model.device))[0]
        for layer, positions in zip(
            model.deberta.encoder.layer[:depth], self._positions, strict=False
        ):
            mixed = self._attend(layer.attention.self, hidden, hidden, positions)
            attended = layer.attention.output(mixed, hidden)
            hidden = layer.output(layer.intermediate(attended), attended)
        return hidden.mean(0)

    def _attend(self, attention: Any, wanted: Any, hidden: Any, positions: list[Any]) -> Any:
        query = self._by_head(attention.query_proj(wanted))
        key = self._by_head(attention.key_proj(hidden))
        value = self._by_head(attention.value_proj(hidden))
        buckets = self._buckets[: len(wanted), : len(hidden)]
        low, high = int(buckets.min()), int(buckets.max()) + 1
        at = (buckets - low).expand(self._heads, -1, -1)
        position_query, position_key = (part[:, low:high].mT for part in positions)
        scores = query @ key.mT
        scores += (query @ position_key).gather(2, at)
        scores += (key @ position_query).gather(2, at.mT).mT
        weights = scores.div_((3 * query.shape[-1]) ** 0.5).softmax(-1)
        return (weights @ value).transpose(0, 1).flatten(1)

    def _by_head(self, rows: Any) -> Any:
        return rows.unflatten(1, (self._heads, -1)).transpose(0, 1)
