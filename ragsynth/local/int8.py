"""Eight-bit linear layers are faster than float32 on a CPU, in a quarter of the memory.

Torch's own dynamic quantisation gives a whole batch one scale, so a transformer's few huge
activations wipe out the rest, and a row's result depends on its neighbours. Here inputs and weights
are first turned by the same Hadamard rotation, which spreads the outliers and leaves the product as
it was (Ashkboos et al., arXiv:2404.00456), and each token gets a scale of its own.
"""

from typing import Any

import torch
from scipy.linalg import hadamard

from ragsynth.local import device

_BLOCK = 64
_ROTATION = torch.tensor(hadamard(_BLOCK), dtype=torch.float32) / _BLOCK**0.5
_ROWS_AT_A_TIME = 64  # of a weight matrix, so that the work stays in the CPU's cache
_LEVELS = 63  # seven bits for activations: without VNNI, x86 overflows on eight
_SHIFT = _LEVELS + 1  # makes activations unsigned, as the CPU's instruction wants them


def _rotate(rows: Any) -> Any:
    return (rows.reshape(-1, _BLOCK) @ _ROTATION).reshape(rows.shape)


def _quantise(rows: Any) -> tuple[Any, Any]:
    weight = _rotate(rows.float())
    scales = (weight.abs().amax(dim=1) / 127).clamp_min(1e-12)
    return weight.div_(scales[:, None]).round_().to(torch.int8), scales


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, linear: Any) -> None:
        super().__init__()
        parts = [_quantise(rows) for rows in linear.weight.detach().split(_ROWS_AT_A_TIME)]
        whole, self._scales = (torch.cat(column) for column in zip(*parts, strict=True))
        self._packed = torch.ops.onednn.qlinear_prepack(whole, None)
        # Given the shift as a zero point, oneDNN on AVX2 sums the weights again in every call.
        # So it goes in as a bias, and the scales come afterwards, which keeps the sums exact.
        self._unshift = -_SHIFT * torch.cat([rows.sum(dim=1) for rows, _ in parts]).float()
        self._unscaled = torch.ones(len(whole)), torch.zeros(len(whole), dtype=torch.long)
        self._bias = None if linear.bias is None else linear.bias.detach().float()

    def forward(self, inputs: Any) -> Any:
        rows = _rotate(inputs.reshape(-1, inputs.shape[-1]))
        scales = (rows.abs().amax(dim=1, keepdim=True) / _LEVELS).clamp_min(1e-12)
        levels = rows.div_(scales).add_(_SHIFT).round_().to(torch.uint8)
        as_floats = 1.0, 0, torch.float32, "none", (), ""
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._packed, *self._unscaled, self._unshift, *as_floats
        )
        product.mul_(self._scales).mul_(scales)
        if self._bias is not None:
            product.add_(self._bias)
        return product.reshape(*inputs.shape[:-1], -1)


def place(model: Any) -> Any:
    """Puts a model where `device` says, in the arithmetic that it names."""
    model.eval().requires_grad_(False)
    if gpu := device.accelerator():
        return model.to(gpu)
    if device.arithmetic() == "int8":
        for parent in list(model.modules()):
            for name, child in list(parent.named_children()):
                if _worth_quantising(child):
                    setattr(parent, name, Int8Linear(child))
    return model.float()


def _worth_quantising(layer: Any) -> bool:
    # A classifier's last layer is tiny, and its precision is the result's.
    return (
        type(layer) is torch.nn.Linear
        and layer.in_features % _BLOCK == 0
        and layer.out_features >= _BLOCK
    )
