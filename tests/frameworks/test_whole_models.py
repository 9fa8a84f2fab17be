"""Every op that a Llama, a BERT and a ResNet from `transformers` call has a spec."""

import pytest
import torch

import optest

models = pytest.importorskip("transformers")

SIZES = {
    "vocab_size": 50,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
}
IDS = torch.arange(12).view(2, 6)
TEXT = {"input_ids": IDS, "labels": IDS, "attention_mask": (IDS < 10).long()}
IMAGES = {"pixel_values": torch.ones(2, 3, 32, 32), "labels": torch.tensor([0, 1])}


def llama(attention):
    config = models.LlamaConfig(**SIZES, num_key_value_heads=2, attn_implementation=attention)
    return models.LlamaForCausalLM(config).eval(), TEXT


def bert(attention):
    return models.BertForMaskedLM(models.BertConfig(**SIZES, attn_implementation=attention)).eval(), TEXT


def resnet(mode):
    config = models.ResNetConfig(depths=[1, 1], hidden_sizes=[8, 16], embedding_size=4)
    return models.ResNetForImageClassification(config).train(mode == "training"), IMAGES


@pytest.mark.parametrize(
    ("make", "variant"),
    [
        *((make, attention) for make in (llama, bert) for attention in ("sdpa", "eager")),
        *((resnet, mode) for mode in ("inference", "training")),
    ],
)
def test_nothing_is_uncovered_and_numpy_runs_it_all(make, variant):
    model, inputs = make(variant)
    trace = optest.trace(model, **inputs)
    assert trace.uncovered == {}
    assert trace.check("numpy").counts.keys() <= {"pass", "inconclusive"}
