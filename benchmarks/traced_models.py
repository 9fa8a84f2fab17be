"""Trace models from `transformers`, and check PyTorch on their calls. Needs `pip install transformers`.

    python benchmarks/traced_models.py [--dtype bfloat16] [--backend torch] [MODEL ...]

Weights are random, since a trace keeps none.
"""

import argparse
import time

import torch
import transformers as models

import optest

Call = tuple[torch.nn.Module, dict[str, torch.Tensor]]


def tokens() -> torch.Tensor:
    return torch.randint(1000, (2, 64))


def padding() -> torch.Tensor:
    return (torch.arange(64) < torch.tensor([[64], [40]])).long()


def gpt2(dtype: torch.dtype) -> Call:
    model, ids = models.GPT2LMHeadModel(models.GPT2Config()), tokens()
    return model.to(dtype), {"input_ids": ids, "labels": ids}


def bert(dtype: torch.dtype) -> Call:
    model = models.BertModel(models.BertConfig())
    return model.to(dtype), {"input_ids": tokens(), "attention_mask": padding()}


def resnet18(dtype: torch.dtype) -> Call:
    config = models.ResNetConfig(layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512])
    images = torch.randn(1, 3, 224, 224).to(dtype)
    return models.ResNetForImageClassification(config).to(dtype), {"pixel_values": images}


def llama(dtype: torch.dtype) -> Call:
    sizes = {"hidden_size": 256, "intermediate_size": 688, "num_attention_heads": 8, "num_key_value_heads": 2}
    model, ids = models.LlamaForCausalLM(models.LlamaConfig(num_hidden_layers=2, **sizes)), tokens()
    return model.to(dtype), {"input_ids": ids, "attention_mask": padding(), "labels": ids}


MODELS = {make.__name__: make for make in (gpt2, bert, resnet18, llama)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--dtype", default="bfloat16")
    parser.add_argument("--backend", default="torch")
    options = parser.parse_args()
    for name in options.models:
        model, inputs = MODELS[name](getattr(torch, options.dtype))
        trace, started = optest.trace(model.eval(), **inputs), time.monotonic()
        try:
            verdict = trace.check(options.backend)
        except AssertionError as error:
            verdict = error
        print(
            f"{name}: {trace}\n{trace.uncovered}\n{time.monotonic() - started:.0f} s: {verdict}\n", flush=True
        )


if __name__ == "__main__":
    main()
