"""Fused ops as their authors write them: a plain reference with no facts, and a chain of PyTorch's ops."""

from typing import NamedTuple

import torch
from planting import write_spec
from torch.nn import functional

from optest.backends.torch_backend import TorchBackend

ROW, TARGET = "{grad: true}", '{dtype: int64, range: [0, "x.shape[-1]"]}'


class Fused(NamedTuple):
    inputs: dict  # Each one's shape, and how it is declared.
    reference: str  # The body of a function of those inputs.
    kernel: object
    extents: str = "{m: [1, 1025], n: [1, 1025]}"


def llama(x, residual, weight):
    hidden = (x + residual).float()
    return (weight * (hidden * torch.rsqrt(hidden.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype)).to(
        x.dtype
    )


def scan(x, gate):
    state, states = torch.zeros_like(x[:, 0]), []
    for step in range(x.shape[1]):
        state = torch.sigmoid(gate[:, step]) * state + x[:, step]
        states.append(state)
    return torch.stack(states, 1)


def rotate(x):
    angles = torch.arange(len(x))[:, None] * 10000 ** (-torch.arange(4) / 4)
    (first, second), cos, sin = x.chunk(2, -1), angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1)


def centred(x):
    return x - x.mean(-1, keepdim=True)


OPS = {
    "geglu": Fused(
        {"x": ("[m, n]", ROW), "y": ("[m, n]", ROW)},
        "return 0.5 * x * (1 + special.erf(x / np.sqrt(2))) * y",
        lambda x, y: functional.gelu(x) * y,
    ),
    "add_and_norm": Fused(
        {
            "x": ("[m, n]", ROW),
            "residual": ("[m, n]", ROW),
            "weight": ("[n]", "{grad: true, dtype: [{like: x}, float32]}"),
        },
        "h = (x + residual).astype(np.float32)\n"
        "return weight * (h / np.sqrt(np.mean(h**2, -1, keepdims=True) + 1e-6)).astype(x.dtype)",
        llama,
    ),
    "modulated_norm": Fused(
        {"x": ("[m, n]", ROW), "scale": ("[n]", ROW)},
        "x = np.asarray(x, dtype=np.float32)\n"
        "return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * (1 + scale)",
        lambda x, scale: (
            centred(x) * torch.rsqrt(centred(x).pow(2).mean(-1, keepdim=True) + 1e-5) * (1 + scale)
        ),
    ),
    "mlp": Fused(
        {"x": ("[m, n]", ROW), "up": ("[n, 24]", ROW), "down": ("[24, 5]", ROW)},
        "return np.maximum(x @ up + 0.1, 0) @ down",
        lambda x, up, down: torch.relu(x @ up + 0.1) @ down,
    ),
    "capped_loss": Fused(
        {"x": ("[m, n]", ROW), "target": ("[m]", TARGET)},
        "z = 30 * np.tanh(x / 30)\nreturn (special.logsumexp(z, -1) - z[np.arange(len(z)), target]).mean()",
        lambda x, target: functional.cross_entropy(30 * torch.tanh(x / 30), target),
    ),
    "eager_attention": Fused(
        {"q": ("[2, m, 24]", ROW), "k": ("[2, n, 24]", ROW), "v": ("[2, n, 8]", ROW)},
        "return special.softmax(np.einsum('hmd,hnd->hmn', q, k) / np.sqrt(24), -1) @ v",
        lambda q, k, v: torch.softmax(q * 24**-0.5 @ k.mT, -1) @ v,
    ),
    "gated_scan": Fused(
        {"x": ("[m, n]", ROW), "gate": ("[m, n]", ROW)},
        "out = np.zeros(x.shape)\nfor t in range(x.shape[1]):\n"
        "    out[:, t] = out[:, t - 1] / (1 + np.exp(-gate[:, t])) + x[:, t]\nreturn out",
        scan,
        "{m: [1, 1025], n: [1, 33]}",
    ),
    "cosine": Fused(
        {"x": ("[m, n]", ROW), "y": ("[m, n]", ROW)},
        "return (x * y).sum(-1) / np.sqrt((x * x).sum(-1) + 1e-3) / np.sqrt((y * y).sum(-1) + 1e-3)",
        lambda x, y: (
            (x * torch.rsqrt((x * x).sum(-1, True) + 1e-3) * y).sum(-1) / ((y * y).sum(-1) + 1e-3).sqrt()
        ),
    ),
    "rotary": Fused(
        {"x": ("[m, 8]", ROW)},
        "a = np.arange(len(x))[:, None] / 10000 ** (np.arange(4) / 4)\np, q = np.split(x, 2, -1)\n"
        "return np.concatenate([p * np.cos(a) - q * np.sin(a), p * np.sin(a) + q * np.cos(a)], -1)",
        rotate,
        "{m: [1, 8193]}",
    ),
    # No step of these two can be followed.
    "borrowed": Fused(
        {"x": ("[m, n]", ROW), "y": ("[m, n]", ROW)},
        "import torch\nreturn torch.softmax(torch.from_numpy(x), -1).numpy() * y",
        lambda x, y: torch.softmax(x, -1) * y,
    ),
    "by_fft": Fused(
        {"x": ("[m, n]", ROW)},
        "return np.fft.fft(x).real",
        lambda x: torch.fft.fft(x.float()).real.to(x.dtype),
    ),
}


def backend_of(name, folder, dtype, kernel=None):
    op = OPS[name]
    spec = f"""
        op: {name}
        inputs: {{{", ".join(f"{key}: {declared}" for key, (_, declared) in op.inputs.items())}}}
        reference: ref.py:reference
        values: {{without: [nan_first, nan_middle, nan_last, pos_inf, neg_inf_row, neg_inf_block, nonfinite]}}
        cases:
          - name: rows
            inputs: {{{", ".join(f"{key}: {shape}" for key, (shape, _) in op.inputs.items())}}}
            extents: {op.extents}
    """
    body = "".join(f"    {line}\n" for line in op.reference.splitlines())
    specs = write_spec(
        folder, spec, f"from scipy import special\ndef reference({', '.join(op.inputs)}):\n{body}"
    )
    backend = TorchBackend("eager", ops="none", dtypes=[dtype], specs=specs)
    backend.op(name)(kernel or op.kernel)
    return backend


def spoilt(kernel, position, change):
    """With `change` applied to its output, or else to the gradient of the input at `position`."""

    class Spoil(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return change(x.float()).to(x.dtype) if position is None else x.clone()

        @staticmethod
        def backward(context, gradient):
            return gradient if position is None else change(gradient.float()).to(gradient.dtype)

    if position is None:
        return lambda *inputs: Spoil.apply(kernel(*inputs))
    return lambda *inputs: kernel(*(Spoil.apply(x) if at == position else x for at, x in enumerate(inputs)))
