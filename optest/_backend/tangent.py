"""The tangent role: calling a forward-mode kernel, or autodiff where there is none."""

from collections.abc import Mapping
from typing import Any

from optest._backend.answers import wrong_form
from optest._backend.attempt import Attempt
from optest._backend.base import Kernel
from optest._backend.gradient import arguments_for, blanks_for, by_autodiff
from optest._backend.messages import TANGENT_OF, Role
from optest._base.errors import unknown
from optest._base.operands import packed


class _ByName(tuple[Any, ...]):
    """A tuple whose items can also be had by their inputs' names."""

    names: tuple[str, ...]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self.names:
            raise KeyError(unknown("differentiable input", key, self.names))
        return super().__getitem__(self.names.index(key) if isinstance(key, str) else key)


def placed_tangents(attempt: Attempt, kernel: Kernel) -> dict[str, Any]:
    tangents = attempt.call.tangents
    placed = attempt.place({TANGENT_OF + name: one for name, one in tangents.items()}, kernel)
    return dict(zip(tangents, placed.values(), strict=True))


def tangent_argument(attempt: Attempt, kernel: Kernel) -> Any:
    """One bare, or one for each differentiable input that the kernel takes, with None for an absent one."""
    signature, placed = attempt.call.signature, placed_tangents(attempt, kernel)
    names = signature.taken(attempt.call.role, signature.grad_inputs)
    several = _ByName(map(placed.get, names))
    several.names = names
    return several if len(names) > 1 else several[0]


def _derive(attempt: Attempt, inputs: dict[str, Any], outputs: dict[str, Any], state: Any) -> dict[str, Any]:
    kernel, names = attempt.derivative_kernel, attempt.call.signature.grad_outputs
    if kernel is None:

        def differentiate(forward: Any, fresh: dict[str, Any]) -> Any:
            returned = attempt.backend.jvp(forward, fresh, placed_tangents(attempt, attempt.kernel))
            if not (isinstance(returned, tuple) and len(returned) == 2):
                raise wrong_form("jvp() must return (outputs, tangents), each a tuple")
            return returned[0], by_output(attempt, returned[1], "jvp()")

        return by_autodiff(attempt, inputs, differentiate)
    arguments, extras = arguments_for(attempt, kernel, inputs, outputs, state)
    if kernel.options.out:
        blanks = blanks_for(attempt, kernel, {name: attempt.reply.outputs[name] for name in names})
        extras["out"] = packed(blanks.values())
    returned = attempt.invoke(kernel, [tangent_argument(attempt, kernel), *arguments], extras)
    return by_output(attempt, extras.get("out", returned), "the tangent kernel")


def by_output(attempt: Attempt, returned: Any, source: str) -> dict[str, Any]:
    """From one for each output that has a derivative, one for each output, or a dict by their names."""
    signature = attempt.call.signature
    names = signature.grad_outputs
    if not isinstance(returned, Mapping):
        is_list = len(names) == 1 and names[0] in signature.list_outputs
        is_several = isinstance(returned, tuple | list) and (
            not is_list or (len(returned) > 0 and isinstance(returned[0], tuple | list))
        )
        values = list(returned) if is_several else [returned]
        keys = signature.outputs if len(values) == len(signature.outputs) else names
        returned = dict(zip(keys, values, strict=True)) if len(values) == len(keys) else {}
    if any(returned.get(name) is None for name in names):
        wanted = f"an array like {names[0]}" if len(names) == 1 else f"a tuple like ({', '.join(names)})"
        raise wrong_form(f"{source} must give {wanted}, or a dict by output name")
    return {name: list(one) if isinstance(one := returned[name], tuple) else one for name in names}


TANGENT = Role("tangent", ("tangent",), "jvp", _derive, "the tangent of {}")
