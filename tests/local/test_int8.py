import pytest
import torch

from ragsynth.local import device
from ragsynth.local.int8 import Int8Linear, _quantise, _rotate, place

pytestmark = pytest.mark.filterwarnings("error")
x86 = pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="x86 only"
)


@pytest.fixture
def exact():
    torch.manual_seed(0)
    return torch.nn.Linear(256, 100).requires_grad_(False)


@pytest.fixture
def rows(exact):
    rows = torch.randn(40, 256)
    rows[:, 3] *= 100
    rows[0] *= 1000
    rows[1] = 0
    return rows


@pytest.fixture
def model(exact, monkeypatch):
    """The machine seems to have a GPU, whose type is meta."""
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("meta"))
    monkeypatch.setattr(device, "_cpu_only", False)
    return torch.nn.Sequential(exact, torch.nn.Linear(100, 2)).bfloat16()


@x86
def test_eight_bits_are_close_to_floats_despite_outliers(exact, rows):
    error = (Int8Linear(exact)(rows) - exact(rows)).norm(dim=1) / exact(rows).norm(dim=1)
    assert error.max() < 0.03


@x86
def test_the_sums_are_exact_even_at_the_highest_levels(exact, rows):
    exact.weight[0] = rows[2] = _rotate(torch.ones(256))
    weight, weight_scales = _quantise(exact.weight)
    scales = (_rotate(rows).abs().amax(dim=1, keepdim=True) / 63).clamp_min(1e-12)
    sums = ((_rotate(rows) / scales + 64).round().long() - 64) @ weight.long().T
    assert torch.equal(Int8Linear(exact)(rows), sums * weight_scales * scales + exact.bias)


@x86
def test_a_row_does_not_depend_on_its_neighbours(exact, rows):
    layer = Int8Linear(exact)
    alone = torch.cat([layer(row[None]) for row in rows])
    assert torch.allclose(layer(rows[None])[0], alone, rtol=1e-5, atol=1e-5)


def test_a_gpu_is_used_when_there_is_one(model):
    assert place(model)[0].weight.device.type == device.arithmetic() == "meta"


@x86
def test_the_setting_keeps_a_model_on_the_cpu(model, rows):
    device.choose("cpu")
    assert [type(layer) for layer in place(model)] == [Int8Linear, torch.nn.Linear]
    assert (model(rows).device.type, device.arithmetic()) == ("cpu", "int8")


def test_other_cpus_compute_in_floats(model, monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "SVE256")
    device.choose("cpu")
    assert place(model)[0].weight.dtype == torch.float32
    assert device.arithmetic() == "float32"
