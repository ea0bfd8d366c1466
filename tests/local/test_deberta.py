import pytest
import torch
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

from ragsynth.local.deberta import Deberta


@pytest.mark.parametrize("length", [1, 7, 150, 512])
def test_logits_equal_the_librarys(length):
    torch.manual_seed(0)
    config = DebertaV2Config(
        vocab_size=50,
        hidden_size=32,
        pooler_hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=3,
        num_attention_heads=4,
        initializer_range=0.3,
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
    )
    model = DebertaV2ForSequenceClassification(config).eval()
    ids = torch.randint(1, 50, (1, length))
    expected = model(ids).logits[0]
    assert torch.allclose(Deberta(model, quantise=False)(ids), expected, atol=1e-4)
