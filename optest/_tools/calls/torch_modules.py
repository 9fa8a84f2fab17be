"""The parameters of the modules in a kernel and its reference, as inputs that the two share."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import nn

from optest._base.errors import UsageError

_COMPILED = "_orig_mod."  # In the names of a module that has been through torch.compile.


class _Holder(nn.Module):
    """The modules that a function uses, so that other tensors can stand for their parameters in a call."""

    def __init__(self, function: Any) -> None:
        super().__init__()
        self.held = nn.ModuleList(dict.fromkeys(_modules_in(function)))

    def forward(self, function: Any, args: Any, kwargs: Any) -> Any:
        return function(*args, **kwargs)


class SharedParameters:
    def __init__(self, kernel: Any, reference: Any) -> None:
        self._sides = [(function, _Holder(function)) for function in (kernel, reference)]
        ours, theirs = (dict(holder.named_parameters()) for _, holder in self._sides)
        pairs = _paired(ours, theirs)
        plain = [_plain(name) for name in pairs]
        labels = plain if len(set(plain)) == len(plain) else list(pairs)
        self.tensors = {label: ours[name] for label, name in zip(labels, pairs, strict=True)}
        self._names = [dict(zip(labels, own, strict=True)) for own in (pairs.keys(), pairs.values())]

    def call(self, function: Any, args: Any, kwargs: Any, parameters: Mapping[str, Any]) -> Any:
        side = int(function is not self._sides[0][0])
        holder = self._sides[side][1]
        given = {self._names[side][label]: tensor for label, tensor in parameters.items()}
        if any(module.training for module in holder.held):  # Running statistics must not learn drawn data.
            given |= {name: buffer.clone() for name, buffer in holder.named_buffers()}
        if not given:
            return function(*args, **kwargs)
        return torch.func.functional_call(holder, given, (function, args, kwargs))


def _paired(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, str]:
    """By identity, by name, or else in order. A side that has none keeps the other's as they are."""
    if not (ours and theirs):
        return {}
    by_identity = {id(tensor): name for name, tensor in theirs.items()}
    if pairs := {name: by_identity[id(one)] for name, one in ours.items() if id(one) in by_identity}:
        return pairs
    by_name = {_plain(name): name for name in theirs}
    is_named_alike = sorted(map(_plain, ours)) == sorted(by_name) and len(by_name) == len(theirs)
    others = [by_name[_plain(name)] for name in ours] if is_named_alike else list(theirs)
    pairs = dict(zip(ours, others, strict=False))
    if len(ours) != len(theirs) or any(
        ours[name].shape != theirs[other].shape for name, other in pairs.items()
    ):
        return {}
    if not is_named_alike and not all(_is_copy(ours[name], theirs[other]) for name, other in pairs.items()):
        ours_text, theirs_text = (", ".join(map(_plain, side)) for side in (ours, theirs))
        raise UsageError(
            f"the kernel's parameters ({ours_text}) have other names and values than the reference's "
            f"({theirs_text}): copy the values over, so that they can be paired"
        )
    return pairs


def _is_copy(first: Any, second: Any) -> bool:
    return torch.equal(first, second.to(first)) or torch.equal(first.to(second), second)


def _plain(name: str) -> str:
    return name.split(".", 2)[2].replace(_COMPILED, "")


def _modules_in(function: Any) -> Iterator[nn.Module]:
    """Itself, its object, or what it names directly."""
    values = [function, getattr(function, "__self__", None)]
    if isinstance(function, partial):
        values += [*_modules_in(function.func), *function.args, *function.keywords.values()]
    elif not isinstance(function, nn.Module):
        with suppress(TypeError, ValueError):
            found = inspect.getclosurevars(inspect.unwrap(function))
            values += [*found.nonlocals.values(), *found.globals.values()]
    return (value for value in values if isinstance(value, nn.Module))
